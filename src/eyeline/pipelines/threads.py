"""Overlap the stages of a job. Decoders and networks release the GIL, so threads are enough."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from itertools import repeat
from queue import Queue
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def each(work: Callable[[A], B], items: Sequence[A]) -> Iterable[B]:
    """Like `map`, but shared among the cores that a video's three stages leave idle."""
    return _spare_threads().map(work, items) if len(items) > 1 and cores() > 3 else map(work, items)


@cache
def _spare_threads() -> ThreadPoolExecutor:
    # The networks release the GIL for about three quarters of the time, so more would only wait for it.
    return ThreadPoolExecutor(min(cores() - 1, 6), "eyeline-face")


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


def interleaved(sources: Sequence[Iterator[A]], stop: threading.Event) -> Generator[A]:
    """Items from several iterators, each on a thread of its own, as they come.

    If it is closed early it sets `stop`, which should make the iterators end.
    """
    arrivals: Queue[Future[A]] = Queue(len(sources))

    def pump(source: Iterator[A]) -> None:
        while True:
            arrival: Future[A] = Future()
            try:
                arrival.set_result(next(source))
            except BaseException as error:  # noqa: BLE001  It is raised again on the reader's thread.
                arrival.set_exception(error)
            arrivals.put(arrival)
            if arrival.exception():
                return

    # Daemons, since a camera that is away must not keep the interpreter from exiting.
    for source in sources:
        threading.Thread(target=pump, args=[source], name="eyeline-source", daemon=True).start()
    running = len(sources)
    try:
        while running:
            arrival = arrivals.get()
            running -= arrival.exception() is not None
            if not isinstance(arrival.exception(), StopIteration):
                yield arrival.result()
    finally:
        if running:
            stop.set()
        while running and not sys.is_finalizing():
            running -= arrivals.get().exception() is not None
