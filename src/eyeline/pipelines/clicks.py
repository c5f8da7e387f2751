"""Go on calibrating from the mouse: people look where they click."""

from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Unpack

from eyeline.desktop import Desktop
from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.media.source import locate
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.pipelines.run import Run, RunOptions
from eyeline.profile import Profile, replaceable
from eyeline.records import Observation
from eyeline.surfaces.calibrator import Mark

# The eyes reach a thing well before the click, and are often gone just after.
FRAMES_BEFORE_CLICK = 4
CLICKS_A_SAVE = 10
# Among fewer, a click that the eyes did not follow cannot be found, and would move the whole calibration.
MIN_CLICKS = 5


def learn_from_clicks(
    source: AnyPath | int,
    output: AnyPath,
    *,
    on_saved: Callable[[Profile], object] = lambda _: None,
    **options: Unpack[RunOptions],
) -> Profile | None:
    """Refine the profile at `output`, or start one, until the source ends or `stop` is set."""
    if (path := replaceable(output)).is_file() and path.stat().st_size and not options.get("profile"):
        options["profile"] = Profile.load(path)
    desktop = Desktop()
    run = Run(locate(source), **options)
    if not run.settings.stage:
        run = Run(run.source, **options | {"screen_px": desktop.monitors[0].size_px})
    calibrator = calibrator_for(run.settings, output)
    screens = desktop.places(calibrator.stage.desktop_corners_px)
    clicks: SimpleQueue[tuple[float, float]] = SimpleQueue()
    recent: deque[Observation] = deque(maxlen=FRAMES_BEFORE_CLICK)
    unsaved, saved = 0, None

    def save() -> Profile | None:
        try:
            profile = calibrator.profile()
        except EyelineError:
            return None  # clicks that the eyes did not follow teach nothing; later ones may
        profile.save(output)
        on_saved(profile)
        return profile

    with desktop.listening(clicks.put):
        for observation in run:
            while not clicks.empty():
                click_px = clicks.get()
                for index, monitor in screens.items():
                    if share := monitor.share(click_px):
                        unsaved += any([calibrator.add(seen, Mark(index, share)) for seen in recent])  # noqa: C419
            recent.append(observation)
            if unsaved >= CLICKS_A_SAVE:
                unsaved, saved = 0, save() or saved
                while not clicks.empty():
                    clicks.get()  # no frames were read while it fitted
    return (save() if unsaved >= (1 if saved else MIN_CLICKS) else None) or saved
