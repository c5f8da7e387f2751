"""EyeLink's ASC files, as `edf2asc` writes them: samples of one eye or both, or only events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute as pc

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.formats.export import EYES, POINT, STIMULUS_PLACE, Export, events, mean_of_eyes, samples
from eyeline.tables.cells import MAX_NUMBER

_SIGNS = re.compile(
    r"^(\*\* (CONVERTED FROM|TYPE: EDF|VERSION: EYELINK)|START\s+[0-9.,]+\s+(LEFT|RIGHT)"
    r"|EFIX\s+[LR]\s+[0-9]|MSG\s+[0-9]+\s)",
    re.MULTILINE,
)
_SAMPLE = r"^[0-9][0-9.,]*([ \t]+-?[0-9.,][0-9.,e+]*){3}"
_KINDS = {"EFIX": "fixation", "ESACC": "saccade", "EBLINK": "blink"}
_LOST_PX = 1e7  # some versions write 1e8 in place of a dot
_CHUNK = 200_000


@dataclass(frozen=True)
class _State:
    """What the lines so far say of the samples that follow."""

    eyes: tuple[str, ...] = ()  # none between recordings
    data: str = "GAZE"
    pupil: str = "area"
    rate_hz: float | None = None
    box_px: tuple[float, ...] = ()  # the screen's first and last pixel, as left, top, right and bottom
    context: dict[str, Any] = field(default_factory=dict)

    @property
    def screen_px(self) -> tuple[int, int] | None:
        sizes = [round(abs(last - first)) for first, last in zip(self.box_px[:2], self.box_px[2:], strict=True)]
        # The last pixel should be 1919, but many programs send 1920.
        return (sizes[0] + sizes[0] % 2, sizes[1] + sizes[1] % 2) if sizes else None

    def on_screen_px(self, points: Floats) -> Floats:
        first, last = (np.array(self.box_px[:2]), np.array(self.box_px[2:])) if self.box_px else (0, 1)
        return np.where(
            (abs(points) < _LOST_PX).all(-1, keepdims=True), (points - first) * np.sign(last - first), np.nan
        )


def is_asc(text: str) -> bool:
    return bool(_SIGNS.search(text[:20_000]))


def read(text: str, source: str) -> Export:
    whole = pyarrow.array([text], pyarrow.large_string())
    lines = pc.split_pattern(whole, "\n" if "\n" in text else "\r").flatten()
    notes = []
    if re.fullmatch(r"[0-9].*", last := lines[-1].as_py()) and not re.search(r"\s[.A-Z]{3,}\s*$", last):  # no flags
        lines, notes = lines[:-1], ["ends in the middle of a sample, which was left out"]
    is_sample = pc.match_substring_regex(lines, _SAMPLE).to_numpy(zero_copy_only=False)
    others = np.flatnonzero(~is_sample)
    state, changes, listed = _State(), [(0, _State())], list[dict[str, Any]]()
    for index, line in zip(others.tolist(), lines.take(others).to_pylist(), strict=True):
        try:
            if (words := line.split()) and words[0] in _KINDS:
                listed.append(_event(words, state))
            elif words and (changed := _after(words, state)) is not state:
                changes.append((index, state := changed))
        except (ValueError, IndexError) as error:
            if index + 1 < len(lines):
                raise InputError(source, f"line {index + 1}: cannot read {line.strip()[:60]!r}") from error
            notes = ["ends in the middle of a line, which was left out"]

    happenings = pd.DataFrame(listed, columns=None if listed else ["kind", "eye", "start_s", "duration_s", *POINT])
    if parts := list(_parts(lines, is_sample, changes, source)):
        table = pd.concat(parts, ignore_index=True)
        table = samples(table.assign(is_blink=_blinking(table.time_s, happenings)), source)
    else:  # each eye has its own events, and both together would count every look twice
        eye = happenings.eye[happenings.kind == "fixation"].mode().head(1)
        table = events(happenings[happenings.eye.isin(eye)].copy(), source)
    sizes = {state.screen_px for _, state in changes if state.eyes} - {None}
    rates = {state.rate_hz for _, state in changes} - {None}
    screen_px, rate_hz = sizes.pop() if len(sizes) == 1 else None, rates.pop() if len(rates) == 1 else None
    return Export(table, "SR-Research", screen_px, rate_hz, notes)


def _number(word: str) -> float:
    if abs(number := np.nan if word == "." else float(word.replace(",", "."))) > MAX_NUMBER:
        raise ValueError(word)
    return number


def _after(words: list[str], state: _State) -> _State:
    match words:
        case ["START" | "SAMPLES", *rest] if eyes := tuple(eye for eye in EYES if eye.upper() in rest):
            if words[0] == "START":
                return replace(state, eyes=eyes)
            rate_hz = _number(rest[rest.index("RATE") + 1]) if "RATE" in rest else None
            return replace(state, eyes=eyes, data=rest[0], rate_hz=rate_hz)
        case ["END", *_]:
            return replace(state, eyes=())
        case ["PUPIL", "AREA" | "DIAMETER" as pupil]:
            return replace(state, pupil=pupil.lower())
        case ["MSG", _, first, *rest]:  # a message may start with an offset to its time
            return _after_message(rest if re.fullmatch("-?[0-9]+", first) else [first, *rest], state)
    return state


def _after_message(words: list[str], state: _State) -> _State:
    match words:
        case ["GAZE_COORDS", *box] | ["DISPLAY_COORDS", *box] if words[0] == "GAZE_COORDS" or not state.box_px:
            numbers = re.findall(r"-?[0-9]+(?:\.[0-9]+|,[0-9]{2}\b)?", " ".join(box))
            return replace(state, box_px=tuple(map(_number, numbers))) if len(numbers) == 4 else state
        case ["TRIALID", *name]:
            return replace(state, context={"trial": " ".join(name) or None})
        case ["!V", "IMGLOAD", anchor, _, *_]:
            path, *place = re.split(r" (?=-?[0-9.]+(?: -?[0-9.]+)*$)", " ".join(words[3:]))
            context = {"trial": state.context.get("trial"), "stimulus": PureWindowsPath(path).name}
            if anchor == "FILL" and state.screen_px:
                context |= dict(zip(STIMULUS_PLACE, (0.0, 0.0, *map(float, state.screen_px)), strict=True))
            elif len(place) == 4:
                x, y, width, height = map(_number, place)
                back = 0.5 * (anchor == "CENTER")
                context |= dict(zip(STIMULUS_PLACE, (x - back * width, y - back * height, width, height), strict=True))
            return replace(state, context=context)
    return state


def _event(words: list[str], state: _State) -> dict[str, Any]:
    start_s, duration_s = _number(words[2]) / 1000, _number(words[4]) / 1000
    event = {"kind": _KINDS[words[0]], "eye": EYES["LR".index(words[1])], "start_s": start_s, "duration_s": duration_s}
    point = [_number(words[5]), _number(words[6])] if words[0] == "EFIX" else [np.nan, np.nan]
    return event | dict(zip(POINT, state.on_screen_px(np.array(point)), strict=True)) | state.context


def _parts(lines: Any, is_sample: Any, changes: list[tuple[int, _State]], source: str) -> Iterator[pd.DataFrame]:
    ends = [start for start, _ in changes[1:]] + [len(lines)]
    for (start, state), end in zip(changes, ends, strict=True):
        indices = start + np.flatnonzero(is_sample[start:end])
        if not state.eyes or not len(indices):
            continue
        if state.data != "GAZE":
            raise InputError(source, f"its samples are {state.data}, not screen points; convert with `edf2asc -sg`")
        chunks = np.array_split(indices, len(indices) // _CHUNK + 1)
        values = np.vstack([_values(lines, chunk, 1 + 3 * len(state.eyes), source) for chunk in chunks])
        times_ms = values[:, 0]
        if state.rate_hz == 2000:  # two samples share each whole millisecond
            times_ms = times_ms + 0.5 * (np.diff(times_ms, prepend=np.nan) == 0)
        columns = {f"{eye}_eye_{axis}_px": np.full(len(values), np.nan) for eye in EYES for axis in "xy"}
        for eye, each in zip(state.eyes, np.hsplit(values[:, 1:], len(state.eyes)), strict=True):
            each[each[:, 2] == 0] = np.nan
            columns[f"{eye}_eye_x_px"], columns[f"{eye}_eye_y_px"] = state.on_screen_px(each[:, :2]).T
            columns[f"{eye}_pupil_{state.pupil}"] = each[:, 2]
        part = pd.DataFrame({"time_s": times_ms / 1000, **columns, **state.context})
        mean_of_eyes(part)
        yield part


def _values(lines: Any, indices: Any, count: int, source: str) -> Floats:
    """The first numbers of each of these lines."""
    words = pc.ascii_split_whitespace(pc.replace_substring(lines.take(indices), ",", "."), max_splits=count)
    try:
        cells = pc.list_slice(words, 0, count).flatten()
        numbers = pc.if_else(pc.equal(cells, "."), None, cells).cast("float64")
        values = np.array(numbers.to_numpy(zero_copy_only=False).reshape(len(indices), count))
    except ValueError as error:
        whole = pc.match_substring_regex(
            lines.take(indices), rf"^\S+(\s+(\.|-?[0-9]+([.,][0-9]*)?)){{{count - 1}}}(\s|$)"
        )
        line = indices[pc.index(whole, False).as_py()] + 1
        raise InputError(source, f"line {line}: a sample should start with {count} numbers") from error
    if (is_absurd := (np.abs(values) > MAX_NUMBER).any(axis=1)).any():
        raise InputError(source, f"line {indices[is_absurd.argmax()] + 1}: a number is far too large")
    return values


def _blinking(times_s: pd.Series, happenings: pd.DataFrame) -> Any:
    blinks = happenings[happenings.kind == "blink"]
    starts_s, ends_s = (
        np.sort(np.asarray(t, float)) - 1e-7 for t in (blinks.start_s, blinks.start_s + blinks.duration_s)
    )
    return np.searchsorted(starts_s, times_s) > np.searchsorted(ends_s, times_s)
