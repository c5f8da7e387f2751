"""A closed head from one frontal photo, which can be seen from any side: coarse, but right in outline.

The face is the photo on its mesh. The skull is a mean one, and the ears and the back of the hair are painted.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.landmarks import canonical_face
from eyeline.geometry.rigid import fit_similarity
from eyeline.smoothing import ramp
from training.render.fields import blur, clouds, mix, sample

CENTRE_MM = np.array([0.0, 10, 78])
SKULL_CENTRE_MM, SKULL_RADII_MM = np.array([0.0, -12, 82]), np.array([79.0, 108, 104])
CHEEKS, _FOREHEAD = [50, 280, 101, 330, 151], 10


class Shell(NamedTuple):
    """A surface as a grid, in millimetres from the point between the eyes. Holes have NaN for points."""

    points_mm: Floats
    colours: Floats  # RGB, from 0 to 1

    def finer(self, times: float) -> Self:
        return type(self)(*(cv2.resize(grid, None, fx=times, fy=times) for grid in self))

    @property
    def normals(self) -> Floats:
        """Outward, for a grid whose rows run downward and whose columns run to the right across the front."""
        normals = np.cross(*np.gradient(self.points_mm, axis=(0, 1)))
        return normals / (np.linalg.norm(normals, axis=2, keepdims=True) + np.float32(1e-6))


def around(columns: int, rows: int) -> tuple[Floats, Floats]:
    """Grids of the turn from the front, to ±π, and of the way down, from 0 to 1."""
    return np.meshgrid(np.linspace(-np.pi, np.pi, columns, dtype=np.float32), np.linspace(0, 1, rows, dtype=np.float32))


def sculpt_head(rgb: Pixels, points_px: Floats, rng: Generator, columns: int = 224) -> Shell:
    face = canonical_face()
    image_from_head = fit_similarity(1000 * face.points_m, points_px, face.weights)
    mesh_mm = (points_px - image_from_head.shift) @ image_from_head.rotation / image_from_head.scale
    turn, down = around(columns, columns * 9 // 16)
    rays = _rays(turn, down)
    points_mm = np.float32(CENTRE_MM + rays * _radii_mm(mesh_mm, rays)[..., None])

    soft = blur(rgb.astype(np.float32) / 255, max(image_from_head.scale * 180 / columns, 0.3))

    def photographed(at_mm: Floats) -> Floats:
        at_px = image_from_head(at_mm) - 0.5
        return sample(soft, at_px[..., 0], at_px[..., 1])

    x, y, z = np.moveaxis(points_mm, 2, 0)
    # The photo sees the sides edge on, and past them its backdrop, so the cheeks' colours are drawn back over them.
    front_mm = np.dstack(
        [x * mix(1, 0.88, ramp(z, 25, 70)), np.clip(y, -108, mesh_mm[:, 1].max() - 2), np.minimum(z, 55)]
    )
    skin = np.median(photographed(mesh_mm[CHEEKS]), axis=0)
    crown_mm = np.column_stack(
        [rng.uniform(-35, 35, 60), mesh_mm[_FOREHEAD, 1] - rng.uniform(22, 40, 60), np.full(60, 35)]
    )
    hair = np.median(photographed(crown_mm), axis=0) * np.exp(0.18 * blur(clouds(rng, x.shape, 50), 0.7))[..., None]
    colours = mix(photographed(front_mm), 0.88 * skin, ramp(z, 45, 85)[..., None])
    hairline_mm = np.interp(z, (25, 50, 68, 100, 112, 150), (-100, -30, -2, -8, 45, 75))
    colours = mix(colours, hair, ramp(hairline_mm - y, -8, 8)[..., None])

    ear = np.hypot((z - 90 + 0.2 * (y - 22)) / 17, (y - 22) / 30) + 9 * (abs(x) < 40)
    tone = np.interp(ear, (0, 0.35, 0.6, 0.85, 1, 1.2), (0.4, 0.6, 0.85, 1.05, 0.9, 0.5))
    colours = mix(colours, skin * tone[..., None], ramp(ear, 1.3, 1.05)[..., None])
    points_mm[..., 0] += np.sign(x) * ramp(ear, 1.15, 0.85) * np.clip(z - 76, 0, 26) * 0.5
    return Shell(points_mm, np.float32(colours))


def _rays(turn: Floats, down: Floats) -> Floats:
    ring = np.sin(np.pi * down)
    return np.stack([ring * np.sin(turn), -np.cos(np.pi * down), -ring * np.cos(turn)], axis=-1)


def _radii_mm(mesh_mm: Floats, rays: Floats) -> Floats:
    """From the head's centre, through the mesh where there is one and the mean skull elsewhere."""
    turn, down = around(17, 13)
    skull_mm = (SKULL_CENTRE_MM + SKULL_RADII_MM * _rays(turn, down))[1:-1, 1:].reshape(-1, 3)
    skull_mm = skull_mm[np.linalg.norm(skull_mm[:, None] - mesh_mm, axis=2).min(axis=1) > 32]
    known_mm = np.vstack([mesh_mm, skull_mm[(skull_mm[:, 2] > 45) | (skull_mm[:, 1] < -80)]]) - CENTRE_MM
    radii_mm = np.linalg.norm(known_mm, axis=1)
    surface = RBFInterpolator(known_mm / radii_mm[:, None], radii_mm, kernel="linear", smoothing=0.004)
    return surface(rays.reshape(-1, 3)).reshape(rays.shape[:2])


def splat(points_px: Floats, depths: Floats, size_px: tuple[int, int]) -> Floats:
    """For each pixel, the index of the nearest of N points that falls in it, or -1. Points must outnumber pixels."""
    (seen,) = np.nonzero(((points_px >= 0) & (points_px < size_px)).all(axis=1))
    x, y = points_px[seen].astype(np.int64).T
    nearest = np.full(size_px[0] * size_px[1], np.iinfo(np.int64).max)
    np.minimum.at(nearest, y * size_px[0] + x, ((depths[seen] + 1000) * 16).astype(np.int64) << 32 | seen)
    return (nearest & 0xFFFFFFFF).astype(np.int32).reshape(size_px[::-1])
