"""Move the real cursor, and click, without hands."""

from collections.abc import Callable
from contextlib import closing
from typing import Unpack, get_args

from eyeline.desktop import Desktop, Monitor
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath
from eyeline.media.source import Files, locate
from eyeline.pipelines.clock import Clock
from eyeline.pipelines.run import Run, RunOptions
from eyeline.pipelines.settings import Settings
from eyeline.pointing.control import DWELL_S, Click, Control, Event
from eyeline.pointing.monitors import Area, Monitors, Screen
from eyeline.pointing.steering import Mode


def pointer(
    source: AnyPath | int = 0,
    *,
    mode: Mode = "head",
    click: Click = "blink",
    dwell_s: float = DWELL_S,
    speed: float = 1.0,
    mirrored: bool = False,
    on_event: Callable[[Event], object] = lambda _: None,
    **options: Unpack[RunOptions],
) -> None:
    """Steer the cursor until the source ends or `stop` is set. A video is played at its own speed."""
    for name, value, choices in (("mode", mode, get_args(Mode)), ("click", click, get_args(Click))):
        if value not in choices:
            raise EyelineError(f"`{name}` should be one of {', '.join(choices)}, not {value!r}")
    if not (0.3 <= dwell_s <= 30 and 0.1 <= speed <= 10):
        raise EyelineError("the dwell should be from 0.3 to 30 s, and the speed from 0.1 to 10")
    run = Run(locate(source), **options)
    profile, scene = run.settings.profile, run.settings.scene
    if mode != "head" and not (profile and profile.calibration):
        raise EyelineError(
            "pointing by gaze needs a calibration: run `eyeline calibrate -o me`, and add `--profile me`"
        )
    not_moving = InputError(source, "is not a camera, a stream or a video")
    if isinstance(run.source, Files) and run.source.is_folder:
        raise not_moving
    desktop = Desktop()
    control = Control(
        Monitors(map(_area, desktop.monitors)),
        _screens(run.settings, desktop) if mode != "head" else None,
        mode=mode,
        click=click,
        dwell_s=dwell_s,
        speed=speed,
        mirrored=mirrored or bool(scene and scene.camera.mirrored),
    )
    clock = Clock(run.source, run.stop, paces=True)
    with closing(run.frames()) as frames:
        for frame, seen in frames:
            if isinstance(run.source, Files) and not frame.tick_s:
                raise not_moving
            clock.tick(frame)
            action = control.update(seen.faces, seen.time_s, desktop.cursor_px)
            if action.move_px:
                desktop.move(action.move_px)
            for event in action.events:
                if event == "click":
                    desktop.click()
                on_event(event)


def _area(monitor: Monitor) -> Area:
    return Area(complex(*monitor.corner_px), complex(*monitor.size_px))


def _screens(settings: Settings, desktop: Desktop) -> dict[str, Screen]:
    stage = settings.stage
    assert stage  # a calibration brings one
    return {
        stage.targets[index].surface.name: Screen(pixels, _area(monitor))
        for index, monitor in desktop.places(stage.desktop_corners_px).items()
        if (pixels := stage.pixels(index))
    }
