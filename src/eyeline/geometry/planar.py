"""Boxes and affine maps in the picture's plane.

Pixel coordinates start at the top left *corner* of the first pixel, so scaling and mirroring need no
half-pixel terms. Affine maps are 3×3 matrices.
"""

from math import atan2, cos, sin
from typing import NamedTuple, Self

import numpy as np

from eyeline.arrays import Floats


class Box(NamedTuple):
    x0_px: float
    y0_px: float
    x1_px: float
    y1_px: float

    @classmethod
    def around(cls, points_px: Floats) -> Self:
        xs, ys = points_px[:, 0], points_px[:, 1]
        return cls(float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max()))

    @property
    def centre_px(self) -> Floats:
        return np.array([(self.x0_px + self.x1_px) / 2, (self.y0_px + self.y1_px) / 2])

    @property
    def side_px(self) -> float:
        """The longer side."""
        return max(self.x1_px - self.x0_px, self.y1_px - self.y0_px)

    @property
    def area_px2(self) -> float:
        return max(self.x1_px - self.x0_px, 0) * max(self.y1_px - self.y0_px, 0)

    def intersection(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def iou(self, other: "Box") -> float:
        """The shared area over the joint area.

        >>> Box(0, 0, 3, 1).iou(Box(1, 0, 4, 1))
        0.5
        """
        shared = self.intersection(other).area_px2
        return shared and shared / (self.area_px2 + other.area_px2 - shared)

    def share_inside(self, other: "Box") -> float:
        shared = self.intersection(other).area_px2
        return shared and shared / self.area_px2


class Window(NamedTuple):
    """A part of a picture to cut out: its centre, its width, and its clockwise turn."""

    x_px: float
    y_px: float
    width_px: float
    turn_rad: float = 0.0

    @classmethod
    def levelled(cls, centre_px: Floats, width_px: float, across: Floats) -> Self:
        """The window whose rows run along the vector `across`."""
        return cls(float(centre_px[0]), float(centre_px[1]), width_px, atan2(across[1], across[0]))

    @property
    def box(self) -> Box:
        """The square that it covers when it is not turned."""
        half = self.width_px / 2
        return Box(self.x_px - half, self.y_px - half, self.x_px + half, self.y_px + half)

    def image_from_crop(self, size_px: tuple[int, int]) -> Floats:
        """The map from a crop of this window, of the given width and height, to the picture."""
        scale = self.width_px / size_px[0]
        a, b = scale * cos(self.turn_rad), scale * sin(self.turn_rad)
        x, y = size_px[0] / 2, size_px[1] / 2
        return np.array([[a, -b, self.x_px - a * x + b * y], [b, a, self.y_px - b * x - a * y], [0, 0, 1]])


def scaling(x: float, y: float) -> Floats:
    return np.array([[x, 0, 0], [0, y, 0], [0, 0, 1.0]])


def transform(target_from_source: Floats, points: Floats) -> Floats:
    """Apply an affine map to points, whose last axis is (x, y)."""
    moved: Floats = points @ target_from_source[:2, :2].T + target_from_source[:2, 2]
    return moved
