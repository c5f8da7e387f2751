"""The two passes of a review: track a few frames a second, then go back for the ones that the page shows."""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from math import floor, inf
from typing import Unpack

import av

from eyeline.errors import EyelineError, InputError, warn
from eyeline.files import AnyPath
from eyeline.media.frame import Frame
from eyeline.media.source import Files, locate, open_file
from eyeline.media.video import Video
from eyeline.picture import Picture
from eyeline.pipelines.progress import JobOptions, Progress
from eyeline.pipelines.settings import Options
from eyeline.pipelines.threads import ahead, cores
from eyeline.pipelines.tracker import Tracker
from eyeline.records import Face

# Further apart than the tracker carries a mesh, so each sample's brows are its own.
EVERY_S = 0.2
SEEK_PAST_S = 10.0


class FootageOptions(Options, JobOptions, total=False):
    """After a `stop`, the page shows what was read."""


class Footage:
    """One video file. Its times count from its first frame, as a player's do."""

    def __init__(self, video: AnyPath, **options: Unpack[FootageOptions]) -> None:
        source = locate(video)
        if not isinstance(source, Files) or source.is_folder or not source.root.is_file():
            raise InputError(source.name, "a review needs one video file")
        self.path, self.name = source.root, source.name
        if not isinstance(opened := open_file(self.path), Video):
            raise InputError(self.name, "is a photo, and a review needs a video")
        with opened:
            self.stated_length_s, self._expected = opened.length_s, opened.expected_frames
        self._shown, self._stop = options.pop("progress", False), options.pop("stop", threading.Event())
        self._on_problem = options.pop("on_problem", warn)
        self._tracker = Tracker(**options)  # type: ignore[misc]  # our own keys are gone
        self.inputs = [self.path, *self._tracker.settings.files]
        self.length_s, self._first_s = 0.0, inf
        self.shortfall: str | None = None  # why only a part was read

    def samples(self, every_s: float = EVERY_S) -> Iterator[tuple[float, Picture, tuple[Face, ...]]]:
        with Video(self.path, self.name) as video, closing(Progress(self._shown)) as progress:
            progress.start(self._expected, "frame")
            try:
                with closing(ahead(self._thinned(progress.counted(video.frames(cores() > 3)), every_s), 2)) as frames:
                    for time_s, picture in frames:
                        yield time_s, picture, self._tracker.update(picture, time_s).faces
            except InputError as problem:
                if not self.length_s:
                    raise
                self.shortfall = problem.cause
                self._on_problem(problem)
        if not self.length_s:
            raise EyelineError("stopped before the first frame")

    def _thinned(self, frames: Generator[Frame], every_s: float) -> Generator[tuple[float, Picture]]:
        last_slot = -1
        with closing(frames):
            for frame in frames:
                if self._stop.is_set():
                    self.shortfall = "the review was stopped"
                    return
                if not frame.index:
                    self._first_s = frame.time_s
                time_s = frame.time_s - self._first_s
                if time_s < last_slot * every_s - 2:
                    raise InputError(self.name, f"its clock runs backwards after {self.length_s:.0f} s; re-encode it")
                self.length_s = max(self.length_s, time_s + float(frame.duration_ticks * (frame.tick_s or 0)))
                if (slot := floor(time_s / every_s + 1e-6)) > last_slot:
                    last_slot = slot
                    yield time_s, frame.picture

    def pictures(self, times_s: Iterable[float]) -> Iterator[tuple[float, Picture]]:
        """The frames of the samples at those times, in order. One that cannot be found again is left out."""
        if not (wanted_s := sorted(set(times_s), reverse=True)):
            return
        sought_s = None
        with _Seekable(self.path, self.name) as video, closing(video.frames()) as frames, suppress(InputError):
            for frame in frames:
                while wanted_s and (late_s := frame.time_s - self._first_s - wanted_s[-1]) > -1e-3:
                    time_s = wanted_s.pop()
                    if late_s < EVERY_S:
                        yield time_s, frame.picture
                if not wanted_s:
                    return
                if -late_s > SEEK_PAST_S and sought_s != wanted_s[-1]:
                    sought_s = wanted_s[-1]
                    video.skip_to(self._first_s + sought_s - 1)


class _Seekable(Video):
    def skip_to(self, time_s: float) -> None:
        """Go on from the key frame before. Formats without an index can overshoot, so they are read through."""
        if self._container.format.name.startswith(("mov", "matroska")):
            with suppress(av.FFmpegError):
                self._container.seek(round(time_s * av.time_base))
