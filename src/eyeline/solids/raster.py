"""Draw triangles into pixels, nearest first, with no graphics card."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Flags, Floats, Indices


class Raster(NamedTuple):
    covered: Flags
    corners: Indices  # for each covered pixel, the three vertices of its triangle
    shares: Floats  # and how much of each it takes

    def of(self, values: Floats, fill: float = np.nan) -> Floats:
        """The picture of a number or a vector that each vertex has."""
        picture = np.full(self.covered.shape + values.shape[1:], fill, float)
        picture[self.covered] = np.einsum("pc,pc...->p...", self.shares, values[self.corners])
        return picture


def rasterise(points_px: Floats, depths: Floats, triangles: Indices, size_px: tuple[int, int]) -> Raster:
    """Every pixel in every triangle's box is tried at once."""
    xs, ys = points_px[:, 0][triangles.T] - 0.5, points_px[:, 1][triangles.T] - 0.5
    (left, widths), (top, heights) = _spans(xs, size_px[0]), _spans(ys, size_px[1])
    (ux, vx), (uy, vy) = xs[1:] - xs[0], ys[1:] - ys[0]
    areas = ux * vy - uy * vx
    counts = widths * heights * (areas != 0)
    owner = np.repeat(np.arange(len(triangles)), counts)
    row, column = np.divmod(np.arange(len(owner)) - (counts.cumsum() - counts)[owner], widths[owner])
    x, y = left[owner] + column, top[owner] + row
    dx, dy = (x - xs[0, owner]) / areas[owner], (y - ys[0, owner]) / areas[owner]
    u, v = dx * vy[owner] - dy * vx[owner], dy * ux[owner] - dx * uy[owner]
    inside = (u > -1e-9) & (v > -1e-9) & (u + v < 1 + 1e-9)
    shares = np.column_stack([1 - u[inside] - v[inside], u[inside], v[inside]])
    corners, pixels = triangles[owner[inside]], (y * size_px[0] + x)[inside]

    order = np.lexsort(((shares * depths[corners]).sum(axis=1), pixels))
    nearest = order[np.diff(pixels[order], prepend=-1) > 0]
    covered = np.zeros(size_px[::-1], bool)
    covered.flat[pixels] = True
    return Raster(covered, corners[nearest], shares[nearest])


def _spans(corners: Floats, limit: int) -> tuple[Indices, Indices]:
    first = np.ceil(corners.min(axis=0)).clip(0, limit).astype(np.intp)
    return first, (np.floor(corners.max(axis=0)) + 1).clip(0, limit).astype(np.intp) - first
