"""Measure one person's offset, and where their partner is, from two steady looks."""

from collections.abc import Callable
from typing import Unpack

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError
from eyeline.files import AnyPath, protect
from eyeline.geometry.angles import turned_deg
from eyeline.media.source import locate
from eyeline.pipelines.run import Run, RunOptions
from eyeline.profile import Profile, profile_path, replaceable
from eyeline.records import Observation

# Each look gets this long to settle, and is then measured for this long.
SETTLE_S, MEASURE_S = 3.0, 3.0
TARGETS = ("the lens", "your partner's window")
DURATION_S = len(TARGETS) * (SETTLE_S + MEASURE_S)
# Past these, the look was not at what was asked for.
MAX_WANDER_DEG, MAX_OFFSET_DEG, MAX_PARTNER_DEG = 3.5, 15.0, 30.0


def enrol(
    source: AnyPath | int = 0,
    output: AnyPath | None = None,
    *,
    prompt: Callable[[str], object] = print,
    **options: Unpack[RunOptions],
) -> Profile:
    """Prompt for a look at the lens and then at the partner's window, for six seconds each.

    A recording serves as well, if it holds the same two looks at the same times.
    """
    options.update({"duration_s": DURATION_S, "profile": None})
    run, enrolment, told = Run(locate(source), **options), Enrolment(), None
    if output:
        output = profile_path(output)
        protect(run.inputs, [output])
        replaceable(output)
    for observation in run:
        if enrolment.add(observation) and told != (told := enrolment.hint):
            prompt(enrolment.hint)
    if len(enrolment.looks) < len(TARGETS) or not all(enrolment.looks) or run.stop.is_set():
        raise EyelineError(f"{run.source.name}: ended before both looks, which take {DURATION_S:g} s")
    return enrolment.profile(output)


class Enrolment:
    def __init__(self) -> None:
        self.looks: list[list[Floats | None]] = []
        self.hint, self.progress = "", 0.0
        self._start_s = 0.0

    def add(self, observation: Observation) -> bool:
        """Take the next frame, unless both looks are over."""
        self._start_s = self._start_s if self.looks else observation.time_s
        self.progress = (observation.time_s - self._start_s) / DURATION_S
        step, into_s = divmod(observation.time_s - self._start_s, SETTLE_S + MEASURE_S)
        while len(self.looks) <= min(step, len(TARGETS) - 1):
            self.hint = f"Look at {TARGETS[len(self.looks)]}."
            self.looks.append([])
        if into_s >= SETTLE_S and step < len(TARGETS):
            # As the network reads it, whatever profile is in use.
            cues = face.cues if (face := observation.main_face) else None
            self.looks[-1].append(turned_deg(cues.values[:2], cues.turn_rad) if cues else None)
        return step < len(TARGETS)

    def profile(self, output: AnyPath | None) -> Profile:
        """A calibration in the profile at `output` is kept."""
        lens_deg, partner_deg = (_steady_deg(look, target) for look, target in zip(self.looks, TARGETS, strict=True))
        partner_deg -= lens_deg
        for angles_deg, limit_deg, target in zip(
            (lens_deg, partner_deg), (MAX_OFFSET_DEG, MAX_PARTNER_DEG), TARGETS, strict=True
        ):
            if np.hypot(*angles_deg) > limit_deg:
                raise EyelineError(
                    f"the look at {target} was {np.hypot(*angles_deg):.0f}° from the lens, which is too far; try again"
                )
        (yaw, pitch), (partner_yaw, partner_pitch) = np.round([lens_deg, partner_deg], 2).tolist()
        before = Profile.at(output) if output else None
        profile = Profile((yaw, pitch), (partner_yaw, partner_pitch), before.calibration if before else None)
        if output:
            profile.save(output)
        return profile


def _steady_deg(look: list[Floats | None], target: str) -> Floats:
    """The median gaze, which blinks and stray glances do not move."""
    gazes_deg = np.array([gaze_deg for gaze_deg in look if gaze_deg is not None])
    if len(gazes_deg) < max(len(look) / 2, 1):
        raise EyelineError(f"your eyes could not be read while you looked at {target}; face the camera, in more light")
    median_deg: Floats = np.median(gazes_deg, axis=0)
    if np.percentile(np.hypot(*(gazes_deg - median_deg).T), 70) > MAX_WANDER_DEG:
        raise EyelineError(f"your gaze wandered while you looked at {target}; try again")
    return median_deg
