"""Where a log is. Only the driver ever sees its password."""

import os
import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, home, printable, resolved

SUFFIXES = (".db", ".sqlite", ".sqlite3")
_FORMS = "a log is a SQLite file, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
# People do not escape their passwords, so one reaches to the last "@".
_POSTGRES = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/?]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[0-9a-f:.]+\]|[\w.%-]*)(?::(?P<port>[0-9]{1,5}))?(?:/(?P<dbname>[^?&=@]*))?(?:\?(?P<query>[^@]*))?",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class Address:
    name: str  # safe to show
    path: Path | None = None  # SQLite's file
    keywords: dict[str, str] = field(default_factory=dict, repr=False)  # libpq's

    @property
    def title(self) -> str:
        return printable(self.path.stem) if self.path else self.keywords.get("dbname", self.name)

    @property
    def spool(self) -> Path:
        """Where events wait for this log. A new password finds the same place."""
        public = sorted(item for item in self.keywords.items() if item[0] in ("host", "port", "dbname", "options"))
        key = repr(resolved(self.path) if self.path else [self.name, *public])
        return home() / "spool" / f"{sha256(key.encode()).hexdigest()[:16]}.spool"


def address_of(db: AnyPath | None) -> Address:
    """None is the default log.

    >>> address_of("postgres://me:p@s/s?@shop:5433/eyes?sslmode=require")
    Address(name='postgresql://shop:5433/eyes', path=None)
    """
    text = os.fspath(db or home() / "log.db").strip()
    if match := re.match(r"sqlite(?:\+pysqlite)?:///(.+)", text, re.IGNORECASE):
        text = match[1]
    elif re.search(r"[?&]\w*password=.*@", text, re.IGNORECASE):
        raise EyelineError("in the log's URL, write the password's @ as %40")
    elif match := _POSTGRES.fullmatch(text):
        parts = {key: unquote(value) for key, value in match.groupdict().items() if value and key != "query"}
        name = f"postgresql://{match['host']}{':' * bool(match['port'])}{match['port'] or ''}/{match['dbname'] or ''}"
        if "host" in parts:
            parts["host"] = parts["host"].strip("[]")
        return Address(name, keywords=parts | dict(parse_qsl(match["query"] or "")))
    elif re.search(r"://|^[\w+]{2,}:.*@|password\s*=", text, re.IGNORECASE):
        raise EyelineError(f"the log's URL cannot be read: {_FORMS}")  # and may hold a password anywhere
    if text == ":memory:":
        raise EyelineError(f"a log in memory would be lost: {_FORMS}")
    return Address(printable(text), Path(text).expanduser())


def is_log(source: object) -> bool:
    """Whether this names a log, and not a table."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if re.match(r"[\w+]{2,}:/", str(source)) or path.suffix.lower() in SUFFIXES:
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
