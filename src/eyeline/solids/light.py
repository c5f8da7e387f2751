"""Between sRGB's bytes and amounts of light, which are what add and multiply."""

import numpy as np

from eyeline.arrays import Floats, Pixels

_CODES = np.arange(256, dtype=np.float32) / 255
_LIGHT = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4)


def linear(srgb: Pixels) -> Floats:
    light: Floats = _LIGHT[srgb]
    return light


def encoded(light: Floats) -> Pixels:
    """The inverse of `linear`, clipped.

    >>> encoded(linear(np.array([0, 5, 128, 255]))).tolist()
    [0, 5, 128, 255]
    """
    light = np.clip(light, 0, 1)
    codes = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * codes), np.uint8)
