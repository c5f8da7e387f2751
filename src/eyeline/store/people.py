"""The templates that a log's computers share, and how a person leaves the log."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.store.changes import BATCH, erase
from eyeline.store.database import Database, Lock, hold, upsert
from eyeline.store.schema import erased_tracks, events, people, sightings

Templates = dict[int, Floats]
Choose = Callable[[Templates], int | None]


def templates(connection: Connection, read_before: Templates | None = None) -> Templates:
    """Those that have not expired. A template never changes, so only new ones are fetched."""
    known, is_current = read_before or {}, people.c.expires_at > time.time()
    current = {person: known.get(person) for person in connection.scalars(select(people.c.id).where(is_current))}
    if new := [person for person, template in current.items() if template is None]:
        rows = connection.execute(select(people.c.id, people.c.template).where(is_current, people.c.id >= min(new)))
        current |= {person: np.frombuffer(template, "<f4") for person, template in rows}
    return {person: template for person, template in current.items() if template is not None}


class SharedRoster:
    def __init__(self, database: Database, keep_s: float) -> None:
        self._database, self._keep_s, self._known = database, keep_s, Templates()

    def meet(self, template: Floats, choose: Choose, track: str | None) -> int:
        """The person whom `choose` picks, or else a new one. Devices take turns, so two cannot both add them."""
        with self._database.writing() as connection:
            hold(connection, Lock.PEOPLE)
            self._known, expires_at = templates(connection, self._known), time.time() + self._keep_s
            if (person := choose(self._known)) is None:
                added = insert(people).values(template=template.astype("<f4").tobytes(), expires_at=expires_at)
                person = int(connection.execute(added.returning(people.c.id)).scalar_one())
            else:
                is_sooner = (people.c.id == person) & (people.c.expires_at < expires_at)
                connection.execute(update(people).where(is_sooner).values(expires_at=expires_at))
            if track:
                seen = {"person": person, "track": track, "at": time.time()}
                connection.execute(upsert(connection, sightings).on_conflict_do_nothing(), seen)
        return person


def expire_templates(database: Database) -> None:
    """A reader who may not write leaves it to the next one. An expired template matches nobody meanwhile."""
    is_old = people.c.expires_at <= time.time()
    with suppress(InputError):
        with database.reading() as connection:
            if not connection.scalar(select(people.c.id).where(is_old).limit(1)):
                return
        with database.writing() as connection:
            hold(connection, Lock.PEOPLE)
            connection.execute(delete(people).where(is_old))
        database.scrub()


def erase_people(connection: Connection, ids: Collection[int]) -> tuple[list[int], int]:
    """Returns those of them who were there, and the number of their events."""
    hold(connection, Lock.PEOPLE)
    hold(connection, Lock.ERASING)
    found = set(connection.scalars(delete(people).where(people.c.id.in_(ids)).returning(people.c.id)))
    seen = connection.execute(delete(sightings).where(sightings.c.person.in_(ids)).returning(sightings)).all()
    tracks, count = sorted({row.track for row in seen}), 0
    for start in range(0, len(tracks), BATCH):
        some = tracks[start : start + BATCH]
        connection.execute(upsert(connection, erased_tracks).on_conflict_do_nothing(), [{"track": t} for t in some])
        count += erase(connection, events.c.track.in_(some))
    return sorted(found | {row.person for row in seen}), count
