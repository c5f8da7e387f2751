"""Rectangles in space, such as screens and shelves, and where rays meet them."""

from typing import NamedTuple, Self

import numpy as np

from eyeline.arrays import Flags, Floats
from eyeline.geometry.angles import rotation


def facing(turn_deg: float, tilt_deg: float, roll_deg: float) -> Floats:
    """To a viewer's frame (right, up, toward them) from that of a thing that faces them (right, down, away)."""
    return np.diag([1.0, -1, -1]) @ rotation(turn_deg, tilt_deg, roll_deg)


class Plate(NamedTuple):
    """A rectangle in the camera's frame. Points on it are metres from its top left, as its viewer sees it."""

    corner_m: Floats
    axes: Floats  # columns: to its right, down it, and into it
    size_m: tuple[float, float]

    @classmethod
    def around(cls, centre_m: Floats, axes: Floats, size_m: tuple[float, float]) -> Self:
        return cls(centre_m - axes[:, :2] @ np.array(size_m) / 2, axes, size_m)

    def lift(self, points_m: Floats) -> Floats:
        """From its own points to the camera's frame."""
        lifted: Floats = self.corner_m + points_m @ self.axes[:, :2].T
        return lifted

    def meet(self, origin_m: Floats, directions: Floats) -> tuple[Floats, Floats]:
        """Where N rays meet the front of its plane, and after what length. Those that never do give NaN."""
        start, steps = (origin_m - self.corner_m) @ self.axes, directions @ self.axes
        lengths_m = -start[2] / np.where((steps[:, 2] > 1e-6) & (start[2] < 0), steps[:, 2], np.nan)
        return start[:2] + steps[:, :2] * lengths_m[:, None], lengths_m

    def holds(self, points_m: Floats) -> Flags:
        return np.asarray(((points_m >= 0) & (points_m < self.size_m)).all(axis=-1))
