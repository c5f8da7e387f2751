"""The photo of a surface, with its perspective taken out."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from eyeline.arrays import Pixels
from eyeline.errors import InputError
from eyeline.photo import read_rgb


def rectified(path: Path, corners_px: Sequence[tuple[float, float]] | None, size_px: tuple[int, int]) -> Pixels:
    rgb = read_rgb(path)
    if not corners_px:
        return cv2.resize(rgb, size_px, interpolation=cv2.INTER_AREA)
    corners = np.array(corners_px, np.float32)
    if not cv2.isContourConvex(corners) or cv2.contourArea(corners, oriented=True) <= 0:
        raise InputError(path, "its `picture_corners_px` should run clockwise from the surface's top left")
    # At twice the size first, since a warp does not average.
    twice_px = (2 * size_px[0], 2 * size_px[1])
    target = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * np.array(twice_px, np.float32)
    flat = cv2.warpPerspective(rgb, cv2.getPerspectiveTransform(corners - 0.5, target - 0.5), twice_px)
    return cv2.resize(flat, size_px, interpolation=cv2.INTER_AREA)
