"""Fill the templates. Everything that goes in is escaped, but for the markup that `piece` itself made."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from eyeline.files import drafted
from eyeline.reports import words
from eyeline.version import __version__

MAX_ROWS = 120


class Column(NamedTuple):
    heading: str
    spell: Callable[[Any], str] | None = None  # None is for text, which is set to the left
    bar: bool = False  # draw each value against the column's largest, or a share against the whole
    interval: tuple[str, str] | None = None  # the columns of its low and high ends


def ranged(name: str, heading: str, spell: Callable[[Any], str]) -> dict[str, Column]:
    """The column of an estimate, with the interval that `measures.intervals.columns` puts beside it."""
    return {name: Column(heading, spell, interval=(f"{name}_low", f"{name}_high"))}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": words.count, "percent": words.percent, "duration": words.duration}
    environment.globals["version"] = __version__
    return environment


def render(template: str, **context: object) -> str:
    """A page, from a template that extends `base.html`."""
    return _environment().get_template(template).render(context)


def piece(macro: str, **context: object) -> Markup:
    """One of the macros in `pieces.html`."""
    return Markup(getattr(_environment().get_template("pieces.html").module, macro)(**context))


def save(html: str, path: Path) -> Path:
    with drafted(path) as draft:
        draft.write_text(html, "utf-8", errors="backslashreplace")
    return path


def tiles(figures: Iterable[tuple[str, str]], is_small: bool = False) -> Markup:
    """Headline figures, each a label and its value. Those that were not measured are left out."""
    return piece("tiles", figures=[figure for figure in figures if figure[1] != words.NOTHING], is_small=is_small)


def table(rows: pd.DataFrame, columns: Mapping[str, Column], limit: int = MAX_ROWS) -> Markup:
    """The first `limit` rows. A column that is absent or all empty is left out."""
    shown = {name: column for name, column in columns.items() if name in rows and rows[name].notna().any()}
    largest = {
        name: 1 if column.spell is words.percent else rows[name].abs().max()
        for name, column in shown.items()
        if column.bar
    }

    def cell(row: Mapping[Any, Any], name: str) -> dict[str, object]:
        value, column = row[name], shown[name]
        spell, ends = column.spell or str, [row[end] for end in column.interval or ()]
        return {
            "text": words.NOTHING if pd.isna(value) else spell(value),
            "is_number": column.spell is not None,
            "bar": abs(value) / largest[name] if pd.notna(value) and largest.get(name) else None,
            "interval": " to ".join(map(spell, ends)) if ends and pd.notna(ends[0]) else None,
        }

    cells = [[cell(row, name) for name in shown] for row in rows.head(limit).to_dict("records")]
    return piece("table", columns=list(shown.values()), rows=cells, left_out=max(len(rows) - limit, 0))
