"""Overlap the stages of a job. Decoders and networks release the GIL, so threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import repeat
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def submitted(work: Callable[[A], B], items: Iterable[A], threads: int, depth: int) -> Generator[Future[B]]:
    """The future of each item's work, in order, with at most `depth` more under way."""
    pool = ThreadPoolExecutor(threads, "eyeline")
    pending: deque[Future[B]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > depth:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
    finally:
        pool.shutdown(cancel_futures=True)


def ahead(items: Generator[A], depth: int) -> Generator[A]:
    """The same items and errors, made on another thread up to `depth` in advance."""
    with closing(items), closing(submitted(next, repeat(items), 1, depth)) as futures:
        for future in futures:
            if isinstance(future.exception(), StopIteration):
                return
            yield future.result()


def interleaved(sources: Sequence[Iterator[A]]) -> Generator[A]:
    """Items from several iterators, each on a thread of its own, as they come.

    Closing it waits for each iterator's next item, so make them end first.
    """
    with ThreadPoolExecutor(len(sources), "eyeline") as pool:
        pending = {pool.submit(next, source): source for source in sources}
        while pending:
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                source = pending.pop(future)
                if not isinstance(future.exception(), StopIteration):
                    yield future.result()
                    pending[pool.submit(next, source)] = source
