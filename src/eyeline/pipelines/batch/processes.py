"""Worker processes on this computer."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from eyeline.pipelines.threads import cores

T = TypeVar("T")
CORES_A_JOB = 2  # which one run's threads keep busy
BYTES_A_JOB = 2e9  # room for 4K video or 48-megapixel photos
PHOTOS_A_JOB = 200  # fewer would not repay a process's start
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class DiedError(Exception):
    """Each worker that was given these files died."""


def suited_jobs(videos: int, photos: int) -> int:
    wanted = min(cores() // CORES_A_JOB, videos + photos // PHOTOS_A_JOB)
    if wanted < 2:
        return 1
    from loky import cpu_count  # type: ignore[import-untyped]  # slow to import; it knows a container's quota

    return int(max(min(wanted, cpu_count() // CORES_A_JOB, _memory_bytes() / BYTES_A_JOB), 1))


def _memory_bytes() -> float:
    limits = [16e9] if sys.platform == "win32" else [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for container in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", container).read_text()))
    return min(limits)


class Processes:
    """Each worker has an executor of its own, so that its death costs only the files that it held.

    Unlike the standard library's, loky's workers do not run the user's script again as they start.
    """

    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs, "eyeline-job")
        self._executors: dict[int, Any] = {}

    def submit(self, task: Callable[[], T]) -> Future[T]:
        return self._threads.submit(self._attempts, task)

    def result(self, future: Future[T]) -> T:
        return future.result()

    def check(self) -> None:
        """Workers are started as they are needed, so there is nothing to wait for in vain."""

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)  # they are idle

    def _attempts(self, task: Callable[[], T]) -> T:
        thread = threading.get_ident()
        for _ in range(2):
            if thread not in self._executors:
                self._executors[thread] = _executor()
            try:
                result: T = self._executors[thread].submit(task).result()
                return result
            except BrokenExecutor:
                self._executors.pop(thread).shutdown(kill_workers=True)
        raise DiedError


def _executor() -> Any:
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor  # as above

    executor = ProcessPoolExecutor(1, initializer=_serve, initargs=[os.getpid()], env=_ONE_THREAD)
    if sys.platform != "win32":
        # The worker inherits this thread's mask, so Ctrl-C cannot catch it starting. A tracker's start would lift it.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    return executor


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":  # where a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()
