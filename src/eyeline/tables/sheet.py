"""Delimited text, in whatever dialect, with whatever stands above its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from eyeline.errors import InputError
from eyeline.files import AnyPath, printable, read_text
from eyeline.tables.cells import TEXT, refuse_unclear_points, typed
from eyeline.tables.writers import Columns

MAX_MEGABYTES = 4000
MAX_LINES_ABOVE_HEADER = 200
SEPARATORS = ",\t;|"
_HEAD_CHARACTERS, _REGULAR_ROWS = 1_000_000, 50
_FOOT = re.compile(r'```\s*$|"?(totals?|sum|mean|average):?"?[,;\t|]', re.IGNORECASE)
_UNIT = r"\s*[(\[]?(m?s|sec|px|pixels?|deg|degrees|°|[cm]?m)[)\]]?\s*"


def column_key(name: object) -> str:
    """A column's name without its case, spacing and punctuation.

    >>> column_key(" Screen X (px)")
    'screen_x_px'
    """
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


class Sheet:
    """`header` has the columns' names as they are written, and `names` their keys."""

    def __init__(self, source: str, text: str, lines: list[str], index: int, separator: str) -> None:
        self.source, self.above = source, lines[:index]
        self.header = [cell.strip() for cell in _cells(lines[index], separator)]
        self.names = [column_key(cell) for cell in self.header]
        self._text, self._separator, self._start = text, separator, sum(map(len, lines[: index + 1]))
        # Some programs end each row with a separator, but not the header, or the other way round.
        widths = Counter(len(_cells(line, separator)) for line in lines[index + 1 : -1] if line.strip())
        self._width = max(widths, key=widths.__getitem__, default=len(self.names))
        self._is_regular = len(widths) == 1 and widths.total() >= _REGULAR_ROWS

    @classmethod
    def find(cls, path: AnyPath, is_header: Callable[[list[str]], bool]) -> Self | None:
        """Look for the first line whose `column_key`s, under any separator, pass the test."""
        return cls.within(read_text(path, MAX_MEGABYTES, "table"), printable(path), is_header)

    @classmethod
    def within(cls, text: str, source: str, is_header: Callable[[list[str]], bool]) -> Self | None:
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text[:_HEAD_CHARACTERS])[: MAX_LINES_ABOVE_HEADER + 20]
        for index, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER]):
            for separator in sorted(SEPARATORS, key=line.count, reverse=True):
                if is_header([column_key(cell) for cell in _cells(line, separator)]):
                    return cls(source, text, lines, index, separator)
        return None

    @property
    def is_cut(self) -> bool:
        """Whether it ends within a row. In a short or ragged table, someone may just have left the last cells out."""
        return self._is_regular and self._cut_row_start() is not None

    def drop_cut_row(self) -> bool:
        """Forget the last row if the file ends within it, and say whether it did."""
        self._text = self._text[: (start := self._cut_row_start())]
        return start is not None

    def _cut_row_start(self) -> int | None:
        start = max(self._text.rfind("\n"), self._text.rfind("\r"), self._start - 1) + 1
        row = self._text[start:].strip(" \x1a\0")
        is_remark = row.startswith("#") or _FOOT.match(row)
        return start if not is_remark and 0 < len(_cells(row, self._separator)) < self._width else None

    def read(self, columns: Columns, places: Mapping[str, int] | None = None) -> pd.DataFrame:
        """Those of the `columns` that it has, without empty rows. The index is the line in the file.

        `places` says where each column is, for tables that a program wrote under its own names.
        """
        is_program = places is not None
        places = places or {name: self.names.index(name) for name in columns if name in self.names}
        twins = [] if is_program else [place for place, name in enumerate(self.names) if name in places]
        cells = self._cells_at(sorted({*places.values(), *twins}))
        for place in twins:
            if not cells[place].equals(cells[places[self.names[place]]]):
                raise InputError(self.source, f"has two columns called {self.names[place]}, which differ")
        table = pd.DataFrame({name: cells[place] for name, place in places.items()})
        if places:  # files that were joined repeat their header
            repeats = [(table[name] == self.header[place]).fillna(False) for name, place in places.items()]
            table = table[~np.logical_and.reduce(repeats)]
        kinds = {name: kind for name, kind in columns.items() if name in places}
        if len(table) and (top := table.iloc[0].dropna()).size > 1 and top.str.fullmatch(_UNIT).all():
            table = table.iloc[1:]
        if self._separator == ";" and not is_program:
            refuse_unclear_points(table[[name for name, kind in kinds.items() if kind in (int, float)]], self.source)
        values = typed(table, kinds, self.source, is_program or self._separator == ";")
        return values[(values.notna().any(axis=1) | (is_program & table.notna().any(axis=1))).to_numpy()]

    def _cells_at(self, places: list[int]) -> pd.DataFrame:
        body = self._text[self._start :].rstrip("\r\n\x1a\0")
        if _FOOT.match(body, last := max(body.rfind("\n"), body.rfind("\r")) + 1):
            body = body[:last].rstrip("\r\n")
        if self._separator != "\t" and ' "' in body:
            body = re.sub(f'(?m)(^|{re.escape(self._separator)}) +"', r'\1"', body)
        cells, ragged = self._parsed(body, places, is_quoted=True)
        if '"' in body and len(cells) <= max(body.count("\n"), body.count("\r")):
            # A cell spans lines. It may be a stray quote, which would swallow the rows after it.
            unquoted, unquoted_ragged = self._parsed(body, places, is_quoted=False)
            if unquoted_ragged <= ragged:
                return unquoted
            if body.count('"') % 2:
                raise InputError(self.source, "a quote is opened and never closed")
        return cells

    def _parsed(self, body: str, places: list[int], is_quoted: bool) -> tuple[pd.DataFrame, int]:
        """The cells as text, and the number of rows that are not of the usual width."""
        above, ragged = len(self.above) + 1, dict[int, str]()

        def set_aside(row: Any) -> str:
            ragged[above + row.number] = row.text
            return "skip"

        # Cells past the header's end are read too. If they hold anything, the row's cells have slipped.
        wanted = [*places, *range(max(len(self.names), places[-1] + 1), self._width)]
        width = max(self._width, places[-1] + 1)
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.py_buffer(f"{body}\n".encode()),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=1 << 22, column_names=list(map(str, range(width)))
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator,
                    quote_char=is_quoted and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(map(str, wanted), pyarrow.large_string()),
                    include_columns=list(map(str, wanted)),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pyarrow.ArrowInvalid as error:
            raise InputError(self.source, "not a table: a quote is never closed, or a row is endless") from error
        lines = np.arange(len(table) + len(ragged)) + above + 1
        cells: pd.DataFrame = table.to_pandas(types_mapper=lambda _: TEXT).set_axis(wanted, axis=1)
        cells.index = pd.Index(np.delete(lines, np.array(list(ragged), int) - above - 1))
        rows = {line: _cells(text, self._separator) for line, text in ragged.items() if not text.startswith("#")}
        slipped = [line for line, row in rows.items() if "".join(row[len(self.names) :]).strip()]
        for place in wanted[len(places) :]:
            slipped += cells.index[(cells[place].str.strip() != "").fillna(False)][:1].tolist()
        if slipped and is_quoted:
            advice = "; put decimal commas in quotes" if self._separator == "," else ""
            raise InputError(self.source, f"line {min(slipped)}: has more cells than the header{advice}")
        cells = cells[places]
        if rows:
            picked = [[row[place] or None if place < len(row) else None for place in places] for row in rows.values()]
            cells = pd.concat([cells, pd.DataFrame(picked, list(rows), places, TEXT)]).sort_index()
        return cells, len(ragged)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
