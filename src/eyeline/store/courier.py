"""Carry records from the spool to the database on a thread, so that the cameras never wait for it."""

import logging
import threading
import time
from collections.abc import Sequence

from eyeline.errors import EyelineError, InputError
from eyeline.store.address import Address
from eyeline.store.changes import deliver, expire
from eyeline.store.database import AwayError, Database
from eyeline.store.people import expire_templates
from eyeline.store.spool import Record, Spool

RETRY_S, EXPIRE_EVERY_S, TEMPLATES_EVERY_S = 1.0, 3600.0, 60.0
STALLED_S = 10.0  # how long the end of a run waits for a database that makes no progress

_notices = logging.getLogger("eyeline")


class Courier:
    """A log that is refused at the start is an error. After that a server's trouble only makes events wait."""

    def __init__(self, address: Address, computer: str, keep_s: float | None = None) -> None:
        self._address, self._computer, self._keep_s = address, computer, keep_s
        self._database = Database(address, create=True)
        self._away: InputError | None = None
        self._failure: Exception | None = None
        try:
            self._database.check()
        except AwayError as problem:
            self._note(problem)
        self._spool = Spool(address.spool)
        self._added = self._arrived = 0
        self._work, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="eyeline-log", daemon=True)
        self._thread.start()

    def add(self, records: Sequence[Record]) -> int:
        """Put records on the disk, and return a number for `is_under_way`."""
        self.check()
        self._added = self._spool.add(records)
        self._work.set()
        return self._added

    def is_under_way(self, number: int) -> bool:
        """Whether they are not in the database yet, but should be in a moment."""
        return number > self._arrived and not self._away

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> InputError | None:
        """Deliver what can be. Returns the problem if some records still wait."""
        self._closing.set()
        self._work.set()
        arrived = -1
        while self._thread.is_alive() and arrived < self._arrived:
            arrived = self._arrived
            self._thread.join(STALLED_S)
        waiting = self._spool.count()
        if not self._thread.is_alive():
            self._spool.close()
            self._database.close()
        self.check()
        cause = self._away.cause if self._away else "does not answer"
        advice = f"{waiting:,} records wait on this disk for the next `eyeline watch` or `eyeline log`"
        return InputError(self._address.name, f"{cause}; {advice}") if waiting else None

    def _run(self) -> None:
        expire_at_s = templates_at_s = 0.0
        while True:
            is_last = self._closing.is_set()
            self._work.clear()
            try:
                self._deliver()
                if time.time() >= templates_at_s:
                    expire_templates(self._database)
                    templates_at_s = time.time() + TEMPLATES_EVERY_S
                if self._keep_s is not None and time.time() >= expire_at_s:
                    with self._database.writing() as connection:
                        expire(connection, time.time() - self._keep_s, self._computer)
                    expire_at_s = time.time() + EXPIRE_EVERY_S
            except InputError as problem:
                if self._address.path and not isinstance(problem, AwayError):
                    self._failure = EyelineError(f"{problem}; the events so far are kept")
                    return
                self._note(problem)
                self._closing.wait(RETRY_S)
            except Exception as error:  # noqa: BLE001  It is raised again on the watcher's thread.
                self._failure = error
                return
            else:
                if not self._closing.is_set():
                    self._work.wait()
            if is_last:
                return

    def _deliver(self) -> None:
        added = self._added  # another process on the same spool may be the one that delivers these
        while number := deliver(self._spool, self._database):
            self._arrived = number
        self._arrived = max(self._arrived, added)
        if self._away and added:
            _notices.warning("%s: is back, and has the events that waited", self._address.name)
            self._away = None

    def _note(self, problem: InputError) -> None:
        if not self._away:
            _notices.warning("%s; events wait on this disk until it is back", problem)
        self._away = problem
