"""Look events and view counts, from one or several cameras or recordings."""

import heapq
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from math import inf
from pathlib import Path
from typing import Unpack

from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath
from eyeline.looks import MAX_GAP_S, MIN_LOOK_S, Event, Focus, Looks, Views
from eyeline.media.source import Files, locate
from eyeline.pipelines.run import Run, RunOptions, warn
from eyeline.pipelines.threads import interleaved
from eyeline.records import Observation

Source = AnyPath | int
# A camera's next observation, or None once it has ended.
_Step = tuple[float, Looks, Observation | None]


def watch(
    sources: Source | Sequence[Source] | Mapping[str, Source],
    *,
    min_look_s: float = MIN_LOOK_S,
    max_gap_s: float = MAX_GAP_S,
    **options: Unpack[RunOptions],
) -> "Watching":
    """Watch cameras, streams or videos for looks at the lens. A mapping gives each its name."""
    if isinstance(sources, Mapping):
        located = {name: locate(source) for name, source in sources.items()}
    else:
        listed = sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]
        located = {source.name: source for source in map(locate, listed)}
        if len(located) < len(listed):
            raise EyelineError("two sources have the same name; give each a name of its own")
    if not located:
        raise EyelineError("there is nothing to watch")
    for source in located.values():
        if source.is_folder:
            raise InputError(source.name, "is a folder; name each video")
    options.setdefault("stop", threading.Event())
    options.setdefault("reconnect_s", inf)
    runs = {name: Run(source, **options) for name, source in located.items()}
    return Watching(runs, min_look_s, max_gap_s, options["stop"], options.get("on_problem", warn))


class Watching:
    """Iterate it for each `Event` as it happens. `views` counts the looks that have ended."""

    def __init__(
        self,
        runs: dict[str, Run],
        min_look_s: float,
        max_gap_s: float,
        stop: threading.Event,
        on_problem: Callable[[InputError], object],
    ) -> None:
        self._runs, self._limits_s, self._on_problem = runs, (min_look_s, max_gap_s), on_problem
        self.stop = stop
        self.views = [Views(name) for name in runs]

    @property
    def inputs(self) -> list[Path]:
        return [path for run in self._runs.values() for path in run.inputs]

    def each(self, callback: Callable[[Event], object]) -> list[Views]:
        """Call back with every event, until the sources end or `stop` is set, and return the totals."""
        for event in self:
            callback(event)
        return self.views

    def __iter__(self) -> Iterator[Event]:
        self.views = [Views(name) for name in self._runs]
        cameras = [Looks(views, *self._limits_s) for views in self.views]
        focus = Focus(cameras)
        with ExitStack() as stack:
            streams = [self._steps(looks) for looks in cameras]
            if all(isinstance(run.source, Files) for run in self._runs.values()):
                # Recordings are read faster than they play, so only their times can keep them in step.
                steps: Iterator[_Step] = heapq.merge(
                    *(stack.enter_context(closing(s)) for s in streams), key=lambda step: step[0]
                )
            else:
                steps = stack.enter_context(closing(interleaved(streams, self.stop)))
            for time_s, looks, observation in steps:
                yield from looks.update(observation) if observation else looks.close()
                yield from focus.update(time_s)

    def _steps(self, looks: Looks) -> Generator[_Step]:
        time_s = 0.0
        try:
            with closing(self._runs[looks.totals.camera].frames()) as frames:
                for frame, observation in frames:
                    if not frame.tick_s:
                        raise InputError(frame.source, "is a photo, and a look takes time")
                    yield (time_s := observation.time_s), looks, observation
        except InputError as problem:
            if len(self._runs) == 1:
                raise
            self._on_problem(problem)
        yield time_s, looks, None
