"""Run the gaze network on a face, and judge what its answer is worth."""

from math import acos, degrees, hypot
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.gaze.band import BAND_SIZE_PX, band_window
from eyeline.geometry.angles import angles_deg, turned_deg
from eyeline.geometry.landmarks import eye_centres
from eyeline.geometry.planar import Window, transform
from eyeline.inference import CPU, MODELS, OnnxNetwork
from eyeline.picture import Picture
from eyeline.records import Cues, Status

DEFAULT_MODEL = MODELS / "gaze.onnx"
OUTPUTS = ("gaze_deg", "sd_deg", "apertures_mm", "visible_logits", "eyes_px")

# What the network gives as the gap between the lids: of an eye that is shut (it takes real lashes for a
# slit), too narrow to read, and wide open.
SHUT_MM, BLINK_MM, OPEN_MM = 2.0, 3.7, 9.0
# The network also says where the eyes lie, in the band's pixels. That and the mesh are each a little off, so the first
# part of a difference is ignored. If what is left would move the band by more than the second, it is cut again.
TRUSTED_PX, RECUT_PX = 2.0, 1.5
MAX_SLIP_PX, SLIP_GAIN = 16.0, 0.3
# The limits of what the network was trained on.
MIN_EYES_APART_PX = 12
MAX_HEAD_TURN_DEG = 65
# The network knows its error on renders. Real people add offsets of their own, in yaw and in pitch.
PERSONAL_SD_DEG, ENROLLED_SD_DEG = (2.0, 4.5), (2.0, 1.5)


class Reading(NamedTuple):
    status: Status
    each_eye_open: tuple[float | None, float | None] = (None, None)
    gaze_deg: Floats | None = None  # yaw and pitch
    cues: Cues | None = None


class EyeReader:
    def __init__(
        self, model: Path = DEFAULT_MODEL, offset_deg: tuple[float, float] | None = None, device: str = CPU
    ) -> None:
        """`offset_deg` is what the network reads while this person looks at the lens, if that is known."""
        self._network = OnnxNetwork(model, {"band": (1, 1, *BAND_SIZE_PX[::-1])}, OUTPUTS, device, ["features"])
        self._network.check()
        self._offset_deg = offset_deg or (0, 0)
        self._personal_sd_deg = ENROLLED_SD_DEG if offset_deg else PERSONAL_SD_DEG

    def __call__(
        self, picture: Picture, points_px: Floats, view_from_head: Floats, slips_px: Floats | None = None
    ) -> Reading:
        """`slips_px` is how far the mesh missed each eye in the last frame. It is brought up to date."""
        eyes_px = eye_centres(points_px)
        head_turn_deg = degrees(acos(min(view_from_head[2, 2], 1)))
        if hypot(*(eyes_px[1] - eyes_px[0])) < MIN_EYES_APART_PX or head_turn_deg > MAX_HEAD_TURN_DEG:
            return Reading(Status.HEAD_ONLY)
        slips_px = np.zeros((2, 2)) if slips_px is None else slips_px
        window = band_window(eyes_px + slips_px)
        outputs = self._run(picture, window)
        scale = window.width_px / BAND_SIZE_PX[0]
        missed_px = transform(window.image_from_crop(BAND_SIZE_PX), outputs[OUTPUTS.index("eyes_px")]) - eyes_px
        missed_px *= 1 - TRUSTED_PX / max(abs(missed_px).max() / scale, TRUSTED_PX)
        if is_recut := abs(missed_px - slips_px).max() > RECUT_PX * scale:
            window = band_window(eyes_px + missed_px)
            outputs = self._run(picture, window)
        # A miss lasts, and saves the next frame its second cut. A wild one is a hand, and must not lead it astray.
        slips_px += (missed_px * (abs(missed_px).max() < MAX_SLIP_PX * scale) - slips_px) * (
            1 if is_recut else SLIP_GAIN
        )
        gaze_deg, sd_deg, apertures_mm, visible_logits, _, *features = outputs

        in_view = (visible_logits > 0) & ((eyes_px > 0) & (eyes_px < picture.size_px)).all(axis=1)
        if not in_view.any():
            return Reading(Status.HEAD_ONLY)
        left, right = (
            min(max((mm - SHUT_MM) / (OPEN_MM - SHUT_MM), 0.0), 1.0) if seen else None
            for mm, seen in zip(apertures_mm.tolist(), in_view, strict=True)
        )
        if apertures_mm[in_view].max() < BLINK_MM:
            return Reading(Status.BLINK, (left, right))
        head_deg = turned_deg(angles_deg(-view_from_head[:, 2]), -window.turn_rad)
        values = np.concatenate([gaze_deg, head_deg, *features])
        cues = Cues(values, window.turn_rad, np.hypot(sd_deg, self._personal_sd_deg), sd_deg)
        return Reading(Status.OK, (left, right), turned_deg(gaze_deg - self._offset_deg, window.turn_rad), cues)

    def _run(self, picture: Picture, window: Window) -> list[Floats]:
        return [output[0].astype(float) for output in self._network(band=picture.crop_grey(window, BAND_SIZE_PX))]
