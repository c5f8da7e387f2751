"""Look events and view counts, from one or several cameras or recordings."""

import heapq
import os
import secrets
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from eyeline.errors import EyelineError, InputError, warn
from eyeline.files import AnyPath, protect
from eyeline.looks import MAX_GAP_S, MIN_LOOK_S, Event, Focus, Heat, Looks, Views
from eyeline.media.source import Device, Files, locate
from eyeline.pipelines.greeter import Greeter
from eyeline.pipelines.logbook import Batch, Logbook
from eyeline.pipelines.period import days_s, moment_s
from eyeline.pipelines.recognise import Recognition
from eyeline.pipelines.run import Run, RunOptions
from eyeline.pipelines.threads import interleaved
from eyeline.pipelines.watched import Step, Watched
from eyeline.store.address import address_of

if TYPE_CHECKING:
    from eyeline.scene import Scene

Source = AnyPath | int
TICK_S = 0.1  # how often silent cameras are noticed


def watch(
    sources: Source | Sequence[Source] | Mapping[str, Source] = 0,
    *,
    min_look_s: float = MIN_LOOK_S,
    max_gap_s: float = MAX_GAP_S,
    scenes: "Sequence[Scene | AnyPath | None] | None" = None,
    db: AnyPath | bool | None = None,
    computer: str | None = None,
    keep_days: float | None = None,
    start: datetime | str | None = None,
    identity: bool = False,
    remember_days: float | None = None,
    **options: Unpack[RunOptions],
) -> "Watching":
    """Watch cameras, streams or videos for looks. A mapping gives each its name.

    `scene` is for all of them, and `scenes` has one for each. `db` is the log's URL or file, or True for the default
    one; `computer` is this computer's name in it, whose rows expire after `keep_days`, and `start` dates recordings.
    With `identity`, events have a `person`, whose template the log keeps for `remember_days`.
    """
    located = _located(sources)
    if scenes is not None and (len(scenes) != len(located) or options.get("scene")):
        raise EyelineError("give one scene for all the inputs, or one for each")
    if not db and (computer or start or keep_days is not None):
        raise EyelineError("a computer's name, a start and days to keep are for the log; give --db too")
    options.setdefault("stop", threading.Event())
    # A run with a set length does not wait for ever.
    options.setdefault("reconnect_s", options.get("duration_s") or inf)
    runs = {}
    for (name, source), scene in zip(located.items(), scenes or [options.get("scene")] * len(located), strict=True):
        options["scene"] = scene
        runs[name] = Run(source, **options)
    logbook = Logbook(address_of(None if db is True else db), computer, days_s(keep_days)) if db else None
    # Someone who tries one camera wants to hear at once that it is not there. A shop's may be slow to start.
    wait_s = options["reconnect_s"] if logbook or len(runs) > 1 else 0
    limits_s, on_problem = (min_look_s, max_gap_s), options.get("on_problem", warn)
    recognition = Recognition.asked(identity, remember_days, logbook.address if logbook else None)
    watching = Watching(runs, limits_s, options["stop"], on_problem, wait_s, logbook, moment_s(start), recognition)
    if logbook and logbook.address.path:
        protect([path for run in runs.values() for path in run.inputs], [logbook.address.path])
    return watching


def _located(sources: Source | Sequence[Source] | Mapping[str, Source]) -> dict[str, Files | Device]:
    if isinstance(sources, Mapping):
        located = {name: locate(source) for name, source in sources.items()}
    else:
        listed = [sources] if isinstance(sources, str | int | os.PathLike) else sources
        located = {source.name: source for source in map(locate, listed)}
        if len(located) < len(listed):
            raise EyelineError("two sources have the same name; give each a name of its own")
    if not located:
        raise EyelineError("there is nothing to watch")
    for source in located.values():
        if source.is_folder:
            raise InputError(source.name, "is a folder; name each video")
    return located


@dataclass
class Watching:
    """Iterate it for each `Event` as it happens. `views` counts the ended looks at the scene, or else the lens."""

    _runs: dict[str, Run]
    _limits_s: tuple[float, float]
    stop: threading.Event
    _on_problem: Callable[[InputError], object]
    _wait_s: float
    _logbook: Logbook | None
    _start_s: float | None
    _recognition: Recognition | None
    views: list[Views] = field(init=False)

    def __post_init__(self) -> None:
        self.views = [Views(name) for name in self._runs]

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace, the log among them."""
        log = [self._logbook.address.path] if self._logbook and self._logbook.address.path else []
        return log + [path for run in self._runs.values() for path in run.inputs]

    @property
    def is_detailed(self) -> bool:
        """With a scene or a log there are all kinds of event. Without, only those about the lens."""
        return bool(self._logbook) or any(run.settings.scene for run in self._runs.values())

    def each(self, callback: Callable[[Event], object]) -> list[Views]:
        """Call back with every event, until the sources end or `stop` is set, and return the totals."""
        for event in self:
            callback(event)
        return self.views

    def __iter__(self) -> Generator[Event]:
        is_detailed, scenes = self.is_detailed, {name: run.settings.scene for name, run in self._runs.items()}
        # Face ids start again with each run, so a track's key in the log has a part that does not.
        keys, logbook = {name: secrets.token_hex(8) for name in self._runs}, self._logbook
        with closing(self._batches(keys)) as batches:
            events = (event for batch, _ in batches for event in batch)
            with closing(logbook.kept(batches, scenes, keys, self._on_problem) if logbook else events) as kept:
                for event in kept:
                    if type(event) is Event or (is_detailed and not isinstance(event, Heat)):
                        yield event

    def _batches(self, keys: Mapping[str, str]) -> Generator[Batch]:
        self.views = [Views(name) for name in self._runs]
        with ExitStack() as stack:
            asked = self._recognition
            recogniser = stack.enter_context(asked.started(self._on_problem, may_be_away=True)) if asked else None
            cameras = [
                Watched(run, Looks(views, *self._limits_s), self._start_s, greeter)
                for (name, run), views in zip(self._runs.items(), self.views, strict=True)
                for greeter in [Greeter(recogniser, name, keys[name]) if recogniser else None]
            ]
            focus = Focus([camera.looks for camera in cameras])
            streams = [camera.steps(self._wait_s, self._on_problem, len(cameras) == 1) for camera in cameras]
            if not any(camera.is_live for camera in cameras):
                # Recordings are read faster than they play, so only their times can keep them in step.
                steps: Iterator[Step | None] = heapq.merge(
                    *(stack.enter_context(closing(s)) for s in streams), key=lambda step: step[0]
                )
            else:
                sources: list[Iterator[Step | None]] = [*streams, self._ticks(cameras)]
                steps = stack.enter_context(closing(interleaved(sources, self.stop)))
            for step in steps:
                if step:
                    time_s, camera, observation = step
                    yield camera.update(observation) + focus.update(time_s), camera.zero_s
                else:
                    for camera in (each for each in cameras if each.is_live and not each.has_ended):
                        yield camera.silence() + focus.update(round(camera.now_s, 3)), camera.zero_s

    def _ticks(self, cameras: list[Watched]) -> Iterator[None]:
        while not all(camera.has_ended for camera in cameras) and not self.stop.wait(TICK_S):
            yield None
