"""Sources, events and their totals."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, DateTime, Double, Integer, Text

revision, down_revision = "0001_log", None


def upgrade() -> None:
    moment = DateTime(timezone=True)
    op.create_table(
        "sources",
        Column("id", Text, primary_key=True),
        Column("computer", Text, nullable=False),
        Column("camera", Text, nullable=False),
        Column("scene", JSON),
        Column("state", Text),
        Column("frames_per_s", Double),
        Column("last_seen_at", moment),
        Column("reported_at", moment),
    )
    op.create_table(
        "events",
        Column("id", Text, primary_key=True),
        Column("at", moment, nullable=False),
        Column("computer", Text, nullable=False),
        Column("camera", Text),
        Column("kind", Text, nullable=False),
        Column("track", Text),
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
        Column("last_seen_at", moment),
        Column("logged_at", moment, nullable=False),
        Column("source", Text, nullable=False),
        Column("shares_s", JSON),
    )
    op.create_index("events_at", "events", ["at"])
    op.create_index("events_track", "events", ["track"])
    op.create_table(
        "totals",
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
