"""The flow network, which says where each pixel of a turned eye comes from. Training shares its crop."""

from math import hypot, tanh
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.angles import turned_deg
from eyeline.geometry.planar import Window
from eyeline.inference import CPU, MODELS, OnnxNetwork
from eyeline.picture import Picture

MODEL = MODELS / "flow.onnx"
EYE_SIZE_PX = (64, 48)
# The crop's width, as a share of the distance between the eyes.
EYE_WIDTH = 2 / 3
# A smooth flow turns real eyes less than it is asked to, so it is asked for more, up to what still looks real.
OVERDRIVE, MAX_TURN_DEG = 1.3, 26.0


class Warp(NamedTuple):
    window: Window
    # Height × width × 3: the step to each pixel's source, in this field's own pixels, and a log gain.
    field: Floats


def eye_windows(eyes_px: Floats) -> list[Window]:
    across = eyes_px[1] - eyes_px[0]
    return [Window.levelled(centre_px, EYE_WIDTH * hypot(*across), across) for centre_px in eyes_px]


def eye_crops(picture: Picture, windows: list[Window]) -> Pixels:
    """Both eyes, with the right one mirrored, so that the network need know only one."""
    left, right = (picture.crop_grey(window, EYE_SIZE_PX) for window in windows)
    return np.array([left, right[:, ::-1]])


class Redirector:
    def __init__(self, device: str = CPU) -> None:
        self._network = OnnxNetwork(MODEL, {"eyes": (2, 1, *EYE_SIZE_PX[::-1]), "turn_deg": (2, 2)}, ["field"], device)
        self._network.check()

    def __call__(self, picture: Picture, eyes_px: Floats, turn_deg: Floats) -> list[Warp]:
        """The warps that turn both eyes, whose centres are given, by this much yaw and pitch."""
        windows = eye_windows(eyes_px)
        size_deg = max(hypot(*turn_deg), 1e-6)
        asked_deg = turn_deg / size_deg * MAX_TURN_DEG * tanh(OVERDRIVE * size_deg / MAX_TURN_DEG)
        level_deg = turned_deg(asked_deg, -windows[0].turn_rad)
        (fields,) = self._network(eyes=eye_crops(picture, windows), turn_deg=np.array([level_deg, level_deg * (-1, 1)]))
        left, right = fields.transpose(0, 2, 3, 1)
        return [Warp(windows[0], left), Warp(windows[1], right[:, ::-1] * np.array([-1, 1, 1], np.float32))]
