"""A picture that gives crops of its upright, displayed form without ever being converted whole."""

from abc import ABC, abstractmethod
from math import ceil, floor, log2, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.errors import EyelineError
from eyeline.geometry.planar import Box, Window


class Plane(NamedTuple):
    """Stored pixels that may be changed in place: one channel, or several of the same size."""

    pixels: Pixels
    from_image: Floats
    black: float | None  # None for chroma, which has no brightness to scale
    white: float


def array_plane(pixels: Pixels) -> Plane:
    """The colour channels of an upright array."""
    colour = (
        pixels[..., :3] if pixels.ndim == 3 and pixels.shape[2] > 2 else pixels[..., 0] if pixels.ndim == 3 else pixels
    )
    return Plane(colour, np.eye(3), 0, np.iinfo(pixels.dtype).max)


class Picture(ABC):
    """Stored pixels, and the map to them from the displayed image (rotation, mirror, pixel shape)."""

    def __init__(self, size_px: tuple[int, int], stored_from_image: Floats | None = None) -> None:
        self.size_px = size_px
        self.stored_from_image = np.eye(3) if stored_from_image is None else stored_from_image

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size_px)

    def crop_rgb(self, window: Window, size_px: tuple[int, int]) -> Pixels:
        """The window's contents, black beyond the picture's edge."""
        return self._warp_rgb(self.stored_from_image @ window.image_from_crop(size_px), size_px)

    def crop_grey(self, window: Window, size_px: tuple[int, int]) -> Pixels:
        return self._warp_grey(self.stored_from_image @ window.image_from_crop(size_px), size_px)

    def rgb(self) -> Pixels:
        """The whole displayed image, as a new height × width × 3 array."""
        if np.array_equal(self.stored_from_image, np.eye(3)):
            return self._stored_rgb()
        return resample(self._stored_rgb(), self.stored_from_image, self.size_px)

    @abstractmethod
    def _stored_rgb(self) -> Pixels: ...

    @abstractmethod
    def _warp_rgb(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels: ...

    @abstractmethod
    def _warp_grey(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels: ...


class ArrayPicture(Picture):
    """An upright array of 8 or 16 bits: grey, RGB or RGBA."""

    def __init__(self, pixels: Pixels) -> None:
        pixels = np.asarray(pixels)
        if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or not pixels.size:
            raise EyelineError(f"an image is height × width, with 1, 3 or 4 channels, not {pixels.shape}")
        if pixels.dtype.kind != "u" or pixels.itemsize > 2:
            raise EyelineError(f"an image holds uint8 or uint16 values, not {pixels.dtype}")
        if pixels.itemsize == 2:
            pixels = (pixels >> 8).astype(np.uint8)
        super().__init__((pixels.shape[1], pixels.shape[0]))
        if pixels.ndim == 3:
            pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]
        self._pixels = pixels

    def _stored_rgb(self) -> Pixels:
        return _as_rgb(self._pixels.copy())

    def _warp_rgb(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels:
        return _as_rgb(resample(self._pixels, stored_from_crop, size_px))

    def _warp_grey(self, stored_from_crop: Floats, size_px: tuple[int, int]) -> Pixels:
        crop = resample(self._pixels, stored_from_crop, size_px)
        return crop if crop.ndim == 2 else cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)


def _as_rgb(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels


def resample(plane: Pixels, plane_from_crop: Floats, size_px: tuple[int, int], fill: int = 0) -> Pixels:
    """Cut an affine crop. Bilinear sampling alone aliases, so the part needed is first halved to fit."""
    (a, b, x), (c, d, y) = plane_from_crop[:2].tolist()
    width, height = size_px
    halvings = floor(log2(max(sqrt(abs(a * d - b * c)), 1)) + 0.25)
    step = 2**halvings
    left, right = _span(x, a * width, b * height, step, plane.shape[1])
    top, bottom = _span(y, c * width, d * height, step, plane.shape[0])
    if right <= left or bottom <= top:
        return np.full((height, width, *plane.shape[2:]), fill, plane.dtype)
    part = plane[top:bottom, left:right]
    for _ in range(halvings):
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    a, b, c, d = a / step, b / step, c / step, d / step
    # OpenCV counts from the centre of the first pixel.
    x, y = (x - left) / step + (a + b - 1) / 2, (y - top) / step + (c + d - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, np.array([[a, b, x], [c, d, y]]), size_px, flags=flags, borderValue=(fill,) * 3)


def blur_within(values: Floats, weights: Floats, sigma_px: float) -> Floats:
    """A weighted mean around each pixel, into which those without weight do not bleed."""
    total, weight = (cv2.GaussianBlur(grid, (0, 0), sigma_px) for grid in (values * weights, weights))
    return np.asarray(total / (weight + np.finfo(weights.dtype).resolution), weights.dtype)


def _span(origin: float, across: float, down: float, step: int, limit: int) -> tuple[int, int]:
    """The stored pixels under a crop along one axis, on a grid of `step` so that halving does not shimmer."""
    low = origin + min(across, 0) + min(down, 0)
    high = origin + max(across, 0) + max(down, 0)
    return max(floor(low / step) - 1, 0) * step, min(ceil(high / step) + 1, limit // step) * step
