"""Small tools for images as fields of floats."""

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats


def mix(under: Floats, over: float | Floats, cover: float | Floats) -> Floats:
    return under + (over - under) * cover


def blur(field: Floats, sigma_px: float) -> Floats:
    return cv2.GaussianBlur(field, (0, 0), sigma_px)


def sample(field: Floats, x_px: Floats, y_px: Floats) -> Floats:
    """Bilinear lookup, with the first pixel's centre at zero."""
    x, y = (np.atleast_2d(axis).astype(np.float32, copy=False) for axis in (x_px, y_px))
    return cv2.remap(field, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(
        x_px.shape + field.shape[2:]
    )


def clouds(rng: Generator, shape: tuple[int, ...], cells: int) -> Floats:
    """Smooth noise of about unit spread, with `cells` bumps across."""
    coarse = rng.standard_normal((max(2, cells * shape[0] // shape[1]), cells), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def stroke(shape: tuple[int, ...], lines_px: list[Floats], width_px: float | None = None) -> Floats:
    """The cover of some open lines, or without a width, of the shapes that they enclose."""
    canvas = np.zeros(shape, np.uint8)
    lines = [np.rint((line - 0.5) * 16).astype(np.int32) for line in lines_px]
    if width_px is None:
        for line in lines:
            cv2.fillPoly(canvas, [line], 255, cv2.LINE_AA, 4)
    else:
        cv2.polylines(canvas, lines, False, 255 * min(width_px, 1), max(round(width_px), 1), cv2.LINE_AA, 4)
    return canvas * np.float32(1 / 255)
