"""Run the gaze network on a face, and judge what its answer is worth."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.gaze.band import BAND_SIZE_PX, EYE_PLACES_PX, EYES_APART_PX, band_window
from eyeline.geometry.angles import turned_deg
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import transform
from eyeline.inference import MODELS, OnnxNetwork
from eyeline.picture import Picture
from eyeline.records import Status

DEFAULT_MODEL = MODELS / "gaze.onnx"
OUTPUTS = ("gaze_deg", "sd_deg", "apertures_mm", "visible_logits", "eyes_px")

# The mean gap between the lids of an eye that is wide open, and of one too shut to read.
OPEN_MM, SHUT_MM = 9.0, 2.2
# When the mesh has placed an eye further off than this in the band, the band is cut again.
RECUT_PX = 3.0
# The limits of what the network was trained on.
MIN_EYES_APART_PX = 12
MAX_HEAD_TURN_DEG = 65
# The network knows its error on renders. Real people add offsets of their own, in yaw and in pitch.
PERSONAL_SD_DEG = np.array([1.5, 3.0])


class Reading(NamedTuple):
    status: Status
    eye_open: float | None = None
    gaze_deg: Floats | None = None  # yaw and pitch
    sd_deg: Floats | None = None  # of each


class EyeReader:
    def __init__(self, model: Path = DEFAULT_MODEL) -> None:
        self._network = OnnxNetwork(model, BAND_SIZE_PX, OUTPUTS)

    def __call__(self, picture: Picture, points_px: Floats, head_turn_deg: float) -> Reading:
        corners_px = points_px[EYE_CORNERS, :2]
        window = band_window(corners_px)
        eyes_apart_px = window.width_px * EYES_APART_PX / BAND_SIZE_PX[0]
        if eyes_apart_px < MIN_EYES_APART_PX or head_turn_deg > MAX_HEAD_TURN_DEG:
            return Reading(Status.HEAD_ONLY)
        *outputs, eyes_px = self._network(picture.crop_grey(window, BAND_SIZE_PX))
        if np.abs(eyes_px - EYE_PLACES_PX).max() > RECUT_PX:
            window = band_window(transform(window.image_from_crop(BAND_SIZE_PX), eyes_px))
            *outputs, _ = self._network(picture.crop_grey(window, BAND_SIZE_PX))
        gaze_deg, sd_deg, apertures_mm, visible_logits = outputs
        in_picture = ((corners_px > 0) & (corners_px < picture.size_px)).reshape(2, 4).all(axis=1)
        apertures = apertures_mm[(visible_logits > 0) & in_picture].tolist()
        if not apertures:
            return Reading(Status.HEAD_ONLY)
        eye_open = min(max(sum(apertures) / len(apertures) / OPEN_MM, 0.0), 1.0)
        if max(apertures) < SHUT_MM:
            return Reading(Status.BLINK, eye_open)
        return Reading(Status.OK, eye_open, turned_deg(gaze_deg, window.turn_rad), np.hypot(sd_deg, PERSONAL_SD_DEG))
