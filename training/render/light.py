"""Relight a rendered face from its depth."""

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.fields import blur, clouds


def relight(depth_mm: Floats, px_per_mm: float, rng: Generator) -> tuple[Floats, Floats]:
    """A gain for each pixel, from one lamp that casts shadows, and the shine that it adds to skin."""
    size_px, step_mm = depth_mm.shape[::-1], 2 / px_per_mm
    depth_mm = blur(cv2.resize(depth_mm, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 0.8)
    slope_x, slope_y = (cv2.Sobel(depth_mm, -1, dx, 1 - dx, scale=1 / 8 / step_mm) for dx in (1, 0))
    length = np.sqrt(1 + slope_x**2 + slope_y**2)

    def facing(x: float, y: float) -> Floats:
        return np.maximum(slope_x * x + slope_y * y + 1, 0) / (length * float(np.sqrt(1 + x * x + y * y)))

    x, y = rng.normal((0, -0.5), (0.9, 0.7)).tolist()
    lit = facing(x, y)
    for reach_mm in (5, 11, 20):
        shift = np.array([[1, 0, -x * reach_mm / step_mm], [0, 1, -y * reach_mm / step_mm]])
        ahead_mm = cv2.warpAffine(depth_mm, shift, depth_mm.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        lit *= ramp(ahead_mm - depth_mm + reach_mm, -4, 2)
    lamp = 0.85 * rng.random() ** 1.3
    gain = (1 - lamp + 1.3 * lamp * blur(lit, rng.uniform(0.5, 2))) ** 0.7
    gain *= np.exp(rng.uniform(0, 0.2) * clouds(rng, gain.shape, rng.integers(2, 6)))
    shine = 0.25 * rng.random() ** 3 * lit * facing(x / 2.5, y / 2.5) ** 24
    return cv2.resize(gain, size_px), cv2.resize(shine, size_px)
