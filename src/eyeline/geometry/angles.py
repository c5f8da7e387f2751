"""Conversions between angles and directions or rotations: the only place that knows their signs.

A face's *view frame* is the camera's frame, turned the shortest way until z passes through the face.
Angles are measured in it, so (0, 0) means "at the lens" anywhere in the picture.
"""

from math import atan2, cos, degrees, hypot, radians, sin

import numpy as np
from numpy.typing import ArrayLike

from eyeline.arrays import Floats


def direction(yaw_deg: float, pitch_deg: float) -> Floats:
    """The unit vector that points `yaw_deg` to image right of the lens and `pitch_deg` above it.

    >>> direction(30, 0).round(2) + 0
    array([ 0.5 ,  0.  , -0.87])
    """
    yaw, pitch = radians(yaw_deg), radians(pitch_deg)
    return np.array([cos(pitch) * sin(yaw), -sin(pitch), -cos(pitch) * cos(yaw)])


def directions(yaw_pitch_deg: Floats) -> Floats:
    """The same for N×2 angles at once."""
    yaw, pitch = np.radians(yaw_pitch_deg).T
    return np.column_stack([np.cos(pitch) * np.sin(yaw), -np.sin(pitch), -np.cos(pitch) * np.cos(yaw)])


def angles_deg(vector: ArrayLike) -> tuple[float, float]:
    """The yaw and pitch of a vector in the view frame.

    >>> angles_deg([0.0, -1.0, -1.0])
    (0.0, 45.0)
    """
    x, y, z = np.asarray(vector).tolist()
    return degrees(atan2(x, -z)), degrees(atan2(-y, hypot(x, z)))


def all_angles_deg(vectors: Floats) -> Floats:
    """The same for N×3 vectors at once: the inverse of `directions`.

    >>> all_angles_deg(directions(np.array([[30, -20]]))).round()
    array([[ 30., -20.]])
    """
    x, y, z = vectors.T
    return np.column_stack([np.degrees(np.arctan2(x, -z)), np.degrees(np.arctan2(-y, np.hypot(x, z)))])


def turned_deg(yaw_pitch_deg: ArrayLike, clockwise_rad: float) -> Floats:
    """A direction's yaw and pitch after the picture is turned.

    >>> turned_deg((0, 10), radians(90)).round() + 0
    array([10.,  0.])
    """
    x, y, z = direction(*np.asarray(yaw_pitch_deg).tolist()).tolist()
    c, s = cos(clockwise_rad), sin(clockwise_rad)
    return np.array(angles_deg((c * x - s * y, s * x + c * y, z)))


def rotation(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Floats:
    """The matrix `view_from_head` of a head with these angles."""
    yaw, roll = radians(yaw_deg), radians(roll_deg)
    back = -direction(yaw_deg, pitch_deg)
    level = np.array([cos(yaw), 0.0, sin(yaw)])
    down = np.cross(back, level)
    return np.column_stack([cos(roll) * level + sin(roll) * down, cos(roll) * down - sin(roll) * level, back])


def euler_deg(view_from_head: Floats) -> tuple[float, float, float]:
    """The yaw, pitch and roll of a head: the inverse of `rotation`.

    >>> [round(angle) for angle in euler_deg(rotation(30, -20, 10))]
    [30, -20, 10]
    """
    return *angles_deg(-view_from_head[:, 2]), degrees(atan2(view_from_head[1, 0], view_from_head[1, 1]))


def camera_from_view(point: ArrayLike) -> Floats:
    """The rotation from the view frame of a point, given in the camera's frame."""
    x, y, z = np.asarray(point).tolist()
    length = hypot(x, y, z)
    x, y, z = x / length, y / length, z / length
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])
