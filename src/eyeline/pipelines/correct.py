"""Give a video, a photo or a folder its eye contact back."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, groupby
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
from eyeline.pipelines.corrector import planner_for
from eyeline.pipelines.run import Run, RunOptions, Tracked

Planned = tuple[Frame, list[Warp]]


class _StoppedError(Exception):
    """Abandons a video that is half done, which must not appear under its final name."""


def correct(
    source: AnyPath,
    output: AnyPath,
    *,
    strength: float = 1.0,
    reading: bool = False,
    faces: Faces = "main",
    compare: bool = False,
    **options: Unpack[RunOptions],
) -> None:
    """Write a corrected copy of a video or a photo, or of each file in a folder under the same name.

    `faces` is "main", "all", or the ids that `track` gives. `compare` writes before and after side by side.
    """
    if options.get("duration_s"):
        raise EyelineError("`correct` keeps every frame, and takes no duration")
    files = locate(source, skip=Path(output))
    if not isinstance(files, Files):
        raise InputError(files.name, "is live; `eyeline camera` corrects cameras and streams")
    run, targets = Run(files, **options), files.copies_in(Path(output))
    plan = planner_for(run.settings, strength, reading, faces)
    protection = protect(run.inputs, targets.values())
    renames = protection if files.is_folder else None
    originals = {printable(path): path for path in files.paths}
    with closing(run.frames()) as frames:
        for name, clip in groupby(frames, key=lambda tracked: tracked[0].source):
            try:
                planned = _planned(clip, plan, run)
                if compare:
                    _side_by_side(planned, targets[name], renames)
                else:
                    _rewrite(planned, originals[name], targets[name], renames)
            except _StoppedError:
                return
            except EyelineError as error:
                if not files.is_folder:
                    raise
                run.report(error if isinstance(error, InputError) else InputError(name, str(error)))


def _planned(clip: Iterator[Tracked], plan: Planner, run: Run) -> Iterator[Planned]:
    plan.restart()
    missing = set() if isinstance(plan.faces, str) else set(plan.faces)
    for frame, observation in clip:
        missing -= {face.id for face in observation.faces}
        yield frame, plan(frame.picture, observation)
    if run.stop.is_set():
        raise _StoppedError
    if missing:
        run.report(InputError(frame.source, f"has no face with the id {min(missing)}"))


def _rewrite(planned: Iterator[Planned], source: Path, target: Path, renames: Protection | None) -> None:
    first, warps = next(planned)
    if not first.tick_s:
        from eyeline.media.retouch import retouch  # with Pillow, slow to import

        retouch(source, target, partial(apply, warps) if warps else None)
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
