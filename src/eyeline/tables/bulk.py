"""The text that `csv` and `json` write row by row, made a column at a time."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

Spell = Callable[[Any], str]


def csv_lines(table: pd.DataFrame, spellings: Sequence[Spell | None]) -> str:
    """`spellings` says how each column's values become text, if not as Python prints them."""
    empty = '""' if len(spellings) == 1 else ""  # a blank line would be no row
    columns = [
        _texts(column, _quoting(spell or str, empty), empty)
        for (_, column), spell in zip(table.items(), spellings, strict=True)
    ]
    return _joined([part for column in columns for part in (",", column)][1:], "\n")


def json_lines(table: pd.DataFrame) -> str:
    fields = [(", ", f"{json.dumps(str(name))}: ", _texts(each, json.dumps, "null")) for name, each in table.items()]
    return _joined(["{", *[part for field in fields for part in field][1:]], "}\n")


def _quoting(spell: Spell, empty: str) -> Spell:
    def quoted(value: Any) -> str:
        if not (text := spell(value)):
            return empty
        csv.writer(line := io.StringIO(), lineterminator="\n").writerow([text])
        return line.getvalue()[:-1]

    return quoted


def _texts(column: pd.Series, spell: Spell, missing: str) -> Any:
    if column.dtype.kind in "iu":
        texts = pyarrow.array(column).cast("string")
    elif column.dtype.kind == "f":
        texts = _floats(column, spell)
    else:
        codes, values = column.factorize()
        spelt = pyarrow.array([spell(value) for value in values.tolist()], "string")
        texts = spelt.take(pyarrow.array(codes, mask=codes < 0))
    return texts.fill_null(missing)


def _floats(column: pd.Series, spell: Spell) -> Any:
    """Arrow finds the same digits as Python, but drops ".0", and turns to exponents at other sizes."""
    values = column.to_numpy("float64", na_value=np.nan)
    texts, sizes = pyarrow.array(values, from_pandas=True).cast("string"), np.abs(values)
    if (is_whole := values == np.floor(values)).any():
        texts = pyarrow.compute.binary_join_element_wise(texts, pyarrow.compute.if_else(is_whole, ".0", ""), "")
    if (is_extreme := (sizes >= 1e9) | ((sizes > 0) & (sizes < 1e-4))).any():
        spelt = [repr(value) if abs(value) < np.inf else spell(value) for value in values[is_extreme].tolist()]
        texts = pyarrow.compute.replace_with_mask(texts, is_extreme, pyarrow.array(spelt, "string"))
    return texts


def _joined(parts: list[Any], end: str) -> str:
    return "".join(pyarrow.compute.binary_join_element_wise(*parts, end, "").to_numpy(zero_copy_only=False))
