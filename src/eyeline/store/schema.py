"""The log's tables as they are today. A change here needs a file in `migrations/versions`."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Moment(TypeDecorator[float]):
    """A UTC timestamp in the database, and seconds since 1970 in Python."""

    impl, cache_ok = DateTime(timezone=True), True

    def process_bind_param(self, value: float | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> float | None:
        return None if value is None else value.replace(tzinfo=value.tzinfo or UTC).timestamp()


metadata = MetaData()
# Spelt out, since a query with parameters cannot use a partial index.
IS_KNOWN_PASSER = text("kind = 'pass' AND person IS NOT NULL")

# One camera of one computer under one scene, with its latest health.
sources = Table(
    "sources",
    metadata,
    Column("id", Text, primary_key=True),
    Column("computer", Text, nullable=False),
    Column("camera", Text, nullable=False),
    Column("scene", JSON(none_as_null=True)),
    Column("state", Text),
    Column("frames_per_s", Double),
    Column("last_seen_at", Moment),
    Column("reported_at", Moment),
)

events = Table(
    "events",
    metadata,
    Column("id", Text, primary_key=True),  # made by the computer, which is why a second delivery adds nothing
    Column("at", Moment, nullable=False),
    Column("computer", Text, nullable=False),
    Column("camera", Text),
    Column("kind", Text, nullable=False),
    Column("track", Text),  # on every row that concerns a face
    Column("face_id", Integer),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double),
    Column("duration_s", Double),
    Column("surface", Text),
    Column("region", Text),
    Column("views", Integer),
    Column("viewing_s", Double),
    Column("facing", Text),
    Column("state", Text),
    Column("frames_per_s", Double),
    Column("last_seen_at", Moment),
    Column("logged_at", Moment, nullable=False),
    Column("source", Text, nullable=False),
    Column("shares_s", JSON(none_as_null=True)),
    Column("person", Integer),
    Index("events_at", "at"),
    Index("events_known_passers", "at", sqlite_where=IS_KNOWN_PASSER, postgresql_where=IS_KNOWN_PASSER),
    Index("events_track", "track"),
)

# The sums of `events` over periods of several lengths; see `totals.py`.
totals = Table(
    "totals",
    metadata,
    Column("span_s", Integer, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("start_s", BigInteger, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("surface", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
    Column("sum_s", Double, nullable=False),
    Column("squares_s2", Double, nullable=False),
    sqlite_with_rowid=False,
)

# Only `--identity` fills these. A number is never given out again.
people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("template", LargeBinary, nullable=False),  # 128 little-endian floats of 32 bits
    Column("expires_at", Moment, nullable=False),
    sqlite_autoincrement=True,
)

# A track's first events come before its person is known, so erasing goes by this, which outlasts the template.
sightings = Table(
    "sightings",
    metadata,
    Column("person", Integer, primary_key=True),
    Column("track", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

# Random keys, by which an erased person's events are dropped if a spool delivers them later.
erased_tracks = Table("erased_tracks", metadata, Column("track", Text, primary_key=True))
