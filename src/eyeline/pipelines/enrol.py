"""Measure one person's offset, and where their partner is, from two steady looks."""

from collections.abc import Callable, Iterable
from typing import Unpack

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError
from eyeline.files import AnyPath, protect
from eyeline.media.source import locate
from eyeline.pipelines.run import Run, RunOptions
from eyeline.profile import Profile, profile_path
from eyeline.records import Observation

# Each look gets this long to settle, and is then measured for this long.
SETTLE_S, MEASURE_S = 3.0, 3.0
TARGETS = ("the lens", "your partner's window")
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
    options.update({"duration_s": len(TARGETS) * (SETTLE_S + MEASURE_S), "profile": None})
    run, looks, start_s = Run(locate(source), **options), list[list[Observation]](), None
    protect(run.inputs, [profile_path(output)] if output else [])
    for observation in run:
        start_s = observation.time_s if start_s is None else start_s
        step, into_s = divmod(observation.time_s - start_s, SETTLE_S + MEASURE_S)
        while len(looks) <= step:
            prompt(f"Look at {TARGETS[len(looks)]}.")
            looks.append([])
        if into_s >= SETTLE_S:
            looks[-1].append(observation)
    if len(looks) < len(TARGETS) or not all(looks) or run.stop.is_set():
        raise EyelineError(
            f"{run.source.name}: ended before both looks, which take {len(TARGETS) * (SETTLE_S + MEASURE_S):g} s"
        )

    lens_deg, partner_deg = (_steady_deg(look, target) for look, target in zip(looks, TARGETS, strict=True))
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


def _steady_deg(look: Iterable[Observation], target: str) -> Floats:
    """The median gaze of the largest face, which blinks and stray glances do not move."""
    faces = [max(observation.faces, key=lambda face: face.box.side_px, default=None) for observation in look]
    gazes_deg = np.array([(face.gaze.yaw_deg, face.gaze.pitch_deg) for face in faces if face and face.gaze])
    if len(gazes_deg) < len(faces) / 2:
        raise EyelineError(f"your eyes could not be read while you looked at {target}; face the camera, in more light")
    median_deg: Floats = np.median(gazes_deg, axis=0)
    if np.percentile(np.hypot(*(gazes_deg - median_deg).T), 70) > MAX_WANDER_DEG:
        raise EyelineError(f"your gaze wandered while you looked at {target}; try again")
    return median_deg
