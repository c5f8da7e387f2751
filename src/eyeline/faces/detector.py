"""MediaPipe's two BlazeFace detectors, run on any square window of a picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log

import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.planar import Box, Window, transform
from eyeline.inference import LiteNetwork
from eyeline.picture import Picture

MIN_SCORE = 0.45
SAME_FACE_IOU = 0.3


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    across: Floats  # from the left eye to the right
    score: float


class Detector:
    def __init__(self, name: str, side_px: int, grids: Iterable[tuple[int, int]], device: str) -> None:
        """`grids` lists the network's layers of anchors, as (cells a side, anchors a cell)."""
        self._network = LiteNetwork(name, side_px, device, black=-1)
        self._anchors_px = np.concatenate([_anchors(cells, each) * side_px for cells, each in grids])

    def __call__(self, picture: Picture, window: Window) -> list[Detection]:
        size_px = self._network.size_px
        values, logits = self._network(picture.crop_rgb(window, size_px))
        (hits,) = np.nonzero(logits[:, 0] > log(MIN_SCORE / (1 - MIN_SCORE)))
        scores = 1 / (1 + np.exp(-logits[hits, 0]))
        # A centre, a size and the two eyes; the other key points are not needed.
        values = values[hits, :8].reshape(-1, 4, 2)
        points_px = transform(window.image_from_crop(size_px), values[:, [0, 2, 3]] + self._anchors_px[hits, None])
        sides_px = values[:, 1].max(axis=1) * window.width_px / size_px[0]
        return merged(
            Detection(Window(float(centre[0]), float(centre[1]), float(side_px)).box, right - left, float(score))
            for (centre, left, right), side_px, score in zip(points_px, sides_px, scores, strict=True)
        )


def near_detector(device: str) -> Detector:
    """For faces that fill a fifth of the window or more."""
    return Detector("face_detection_short_range", 128, [(16, 2), (8, 6)], device)


def far_detector(device: str) -> Detector:
    """For faces down to a twentieth of the window, at three times the cost."""
    return Detector("face_detection_full_range_sparse", 192, [(48, 1)], device)


def merged(detections: Iterable[Detection]) -> list[Detection]:
    """One detection a face, best first: the weighted mean of those that overlap it."""
    groups: list[list[Detection]] = []
    for detection in sorted(detections, key=lambda detection: -detection.score):
        for group in groups:
            if group[0].box.iou(detection.box) > SAME_FACE_IOU:
                group.append(detection)
                break
        else:
            groups.append([detection])
    return [_mean(group) for group in groups]


def _mean(group: list[Detection]) -> Detection:
    weights = np.array([detection.score for detection in group])
    mean = weights @ np.array([(*detection.box, *detection.across) for detection in group]) / weights.sum()
    return Detection(Box(*mean[:4].tolist()), mean[4:], group[0].score)


def _anchors(cells: int, each: int) -> Floats:
    rows, columns = np.mgrid[:cells, :cells].reshape(2, -1)
    return np.repeat((np.column_stack([columns, rows]) + 0.5) / cells, each, axis=0)
