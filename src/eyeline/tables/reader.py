"""Read a table as people, spreadsheets and other programs save it."""

from io import StringIO
from pathlib import Path

import pandas as pd

from eyeline.errors import InputError
from eyeline.files import AnyPath, opened_input, printable, read_text
from eyeline.tables.cells import typed
from eyeline.tables.sheet import MAX_MEGABYTES, Sheet, column_key
from eyeline.tables.writers import FORMATS, Columns

__all__ = ["Sheet", "column_key", "conformed", "given_table", "read_table"]
MAX_ROWS = 100_000_000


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
        sheet = _sheet(path, required, columns)
        if sheet.is_cut:
            raise InputError(sheet.source, "ends in the middle of a row, so it was cut short; remove that last line")
        return sheet.read(columns)
    try:
        if format == "parquet":
            table = _parquet(path, columns)
        else:
            table = pd.read_json(StringIO(read_text(path, MAX_MEGABYTES, "table")), lines=True, dtype=False)
    except (OSError, ValueError, TypeError, AttributeError, LookupError, NotImplementedError) as error:
        raise InputError(printable(path), f"not a {format} table, or a damaged one") from error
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


def _parquet(path: AnyPath, columns: Columns) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile  # slow to import, and most tables are text

    with opened_input(path) as file, ParquetFile(file) as stored:
        if stored.metadata.num_rows > MAX_ROWS:  # a few kilobytes can unpack to billions
            raise InputError(printable(path), f"past the limit of {MAX_ROWS:,} rows for a table")
        wanted = [name for name in stored.schema_arrow.names if column_key(name) in columns]
        table: pd.DataFrame = stored.read(wanted).to_pandas(ignore_metadata=True)
        return table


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
