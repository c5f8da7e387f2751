"""Rigid motions as 4×4 matrices, and the motion between the two cameras of a stereo rig."""

from math import acos, degrees
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from eyeline.arrays import Floats
from eyeline.geometry.camera import Camera


class Rig(NamedTuple):
    left: Camera
    right: Camera
    right_from_left: Floats


def motion(rotation: ArrayLike, shift_m: ArrayLike) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, shift_m
    return matrix


def moved(matrix: Floats, points_m: Floats) -> Floats:
    matrix = matrix.astype(points_m.dtype)
    return points_m @ matrix[:3, :3].T + matrix[:3, 3]


def nudge(step: Floats, pivot_m: Floats) -> Floats:
    """The motion of six numbers: a rotation vector about the pivot, and a shift."""
    rotation = np.asarray(cv2.Rodrigues(step[:3])[0], float)
    return motion(rotation, pivot_m - rotation @ pivot_m + step[3:])


def turn_deg(a: Floats, b: Floats) -> float:
    """The angle between the rotations of two motions.

    >>> round(turn_deg(np.eye(4), nudge(np.radians([0, 30, 0, 0, 0, 0]), np.ones(3))))
    30
    """
    return degrees(acos(min(max((float(np.vdot(a[:3, :3], b[:3, :3])) - 1) / 2, -1), 1)))
