"""One pass over a source: decode, find faces and measure them, with the stages overlapped."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from eyeline.errors import EyelineError, InputError, warn
from eyeline.faces.follower import Follower
from eyeline.faces.mesh import Mesh
from eyeline.faces.search import Search
from eyeline.files import AnyPath, printable
from eyeline.geometry.planar import Box
from eyeline.head import Pose
from eyeline.media.frame import Frame
from eyeline.media.ranged import DepthOptions, Ranged, locate_ranged
from eyeline.media.source import Device, Files, open_file
from eyeline.media.video import Video
from eyeline.pipelines.measure import Measurer
from eyeline.pipelines.progress import JobOptions, Progress
from eyeline.pipelines.settings import Options, Settings
from eyeline.pipelines.threads import ahead, cores, each, submitted
from eyeline.records import Observation

if TYPE_CHECKING:
    import pandas

    from eyeline.pipelines.ranging import Ranging
    from eyeline.tables.boxes import Boxes

RECONNECT_S = 20.0
# Each photo in hand is held whole, so memory sets this limit before the cores do.
MAX_PHOTO_THREADS = 8
# Each queue between stages holds enough frames to even out the detector's bursts, if they are small.
QUEUE_MEGAPIXELS = 25

Tracked = tuple[Frame, Observation]
_Found = tuple[Frame, dict[int, Mesh]]


class RunOptions(Options, JobOptions, total=False):
    """The keywords of the functions that read a source for themselves."""

    duration_s: float | None  # stop this long after each video's first frame
    boxes: "pandas.DataFrame | AnyPath | None"  # from your own detector, in place of ours
    relative_to: AnyPath  # observations name their files from this folder
    reconnect_s: float  # how long a lost camera or stream is waited for


class RangedOptions(RunOptions, DepthOptions, total=False):
    """The keywords of the functions that also take RGB-D and stereo recordings."""


def located(source: AnyPath | int, options: RangedOptions) -> tuple[Files | Device, RunOptions]:
    """The source, with depth if it has any, and the options that are left for its run."""
    rest: dict[str, Any] = dict(options)
    found = locate_ranged(source, **{key: rest.pop(key) for key in DepthOptions.__annotations__ if key in rest})
    if isinstance(found, Ranged) and found.camera:
        if rest.get("camera") is None and rest.get("fov_deg") is None:
            rest["camera"] = found.camera()
        elif found.rig:
            raise EyelineError("a stereo calibration describes both cameras; leave out --camera and --fov")
    return found, cast(RunOptions, rest)


class Run:
    """A source's observations, one a frame. Each iteration reads the source afresh."""

    def __init__(self, source: Files | Device, **options: Unpack[RunOptions]) -> None:
        self.duration_s = options.pop("duration_s", None) or inf
        self._reconnect_s = options.pop("reconnect_s", RECONNECT_S)
        self._folder = f"{printable(options.pop('relative_to'))}{os.sep}" if "relative_to" in options else ""
        self._shows_progress = options.pop("progress", False)
        self._on_problem = options.pop("on_problem", warn)
        self.stop = options.pop("stop", threading.Event())
        boxes = options.pop("boxes", None)
        self.settings = Settings(**options)  # type: ignore[misc]  # the run's own keys are gone
        self.source = source
        self.boxes: Boxes | None = None
        if boxes is not None:
            from eyeline.tables import boxes as reading  # with pandas, slow to import

            self.boxes = reading.Boxes(boxes)
            self.settings.files += [Path(boxes)] if isinstance(boxes, str | os.PathLike) else []
            self.boxes.check([printable(p) for p in source.paths] if type(source) is Files else [source.name])
        self.ranging: Ranging | None = None
        self.problems: list[InputError] = []
        self._search = Search(self.settings.device, each=each)

    @property
    def inputs(self) -> list[Path]:
        """The files that it reads, which no output may replace."""
        return self.settings.files + (self.source.paths if isinstance(self.source, Files) else [])

    def __iter__(self) -> Iterator[Observation]:
        with closing(self.frames()) as frames:
            yield from (observation for _, observation in frames)

    def frames(self) -> Generator[Tracked]:
        """Each observation with its frame, whose `picture.rgb()` gives the pixels."""
        self.problems, measure = [], Measurer(self.settings)
        with closing(Progress(self._shows_progress)) as progress:
            if isinstance(self.source, Ranged):
                clips = self._ranged(self.source, progress)
            elif isinstance(self.source, Files):
                clips = self._files(self.source, progress)
            else:
                clips = self._device(self.source, progress)
            is_first = True
            with closing(clips):
                for clip in clips:
                    try:
                        with closing(clip):
                            for frame, meshes in clip:
                                if self.stop.is_set():
                                    return
                                yield frame, self._observe(frame, meshes, measure)
                                is_first = False
                    except InputError as problem:
                        if is_first and not self.source.is_folder:
                            raise
                        self.report(problem)
                    measure.forget()

    def report(self, problem: InputError) -> None:
        self.problems.append(problem)
        self._on_problem(problem)

    def _observe(self, frame: Frame, meshes: dict[int, Mesh], measure: Measurer) -> Observation:
        try:
            camera = self.settings.camera_for(frame.picture.size_px, frame.focal_35mm)
            time_s, poses = frame.time_s if frame.tick_s else None, dict[int, Pose]()
            if self.ranging:
                meshes, poses = self.ranging.of_frame(frame, meshes, camera)
        except EyelineError as error:
            raise InputError(frame.source, str(error)) from error
        faces = measure(frame.picture, meshes, camera, time_s, poses)
        faces = self.ranging.marked(faces, poses) if self.ranging else faces
        return Observation(frame.source.removeprefix(self._folder), frame.index, frame.time_s, faces, camera)

    def _device(self, device: Device, progress: Progress) -> Generator[Generator[_Found]]:
        # No stage runs ahead of the next: a queue would only hold frames until they were late.
        progress.start(None, "frame")
        yield progress.counted(self._followed(device.frames(self._reconnect_s, self.stop)))

    def _ranged(self, recording: Ranged, progress: Progress) -> Generator[Generator[_Found]]:
        from eyeline.pipelines.ranging import Ranging  # a plain run should not wait for it

        problems: list[InputError] = []

        def frames() -> Generator[Frame]:
            with closing(recording.frames()) as read:
                for item in read:
                    if isinstance(item, Frame):
                        yield item
                    else:
                        problems.append(item)

        self.ranging = Ranging(recording.rig)
        self.settings.unmeasured = self.ranging.unmeasured
        progress.start(recording.length, "frame")
        yield progress.counted(ahead(self._followed(ahead(frames(), 4)), 4))
        for problem in problems + self.ranging.problems(recording.name):
            self.report(problem)

    def _files(self, files: Files, progress: Progress) -> Generator[Generator[_Found]]:
        """Photos are independent, so several are searched at once. A video has the cores to itself."""

        def clip(opened: Callable[[], _Found | Video]) -> Generator[_Found]:
            if not isinstance(video := opened(), Video):
                yield video
                return
            if not files.is_folder:
                share = min(self.duration_s / video.length_s, 1) if video.length_s else 1
                progress.start(video.expected_frames and round(share * video.expected_frames), "frame")
            with video:
                depth = min(max(round(QUEUE_MEGAPIXELS / video.megapixels), 2), 16)
                # With few cores, the decoder's own threads would only take turns from the other stages.
                decoded = video.frames(threaded=cores() > 3 or video.megapixels > 3)
                found = ahead(self._followed(ahead(decoded, depth)), depth)
                yield from progress.counted(found, within_file=files.is_folder)

        if files.is_folder:
            progress.start(len(files.paths), "file")
        threads = min(cores(), MAX_PHOTO_THREADS)
        with closing(submitted(self._open, files.paths, threads, threads)) as futures:
            for future in futures:
                yield clip(future.result)
                if files.is_folder:
                    progress.advance()

    def _open(self, path: Path) -> _Found | Video:
        opened = open_file(path)
        if isinstance(opened, Video):
            return opened
        return opened, self._search.in_photo(opened.picture, self._given(opened))

    def _given(self, frame: Frame) -> list[Box] | None:
        return self.boxes.of(frame.source, bool(frame.tick_s)).get(frame.index, []) if self.boxes else None

    def _followed(self, frames: Generator[Frame]) -> Generator[_Found]:
        follower, start_s = Follower(self._search), inf
        with closing(frames):
            for frame in frames:
                start_s = min(start_s, frame.time_s)
                if frame.time_s - start_s >= self.duration_s:
                    return
                yield frame, follower.update(frame.picture, frame.time_s, self._given(frame))
