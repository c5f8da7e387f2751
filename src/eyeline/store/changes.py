"""Everything that changes the log. Each keeps the totals equal to the sums of the events."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, select, true, update

from eyeline.store.database import Database, Lock, hold, upsert
from eyeline.store.schema import erased_tracks, events, sightings, sources, totals
from eyeline.store.spool import Record, Spool
from eyeline.store.totals import SPANS_S, count_in

BATCH = 1000
_SPOOLED_S = 7 * 86_400
_NOTHING = dict.fromkeys(events.c.keys())


def insert(connection: Connection, records: Sequence[Record]) -> None:
    """Store sources, and events, which are the records that have a `kind`. Those that are there already are skipped."""
    hold(connection, Lock.ERASING, is_shared=True)
    if erased := _erased(connection, records):
        records = [each for each in records if each.get("track") not in erased]
    if described := [each for each in records if "kind" not in each]:
        connection.execute(upsert(connection, sources).on_conflict_do_nothing(), described)
    if not (rows := {each["id"]: _NOTHING | each for each in records if "kind" in each}):
        return
    statement = upsert(connection, events).on_conflict_do_nothing().returning(events.c.id)
    added = set(connection.execute(statement, list(rows.values())).scalars())
    new = [row for key, row in rows.items() if key in added]
    count_in(connection, new)
    for source, row in sorted({row["source"]: row for row in new if row["kind"] == "health"}.items()):
        latest = {name: row[name] for name in ("state", "frames_per_s", "last_seen_at") if row[name] is not None}
        connection.execute(update(sources).where(sources.c.id == source).values(reported_at=row["logged_at"], **latest))


def _erased(connection: Connection, records: Sequence[Record]) -> set[str]:
    tracks = {track for each in records if (track := each.get("track"))}
    return set(connection.scalars(select(erased_tracks.c.track).where(erased_tracks.c.track.in_(tracks))))


def deliver(spool: Spool, database: Database) -> int:
    """Move the oldest waiting records into the log. Returns the last one's number, or 0 if none waits."""
    if not (waiting := spool.oldest(BATCH)):
        return 0
    with database.writing() as connection:
        insert(connection, list(waiting.values()))
    spool.drop(max(waiting))
    return max(waiting)


def erase(connection: Connection, which: ColumnElement[bool]) -> int:
    """Remove some events, such as those of `events.c.track.in_(keys)`, and all trace of them in the totals."""
    count = 0
    some = select(events.c.id).where(which).limit(20 * BATCH)
    while rows := connection.execute(delete(events).where(events.c.id.in_(some)).returning(events)).mappings().all():
        count_in(connection, rows, -1)
        count += len(rows)
    if count:
        connection.execute(delete(totals).where(totals.c.number <= 0))
    return count


def expire(connection: Connection, before_s: float, computer: str | None = None) -> int:
    """Remove the events from before a time, of one computer or of all, and return how many."""
    is_own = sources.c.computer == computer if computer else true()
    own, own_events = select(sources.c.id).where(is_own), events.c.computer == computer if computer else true()
    # Whole periods go at once. Only the last one's events have to be subtracted.
    whole_s = int(before_s // SPANS_S[-1] * SPANS_S[-1])
    count = connection.execute(delete(events).where(own_events, events.c.at < whole_s)).rowcount
    if count:
        connection.execute(delete(totals).where(totals.c.source.in_(own), totals.c.start_s < whole_s))
    is_old = sources.c.reported_at < before_s
    count += erase(connection, own_events & (events.c.at < before_s))
    is_unused = ~exists().where(events.c.track == sightings.c.track)
    # Another computer may be away for long, with a track's events in its spool.
    connection.execute(delete(sightings).where(sightings.c.at < min(before_s, time.time() - _SPOOLED_S), is_unused))
    connection.execute(update(sources).where(is_own, is_old).values(state=None, frames_per_s=None, last_seen_at=None))
    return count
