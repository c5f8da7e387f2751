"""Calibrate a person to a screen or a shelf: from targets shown now, or from a table of photos."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Unpack

from eyeline.display.window import Targets
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, printable, protect
from eyeline.media.source import Files, locate
from eyeline.pipelines.run import Run, RunOptions
from eyeline.pipelines.settings import Settings
from eyeline.profile import Profile, profile_path, replaceable
from eyeline.surfaces.calibrator import Calibrator
from eyeline.surfaces.routine import TARGETS, Walk, routine
from eyeline.surfaces.stage import Stage


def calibrate(
    source: AnyPath | int = 0,
    output: AnyPath | None = None,
    *,
    samples: AnyPath | None = None,
    targets: int = TARGETS,
    prompt: Callable[[str], object] = print,
    **options: Unpack[RunOptions],
) -> Profile:
    """Show `targets` on each screen, or `prompt` for cells of a shelf; or read them from a table of `samples`.

    A `profile` that has a calibration is refined, not replaced.
    """
    run = Run(Files(Path(samples), []) if samples else locate(source), **options)
    # The profile that is refined may be the one that is written, and no other input may.
    refined = options.get("profile")
    spared = profile_path(refined) if refined and not isinstance(refined, Profile) else None
    inputs = [path for path in run.inputs if path != spared]
    marks = {}
    if samples:
        from eyeline.pipelines.samples import read_samples  # with pandas, which the studio should not wait for

        marks = read_samples(Path(samples), _stage(run.settings))
    if output:
        protect([*inputs, *([samples] if samples else []), *marks], [profile_path(output)])
        replaceable(output)
    if samples:
        run.source = Files(Path(samples), list(marks))
        calibrator, by_source = calibrator_for(run.settings, output), {printable(p): m for p, m in marks.items()}
        for observation in run:
            calibrator.add(observation, by_source[observation.source])
    else:
        calibrator = _shown(run, output, targets, prompt, options)
    if run.stop.is_set():
        raise EyelineError("the calibration was stopped, and nothing was written")
    try:
        profile = calibrator.profile()
    except EyelineError as error:
        raise InputError(run.source.name, str(error)) from error
    if output:
        profile.save(output)
    return profile


def calibrator_for(settings: Settings, output: AnyPath | None = None) -> Calibrator:
    """What enrolment put in the profile at `output` is kept."""
    kept = Profile.at(output) if output else None
    before = settings.profile or (kept and Profile(kept.gaze_offset_deg, kept.partner_deg))
    return Calibrator(_stage(settings), settings.model_sha256, before)


def _stage(settings: Settings) -> Stage:
    return settings.stage or Stage(None, None)


def _shown(
    run: Run, output: AnyPath | None, count: int, prompt: Callable[[str], object], options: RunOptions
) -> Calibrator:
    with ExitStack() as stack:
        stage, window = run.settings.stage, None
        if not stage or any(target.surface.pixels for target in stage.targets):
            window = stack.enter_context(Targets(run.stop.set))
            if not options.get("screen_px") and (not stage or (stage.screen_px and not run.settings.scene)):
                run = Run(run.source, **options | {"screen_px": window.size_px, "stop": run.stop})
        calibrator = calibrator_for(run.settings, output)
        walk, told = Walk(routine(calibrator.stage, count)), None
        for frame, observation in stack.enter_context(closing(run.frames())):
            if not frame.tick_s:
                raise InputError(frame.source, "is a photo; list photos and their targets in a table, for `--from`")
            if mark := walk.update(observation):
                calibrator.add(observation, mark)
            if walk.is_done:
                return calibrator
            if not walk.step:
                if window:
                    window.show(None, walk.hint)
            elif window and (surface := calibrator.stage.targets[walk.step.mark.target].surface).pixels:
                window.move_to(surface.desktop_px, surface.pixels)
                window.show(walk.step.mark.share, walk.hint, walk.settled)
            elif told != (told := walk.step):
                prompt(walk.hint)
        if not run.stop.is_set():
            raise InputError(run.source.name, "ended before the last target")
        return calibrator
