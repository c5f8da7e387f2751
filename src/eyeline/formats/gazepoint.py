"""Gazepoint Analysis's `all_gaze` and `fixations` exports, whose points are fractions of the screen."""

import re

import pandas as pd

from eyeline.errors import InputError
from eyeline.formats.export import EYES, POINT, Export, Spellings, events, located, picked, samples
from eyeline.tables.sheet import Sheet

# A point is the best of both eyes, the fixation's, or one eye's; and V says whether a value is valid.
_CODES = [f"{point}pog{part}" for point in "bflr" for part in "xyv"]
_CODES += [f"{side}p{part}" for side in "lr" for part in ("mm", "mmv", "d", "v")]
_SPELLINGS: Spellings = {
    "time": (float, "time([0-9].*)?"),
    "tick": (float, "timetick.*"),
    "stimulus": (str, "medianame"),
    **{code: (float, code) for code in (*_CODES, "fpogs", "fpogd", "fpogid", "bkid")},
}


def is_header(names: list[str]) -> bool:
    return ({"bpogx", "bpogy"} <= {*names} or {"fpogx", "fpogy"} <= {*names}) and "time" in located(names, _SPELLINGS)


def read(sheet: Sheet, screen_px: tuple[int, int] | None) -> Export:
    if not screen_px:
        raise InputError(
            sheet.source, "Gazepoint gives fractions of the screen; give its pixels, as in --screen 1920x1080"
        )
    places = located(sheet.names, _SPELLINGS)
    theirs, notes = picked(sheet, places, {name: kind for name, (kind, _) in _SPELLINGS.items()})
    hertz = re.search("[1-9][0-9]+", sheet.header[places["tick"]]) if "tick" in places else None
    offsets_s = _offsets_s(theirs.time, theirs.tick / int(hertz[0])) if hertz else 0

    def point_px(code: str) -> pd.DataFrame:
        # A lost point keeps its last value.
        return theirs[[f"{code}pogx", f"{code}pogy"]].mask(theirs[f"{code}pogv"] == 0) * list(screen_px)

    table = theirs[["stimulus"]].copy()
    is_listed = len(theirs) > 1 and ((theirs.fpogid.diff() != 0) | (theirs.time.diff() < 0)).all()
    if {"fpogid", "fpogs", "fpogd"} <= places.keys() and is_listed and theirs.time.diff().abs().median() > 0.04:
        table[POINT] = point_px("f")
        table = table.assign(kind="fixation", start_s=theirs.fpogs + offsets_s, duration_s=theirs.fpogd)
        return Export(events(table, sheet.source), "Gazepoint", screen_px, notes=notes)

    table[POINT] = point_px("b" if "bpogx" in places else "f")
    for eye, side in zip(EYES, "lr", strict=True):
        table[[f"{eye}_eye_x_px", f"{eye}_eye_y_px"]] = point_px(side)
        unit, code, valid = ("mm", "pmm", "pmmv") if f"{side}pmm" in places else ("px", "pd", "pv")
        size = theirs[side + code]
        table[f"{eye}_pupil_{unit}"] = size.where((size > 0) & (theirs[side + valid] != 0))
    table = table.assign(time_s=theirs.time + offsets_s, is_blink=theirs.bkid > 0)
    return Export(samples(table, sheet.source), "Gazepoint", screen_px, notes=notes)


def _offsets_s(times_s: pd.Series, ticks_s: pd.Series) -> pd.Series | float:
    """TIME starts again with each stimulus. The computer's ticks put the parts on one clock."""
    lags_s = ticks_s - times_s
    offsets_s = lags_s.groupby((times_s.diff() < 0).cumsum()).transform("first")
    is_sound = ((lags_s - offsets_s).abs() < 0.1).all()  # a spreadsheet may have rounded the ticks
    return offsets_s - offsets_s.iloc[0] if len(lags_s) and is_sound else 0.0
