"""The queue on this computer's disk, in which each record waits until the database has it."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from eyeline.errors import EyelineError

Record: TypeAlias = dict[str, Any]
VERSION = 1


def explained(error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return "the disk is full"
    return "cannot be read or written; the disk may be full" if code == sqlite3.SQLITE_IOERR else str(error)


class Spool:
    """Any number of threads and processes may share one, since a record that is sent twice is stored once."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        with self._guarded():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=30, check_same_thread=False)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise EyelineError(f"{path}: was written by a newer eyeline; upgrade this one")
            self._db.executescript(
                "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                "PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE;"
                "CREATE TABLE IF NOT EXISTS waiting (number INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL);"
                f"PRAGMA user_version = {VERSION}; COMMIT"
            )

    def add(self, records: Sequence[Record]) -> int:
        """Return the last one's number, once they are on the disk."""
        with self._guarded(), self._db:
            self._db.executemany("INSERT INTO waiting (record) VALUES (?)", [[json.dumps(each)] for each in records])
            return int(self._db.execute("SELECT last_insert_rowid()").fetchone()[0])

    def oldest(self, limit: int) -> dict[int, Record]:
        with self._guarded():
            rows = self._db.execute("SELECT number, record FROM waiting ORDER BY number LIMIT ?", [limit]).fetchall()
        return {number: json.loads(record) for number, record in rows}

    def drop(self, up_to: int) -> None:
        with self._guarded(), self._db:
            self._db.execute("DELETE FROM waiting WHERE number <= ?", [up_to])

    def count(self) -> int:
        with self._guarded():
            return int(self._db.execute("SELECT count(*) FROM waiting").fetchone()[0])

    def close(self) -> None:
        with self._guarded():
            self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else explained(error)
            raise EyelineError(f"{self.path}: events cannot be kept: {cause}") from error
