"""One of `watch`'s cameras: its frames, its events, and its clock against the wall's."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from itertools import chain, repeat
from math import inf

from eyeline.errors import InputError
from eyeline.faces.follower import MEMORY_S
from eyeline.looks import Event, Looks, Tracks, Vitals
from eyeline.media.created import created_at
from eyeline.media.source import Device, Files
from eyeline.media.video import Video
from eyeline.pipelines.greeter import Greeter
from eyeline.pipelines.run import Run
from eyeline.records import Observation

RETRY_S = 1.0
BACKLOG = 8  # frames that may wait out a scan for new faces, or another camera's turn on the cores

# A camera's next observation, or None once it has ended.
Step = tuple[float, "Watched", Observation | None]


class _NeverCameError(Exception):
    """The wait for a camera has ended. Its absence has been reported already."""


class Watched:
    def __init__(self, run: Run, looks: Looks, start_s: float | None, greeter: Greeter | None = None) -> None:
        """`start_s` is the UTC time of a recording's first frame; by default the one that it states, or else now."""
        if start_s is None and isinstance(run.source, Files) and (created := created_at(run.source.root)):
            start_s = created.timestamp()
        self._run, self.looks, self._start_s, self._greeter = run, looks, start_s, greeter
        scene = run.settings.scene
        self._tracks = Tracks(looks, {each.name: each.size_m for each in scene.surfaces} if scene else {}, MEMORY_S)
        self._vitals, self._arrived_s = Vitals(looks.totals.camera), time.monotonic()
        self.is_live, self.has_ended = isinstance(run.source, Device), False
        self.zero_s = time.time()  # in UTC, when its clock read zero

    def steps(self, wait_s: float, on_problem: Callable[[InputError], object], is_alone: bool) -> Generator[Step]:
        """This runs on the camera's own thread. One that is absent is waited for, for `wait_s`."""
        source, time_s = self._run.source, 0.0
        if isinstance(source, Device):
            # It is opened only once the networks have loaded, or its first seconds would be dropped.
            first: Callable[[], Video] = partial(self._awaited, source, wait_s, on_problem)
            openers = chain([first], repeat(source.open))
            self._run.source = Device(source.name, lambda: next(openers)(), BACKLOG)
        try:
            with closing(self._run.frames()) as frames:
                for frame, observation in frames:
                    if not frame.tick_s:
                        raise InputError(frame.source, "is a photo, and a look takes time")
                    if self._greeter:
                        self._greeter.see(frame, observation)
                    yield (time_s := observation.time_s), self, observation
        except _NeverCameError:
            pass
        except InputError as problem:
            if is_alone:
                raise
            on_problem(problem)
        finally:
            self._run.source = source
        if self._greeter:
            self._greeter.end()
        yield time_s, self, None

    def update(self, observation: Observation | None) -> list[Event]:
        if observation is None:
            self.has_ended = True
            return self._labelled(self._tracks.close(), inf) + self._vitals.close()
        # A camera's clock drifts over weeks, so it is set by each frame. A recording's is set once.
        if self.is_live or self._vitals.seen_s is None:
            now_s = time.time() if self.is_live or self._start_s is None else self._start_s
            self.zero_s, self._arrived_s = now_s - observation.time_s, time.monotonic()
        events = self._labelled(self._tracks.update(observation), observation.time_s)
        return events + self._vitals.frame(observation.time_s)

    @property
    def now_s(self) -> float:
        """What a live camera's clock would read."""
        return (self._vitals.seen_s or 0) + time.monotonic() - self._arrived_s

    def silence(self) -> list[Event]:
        """What follows from the time that has passed without a frame."""
        is_long = time.monotonic() - self._arrived_s > self._tracks.gone_s
        events = self._labelled(self._tracks.close() if is_long else [], self.now_s)
        return self._vitals.silence(round(self.now_s, 3)) + events

    def _labelled(self, events: list[Event], now_s: float) -> list[Event]:
        return self._greeter.labelled(events, now_s, self.is_live) if self._greeter else events

    def _awaited(self, device: Device, wait_s: float, on_problem: Callable[[InputError], object]) -> Video:
        until_s, is_told = time.monotonic() + wait_s, False
        while True:
            try:
                video = device.open()
            except InputError as problem:
                if not wait_s:
                    raise
                if not is_told:
                    on_problem(InputError(problem.source, f"{problem.cause}; waiting for it"))
                is_told = True
                if time.monotonic() >= until_s or self._run.stop.wait(RETRY_S):
                    raise _NeverCameError from problem
            else:
                self.is_live = not video.length_s
                return video
