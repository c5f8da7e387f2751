"""A participant's calibration, and their gaze during a trial. Neither keeps a frame."""

import time
from collections import deque
from math import inf

from eyeline.errors import EyelineError
from eyeline.media.frame import Frame
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.pipelines.settings import Settings
from eyeline.profile import Profile
from eyeline.records import Observation
from eyeline.studio.calibrate import Walking
from eyeline.surfaces.calibrator import Mark
from eyeline.surfaces.routine import routine

MAX_SAMPLES = 200_000  # nearly two hours of one trial


class Calibrating(Walking):
    def __init__(self, screen_px: tuple[int, int]) -> None:
        self._calibrator = calibrator_for(Settings(screen_px=screen_px))
        self._profile: Profile | None = None
        super().__init__("calibrate", routine(self._calibrator.stage))

    def recorder(self) -> "Recorder":
        if not self._profile:
            raise EyelineError("the calibration did not finish")
        return Recorder(self._profile)

    def _add(self, observation: Observation, mark: Mark) -> object:
        return self._calibrator.add(observation, mark)

    def _finish(self) -> None:
        self._profile = self._calibrator.profile()
        assert self._profile.calibration
        accuracy = self._profile.calibration.accuracy
        self.state |= {"median_px": accuracy.median_px, "median_deg": accuracy.median_deg}


class Recorder:
    def __init__(self, profile: Profile) -> None:
        assert profile.calibration
        self._aim, self._error_px = Settings(profile=profile).aimer(), profile.calibration.accuracy.median_px
        self._samples = deque[tuple[float, float | None, float | None]](maxlen=MAX_SAMPLES)
        self._zero_s = inf  # the Unix time at which the frames' clock was 0
        self.state: dict[str, object] = {"kind": "study"}

    def update(self, frame: Frame, observation: Observation) -> bool:
        # No frame comes before its time, so the one that was least delayed tells the most.
        self._zero_s = min(self._zero_s, time.time() - observation.time_s)
        face = observation.main_face
        look = face and self._aim and self._aim(face, observation.time_s)
        if look and look.aim == "eyes" and look.screen_px:
            self._samples.append((observation.time_s, round(look.screen_px[0], 1), round(look.screen_px[1], 1)))
        else:
            self._samples.append((observation.time_s, None, None))
        return True

    def record(self) -> dict[str, object]:
        gaze = [(round(time_s + self._zero_s, 4), x, y) for time_s, x, y in self._samples.copy()]
        return {"tracker": "webcam", "calibration_px": self._error_px, "gaze": gaze}
