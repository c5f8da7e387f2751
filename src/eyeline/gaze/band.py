"""The crop that the gaze network sees. Training cuts its samples with this same code."""

from math import hypot

from eyeline.arrays import Floats
from eyeline.geometry.planar import Window

# Brows to nose tip: the nose tells how the head is turned, and that shifts the irises too.
BAND_SIZE_PX = (160, 96)
EYES_APART_PX = 96
EYE_LINE_PX = 32
EYE_PLACES_PX = [((BAND_SIZE_PX[0] + side * EYES_APART_PX) / 2, EYE_LINE_PX) for side in (-1, 1)]


def band_window(eyes_px: Floats) -> Window:
    """The window that puts both eyes in their places, given their centres or their four corners."""
    left, right = eyes_px.reshape(2, -1, 2).mean(axis=1)
    across = right - left
    down = across[::-1] * (-1, 1)
    width, height = BAND_SIZE_PX
    centre_px = (left + right) / 2 + down * (height / 2 - EYE_LINE_PX) / EYES_APART_PX
    return Window.levelled(centre_px, hypot(*across) * width / EYES_APART_PX, across)
