"""Turn a table's cells into numbers, truths and names, however they are spelt."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow

from eyeline.errors import InputError
from eyeline.tables.writers import FORMULA_STARTS, Columns, Name

TEXT = pd.StringDtype("pyarrow")
MAX_NUMBER = 1e19  # a clock in nanoseconds stays under it
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso"), False),
}
_MISSING = ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", ".", "-", "\N{EN DASH}", "\N{EM DASH}"]
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"
_SPACES = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_GROUPED = "[+-]?[1-9][0-9]{{0,2}}({mark}[0-9]{{3}})+"
_UNITS = {"deg": "°|deg", "px": "px", "s": "s", "m": "m", "mm": "mm"}


def typed(table: pd.DataFrame, columns: Columns, source: str, comma_is_decimal: bool = False) -> pd.DataFrame:
    """`comma_is_decimal` settles "1,234" where no other cell does."""
    numeric = [name for name, kind in columns.items() if kind in (int, float)]
    values = _numbers(table[numeric], source, comma_is_decimal)
    for name, kind in columns.items():
        if kind is int:
            is_bad = (values[name].fillna(0) % 1 != 0) | (values[name].abs() > 2**53)
            _refuse(table[name], is_bad, source, "not a whole number")
            values[name] = values[name].astype("Int64")
        elif kind is bool:
            values[name] = _truths(table[name], source)
        elif kind is not float:
            text = table[name].astype(TEXT).str.strip()
            if kind is Name:  # the mark that kept a spreadsheet from running it
                text = text.str.replace(f"^'([{re.escape(''.join(FORMULA_STARTS[:4]))}])", r"\1", regex=True)
            values[name] = text.mask(text == "")
    return pd.DataFrame({name: values[name] for name in columns}, index=table.index)


def refuse_unclear_points(table: pd.DataFrame, source: str) -> None:
    """Where commas may be decimal, "1.379" beside a whole "289" may be thousands, unless some cell settles it."""
    for part in (table[:1000], table):  # the first rows nearly always do
        if any(
            _shows_decimal(mark, other, (part[name] for name in part)) for mark, other in ((r"\.", ","), (",", r"\."))
        ):
            return
    pixels = [table[name] for name in table if str(name).endswith("_px")]
    if any(text.str.fullmatch("[+-]?[0-9]{1,3}").any() for text in pixels):
        for text in pixels:
            cause = "whose point could mark decimals or thousands; write no thousands"
            _refuse(text, text.str.fullmatch(_GROUPED.format(mark=r"\.")), source, cause)


def _refuse(cells: pd.Series, is_bad: pd.Series, source: str, cause: str) -> None:
    if (bad := cells[is_bad.fillna(False).to_numpy(bool)]).size:
        raise InputError(source, f"line {bad.index[0]}: `{cells.name}` is {str(bad.iloc[0])[:60]!r}, {cause}")


def _words(cells: pd.Series) -> pd.Series:
    text = cells.astype(TEXT).str.strip().str.lower()
    return text.mask(text.isin(_MISSING))


def _truths(cells: pd.Series, source: str) -> pd.Series:
    codes, spellings = (cells.astype(TEXT) if cells.dtype == object else cells).factorize()  # JSON may hold lists
    words = _words(pd.Series(spellings))
    truths = words.map(_TRUTHS).astype("boolean")
    _refuse(
        cells, pd.Series(np.isin(codes, np.flatnonzero(truths.isna() & words.notna()))), source, "not true or false"
    )
    return pd.Series(truths.array.take(codes, allow_fill=True), cells.index)


def _plain(cells: pd.Series) -> pd.Series | None:
    """The numbers, if all are spelt as programs spell them."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype("float64")
    try:
        text = pyarrow.array(cells.astype(TEXT))
        text[:1000].cast("float64")  # a cast that fails is slow, since it words an error for each cell
        return pd.Series(text.cast("float64").to_numpy(zero_copy_only=False), cells.index)
    except pyarrow.ArrowInvalid:
        return None


def _numbers(table: pd.DataFrame, source: str, comma_is_decimal: bool) -> dict[str, pd.Series]:
    values = {str(name): _plain(cells) for name, cells in table.items()}
    odd = {name: _bare(table[name]) for name, numbers in values.items() if numbers is None}
    if any(text.str.contains(",", regex=False).any() for text in odd.values()):
        odd |= {name: table[name] for name in values if name not in odd and table[name].dtype == TEXT}
        odd = _with_points(odd, source, comma_is_decimal)
    numbers = {}
    for name, plain in values.items():
        found = _plain(odd[name]) if name in odd else plain
        if found is None:
            _refuse(table[name], ~odd[name].str.fullmatch(_NUMBER), source, "not a number")
            raise InputError(source, f"`{name}` does not hold numbers")
        _refuse(table[name], found.abs() == np.inf, source, "not a finite number")
        _refuse(table[name], found.abs() > MAX_NUMBER, source, "far too large to be a measurement")
        numbers[name] = found
    return numbers


def _bare(cells: pd.Series) -> pd.Series:
    """Without the column's own unit, a spreadsheet's mark for text, and spaces between thousands."""
    text = _words(cells)
    if text.str.contains("[^0-9.,+-]").any():
        text = text.str.replace("\N{MINUS SIGN}", "-").str.removeprefix("'")
        text = text.str.replace(f" *(?:{_UNITS.get(str(cells.name).rpartition('_')[2], '°')})$", "", regex=True)
        grouped = text.str.fullmatch(_GROUPED.format(mark=_SPACES) + "([.,][0-9]*)?").fillna(False)
        text = text.mask(grouped, text.str.replace(_SPACES, "", regex=True))
    return text


def _with_points(texts: dict[str, pd.Series], source: str, comma_is_decimal: bool) -> dict[str, pd.Series]:
    """Make the decimal mark a point. A file has one locale, so any cell that is clear settles the rest."""
    if _shows_decimal(",", r"\.", texts.values()):
        comma_is_decimal = True
    elif _shows_decimal(r"\.", ",", texts.values()):
        comma_is_decimal = False
    elif not comma_is_decimal:
        for text in texts.values():
            cause = "whose comma could mark decimals or thousands; write decimals with a point, and no thousands"
            _refuse(text, text.str.fullmatch(_GROUPED.format(mark=",")), source, cause)
    thousands, decimal = ".," if comma_is_decimal else ",."
    grouped = f"{_GROUPED.format(mark=re.escape(thousands))}({re.escape(decimal)}[0-9]*)?"
    respelt = {}
    for name, text in texts.items():
        marked = text[text.str.contains(thousands, regex=False).fillna(False)]
        is_grouped = marked.size and marked.str.fullmatch(grouped).all()
        respelt[name] = (text.str.replace(thousands, "") if is_grouped else text).str.replace(",", ".")
    return respelt


def _shows_decimal(mark: str, other: str, texts: Iterable[pd.Series]) -> bool:
    """Whether some cell can be read only with `mark` before its decimals."""
    decimal, grouped = f"[+-]?[0-9{other}]*{mark}[0-9]+(e[+-]?[0-9]+)?", _GROUPED.format(mark=mark)
    return any((text.str.fullmatch(decimal) & ~text.str.fullmatch(grouped)).any() for text in texts)
