"""Do some of a folder's files. The same code runs in the caller's process, in a worker process and on a cluster."""

import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from eyeline.errors import EyelineError, InputError
from eyeline.files import Protection, printable
from eyeline.geometry.camera import Camera
from eyeline.geometry.planar import Box
from eyeline.media.frame import Frame
from eyeline.media.source import Files
from eyeline.pipelines.batch.parts import Part, Receipt, stamp
from eyeline.pipelines.run import MAX_PHOTO_THREADS, Run, Tracked
from eyeline.pipelines.settings import Settings
from eyeline.tables.writers import Row

_fields = lru_cache(64)(asdict)  # most of a folder's photos share a camera


class StoppedError(Exception):
    """Ends the frames of a video that is half done."""


class SetbackError(InputError):
    """A good file whose copy could not be written."""


class Item(NamedTuple):
    """One file. Its paths are absolute, since a worker has its own current folder."""

    path: Path
    target: Path | None  # of its copy
    key: str
    boxes: dict[int, list[Box]] | None  # from the user's detector, by frame
    unless_video: InputError | None  # why those boxes do not serve a video


class Clip(NamedTuple):
    """One file's frames, and where its results go."""

    frames: Iterator[Tracked]
    path: Path
    target: Path | None
    renames: Protection | None
    add_rows: Callable[[Sequence[Row]], None]
    report: Callable[[InputError], object]


class Work(Protocol):
    """What a command does with each file. It is pickled for workers, and its `repr` tells one job from another."""

    def start(self, settings: Settings) -> Callable[[Clip], bool]:
        """The function says whether it wrote the copy."""


@dataclass(frozen=True)
class Share:
    work: Work
    items: list[Item]
    options: dict[str, Any]
    model_sha256: str
    renames: Protection
    permit: Path  # in the workspace
    cores: int = MAX_PHOTO_THREADS  # its own, among other workers

    def receipts(self, stop: threading.Event, on_frame: Callable[[], object]) -> Generator[Receipt]:
        """One for each file that was begun, in order."""
        run = _ShareRun(self, stop, on_frame)
        if run.settings.model_sha256 != self.model_sha256:
            raise InputError(printable(run.settings.model), "is not the network that the job began with")
        do, done = self.work.start(run.settings), 0
        with closing(Part(self.permit.parent)) as part, closing(run.frames()) as frames:
            for index, tracked in groupby(frames, lambda _: run.at):
                yield from (part.sign(run.receipt(unread)) for unread in range(done, index))
                yield part.sign(self._done(do, run, index, tracked, part))
                done = index + 1
            yield from (part.sign(run.receipt(unread)) for unread in range(done, run.at))

    def _done(
        self, do: Callable[[Clip], bool], run: "_ShareRun", index: int, tracked: Iterator[Tracked], part: Part
    ) -> Receipt:
        item, has_copy = self.items[index], False
        camera: Camera | None = None

        def frames() -> Iterator[Tracked]:
            nonlocal camera
            for frame, observation in tracked:
                camera = observation.camera
                yield frame, observation
            if run.at == index:
                raise StoppedError

        with suppress(StoppedError):
            has_copy = do(Clip(frames(), item.path, item.target, self.renames, part.add, run.trouble[index].append))
        for _ in tracked:  # to the file's end, where any damage is told of
            pass
        receipt = run.receipt(index)
        receipt.camera = _fields(camera) if camera else None
        if has_copy and item.target:
            written = self.renames.renamed.get(item.target, item.target)
            receipt.output, receipt.output_stamp = str(written), stamp(written)
        return receipt

    def for_worker(self) -> list[Receipt]:
        """Nothing is done once the permit is gone, nor by a worker that cannot see it."""
        stop = _Withdrawn(self.permit)
        if stop.is_set():
            raise EyelineError(f"cannot see {self.permit.parent}; workers need the same paths as this computer")
        for item in self.items:
            if item.key and not item.path.exists():
                raise EyelineError(f"cannot see {printable(item.path)}; workers need the same paths as this computer")
        return list(self.receipts(stop, lambda: None))


class _ShareRun(Run):
    """A run that knows which file it is at, and which file each problem belongs to."""

    def __init__(self, share: Share, stop: threading.Event, on_frame: Callable[[], object]) -> None:
        self.at, self.trouble = 0, defaultdict[int, list[InputError]](list)
        self._items, self._on_frame, self._decoders = share.items, on_frame, threading.Semaphore(share.cores)
        self._named = {printable(item.path): item for item in share.items}
        files = Files(share.permit.parent, [item.path for item in share.items])
        super().__init__(files, **share.options, stop=stop, progress=self._advanced)

    def report(self, problem: InputError) -> None:
        self.trouble[self.at].append(problem)

    def receipt(self, index: int) -> Receipt:
        item, trouble = self._items[index], self.trouble.pop(index, [])
        problems, had_setback = [(p.source, p.cause) for p in trouble], any(type(p) is SetbackError for p in trouble)
        return Receipt(str(item.path), item.key, problems, self.at > index, had_setback)

    def _advanced(self, files_done: int, _: int | None) -> None:
        if files_done == self.at:
            self._on_frame()
        self.at = files_done

    def _open(self, path: Path) -> Any:
        with self._decoders:
            return super()._open(path)

    def _given(self, frame: Frame) -> list[Box] | None:
        item = self._named[frame.source]
        if frame.tick_s and item.unless_video:
            raise item.unless_video
        return None if item.boxes is None else item.boxes.get(frame.index, [])


class _Withdrawn(threading.Event):
    """A stop that reaches other processes and machines."""

    def __init__(self, permit: Path) -> None:
        super().__init__()
        self._permit = permit

    def is_set(self) -> bool:
        return not self._permit.exists()
