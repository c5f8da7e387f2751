"""Turn a sitter's relief, and find the point of it that each pixel sees."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.fields import mix
from training.render.sitter import LID_SAMPLES, X_MM, Y_MM, Sitter, lookup

# The mesh gives everyone much the same relief, but real faces run from flat to sharp. For each end:
# the share of the mesh's relief, and how far the cornea's apex stands before the middle of the eye's corners.
RELIEF = (0.45, 1.15)
APEX_MM = (5.0, 9.0)
MARCH_MM = np.arange(-60, 78, 6, dtype=np.float32)
_ENDS_AND_MIDDLE = [0, LID_SAMPLES // 2, -1]
_X_MM, _Y_MM = (cv2.resize(axis, None, fx=0.5, fy=0.5) for axis in (X_MM, Y_MM))


@dataclass(frozen=True)
class View:
    """An orthographic view of a sitter, on a canvas."""

    view_from_sitter: Floats
    size_px: tuple[int, int]
    origin_px: Floats
    px_per_mm: float

    def project(self, points_mm: Floats) -> Floats:
        return (points_mm @ self.view_from_sitter.T)[..., :2] * self.px_per_mm + self.origin_px

    def passing_mm(self, point_mm: Floats, x_mm: Floats, y_mm: Floats) -> tuple[Floats, Floats]:
        """How far from a point of the view the rays of (x, y) pass."""
        return x_mm - point_mm[0], y_mm - point_mm[1]

    def grid_mm(self, step_px: int = 1) -> tuple[Floats, Floats]:
        """The view's x as a row and y as a column, at the centres of blocks of pixels."""
        x, y = (
            ((np.arange(0, length, step_px) + step_px / 2 - origin) / self.px_per_mm).astype(np.float32)
            for length, origin in zip(self.size_px, self.origin_px, strict=True)
        )
        return x[None], y[:, None]


def sculpt(sitter: Sitter, sharpness: float, rng: Generator) -> tuple[Floats, list[float]]:
    """A depth map that the photo allows, with lids that wrap eyeballs, and the depth of each apex."""
    depth_mm = sitter.depth_mm.copy()
    plane_mm = _X_MM * float(np.tan(np.radians(sitter.head_deg[0])))
    depth_mm += np.minimum(depth_mm - plane_mm, 0) * (mix(*RELIEF, sharpness) - 1)
    sunk_mm, apex_mm, apexes_mm = rng.uniform(-2, 4 * sharpness), mix(*APEX_MM, sharpness) + rng.normal(0, 0.6), []
    for socket in sitter.sockets:
        x, y = socket.x_mm[_ENDS_AND_MIDDLE], (socket.upper_mm + socket.lower_mm)[_ENDS_AND_MIDDLE] / 2
        across, down = abs(_X_MM[:1] - x[1]), abs(_Y_MM[:, :1] - y[1])
        depth_mm += sunk_mm * ramp(across, 28, 14) * ramp(down, 20, 6)
        left, middle, right = lookup(depth_mm, x, y)
        apexes_mm.append(float(left + right) / 2 - apex_mm)
        bulge = np.maximum(1 - (across / (x[2] - x[1])) ** 2, 0) * ramp(down, 14, 2)
        depth_mm += (apexes_mm[-1] + 0.5 - middle) * bulge
    return depth_mm, apexes_mm


def first_hit_mm(inside_mm: Floats, march_mm: Floats) -> Floats:
    """Where each ray enters a surface, from how far inside it the ray is at each of some evenly spaced depths."""
    inside_mm[0], inside_mm[-1] = -1, np.maximum(inside_mm[-1], 1)
    hit = (inside_mm > 0).argmax(axis=0)
    before, after = (np.take_along_axis(inside_mm, index[None], 0)[0] for index in (hit - 1, hit))
    return march_mm[hit] - (march_mm[1] - march_mm[0]) * after / (after - before)


def trace(depth_mm: Floats, view: View) -> tuple[Floats, Floats, Floats]:
    """For each pixel, the sitter's x and y where its ray first meets the relief, and the view's z."""
    turn = view.view_from_sitter.astype(np.float32)

    def along(x: Floats, y: Floats, z: Floats, axis: int) -> Floats:
        return (x * turn[0, axis] + y * turn[1, axis]) + z * turn[2, axis]

    def inside_mm(x: Floats, y: Floats, z: Floats) -> Floats:
        sx, sy, sz = (along(x, y, z, axis) for axis in range(3))
        return sz - lookup(depth_mm, sx.reshape(-1, x.size), sy.reshape(-1, x.size)).reshape(sz.shape)

    coarse = first_hit_mm(inside_mm(*view.grid_mm(2), MARCH_MM[:, None, None]), MARCH_MM)
    # Blending depths across the nose's outline would show a point that lies on neither side of it.
    z, stepped = (cv2.resize(coarse, view.size_px, interpolation=k) for k in (cv2.INTER_LINEAR, cv2.INTER_NEAREST))
    z = np.where(abs(z - stepped) > 2, stepped, z)
    x, y = view.grid_mm()
    return along(x, y, z, 0), along(x, y, z, 1), z
