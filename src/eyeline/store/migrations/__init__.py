"""Alembic's migrations. Each file in `versions` is named for its revision, and they sort in order."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

VERSION_TABLE = "eyeline_version"
REVISIONS = sorted(path.stem for path in Path(__file__).with_name("versions").glob("[0-9]*.py"))
_ADVISORY_LOCK = int.from_bytes(b"eyeline")
_one_at_a_time = threading.Lock()  # Alembic keeps its context in a module


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()


def upgrade(connection: Connection) -> None:
    """In a writing transaction. Of computers that start at once, one migrates and the rest find it done."""
    from alembic import command, config  # slow to import, and seldom needed

    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})"))
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _one_at_a_time:
        if revision(connection) in (None, *REVISIONS):
            command.upgrade(settings, "head")
