"""Choose what aims each face's look: its eyes, or its head when they cannot be read."""

from math import inf

import numpy as np

from eyeline.geometry.angles import turned_deg
from eyeline.profile.calibration import Calibration
from eyeline.records import Face, Look, Status
from eyeline.smoothing import Smoother
from eyeline.surfaces.stage import Stage

# How far people's eyes stray from where their head points, in yaw and pitch.
HEAD_SD_DEG = np.array([12.0, 12.0])
# Lids that stay low for longer than a blink, or in a photo of a bowed head, are a look downward.
BLINK_S, BOWED_DEG = 0.5, -12.0
JITTER_DEG, ONE_TARGET_SD_DEG = 0.8, (2.0, 2.0)


class Aimer:
    """For one face over time."""

    def __init__(self, stage: Stage, calibration: Calibration | None) -> None:
        self._stage, self._calibration = stage, calibration
        self._smooth = Smoother(0.12)
        self._low_since_s = inf

    def __call__(self, face: Face, time_s: float) -> Look | None:
        self._low_since_s = min(self._low_since_s, time_s) if face.status is Status.BLINK else inf
        if face.gaze and face.cues:
            gaze_deg, sd_deg = np.array([face.gaze.yaw_deg, face.gaze.pitch_deg]), face.cues.sd_deg
            if self._calibration:
                gaze_deg = turned_deg(self._calibration.corrected_deg(face.cues), face.cues.turn_rad)
                gaze_deg = self._smooth(gaze_deg, time_s, JITTER_DEG)
                sd_deg = np.hypot(face.cues.own_sd_deg, self._calibration.accuracy.sd_deg or ONE_TARGET_SD_DEG)
            if sd_deg.prod() < HEAD_SD_DEG.prod():
                return self._stage.look(face.eyes_m, gaze_deg, sd_deg, "eyes")
        elif face.status is Status.BLINK and time_s - self._low_since_s < BLINK_S and face.head.pitch_deg > BOWED_DEG:
            return None
        return self._stage.look(face.eyes_m, np.array([face.head.yaw_deg, face.head.pitch_deg]), HEAD_SD_DEG, "head")
