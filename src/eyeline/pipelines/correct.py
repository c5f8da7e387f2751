"""Give a video, a photo or a folder its eye contact back."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Unpack

import numpy as np

from eyeline.correction.apply import apply
from eyeline.correction.flow import Warp
from eyeline.correction.plan import Faces, Planner
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, Protection, printable, protect
from eyeline.media.encoder import WRITABLE_SUFFIXES
from eyeline.media.frame import Frame
from eyeline.media.rewrite import video_rewriter
from eyeline.media.source import Files, locate
from eyeline.media.writer import rgb_writer
from eyeline.picture import array_plane
from eyeline.pipelines.batch.job import Job, interrupt_held
from eyeline.pipelines.batch.share import Clip, SetbackError, StoppedError
from eyeline.pipelines.batch.spread import Spread
from eyeline.pipelines.batch.workspace import workspace
from eyeline.pipelines.corrector import planner_for
from eyeline.pipelines.run import Run, RunOptions, Tracked
from eyeline.pipelines.settings import Settings

Planned = tuple[Frame, list[Warp]]


def correct(
    source: AnyPath,
    output: AnyPath,
    *,
    strength: float = 1.0,
    reading: bool = False,
    faces: Faces = "main",
    compare: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    **options: Unpack[RunOptions],
) -> None:
    """Write a corrected copy of a video or a photo, or of each file in a folder under the same name.

    `faces` is "main", "all", or the ids that `track` gives. `compare` writes before and after side by side.
    A folder resumes where it stopped, and is shared among `jobs` processes, or the Dask scheduler at `cluster`.
    """
    if options.get("duration_s") and not compare:
        raise EyelineError("a corrected copy keeps every frame; only --compare takes a duration")
    files = locate(source, skip=Path(output))
    if not isinstance(files, Files):
        raise InputError(files.name, "is live; `eyeline camera` corrects cameras and streams")
    run, targets, spread = Run(files, **options), files.copies_in(Path(output)), Spread(jobs, cluster)
    work = _Correction(strength, reading, faces if isinstance(faces, str) else tuple(sorted(faces)), compare)
    plan = work.planner(run.settings)
    protection = protect(run.inputs, targets.values())
    if not files.is_folder:
        Spread(cluster=cluster).refuse("a cluster shares out the files of a folder")
        with closing(run.frames()) as frames, suppress(StoppedError):
            work.write(plan, Clip(_whole(frames, run), files.root, Path(output), None, lambda _: None, run.report))
        return
    with interrupt_held(run.stop), workspace(None, Path(output), list(targets.values())) as space:
        for _ in Job(run, options, work, spread, targets, protection).results(space):
            pass
        space.is_finished = not run.stop.is_set()


@dataclass(frozen=True)
class _Correction:
    strength: float
    reading: bool
    faces: Faces
    compare: bool

    def planner(self, settings: Settings) -> Planner:
        return planner_for(settings, self.strength, self.reading, self.faces)

    def start(self, settings: Settings) -> Callable[[Clip], bool]:
        return partial(self._attempt, self.planner(settings))

    def write(self, plan: Planner, clip: Clip) -> None:
        """A `StoppedError` from the frames abandons the video, which must not appear half done."""
        assert clip.target
        if self.compare:
            _side_by_side(_planned(clip, plan), clip.target, clip.renames)
        else:
            _rewrite(_planned(clip, plan), clip.path, clip.target, clip.renames)

    def _attempt(self, plan: Planner, clip: Clip) -> bool:
        try:
            self.write(plan, clip)
        except EyelineError as error:
            kind = SetbackError if isinstance(error.__cause__, OSError) else InputError
            clip.report(error if isinstance(error, InputError) else kind(printable(clip.path), str(error)))
            return False
        return True


def _whole(frames: Iterator[Tracked], run: Run) -> Iterator[Tracked]:
    yield from frames
    if run.stop.is_set():
        raise StoppedError


def _planned(clip: Clip, plan: Planner) -> Iterator[Planned]:
    plan.restart()
    missing = set() if isinstance(plan.faces, str) else set(plan.faces)
    for frame, observation in clip.frames:
        missing -= {face.id for face in observation.faces}
        yield frame, plan(frame.picture, observation)
    if missing:
        clip.report(InputError(printable(clip.path), f"has no face with the id {min(missing)}"))


def _rewrite(planned: Iterator[Planned], source: Path, target: Path, renames: Protection | None) -> None:
    first, warps = next(planned)
    if not first.tick_s:
        from eyeline.media.retouch import retouch  # with Pillow, slow to import

        retouch(source, first.picture, target, partial(apply, warps) if warps else None)
        return
    if renames:
        target = renames.suited(target, WRITABLE_SUFFIXES, ".mkv")
    with video_rewriter(source, target) as add:
        for frame, warps in chain([(first, warps)], planned):  # noqa: B020
            add(frame, partial(apply, warps) if warps else None)


def _side_by_side(planned: Iterator[Planned], target: Path, renames: Protection | None) -> None:
    with ExitStack() as stack:
        add = None
        for frame, warps in planned:
            add = add or stack.enter_context(rgb_writer(target, frame, renames))
            both = np.tile(frame.picture.rgb(), (1, 2, 1))
            apply(warps, [array_plane(both[:, frame.picture.size_px[0] :])])
            add(both, frame)
