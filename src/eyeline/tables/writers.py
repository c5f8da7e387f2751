"""Write any table as its rows are made. A cell of None is empty in CSV, and null elsewhere."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

from eyeline.errors import EyelineError
from eyeline.files import AnyPath, drafted, writing

if TYPE_CHECKING:
    import pandas

Row: TypeAlias = tuple[str | int | float | bool | None, ...]
Columns: TypeAlias = dict[str, type]
Write: TypeAlias = Callable[[Sequence[Row]], None]

STDOUT = "-"
FORMATS = {".csv": "csv", ".parquet": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_ROW_GROUP, _BULK_ROWS = 16_384, 131_072
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Name(str):
    """The type of a column of names that users typed. A column of plain `str` holds paths or our own words."""


@contextmanager
def table_writer(target: AnyPath, columns: Columns, format: str | None = None) -> Iterator[Write]:
    """Give a function that adds rows to a file, or to standard output if `target` is "-"."""
    format = _format(target, format)
    with _opened(target, format) as file:
        if format == "parquet":
            with _parquet(file, columns) as write:
                yield write
        else:
            write = (_csv if format == "csv" else _json_lines)(file, columns)
            yield write
            write([])  # a table without rows still has its header


def _format(target: AnyPath, format: str | None) -> str:
    format = format or ("csv" if target == STDOUT else FORMATS.get(Path(target).suffix.lower(), ""))
    if format not in FORMATS.values():
        raise EyelineError(f"{target}: a table's name should end in .csv, .parquet or .jsonl")
    return format


@contextmanager
def _opened(target: AnyPath, format: str) -> Iterator[Any]:
    if target == STDOUT:
        with writing("standard output"):
            yield sys.stdout.buffer if format == "parquet" else sys.stdout
            sys.stdout.flush()
        return
    with (
        drafted(Path(target)) as draft,
        draft.open("wb") if format == "parquet" else draft.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


def _csv(file: TextIO, columns: Columns) -> Write:
    writer, header = csv.writer(file, lineterminator="\n"), [list(columns)]
    special = [(index, _SPELLING[kind]) for index, kind in enumerate(columns.values()) if kind in _SPELLING]

    def write(rows: Sequence[Row]) -> None:
        lines: list[list[Any]] = [list(row) for row in rows]
        for line in lines:
            for index, spell in special:
                line[index] = None if line[index] is None else spell(line[index])
        writer.writerows(header + lines)
        header.clear()
        file.flush()

    return write


def _as_path(path: str) -> str:
    """Keep a spreadsheet from running a file's name as a formula. It still names the same file."""
    return f"./{path}" if path.startswith(FORMULA_STARTS) else path


def _as_name(name: str) -> str:
    """The same for a name, with the mark that spreadsheets use for text. Our reader takes it off."""
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name


_SPELLING: dict[type, Callable[[Any], str]] = {str: _as_path, Name: _as_name, bool: json.dumps}


def _json_lines(file: TextIO, columns: Columns) -> Write:
    def write(rows: Sequence[Row]) -> None:
        file.write("".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows))
        file.flush()

    return write


@contextmanager
def _parquet(file: Any, columns: Columns) -> Iterator[Write]:
    import pyarrow.parquet  # slow to import, and most runs do not need it

    schema = _schema(columns)
    waiting: list[Row] = []

    def write(rows: Sequence[Row], least: int = _ROW_GROUP) -> None:
        waiting.extend(rows)
        if len(waiting) >= least:
            writer.write_table(pyarrow.table(list(zip(*waiting, strict=True)), schema=schema))
            waiting.clear()

    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        yield write
        write((), least=1)


def _schema(columns: Columns) -> Any:
    import pyarrow  # as above

    kinds = {str: "string", Name: "string", int: "int64", float: "float64", bool: "bool"}
    return pyarrow.schema({name: kinds[kind] for name, kind in columns.items()})


def data_frame(rows: Iterable[Row], columns: Columns) -> "pandas.DataFrame":
    import pandas  # as above

    kinds = {str: "string", Name: "string", int: "Int64", float: "float64", bool: "boolean"}
    table = pandas.DataFrame(list(rows), columns=list(columns))
    return table.astype({name: kinds[kind] for name, kind in columns.items()})


def write_frame(table: "pandas.DataFrame", target: AnyPath, format: str | None = None) -> None:
    """Write a whole table. Its text is taken for names, but for the columns `source` and `file`."""
    kinds = {"i": int, "u": int, "f": float, "b": bool}
    columns: Columns = {
        str(name): kinds.get(dtype.kind, str if name in ("source", "file") else Name)
        for name, dtype in table.dtypes.items()
    }
    format = _format(target, format)
    with _opened(target, format) as file:
        if format == "parquet":
            import pyarrow.parquet  # as above

            cells = [pyarrow.array(column, from_pandas=True) for _, column in table.items()]
            pyarrow.parquet.write_table(pyarrow.table(cells, list(columns)).cast(_schema(columns)), file)
            return
        from eyeline.tables.bulk import csv_lines, json_lines  # as above

        if format == "csv":
            _csv(file, columns)([])
        spellings = [_SPELLING.get(kind) for kind in columns.values()]
        for start in range(0, len(table), _BULK_ROWS):
            part = table.iloc[start : start + _BULK_ROWS]
            file.write(csv_lines(part, spellings) if format == "csv" else json_lines(part))
        file.flush()
