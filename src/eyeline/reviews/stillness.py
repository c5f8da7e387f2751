"""Tell a picture on the wall from a person, by its pixels: its landmarks jitter as much as a quiet person's move."""

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.planar import Window
from eyeline.picture import Picture
from eyeline.records import Face

SIDE_PX = 40
RENEW_S = 8.0  # long enough for a person to stir, and too short for daylight to change
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4)
_WHOLE = np.ones((SIDE_PX, SIDE_PX), np.uint8)


class Stillness:
    """How much each face differs from itself some seconds ago, but for the light and a shift of the camera."""

    def __init__(self) -> None:
        self._earlier: dict[int, tuple[float, float, Floats]] = {}

    def change(self, picture: Picture, face: Face, time_s: float) -> float:
        """From 0, for the same pixels, to 1. It is NaN where there is nothing to compare with."""
        self._earlier = {key: kept for key, kept in self._earlier.items() if time_s - kept[0] < RENEW_S}
        if face.id not in self._earlier:
            self._earlier[face.id] = time_s, face.box.side_px, _patch(picture, face, face.box.side_px)[5:-5, 5:-5]
            return np.nan
        _, side_px, earlier = self._earlier[face.id]
        shift = np.array([[1, 0, 5], [0, 1, 5]], np.float32)
        try:
            likeness, _ = cv2.findTransformECC(
                earlier, _patch(picture, face, side_px), shift, cv2.MOTION_EUCLIDEAN, _UNTIL, _WHOLE, 1
            )
        except cv2.error:  # they have too little in common to be aligned
            return 1.0
        return min(1 - likeness, 1.0)


def _patch(picture: Picture, face: Face, side_px: float) -> Floats:
    x_px, y_px = face.box.centre_px.tolist()
    grey = picture.crop_grey(Window(x_px, y_px, side_px), (3 * SIDE_PX, 3 * SIDE_PX)).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 3)[1::3, 1::3], np.float32, order="C")  # without noise or aliasing
