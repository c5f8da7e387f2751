"""A head of known shape under lamps, for measuring shape from shading.

A sculpted head passes through the mesh of its photo, and wears that photo's shading. Neither may help or hinder a
method here, so random swellings and folds move the surface, and the skin is repainted.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.angles import rotation
from eyeline.geometry.camera import Camera
from eyeline.geometry.landmarks import OUTER_CORNERS
from eyeline.shading.mould import features
from eyeline.smoothing import ramp
from eyeline.solids.light import encoded, linear
from eyeline.solids.mesh import Solid, grid_triangles
from eyeline.solids.raster import rasterise
from training.render.bust import CHEEKS, Shell, sculpt_head
from training.render.fields import blur, clouds, mix

CAMERA = Camera.from_fov((320, 320), 30)
RELIEFS_MM = {7: 2.0, 20: 0.7, 56: 0.2}  # for so many bumps from ear to ear, their standard deviation
LAMP_DISTANCE_M, BOUNCE, SHINE, SHINE_POWER = 1.5, 0.03, 0.04, 30


class Sitting(NamedTuple):
    """What each pixel of `CAMERA` sees, in its frame. The backdrop has NaN for points."""

    head: Solid
    points_m: Floats
    normals: Floats
    albedo: Floats
    textured: Floats  # the albedo, with the photo's own fine detail: stubble and freckles, but its creases too

    @classmethod
    def of(cls, rgb: Pixels, points_px: Floats, rng: Generator, relief: float = 1.0) -> Self:
        paints = [
            _front(sculpt_head(paint, points_px, np.random.default_rng(0), 300))
            for paint in _paints(rgb, points_px, rng)
        ]
        shell = Shell(blur(paints[0].points_mm, 1.5), paints[0].colours)
        heights_mm = sum(sd_mm * clouds(rng, shell.colours.shape[:2], cells) for cells, sd_mm in RELIEFS_MM.items())
        points_mm = shell.points_mm + relief * blur(heights_mm, 1)[..., None] * shell.normals
        turn = rotation(*rng.uniform(-1, 1, 3) * (12, 8, 5))
        points_m = points_mm.reshape(-1, 3) @ turn.T / 1000 + (0, -0.02, 0.6)
        colours = [np.rint(255 * paint.colours.clip(0, 1)).astype(np.uint8).reshape(-1, 3) for paint in paints]
        head = Solid(points_m, grid_triangles(np.ones(heights_mm.shape, bool)), colours[0])
        points_px = points_m[:, :2] / points_m[:, 2:] * CAMERA.fx_px + (CAMERA.cx_px, CAMERA.cy_px)
        raster = rasterise(points_px, points_m[:, 2], head.triangles, (CAMERA.width_px, CAMERA.height_px))
        albedos = (raster.of(linear(each), 0) for each in colours)
        return cls(head, raster.of(points_m), _unit(raster.of(head.normals, 1)), *albedos)

    def light(self, toward: Floats) -> tuple[Floats, Floats]:
        """The diffuse light and the shine from a lamp that is near enough to fall off, and casts shadows."""
        points_m = np.nan_to_num(self.points_m, nan=9)
        to_lamp_m = (0, 0, 0.6) + LAMP_DISTANCE_M * toward - points_m
        lit = np.maximum((self.normals * _unit(to_lamp_m)).sum(axis=2), 0) * self._unshadowed(toward)
        lit *= LAMP_DISTANCE_M**2 / (to_lamp_m**2).sum(axis=2)
        halfway = _unit(_unit(to_lamp_m) - _unit(points_m))
        return lit, SHINE * lit * np.maximum((self.normals * halfway).sum(axis=2), 0) ** SHINE_POWER

    def photo(self, light: tuple[Floats, Floats], rng: Generator, ambient: float = BOUNCE) -> Pixels:
        """With shot noise and read noise, in eight bits of sRGB."""
        exposure = (self.albedo * (ambient + (1 - ambient) * light[0][..., None]) + light[1][..., None]).astype("f4")
        return encoded(exposure + np.sqrt(1e-4 * exposure + 1e-6) * rng.standard_normal(exposure.shape, np.float32))

    def _unshadowed(self, toward: Floats) -> Floats:
        across = _unit(np.cross((0, 1, 0), -toward))
        axes = 500 * np.column_stack([across, np.cross(-toward, across), -toward])  # pixels of 2 mm
        head, seen = ((np.nan_to_num(m) - (0, 0, 0.65)) @ axes + 100 for m in (self.head.points_m, self.points_m))
        nearest = rasterise(head[:, :2], head[:, 2], self.head.triangles, (200, 200)).of(head[:, 2], 1e3)
        x, y = np.float32(seen[..., :2] - 0.5).transpose(2, 0, 1)
        return blur(ramp(seen[..., 2] - cv2.remap(np.float32(nearest), x, y, cv2.INTER_LINEAR), 2.5, 1), 1)


def _paints(rgb: Pixels, points_px: Floats, rng: Generator) -> tuple[Pixels, Pixels]:
    """Skin of the photo's hues but of even brightness, mottled by 4%; and the same with the photo's finest detail."""
    mm_per_px = 90 / np.linalg.norm(np.subtract(*points_px[OUTER_CORNERS]))
    light = linear(rgb) + np.float32(0.003)
    grey = light.mean(axis=2)
    x, y = points_px[CHEEKS, :2].astype(int).T
    mottle = np.exp(0.028 * (clouds(rng, grey.shape, 20) + clouds(rng, grey.shape, 90)))
    even = np.median(grey[y, x]) * mottle
    kept = features(points_px, grey.shape, mm_per_px)
    skins = even, even * grey / blur(grey, 3 / mm_per_px)
    plain, textured = (encoded(light * mix(skin / grey, 1, kept)[..., None]) for skin in skins)
    return plain, textured


def _front(shell: Shell) -> Shell:
    rows, columns = shell.colours.shape[:2]
    return Shell(*(grid[rows // 12 : -rows // 12, columns // 4 : -columns // 4] for grid in shell)).finer(1.5)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
