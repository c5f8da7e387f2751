"""The data exports of Tobii Studio 1 to 3 and Tobii Pro Lab, with whichever columns the user ticked."""

import re

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.formats.export import (
    EYES,
    POINT,
    STIMULUS_PLACE,
    Export,
    Spellings,
    events,
    located,
    mean_of_eyes,
    picked,
    samples,
)
from eyeline.tables.sheet import Sheet

_PX = "(adcs|dacs|rcs)?(px)?"  # on the screen; "mcs" counts from the corner of the stimulus
_MICRO = "[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}u]s"
_TIME = f"(ms|{_MICRO}|s)?"
_SPELLINGS: Spellings = {
    "time": (float, f"recordingtimestamp{_TIME} timestamp{_TIME} (eyetracker|computer)timestamp{_TIME}"),
    "participant": (str, "participant(name)?"),
    "recording": (str, "recording(name)?"),
    "sensor": (str, "sensor"),
    **{f"{kind}event": (str, f"{kind}event") for kind in ("", "studio", "mouse", "keypress", "external")},
    **{f"screen_{a}_px": (float, f"gazepoint{a}{_PX}") for a in "xy"},
    **{f"on_media_{a}": (float, f"gazepoint{a}mcspx mappedgazedatapoint{a}") for a in "xy"},
    **{f"{e}_eye_{a}_px": (float, f"gazepoint({e}{a}|{a}{e}){_PX}") for e in EYES for a in "xy"},
    **{f"{e}_pupil_mm": (float, f"pupil(diameter)?{e}(mm)?") for e in EYES},
    **{f"{e}_validity": (str, f"validity{e}") for e in EYES},
    "movement": (str, "gazeeventtype eyemovementtype"),
    "index": (float, "fixationindex eyemovementtypeindex"),
    "duration": (float, f"(gazeevent|eyemovementevent|fixation)duration{_TIME}"),
    **{f"fixation_{a}": (float, f"fixationpoint{a}{_PX}") for a in "xy"},
    **{f"fixation_on_media_{a}": (float, f"fixationpoint{a}mcspx mappedfixationpoint{a}") for a in "xy"},
    "stimulus": (str, "presentedstimulusname (presented)?medianame stimuliname"),
    **{f"stimulus_{a}_px": (float, f"(presented)?mediapos(ition)?{a}{_PX}") for a in "xy"},
    **{f"stimulus_{a}_px": (float, f"(presented)?media{a}(px)?") for a in ("width", "height")},
    "resolution": (str, "recordingresolution"),
    **{a: (float, f"recordingresolution{a}(px)?") for a in ("width", "height")},
}
_GAZES = {"screen_x_px", "on_media_x", "left_eye_x_px", "right_eye_x_px"}
_SIZE = r"([0-9]+) *x *([0-9]+)"


def is_header(names: list[str]) -> bool:
    if not any("point" in name for name in names):
        return False
    places = located(names, _SPELLINGS).keys()
    return "time" in places and bool(places & {*_GAZES, "fixation_x", "fixation_on_media_x"})


def read(sheet: Sheet, screen_px: tuple[int, int] | None) -> Export:
    places = located(sheet.names, _SPELLINGS)
    table, notes = picked(sheet, places, {name: kind for name, (kind, _) in _SPELLINGS.items()})
    above = {key.strip().lower(): value.strip(" \t,;\r\n") for key, _, value in (x.partition(":") for x in sheet.above)}
    is_marked = "data properties" in above or places.keys() & {
        "participant",
        "recording",
        "movement",
        "index",
        "stimulus",
    }
    if sheet.names[places["time"]].replace("_", "") == "timestamp" and not is_marked:
        # Scripts that drive the tracker borrow Studio's names, but count from the screen's centre or in fractions.
        raise InputError(sheet.source, "has Tobii's column names, but nothing shows that Studio or Pro Lab wrote it")
    if "sensor" in places:  # the mouse and the gyroscope have rows of their own
        table["time"] = table.time.where(table.sensor.str.contains("eye", case=False).fillna(False))
    person, recording = table.participant, table.recording
    if "data properties" in above:
        person, recording = (
            person.fillna(above.get("subject") or pd.NA),
            recording.fillna(above.get("recording") or pd.NA),
        )
    table["source"] = (person + "/" + recording).fillna(person).fillna(recording)
    screen_px = _resolution(table, above.get("screen resolution", "")) or screen_px
    _to_screen_px(table, places, above.get("coordinate unit", ""), screen_px, sheet.source)

    is_listed = sheet.names[places["duration"]].startswith("fixation") if "duration" in places else False
    if _GAZES & places.keys() and not (is_listed and table["index"].is_unique and table["index"].notna().all()):
        return Export(_samples(table, sheet, places), "Tobii", screen_px, notes=notes)
    return Export(_fixations(table, sheet, places), "Tobii", screen_px, notes=notes)


def _resolution(table: pd.DataFrame, stated: str) -> tuple[int, int] | None:
    sizes = {
        (int(w), int(h)) for text in (stated, *table.resolution.dropna().unique()) for w, h in re.findall(_SIZE, text)
    }
    sizes |= {(int(w), int(h)) for w, h in table[["width", "height"]].dropna().drop_duplicates().to_numpy()}
    return sizes.pop() if len(sizes) == 1 else None


def _to_screen_px(
    table: pd.DataFrame, places: dict[str, int], unit: str, screen_px: tuple[int, int] | None, source: str
) -> None:
    """Empty the points that stand for "nothing", and count the rest from the corner of the screen."""
    is_fraction = unit.lower().startswith("normal")
    if is_fraction and not screen_px:
        raise InputError(source, "gives fractions of the screen; give its pixels, as in --screen 1920x1080")
    if unit and not is_fraction and not unit.lower().startswith("pixel"):
        raise InputError(source, f"gives its points in {unit}; export them in pixels")
    pairs = ["screen_{}_px", "on_media_{}", "fixation_{}", "fixation_on_media_{}", *(f"{e}_eye_{{}}_px" for e in EYES)]
    for x, y in ((pair.format("x"), pair.format("y")) for pair in pairs):
        if x in places:
            table.loc[(table[x] == table[y]) & table[x].isin((0, -1)), [x, y]] = np.nan
            if is_fraction and screen_px:
                table[[x, y]] *= list(screen_px)
    table.loc[table.stimulus_width_px <= 0, STIMULUS_PLACE] = np.nan
    for ours, theirs in (("screen_{}_px", "on_media_{}"), ("fixation_{}", "fixation_on_media_{}")):
        if ours.format("x") not in places:
            for axis in "xy":
                table[ours.format(axis)] = table[theirs.format(axis)] + table[f"stimulus_{axis}_px"].fillna(0)


def _samples(table: pd.DataFrame, sheet: Sheet, places: dict[str, int]) -> pd.DataFrame:
    # Studio's codes run from 0, found, through 2, found but it may be the other eye, to 4, not found.
    validities = [table[f"{eye}_validity"].str.lower() for eye in EYES]
    for eye, validity in zip(EYES, validities, strict=True):
        pupil = f"{eye}_pupil_mm"
        table.loc[validity.isin(("2", "3", "4", "invalid")), [f"{eye}_eye_x_px", f"{eye}_eye_y_px", pupil]] = np.nan
        table[pupil] = table[pupil].where(table[pupil] > 0)
    if "screen_x_px" not in places and places.keys() & {"left_eye_x_px", "right_eye_x_px"}:
        mean_of_eyes(table)
    left, right = (validity.isin(("3", "4", "invalid")) for validity in validities)
    table.loc[left & right, POINT] = np.nan

    # A click or a key has a row, which is not a lost sample.
    if places.keys() & {"left_validity", "right_validity"}:
        is_remark = validities[0].isna() & validities[1].isna()
    else:
        is_remark = table.filter(regex="event$").notna().any(axis=1)
    table["time"] = table.time.where(~is_remark | table.screen_x_px.notna())
    # No tracker is slower than 5 Hz, or faster than 5 kHz.
    table["time_s"] = table.time * _unit_s(sheet, places["time"], _usual_step(table.time) / 200)
    return samples(table, sheet.source)


def _fixations(table: pd.DataFrame, sheet: Sheet, places: dict[str, int]) -> pd.DataFrame:
    if "duration" not in places:
        raise InputError(sheet.source, "has fixation points but no durations; export those too, or the gaze points")
    step = _usual_step(table.time)
    if "movement" in places:
        table = table[(table.movement.str.lower() == "fixation").fillna(False)]
    table = table.dropna(subset=["time", "duration"])
    # A fixation may be repeated on the row of each of its samples.
    marks = table[["index"] if "index" in places else ["duration", "fixation_x", "fixation_y"]].fillna(np.inf)
    names = table.source.fillna("")
    table = table[(marks != marks.shift()).any(axis=1) | (names != names.shift()).fillna(True)].copy()
    table["duration_s"] = table.duration * _unit_s(sheet, places["duration"], 0)
    # Fixations follow each other at about their own length.
    pace = _usual_step(table.time) / (100_000 * table.duration_s.median()) if len(table) > 1 else step / 200
    table["start_s"] = table.time * _unit_s(sheet, places["time"], pace)
    for axis in "xy":
        table[f"screen_{axis}_px"] = table[f"fixation_{axis}"].fillna(table[f"screen_{axis}_px"])
    return events(table.assign(kind="fixation"), sheet.source)


def _usual_step(times: pd.Series) -> float:
    steps = times.dropna().diff()
    return float(steps[steps > 0].median())


def _unit_s(sheet: Sheet, place: int, pace: float) -> float:
    """Pro Lab counts ms or µs, and need not say which. A `pace` over 1 is too slow for ms."""
    name = sheet.names[place]
    for pattern, unit_s in ((f"{_MICRO}$", 1e-6), ("ms$", 1e-3), ("_s$", 1)):
        if re.search(pattern, name):
            return unit_s
    return 1e-6 if pace > 1 else 1e-3
