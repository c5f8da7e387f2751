"""Read a table as people, spreadsheets and other programs save it."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path

import pandas as pd

from eyeline.errors import InputError
from eyeline.files import AnyPath, printable, read_text
from eyeline.tables.writers import FORMATS, FORMULA_STARTS, Columns, Name

MAX_MEGABYTES = 4000
MAX_LINES_ABOVE_HEADER = 200
_TRUTHS = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False, "yes": True, "no": False}


def column_key(name: object) -> str:
    """A column's name without its case, spacing and punctuation.

    >>> column_key(" Screen X (px)")
    'screen_x_px'
    """
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


def read_table(path: AnyPath, required: Columns, optional: Columns | None = None) -> pd.DataFrame:
    """The `required` columns of a CSV, Parquet or JSON lines file, and those `optional` ones that it has.

    The index is each row's line in the file, for messages.
    """
    columns, format = required | (optional or {}), FORMATS.get(Path(path).suffix.lower(), "csv")
    if format == "csv":
        sheet = Sheet.find(path, lambda names: required.keys() <= set(names) and bool(columns.keys() & set(names)))
        if sheet is None:
            raise InputError(printable(path), f"has no header with the columns {', '.join(required or columns)}")
        return sheet.read(columns)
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
    return pd.DataFrame({name: _typed(table[name], kind, source) for name, kind in wanted.items()})


class Sheet:
    """Delimited text, with its header found."""

    def __init__(self, source: str, text: str, above: list[str], separator: str, names: list[str]) -> None:
        self.source, self.above, self.names = source, above, names
        self._text, self._separator = text, separator

    @classmethod
    def find(cls, path: AnyPath, is_header: Callable[[list[str]], bool]) -> "Sheet | None":
        """Look for the first line whose `column_key`s, under any separator, pass the test."""
        text = read_text(path, MAX_MEGABYTES, "table")
        lines = list(islice(io.StringIO(text[:1_000_000], None), MAX_LINES_ABOVE_HEADER))
        for index, line in enumerate(lines):
            for separator in ",\t;|":
                if is_header(names := [column_key(cell) for cell in _cells(line, separator)]):
                    return cls(printable(path), text, lines[:index], separator, names)
        return None

    def read(self, columns: Columns) -> pd.DataFrame:
        """Those of the `columns` that it has, without empty rows."""
        places = {self.names.index(name): name for name in columns if name in self.names}
        texts = [place for place, name in places.items() if issubclass(columns[name], str)]
        first_line = len(self.above) + 2
        try:
            table = pd.read_csv(
                io.StringIO(self._text, None),
                sep=self._separator,
                skiprows=first_line - 2,
                usecols=list(places),
                index_col=False,
                dtype=dict.fromkeys(texts, "string"),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except ValueError as error:
            raise InputError(self.source, f"not a table: {error}") from error
        table = table.set_axis([places[place] for place in sorted(places)], axis=1)
        table = table.set_axis(table.index + first_line).dropna(how="all")
        return conformed(table, {}, columns, self.source)


def _cells(line: str, separator: str) -> Iterable[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _typed(cells: pd.Series, kind: type, source: str) -> pd.Series:
    if issubclass(kind, str):
        text = cells.astype("string").str.strip()
        return (
            text.str.replace(f"^'(?=[{re.escape(''.join(FORMULA_STARTS))}])", "", regex=True) if kind is Name else text
        )
    if kind is not bool and pd.api.types.is_numeric_dtype(cells):
        values = cells.astype("float64")
    else:
        text = cells.astype("string").str.strip().str.lower().replace(["", "na", "n/a", "nan", "null", "."], pd.NA)
        if kind is bool:
            values = text.map(_TRUTHS)
        else:
            values = pd.to_numeric(text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"), errors="coerce")
        if (bad := values.isna() & text.notna()).any():
            expected = "true or false" if kind is bool else "a number"
            raise InputError(source, f"line {bad.idxmax()}: `{cells.name}` is {cells[bad].iloc[0]!r}, not {expected}")
    if kind is int and (bad := (values % 1).fillna(0) != 0).any():
        raise InputError(source, f"line {bad.idxmax()}: `{cells.name}` should be a whole number")
    return values.astype({float: "float64", int: "Int64", bool: "boolean"}[kind])
