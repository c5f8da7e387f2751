"""A coloured mesh of a head."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Flags, Floats, Indices, Pixels


class Solid(NamedTuple):
    """In the head's frame: from between the eyes, x to the right of a picture of the face, y down, z into the head."""

    points_m: Floats
    triangles: Indices  # (b - a) × (c - a) points out of the head
    colours: Pixels  # sRGB bytes, for each point

    @property
    def normals(self) -> Floats:
        a, b, c = self.points_m[self.triangles.T]
        areas, corners = np.cross(b - a, c - a).repeat(3, axis=0), self.triangles.ravel()
        sums = np.column_stack([np.bincount(corners, part, len(self.points_m)) for part in areas.T])
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.where(lengths > 0, sums / np.maximum(lengths, 1e-30), (0, 0, -1))

    def outward(self) -> "Solid":
        """The same, with the winding reversed if the surface as a whole faces into the head."""
        a, b, c = self.points_m[self.triangles.T] - self.points_m.mean(axis=0)
        return self._replace(triangles=self.triangles[:, ::-1]) if np.vdot(np.cross(a, b), c) < 0 else self


def numbered(mask: Flags) -> Indices:
    """Each true cell's number, in reading order, and -1 elsewhere."""
    return np.where(mask, mask.cumsum().reshape(mask.shape) - 1, -1)


def grid_triangles(mask: Flags) -> Indices:
    """Triangles that face the viewer, over the `numbered` cells of a grid."""
    index = numbered(mask)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.stack([a, c, b, b, c, d], axis=-1).reshape(-1, 3)
    return triangles[(triangles >= 0).all(axis=1)]
