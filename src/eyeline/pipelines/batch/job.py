"""A whole folder's job: keep what earlier runs finished, do the rest, and give all of it in order."""

import os
import signal
import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, cast

from eyeline.errors import InputError
from eyeline.files import Protection, printable
from eyeline.geometry.camera import Camera
from eyeline.media.source import Files
from eyeline.pipelines.batch.cluster import Cluster
from eyeline.pipelines.batch.parts import Receipt, receipts_in, stamp
from eyeline.pipelines.batch.processes import Processes
from eyeline.pipelines.batch.share import Item, Share, Work
from eyeline.pipelines.batch.spread import Spread, dealt
from eyeline.pipelines.batch.workspace import Workspace
from eyeline.pipelines.progress import Progress
from eyeline.pipelines.run import Run
from eyeline.tables.writers import Row
from eyeline.version import __version__

# The options that do not travel with a share. All others do, and are part of every file's key.
_KEPT_BACK = ("stop", "progress", "on_problem", "relative_to", "reconnect_s", "boxes")


class Result(NamedTuple):
    source: str
    camera: Camera
    rows: Iterator[list[Row]]  # a frame's at a time


class Job(NamedTuple):
    run: Run  # which checked the options, and is told of problems
    options: Mapping[str, Any]
    work: Work
    spread: Spread
    targets: Mapping[str, Path]
    protection: Protection

    def results(self, space: Workspace) -> Generator[Result]:
        """Of each file that gave a frame. After a stop, of all that was done by then, in any run."""
        run, paths = self.run, cast(Files, self.run.source).paths
        run.problems = []
        folder = f"{printable(self.options['relative_to'])}{os.sep}" if "relative_to" in self.options else ""
        items = list(self._items(paths))
        keys, earlier = {str(item.path): item.key for item in items}, list(receipts_in(space.folder))
        kept = {each.path: each for each in earlier if each.path in keys and each.holds_for(keys[each.path])}
        stale = {each.path: each for each in earlier if each.path not in kept and each.has_own_output}
        with closing(Progress(self.options.get("progress", False))) as progress:
            progress.start(len(items), "file")
            if kept:
                progress.advance(len(kept))
            with closing(self._fresh([item for item in items if str(item.path) not in kept], space, progress)) as fresh:
                ahead: Receipt | None = None
                for path, name in zip(paths, keys, strict=True):
                    if not (receipt := kept.get(name)):
                        ahead = ahead or next(fresh, None)
                        if not ahead or ahead.path != name:
                            continue
                        receipt, ahead = ahead, None
                        _discard(stale.get(name), receipt)
                    space.had_setback |= receipt.had_setback
                    for problem in receipt.problems:
                        run.report(InputError(*(self._as_typed(text, path) for text in problem)))
                    if receipt.camera:
                        source = printable(path).removeprefix(folder)
                        yield Result(source, _camera(receipt.camera), _rows(source, receipt, space.folder))
                next(fresh, None)  # let the workers go

    def _fresh(self, items: list[Item], space: Workspace, progress: Progress) -> Generator[Receipt]:
        if not items:
            return
        settings, stop = self.run.settings, self.run.stop
        options = {key: value for key, value in self.options.items() if key not in _KEPT_BACK}
        # What was read from files goes as it was read: they may change, and a worker has other named profiles.
        options |= {"camera": settings.camera, "profile": settings.profile, "scene": settings.scene}
        options["model"] = settings.model.absolute() if options.get("model") else None
        share = Share(self.work, items, options, settings.model_sha256, self.protection, space.permit)
        if self.spread.cluster is not None:
            yield from dealt(share, Cluster(self.spread.cluster), stop, progress)
        elif (jobs := self.spread.jobs_for([item.path for item in items], options.get("device"))) > 1:
            yield from dealt(share, Processes(jobs), stop, progress)
        else:
            frames = count()
            with closing(share.receipts(stop, lambda: progress.advance(0, f"frame {next(frames)}"))) as receipts:
                for receipt in receipts:
                    frames = count()
                    progress.advance(receipt.is_whole)
                    yield receipt

    def _items(self, paths: list[Path]) -> Iterator[Item]:
        described = self.run.settings.describe()
        others = sorted(each for each in self.options.items() if each[0] not in (*_KEPT_BACK, *described))
        settings, boxes = _digest(__version__, self.work, described, others), self.run.boxes
        here = Path().absolute()
        for path in paths:
            name, refusal = printable(path), None
            target = here / self.targets[name] if self.targets else None
            try:
                given = boxes.of(name, is_video=True) if boxes else None
            except InputError as error:
                given, refusal = boxes.of(name, is_video=False) if boxes else None, error
            # It is taken before the file is read, so a change during the work shows too. A missing file has no key.
            state = stamp(path)
            key = _digest(settings, state, target, given, refusal) if state else ""
            yield Item(here / path, target, key, given, refusal)

    def _as_typed(self, text: str, path: Path) -> str:
        for typed in (path, self.targets.get(printable(path), path)):
            text = text.replace(printable(typed.absolute()), printable(typed))
        return text


@contextmanager
def interrupt_held(stop: threading.Event) -> Iterator[None]:
    """Ctrl-C in a user's program stops the job in good order, and is raised when its outputs are finished."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def hold(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait
        stop.set()

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, signal.default_int_handler) is not hold:
            stop.clear()
            raise KeyboardInterrupt


def _discard(stale: Receipt | None, fresh: Receipt) -> None:
    """An earlier run's copy must not pass for this one's, which could not be made or has another name."""
    if stale and stale.output and fresh.is_whole and stale.output != fresh.output and stale.has_own_output:
        Path(stale.output).unlink()


def _digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()[:32]


def _camera(fields: dict[str, Any]) -> Camera:
    tupled: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
    return Camera(**tupled)


def _rows(source: str, receipt: Receipt, folder: Path) -> Iterator[list[Row]]:
    return ([(source, *row) for row in rows] for rows in receipt.rows(folder))
