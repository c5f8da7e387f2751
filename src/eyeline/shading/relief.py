"""A face as a depth for each pixel of a crop, at first that of the fitted mesh."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.spatial import Delaunay

from eyeline.arrays import Flags, Floats, Indices, Pixels
from eyeline.geometry.angles import camera_from_view
from eyeline.geometry.camera import Camera
from eyeline.geometry.landmarks import EYE_CORNERS, canonical_face
from eyeline.geometry.planar import Box, Window, transform
from eyeline.geometry.rigid import fit_similarity
from eyeline.picture import Picture, blur_within
from eyeline.solids.mesh import Solid, grid_triangles, numbered
from eyeline.solids.raster import rasterise

MAX_SIDE_PX = 320  # about 0.6 mm a pixel; skin scatters light further than that
FACET_MM, RIM_MM = 1.2, 2.0  # the blur that rounds the mesh's facets; the edge that may be backdrop


@dataclass(frozen=True, eq=False)
class Relief:
    """Arrays have a row for each pixel of `mask`, and vectors are in the camera's frame.

    Heights are logarithms of depth, in units of a pixel's angle. Under perspective, that makes a normal linear in the
    two slopes, and a slope of 1 about 45°.
    """

    window: Window
    mask: Flags
    rays: Floats  # to z = 1
    step_rad: float
    heights: Floats
    mm_per_px: float
    landmarks_px: Floats  # in the crop

    @classmethod
    def fitted(cls, points_px: Floats, eyes_m: Floats, camera: Camera) -> Self:
        """The surface through a mesh whose point between the eyes lies at `eyes_m`."""
        face, box = canonical_face(), Box.around(points_px)
        px_per_m = fit_similarity(face.points_m, points_px, face.weights).scale
        rays = camera.rays(points_px[:, :2])
        along_m = np.linalg.norm(eyes_m) + (points_px[:, 2] - points_px[EYE_CORNERS, 2].mean()) / px_per_m
        depths_m = along_m / (rays @ camera_from_view(eyes_m)[:, 2])

        window = Window(box.centre_px[0], box.centre_px[1], 1.04 * box.side_px)
        side_px = min(round(window.width_px), MAX_SIDE_PX)
        image_from_crop = window.image_from_crop((side_px, side_px))
        mm_per_px = 1000 * image_from_crop[0, 0] / px_per_m
        landmarks_px = transform(np.linalg.inv(image_from_crop), points_px[:, :2])
        fine, triangles = _smooth_mesh(np.column_stack([landmarks_px, depths_m]))
        raster = rasterise(fine[:, :2], fine[:, 2], triangles, (side_px, side_px))
        pixels_px = transform(image_from_crop, np.indices(raster.covered.shape).T + 0.5)
        covered = raster.covered & ((pixels_px > 0) & (pixels_px < (camera.width_px, camera.height_px))).all(axis=2)
        mask = covered & (cv2.GaussianBlur(covered.astype(np.float32), (0, 0), RIM_MM / mm_per_px) > 0.8)
        mask = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
        step_rad = image_from_crop[0, 0] / camera.fx_px
        heights = blur_within(np.log(raster.of(fine[:, 2], 1)) / step_rad, covered * 1.0, FACET_MM / mm_per_px)[mask]
        return cls(window, mask, camera.rays(pixels_px[mask]), step_rad, heights, mm_per_px, landmarks_px)

    def raised(self, heights: Floats) -> Self:
        return replace(self, heights=self.heights + heights)

    def sample(self, picture: Picture) -> Pixels:
        return picture.crop_rgb(self.window, (len(self.mask), len(self.mask)))[self.mask]

    def blurred(self, values: Floats, weights: Floats, sigma_mm: float) -> Floats:
        grids = np.zeros((2, *self.mask.shape))
        grids[:, self.mask] = values, weights
        return blur_within(grids[0], grids[1], sigma_mm / self.mm_per_px)[self.mask]

    @property
    def points_m(self) -> Floats:
        return np.asarray(self.rays * np.exp(self.heights * self.step_rad)[:, None])

    @cached_property
    def differences(self) -> list[tuple[sparse.csr_array, sparse.csr_array]]:
        """For x and y, the differences ahead and behind. At the edge, the one that exists stands for both."""
        index = np.pad(numbered(self.mask), 1, constant_values=-1)
        here, pairs = np.arange(len(self.rays)), []
        pick = sparse.eye_array(len(here), format="csr")
        for axis in (1, 0):
            after, before = (np.roll(index, shift, axis)[index >= 0] for shift in (-1, 1))
            ahead = pick[np.where(after < 0, here, after)] - pick[np.where(after < 0, before, here)]
            behind = pick[np.where(before < 0, after, here)] - pick[np.where(before < 0, here, before)]
            pairs.append((ahead, behind))
        return pairs

    def _gradient(self, values: Floats) -> Floats:
        return np.stack([(ahead @ values + behind @ values) / 2 for ahead, behind in self.differences], axis=1)

    @cached_property
    def slopes(self) -> Floats:
        return self._gradient(self.heights)

    @cached_property
    def _normal_terms(self) -> tuple[Floats, Floats]:
        across, down = self._gradient(self.rays).swapaxes(0, 1) / self.step_rad
        return np.cross(down, across), np.stack([np.cross(down, self.rays), np.cross(self.rays, across)], axis=1)

    def normals_at(self, slopes: Floats) -> tuple[Floats, Floats]:
        """The unit normals that these slopes would give, and their N×2×3 derivatives."""
        level, tilts = self._normal_terms
        normals = level + np.einsum("ns,nsc->nc", slopes, tilts)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        normals /= lengths
        along = np.einsum("nsc,nc->ns", tilts, normals)
        return normals, (tilts - along[..., None] * normals[:, None]) / lengths[..., None]

    @cached_property
    def normals(self) -> Floats:
        return self.normals_at(self.slopes)[0]

    def solid(self, colours: Pixels, camera_from_head: Floats, eyes_m: Floats) -> Solid:
        return Solid((self.points_m - eyes_m) @ camera_from_head, grid_triangles(self.mask), colours)


def _smooth_mesh(values: Floats) -> tuple[Floats, Indices]:
    """A finer mesh through the 468 points, by a spline over the mean face as unrolled from an upright cylinder."""
    x, y, z = 1000 * canonical_face().points_m.T
    unrolled_mm = np.column_stack([70 * np.arctan2(x, 80 - z), y])
    grid_mm = np.dstack(np.meshgrid(*(np.arange(axis.min(), axis.max(), 2.0) for axis in unrolled_mm.T)))
    inside = Delaunay(unrolled_mm).find_simplex(grid_mm) >= 0
    return RBFInterpolator(unrolled_mm, values, smoothing=20)(grid_mm[inside]), grid_triangles(inside)
