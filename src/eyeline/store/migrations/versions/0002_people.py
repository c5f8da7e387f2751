"""People's templates, the tracks in which they were seen, and the tracks that were erased."""

from alembic import op
from sqlalchemy import Column, DateTime, Integer, LargeBinary, Text, text

revision, down_revision = "0002_people", "0001_log"


def upgrade() -> None:
    moment, is_known = DateTime(timezone=True), text("kind = 'pass' AND person IS NOT NULL")
    op.add_column("events", Column("person", Integer))
    op.create_index("events_known_passers", "events", ["at"], sqlite_where=is_known, postgresql_where=is_known)
    op.create_table(
        "people",
        Column("id", Integer, primary_key=True),
        Column("template", LargeBinary, nullable=False),
        Column("expires_at", moment, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sightings",
        Column("person", Integer, primary_key=True),
        Column("track", Text, primary_key=True),
        Column("at", moment, nullable=False),
    )
    op.create_table("erased_tracks", Column("track", Text, primary_key=True))
