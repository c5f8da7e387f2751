"""Deal files out to workers, and take their receipts back in order."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any

from eyeline.errors import EyelineError
from eyeline.files import printable
from eyeline.media.source import VIDEO_SUFFIXES
from eyeline.pipelines.batch.cluster import Cluster
from eyeline.pipelines.batch.parts import Receipt
from eyeline.pipelines.batch.processes import CORES_A_JOB, DiedError, Processes, suited_jobs
from eyeline.pipelines.batch.share import Item, Share
from eyeline.pipelines.progress import Progress

PHOTOS_A_SHARE = 100  # enough to repay loading the networks
STOP_S = 15.0  # how long stopped workers are waited for
DIED = "each worker that tried it died, perhaps for lack of memory"


@dataclass(frozen=True)
class Spread:
    """Where the user wants the work done."""

    jobs: int | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise EyelineError(f"the number of jobs is 1 or more, not {self.jobs}")
        if self.jobs and self.cluster is not None:
            raise EyelineError("a cluster has its own workers; give --jobs or --cluster, not both")

    def refuse(self, reason: str) -> None:
        if self.cluster is not None or (self.jobs or 1) > 1:
            raise EyelineError(f"{reason}; leave out {'--jobs' if self.jobs else '--cluster'}")

    def jobs_for(self, paths: list[Path], device: object) -> int:
        if self.jobs:
            return min(self.jobs, len(paths))
        videos = sum(map(_is_video, paths))
        # Each process would load its own networks onto the one accelerator.
        return suited_jobs(videos, len(paths) - videos) if device in (None, "cpu") else 1


def dealt(whole: Share, pool: Processes | Cluster, stop: threading.Event, progress: Progress) -> Generator[Receipt]:
    """Like `whole.receipts`. Rows wait on disk, so a slow file holds up neither the workers nor memory."""

    def submitted(items: list[Item]) -> tuple[list[Item], Any]:
        renames = whole.renames.near(item.target for item in items if item.target)
        return items, pool.submit(replace(whole, items=items, renames=renames, cores=CORES_A_JOB).for_worker)

    pending = deque[tuple[list[Item], Any]]()
    counted, give_up_s = 0, inf

    def waited(future: Any) -> bool:
        nonlocal counted, give_up_s
        while True:
            if stop.is_set() and give_up_s == inf:
                whole.permit.unlink(missing_ok=True)
                give_up_s = time.monotonic() + STOP_S
            if (is_done := future.done()) or time.monotonic() > give_up_s:
                return bool(is_done)
            pool.check()
            if not stop.is_set():
                done = len(whole.items) - sum(len(items) for items, each in pending if not each.done())
                progress.advance(max(done - counted, 0))
                counted = max(done, counted)
            time.sleep(0.05)

    with closing(pool):
        try:
            pending.extend(map(submitted, _groups(whole.items)))
            while pending:
                is_done = waited(pending[0][1])
                items, future = pending.popleft()
                if stop.is_set():
                    with suppress(EyelineError, DiedError):
                        yield from pool.result(future) if is_done else ()
                    continue
                try:
                    yield from pool.result(future)
                except DiedError:
                    if len(items) > 1:  # find out which it was
                        pending.extendleft(reversed([submitted([item]) for item in items]))
                    else:
                        path, key = items[0].path, items[0].key
                        yield Receipt(str(path), key, [(printable(path), DIED)], had_setback=True)
        except BaseException:
            whole.permit.unlink(missing_ok=True)  # so that closing does not wait for whole videos
            raise
    if not stop.is_set():
        progress.advance(len(whole.items) - counted)


def _groups(items: list[Item]) -> Iterator[list[Item]]:
    for is_video, alike in groupby(items, lambda item: _is_video(item.path)):
        run, size = list(alike), 1 if is_video else PHOTOS_A_SHARE
        yield from (run[start : start + size] for start in range(0, len(run), size))


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES
