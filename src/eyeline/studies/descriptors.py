"""LBP and HOG, as one histogram for each block of a normalised face."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.arrays import Floats, Pixels
from eyeline.studies import blocks
from eyeline.studies.stimuli import SIZE_PX, oval

NEIGHBOURS, RADIUS_PX = 8, 2
PATTERNS = NEIGHBOURS * (NEIGHBOURS - 1) + 3
ORIENTATIONS = 9


def lbp(face: Pixels) -> Floats:
    """How often each uniform local binary pattern occurs."""
    grey, codes = face.astype(np.float32), np.zeros(face.shape, np.intp)
    for bit, turn_rad in enumerate(np.linspace(0, 2 * np.pi, NEIGHBOURS, endpoint=False)):
        shift = np.array([[1, 0, RADIUS_PX * np.cos(turn_rad)], [0, 1, RADIUS_PX * np.sin(turn_rad)]]).round(6)
        neighbour = cv2.warpAffine(grey, shift, SIZE_PX, borderMode=cv2.BORDER_REPLICATE)
        codes |= (neighbour > grey - 1e-3) << bit  # equal greys must not differ by rounding
    return _histograms(_uniform()[codes], np.ones(face.shape), PATTERNS)


def hog(face: Pixels) -> Floats:
    """Unsigned orientations of [-1, 0, 1] gradients, each shared between its two nearest bins. Unit length a block."""
    down, across = np.gradient(face.astype(float))
    length, place = np.hypot(across, down), np.arctan2(down, across) % np.pi / np.pi * ORIENTATIONS
    lower = place.astype(np.intp)
    votes = _histograms(lower % ORIENTATIONS, length * (1 - place + lower), ORIENTATIONS)
    votes += _histograms((lower + 1) % ORIENTATIONS, length * (place - lower), ORIENTATIONS)
    return np.asarray(votes / (np.linalg.norm(votes, axis=1, keepdims=True) + 1e-6))


DESCRIPTORS: dict[str, Callable[[Pixels], Floats]] = {"LBP": lbp, "HOG": hog}


def _histograms(bins: NDArray[np.intp], votes: Floats, count: int) -> Floats:
    inside, block = _layout()
    totals = np.bincount(block * count + bins[inside], votes[inside], blocks.COUNT * count)
    return totals.reshape(blocks.COUNT, count).astype(float)


@cache
def _layout() -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """The pixels whose neighbours are all face, and their blocks. The mask's own edge says nothing of a person."""
    inside = cv2.erode(oval().astype(np.uint8), np.ones((2 * RADIUS_PX + 1,) * 2, np.uint8)) > 0
    y, x = np.nonzero(inside)
    return inside, blocks.block_of((x + 0.5) / SIZE_PX[0], (y + 0.5) / SIZE_PX[1])


@cache
def _uniform() -> NDArray[np.intp]:
    """Each code's bin. Those with more than two changes round the circle share the last."""
    codes = np.arange(2**NEIGHBOURS)
    is_uniform = np.bitwise_count(codes ^ (codes >> 1 | (codes & 1) << NEIGHBOURS - 1)) <= 2
    return np.where(is_uniform, is_uniform.cumsum() - 1, PATTERNS - 1)
