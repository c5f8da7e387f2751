"""Read, export and expire the log that `watch` writes."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, protect
from eyeline.pipelines.period import FIRST_S, When, days_s, period_s
from eyeline.pipelines.progress import Progress
from eyeline.store.address import address_of
from eyeline.store.changes import deliver, expire
from eyeline.store.database import Database
from eyeline.store.people import expire_templates
from eyeline.store.schema import Moment, events
from eyeline.store.spool import Spool
from eyeline.tables.writers import STDOUT, Columns, Name, table_writer

_EXPORTED = [column for column in events.c if column.name not in ("source", "shares_s", "logged_at")]
_TIMES = [index for index, column in enumerate(_EXPORTED) if isinstance(column.type, Moment)]


class Logged(NamedTuple):
    name: str  # the log's, without its password
    events: int  # in the period, after expiry
    expired: int


def log(
    db: AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    since: When | None = None,
    until: When | None = None,
    keep_days: float | None = None,
    progress: bool = False,
) -> Logged:
    """Deliver the events that wait on this disk, write a period's to `output`, and expire those past `keep_days`."""
    (since_s, until_s), keep_s = period_s(since, until), days_s(keep_days)
    within = (events.c.at >= since_s) & (events.c.at < until_s)
    if keep_s is not None and not output and (since or until):
        raise EyelineError("expiry takes no period; it removes all that is older than the days to keep")
    with opened(db) as database:
        if output:
            protect(filter(None, [database.address.path]), [] if output == STDOUT else [Path(output)])
            with database.reading() as connection:
                _export(connection, within, output, progress)
        expired = 0
        if keep_s is not None:
            with database.writing() as connection:
                expired = expire(connection, max(time.time() - keep_s, FIRST_S))
        with database.reading() as connection:
            return Logged(database.address.name, _count(connection, within), expired)


@contextmanager
def opened(db: AnyPath | None) -> Iterator[Database]:
    """The log, with whatever a `watch` on this computer left waiting for it, and without expired templates."""
    address = address_of(db)
    if address.spool.exists():
        with closing(Spool(address.spool)) as spool, closing(Database(address, create=True)) as database:
            while deliver(spool, database):
                pass
    with closing(Database(address)) as database:
        database.check()
        expire_templates(database)
        yield database


def _count(connection: Connection, within: Any) -> int:
    return connection.execute(select(func.count()).where(within, events.c.kind != "heat")).scalar_one()


def _export(connection: Connection, within: Any, output: AnyPath, progress: bool) -> None:
    columns: Columns = {}
    for column in _EXPORTED:
        kind = str if isinstance(column.type, Moment) else column.type.python_type
        columns[column.name] = Name if kind is str else kind
    query = select(*_EXPORTED).where(within, events.c.kind != "heat").order_by(events.c.at, events.c.id)
    with table_writer(output, columns) as write, closing(Progress(progress and output != STDOUT)) as bar:
        bar.start(-(-_count(connection, within) // 5000), "batch")
        for rows in connection.execute(query.execution_options(yield_per=5000)).partitions():
            write([_spelt(list(row)) for row in rows])
            bar.advance()


def _spelt(cells: list[Any]) -> tuple[Any, ...]:
    for index in _TIMES:
        if cells[index] is not None:
            cells[index] = datetime.fromtimestamp(cells[index], UTC).isoformat(timespec="milliseconds")
    return tuple(cells)
