"""Workers of a Dask cluster."""

import logging
import pickle
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from eyeline.errors import EyelineError
from eyeline.extras import need
from eyeline.pipelines.batch.processes import DiedError
from eyeline.version import __version__

CONNECT_S = 10
WORKERLESS_S = 120.0  # how long a cluster may be without any worker


class Cluster:
    def __init__(self, address: str) -> None:
        self._dask, self._address = need("distributed", "cluster"), address
        if not address.strip():
            raise EyelineError("a cluster's address is its scheduler's, such as tcp://head:8786")
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise EyelineError(f"{address}: no Dask scheduler answers there: {error}") from error
        self._manned_s = self._checked_s = time.monotonic()

    def submit(self, task: Callable[[], object]) -> Any:
        # Dask sends a nested function by value. So the scheduler needs no eyeline, and nor does a worker to say so.
        def eyeline_share(pickled: bytes, version: str) -> bytes | str:
            from distributed import get_worker

            worker = f"the worker at {get_worker().address}"
            try:
                from eyeline.errors import EyelineError
                from eyeline.version import __version__ as own
            except ImportError:
                return f"{worker} has no eyeline; install version {version} there"
            if own != version:
                return f"{worker} has eyeline {own}; install version {version} there"
            try:
                return pickle.dumps(pickle.loads(pickled)())
            except (EyelineError, ImportError, OSError) as error:
                return f"{worker}: {error}"

        return self._client.submit(eyeline_share, pickle.dumps(task), __version__, pure=False)

    def result(self, future: Any) -> Any:
        try:
            answer = future.result()
        except self._dask.KilledWorker as error:
            raise DiedError from error
        except (CancelledError, OSError) as error:
            raise self._lost("the scheduler was lost") from error
        future.release()  # or its worker's death would have it done again
        if isinstance(answer, str):
            raise EyelineError(answer)
        return pickle.loads(answer)

    def check(self) -> None:
        if (now_s := time.monotonic()) - self._checked_s < 1:
            return
        self._checked_s = now_s
        if self._client.status != "running":
            raise self._lost("the scheduler was lost")
        try:
            self._manned_s = now_s if self._client.nthreads() else self._manned_s
        except OSError as error:
            raise self._lost("the scheduler was lost") from error
        if now_s - self._manned_s > WORKERLESS_S:
            raise self._lost(f"has had no worker for {WORKERLESS_S:g} s")

    def close(self) -> None:
        # A client that is closed while it looks for a lost scheduler logs a traceback.
        log = logging.getLogger("distributed.client")
        log.disabled, was_disabled = True, log.disabled
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    def _lost(self, cause: str) -> EyelineError:
        return EyelineError(f"{self._address}: {cause}; the same command resumes the job")
