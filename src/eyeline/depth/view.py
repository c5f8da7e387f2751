"""A head's part of one frame, at a fixed scale: its points in space, and a texture that the light hardly changes."""

from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from eyeline.arrays import Flags, Floats, Pixels
from eyeline.geometry.camera import Camera
from eyeline.geometry.planar import Window
from eyeline.picture import Picture, blur_within

SPAN_M = 0.32
HEAD_CENTRE_M, HEAD_RADIUS_M = np.array([0.0, 0.0, 0.07]), 0.15
# Sensors blend the two sides of a step in depth. A slope this steep, in depth over width, is such a step.
MAX_SLOPE = 3.5


class Ranger(Protocol):
    def __call__(self, window: Window, size_px: int, about_m: float) -> Floats:
        """The depths in a square window, NaN where unknown. What matters there is `about_m` away."""


class DepthMap(NamedTuple):
    """A depth camera's picture, which covers the same view as the colour picture of size `size_px`."""

    depth_m: Floats
    size_px: tuple[int, int]

    def __call__(self, window: Window, size_px: int, about_m: float) -> Floats:
        scale = np.divide(self.depth_m.shape[::-1], self.size_px)
        matrix = window.image_from_crop((size_px, size_px))[:2] * scale[:, None]
        matrix[:, 2] += (matrix[:, :2].sum(axis=1) - 1) / 2  # OpenCV counts from the centre of the first pixel
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(self.depth_m, matrix, (size_px, size_px), flags=flags, borderValue=np.nan)
        return np.asarray(crop, np.float32)


class Shot(NamedTuple):
    """One frame with depth."""

    picture: Picture
    ranger: Ranger
    camera: Camera


class View:
    def __init__(self, shot: Shot, centre_m: Floats, colour_shift_px: Floats, size_px: int = 128) -> None:
        """`colour_shift_px` is how far the colour picture lies from the depths, if they were not registered."""
        camera, self._picture, self.size_px = shot.camera, shot.picture, size_px
        window = head_window(camera, centre_m)
        x_px, y_px = (window[:2] + colour_shift_px).tolist()
        self._colour_window = Window(x_px, y_px, window.width_px)

        # Across one head, the lens's distortion is as good as affine.
        marks = np.array([[1, 1, 0], [3, 1, 0], [1, 3, 0], [3, 3, 0]]) * size_px / 4 + (0, 0, 1)
        rays = camera.rays((marks @ window.image_from_crop((size_px, size_px)).T)[:, :2])
        self.ray_from_crop = np.linalg.lstsq(marks - (0.5, 0.5, 0), rays, rcond=None)[0].T.astype(np.float32)
        self.crop_from_ray = np.linalg.inv(self.ray_from_crop)

        depth_m = shot.ranger(window, size_px, float(centre_m[2]))
        depth_m[~(abs(depth_m - centre_m[2]) < HEAD_RADIUS_M + 0.03)] = np.nan
        self._is_near = np.isfinite(depth_m).astype(np.float32)
        slope = np.hypot(*np.gradient(depth_m)) * (size_px / SPAN_M)
        self.depth_m: Floats = np.where(slope > MAX_SLOPE, np.float32("nan"), depth_m)

    @cached_property
    def surface(self) -> tuple[Floats, Floats]:
        """Grids of points and of outward normals, in the camera's frame, with NaN in the holes."""
        across = np.arange(self.size_px, dtype=np.float32)
        right, down, corner = self.ray_from_crop.T
        rays = across[None, :, None] * right + across[:, None, None] * down + corner
        known = np.isfinite(self.depth_m).astype(np.float32)
        smooth_m = blur_within(np.nan_to_num(self.depth_m), known, 0.004 * self.size_px / SPAN_M)
        normals = np.cross(*np.gradient(rays * smooth_m[..., None], axis=(0, 1)))
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + np.float32(1e-12)
        return rays * self.depth_m[..., None], normals

    @cached_property
    def layers(self) -> tuple[Floats, Floats]:
        """Coarse, then fine: each pixel's depth, its texture, and the texture's two gradients.

        Texture is a band of the log of brightness. Exposure cancels in it, and so does most of the shading.
        """
        grey = np.log(self._picture.crop_grey(self._colour_window, (self.size_px,) * 2) + np.float32(8))
        inside = np.asarray(cv2.erode(self._is_near, np.ones((3, 3))), np.float32)  # the backdrop stays behind
        fine, middle, broad = (blur_within(grey, inside, sigma_px) for sigma_px in (0.8, 2.2, 6))

        def layer(texture: Floats) -> Floats:
            return np.dstack([self.depth_m, texture, *np.gradient(texture)[::-1]])

        return layer(middle - broad), layer(fine - middle)

    def rgb(self) -> Pixels:
        return self._picture.crop_rgb(self._colour_window, (self.size_px,) * 2)

    def sample(self, grid: Floats, points_m: Floats) -> Floats:
        """A grid's values where N points appear, or NaN outside it."""
        at_px = ((points_m / points_m[:, 2:]) @ self.crop_from_ray[:2].T).astype(np.float32)
        values = cv2.remap(grid, at_px[None], None, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
        return np.asarray(values[0], np.float32)


def head_window(camera: Camera, centre_m: Floats) -> Window:
    x_px, y_px = camera.project(centre_m[None])[0].tolist()
    return Window(x_px, y_px, camera.fx_px * SPAN_M / float(centre_m[2]))


def is_head(points_m: Floats, chin_m: float) -> Flags:
    """Which points, in the head's frame, lie above a plane from `chin_m` below the eyes up to the nape."""
    from_centre_m = points_m - HEAD_CENTRE_M.astype(np.float32)
    is_near = np.einsum("...i,...i", from_centre_m, from_centre_m) < HEAD_RADIUS_M**2
    return np.asarray(is_near & (points_m[..., 1] < chin_m * (1 - points_m[..., 2] / 0.2)))
