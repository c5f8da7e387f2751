"""Turn a face into 128 numbers that lie close to those of the same person's other faces."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.errors import InputError
from eyeline.extras import absent
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import Window
from eyeline.identity.resnet import ResNet
from eyeline.picture import Picture

CHIP_PX = 150
SIZE = 128
# The eyes' corners and the base of the nose, and where dlib's own alignment puts these points of our mesh, on average
# over the london portraits: as x + yi, in chip widths from the centre.
_ANCHORS = [*EYE_CORNERS, 2]
_PLACES = np.array([-0.269 - 0.192j, -0.109 - 0.187j, 0.094 - 0.187j, 0.255 - 0.193j, -0.007 + 0.064j])


class Embedder:
    """Takes the faces that `cut_chip` gives. Threads may share one."""

    def __init__(self) -> None:
        self._network = _network()

    def __call__(self, chips: Sequence[Pixels]) -> Floats:
        """One row a chip. Rows are compared by their Euclidean distance."""
        return np.array([self._network(chip) for chip in chips], np.float32).reshape(-1, SIZE)

    def template(self, chips: Sequence[Pixels]) -> Floats:
        """One embedding for several views of a face. Every other one is mirrored, which evens out light from a side."""
        views = [*chips, *chips] if len(chips) == 1 else chips
        mean: Floats = self([chip[:, ::-1] if index % 2 else chip for index, chip in enumerate(views)]).mean(axis=0)
        return mean


def cut_chip(picture: Picture, landmarks_px: Floats) -> Pixels:
    """The face, levelled and scaled as the network expects: 150 × 150, RGB."""
    return picture.crop_rgb(chip_window(landmarks_px), (CHIP_PX, CHIP_PX))


def chip_window(landmarks_px: Floats) -> Window:
    """With points as complex numbers, the best shift, turn and scale are a straight line's fit."""
    across, centre = np.polyfit(_PLACES, landmarks_px[_ANCHORS, :2] @ np.array([1, 1j]), 1)
    return Window(float(centre.real), float(centre.imag), float(abs(across)), float(np.angle(across)))


def weights_path() -> Path:
    # The package cannot be imported: it needs pkg_resources, which setuptools has dropped.
    package = find_spec("face_recognition_models")
    if not (package and package.origin):
        raise absent("face-recognition-models", "identity")
    return Path(package.origin).with_name("models") / "dlib_face_recognition_resnet_model_v1.dat"


@cache
def _network() -> ResNet:
    path = weights_path()
    try:
        return ResNet(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(path, "missing or damaged; install face-recognition-models again") from error
