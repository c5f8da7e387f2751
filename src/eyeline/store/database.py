"""Connect to a log, bring its schema up to date, and say in one line what went wrong."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, create_engine
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from eyeline.errors import InputError
from eyeline.extras import need
from eyeline.store import migrations
from eyeline.store.address import Address
from eyeline.store.spool import explained

# So that a pulled cable is an error within seconds, and not after the system's quarter of an hour.
_LIBPQ = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10", "application_name": "eyeline"}
# libpq gives a failed connection no code, only words.
_REFUSALS = re.compile("authentication failed|no password supplied|does not exist|pg_hba|invalid .*(option|value)")


class Lock(IntEnum):
    PEOPLE = int.from_bytes(b"eyelineP")
    ERASING = int.from_bytes(b"eyelineE")


class AwayError(InputError):
    """The database cannot be used now, but may be later."""


class NoLogError(InputError):
    """Nothing has been logged there."""


class Database:
    """It connects when it is first used. Without `create`, it makes no file and no table."""

    def __init__(self, address: Address, create: bool = False) -> None:
        self.address, self._create, self._is_current = address, create, False
        if path := address.path:
            self._engine = create_engine("sqlite://", creator=lambda: self._sqlite(path), poolclass=QueuePool)
        else:
            need("psycopg", "postgres")
            self._engine = create_engine(
                "postgresql+psycopg://", connect_args=_LIBPQ | address.keywords, pool_pre_ping=True
            )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One unchanging view of the log."""
        self.check()
        with self._transaction(writes=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        self.check()
        with self._transaction(writes=True) as connection:
            yield connection

    def check(self) -> None:
        if self._is_current:
            return
        with self._transaction(writes=False) as connection:
            found = migrations.revision(connection)
        if found is None and not self._create:
            raise NoLogError(self.address.name, "holds no log; `eyeline watch --db` makes one")
        if found in (None, *migrations.REVISIONS[:-1]):
            with self._transaction(writes=True) as connection:
                migrations.upgrade(connection)
                found = migrations.revision(connection)
        if found != migrations.REVISIONS[-1]:
            raise InputError(self.address.name, f"was made by a newer eyeline (schema {found}); upgrade this one")
        self._is_current = True

    def scrub(self, rewrite: bool = False) -> bool:
        """Leave no copy of deleted rows in SQLite's write-ahead file, or with `rewrite` in any page's unused part.

        False means that a reader was in the way. A server's files are its own to vacuum.
        """
        if not self.address.path:
            return True
        try:
            with closing(self._sqlite(self.address.path)) as connection:
                if rewrite:
                    connection.execute("VACUUM")
                return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.Error as error:
            raise self._problem(error) from None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                if self.address.path:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                elif not writes:
                    connection.execution_options(isolation_level="REPEATABLE READ")
                yield connection
                connection.commit()
        except DBAPIError as error:
            self._is_current = False  # what comes back may be another database
            raise self._problem(error.orig) from None  # the original's text may quote a password

    def _sqlite(self, path: Path) -> sqlite3.Connection:
        if not path.exists():
            if not self._create:
                raise NoLogError(self.address.name, "no such file; `eyeline watch --db` makes a log")
            with suppress(OSError):  # SQLite will say that it cannot open the file
                path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
        if self._create:
            with suppress(sqlite3.OperationalError):  # another computer is setting it at this moment
                connection.execute("PRAGMA journal_mode = WAL")  # readers then never hold up the writer
        try:
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        except sqlite3.Error:
            connection.close()  # or it leaves its two side files by a damaged log
            raise
        return connection

    def _problem(self, error: BaseException | None) -> InputError:
        if isinstance(error, sqlite3.Error):
            is_away = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
            return (AwayError if is_away else InputError)(self.address.name, explained(error))
        cause = str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        is_away = isinstance(error, need("psycopg", "postgres").OperationalError) and not _REFUSALS.search(cause)
        for key, secret in self.address.keywords.items():
            if "password" in key:
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
        return (AwayError if is_away else InputError)(self.address.name, cause)


def hold(connection: Connection, lock: Lock, is_shared: bool = False) -> None:
    """Take a lock until the transaction ends. In SQLite, a writer has the whole file already."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock{'_shared' * is_shared}({lock.value})")


def upsert(connection: Connection, table: Table) -> Any:
    """An insert that can be told what to do on a conflict. The two dialects spell that alike."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
