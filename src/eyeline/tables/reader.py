"""Read a table as people, spreadsheets and other programs save it."""

from pathlib import Path

import pandas as pd

from eyeline.errors import InputError
from eyeline.files import AnyPath, printable
from eyeline.tables.cells import typed
from eyeline.tables.sheet import Sheet, column_key
from eyeline.tables.writers import FORMATS, Columns

__all__ = ["Sheet", "column_key", "conformed", "given_table", "read_table"]


def given_table(
    table: pd.DataFrame | AnyPath, required: Columns, optional: Columns | None = None, name: str = "the table"
) -> tuple[str, pd.DataFrame]:
    """What to call a file or a DataFrame in messages, and its columns. `name` is for a DataFrame."""
    if isinstance(table, pd.DataFrame):
        return name, conformed(table.reset_index(drop=True), required, optional, name)
    return printable(table), read_table(table, required, optional)


def read_table(path: AnyPath, required: Columns, optional: Columns | None = None) -> pd.DataFrame:
    """The `required` columns of a CSV, Parquet or JSON lines file, and those `optional` ones that it has.

    The index is each row's line in the file, for messages.
    """
    columns, format = required | (optional or {}), FORMATS.get(Path(path).suffix.lower(), "csv")
    if format == "csv":
        return _sheet(path, required, columns).read(columns)
    try:
        table = pd.read_parquet(path) if format == "parquet" else pd.read_json(Path(path), lines=True, dtype=False)
    except (OSError, ValueError) as error:
        raise InputError(printable(path), getattr(error, "strerror", None) or f"not a {format} table") from error
    return conformed(table.set_axis(range(1, len(table) + 1)), required, optional, printable(path))


def conformed(
    table: pd.DataFrame, required: Columns, optional: Columns | None = None, source: str = "the table"
) -> pd.DataFrame:
    """The same for a table that is already in memory."""
    table = table.rename(columns=column_key)
    if missing := [name for name in required if name not in table]:
        raise InputError(source, f"has no column {', '.join(missing)}")
    wanted = {name: kind for name, kind in (required | (optional or {})).items() if name in table}
    if twice := [name for name in table.columns[table.columns.duplicated()] if name in wanted]:
        raise InputError(source, f"has two columns called {twice[0]}")
    return typed(table, wanted, source)


def _sheet(path: AnyPath, required: Columns, columns: Columns) -> Sheet:
    lacks: list[list[str]] = []

    def is_header(names: list[str]) -> bool:
        lacks.append([name for name in required if name not in names])
        return not lacks[-1] and any(name in columns for name in names)

    if sheet := Sheet.find(path, is_header):
        return sheet
    cause, least = f"has no header with the columns {', '.join(required or columns)}", min(lacks, key=len, default=[])
    if 0 < len(least) < len(required):
        cause += f"; the nearest lacks {', '.join(least)}"
    raise InputError(printable(path), cause)
