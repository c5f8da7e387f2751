"""MediaPipe's iris network: the lids and the iris of each eye."""

from math import hypot
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import Window, transform
from eyeline.inference import CPU, LiteNetwork
from eyeline.picture import Picture

# The network was trained on crops this much wider than the eye.
MARGIN = 2.3
LOWER_LID, UPPER_LID = list(range(9)), [0, *range(9, 16), 8]


class Eye(NamedTuple):
    upper_px: Floats  # nine points, from the left corner to the right
    lower_px: Floats
    iris_px: Floats
    iris_radius_px: float


class IrisFinder:
    def __init__(self) -> None:
        self._network = LiteNetwork("iris_landmark", 64, CPU)

    def __call__(self, picture: Picture, points_px: Floats) -> list[Eye]:
        left, right = points_px[EYE_CORNERS, :2].reshape(2, 2, 2)
        return [self._eye(picture, left, 1), self._eye(picture, right, -1)]

    def _eye(self, picture: Picture, corners_px: Floats, order: int) -> Eye:
        """The network knows only the left eye; an `order` of -1 mirrors the right one for it."""
        across, size_px = corners_px[1] - corners_px[0], self._network.size_px
        window = Window.levelled(corners_px.mean(axis=0), MARGIN * hypot(*across), across)
        outputs = self._network(picture.crop_rgb(window, size_px)[:, ::order])
        points = np.concatenate(outputs).reshape(-1, 3)[:, :2]
        if order < 0:
            points[:, 0] = size_px[0] - points[:, 0]
        points_px = transform(window.image_from_crop(size_px), points)
        centre_px, rim_px = points_px[-5], points_px[-4:]
        radius_px = float(np.linalg.norm(rim_px - centre_px, axis=1).mean())
        return Eye(points_px[UPPER_LID[::order]], points_px[LOWER_LID[::order]], centre_px, radius_px)
