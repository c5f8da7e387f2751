"""What an export becomes, and the steps that the vendors' readers share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.tables.sheet import Sheet
from eyeline.tables.writers import Columns, Name

EYES = ("left", "right")  # the person's own, as all trackers have it
POINT = ["screen_x_px", "screen_y_px"]
PUPIL_UNITS = ("mm", "px", "area", "diameter")  # EyeLink's area and diameter are in arbitrary units
STIMULUS_PLACE = [f"stimulus_{part}_px" for part in ("x", "y", "width", "height")]
_CONTEXT: Columns = {"trial": Name, "stimulus": Name, **dict.fromkeys(STIMULUS_PLACE, float)}
SAMPLE_COLUMNS: Columns = {
    "source": str,
    **dict.fromkeys(("time_s", *POINT), float),
    "status": str,
    **{f"{eye}_eye_{axis}_px": float for eye in EYES for axis in "xy"},
    **{f"{eye}_pupil_{unit}": float for unit in PUPIL_UNITS for eye in EYES},
    **_CONTEXT,
}
EVENT_COLUMNS: Columns = {
    "source": str,
    "kind": str,
    **dict.fromkeys(("start_s", "end_s", "duration_s", *POINT), float),
    "eye": str,
    **_CONTEXT,
}
# A clock that goes back further than this has been started again.
RESTART_S = 0.25
CUT_ROW = "ends in the middle of a row, which was left out"

# For each of our names: its type, and the patterns of the vendor's names for it, best first.
Spellings = Mapping[str, tuple[type, str]]


@dataclass(frozen=True)
class Export:
    """A table in our own columns, and what else its file says."""

    table: pd.DataFrame
    maker: str | None = None
    screen_px: tuple[int, int] | None = None
    rate_hz: float | None = None
    notes: list[str] = field(default_factory=list)  # about parts of the file that could not be read


def located(names: list[str], spellings: Spellings) -> dict[str, int]:
    """Where each of our columns is in a header. Versions differ in their spacing, so it is ignored."""
    squashed, places = [name.replace("_", "") for name in names], dict[str, int]()
    for ours, (_, patterns) in spellings.items():
        for pattern in map(re.compile, patterns.split()):
            if found := [place for place, name in enumerate(squashed) if pattern.fullmatch(name)]:
                places[ours] = found[0]
                break
    return places


def picked(sheet: Sheet, places: Mapping[str, int], columns: Columns) -> tuple[pd.DataFrame, list[str]]:
    """All the `columns`, which are empty where the sheet lacks them, and a note if the file was cut short."""
    notes = [CUT_ROW] if sheet.drop_cut_row() else []
    # Under the vendor's names, so that an error names what the user sees.
    theirs = {sheet.header[place]: ours for ours, place in places.items()}
    table = sheet.read({a: columns[b] for a, b in theirs.items()}, {a: places[b] for a, b in theirs.items()})
    table = table.rename(columns=theirs)
    no_text, no_number = (pd.Series(None, table.index, kind) for kind in ("string", float))  # shared, to save memory
    for name in columns.keys() - places.keys():
        table[name] = no_text if issubclass(columns[name], str) else no_number
    return table, notes


def mean_of_eyes(table: pd.DataFrame) -> None:
    """Set the screen point to that of the eyes which were seen."""
    for axis in "xy":
        left, right = (table[f"{eye}_eye_{axis}_px"] for eye in EYES)
        table[f"screen_{axis}_px"] = (left.fillna(right) + right.fillna(left)) / 2


def samples(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Finish a table of samples. Its column `is_blink`, if any, tells blinks from other losses."""
    is_lost = table[POINT].isna().any(axis=1).to_numpy()
    table.loc[is_lost, POINT] = np.nan
    statuses = pd.array(["ok", "lost", "blink"], dtype="string")
    table["status"] = statuses.take(is_lost * (1 + np.asarray(table.get("is_blink", False), int)))
    return _finished(table, SAMPLE_COLUMNS, "time_s", source, "samples")


def events(table: pd.DataFrame, source: str) -> pd.DataFrame:
    table["end_s"] = table.start_s + table.duration_s
    return _finished(table, EVENT_COLUMNS, "start_s", source, "fixations")


def _finished(table: pd.DataFrame, columns: Columns, clock: str, source: str, what: str) -> pd.DataFrame:
    is_timed = table[clock].notna()
    kept = [name for name in columns if name in POINT or (name in table and (table[name].notna() & is_timed).any())]
    table = table.loc[is_timed, kept].reset_index(drop=True)
    if table.empty:
        raise InputError(source, f"holds no {what}")
    names = table.source if "source" in table else pd.Series(None, table.index, "string")
    names = names.fillna(Path(source).stem)
    restarts = table[clock].groupby(names).diff() < -RESTART_S
    if restarts.any():
        counts = restarts.groupby(names).cumsum() + 1
        names = names.where(counts == 1, names + "/" + counts.astype("string"))
    table["source"] = names
    digits = {name: 6 if name.endswith("_s") else 3 for name in kept if columns[name] is float}
    return table[[name for name in columns if name in table]].round(digits)
