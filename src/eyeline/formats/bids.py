"""Gaze on a screen as a BIDS dataset: version 1.11's eye tracking, filed as behavioural data."""

import gzip
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv

from eyeline.errors import EyelineError, InputError
from eyeline.files import Protection, drafted
from eyeline.formats.export import EYES, POINT, PUPIL_UNITS, Export
from eyeline.version import __version__

BIDS_VERSION = "1.11.0"
MAX_ROWS = 100_000_000  # of a recording once its gaps are filled: 14 hours at 2 kHz
_PUPILS = {
    "mm": ("The pupil's diameter.", "mm"),
    "px": ("The pupil's diameter in the camera's image.", "pixel"),
    "area": ("The pupil's area.", "arbitrary"),
    "diameter": ("The pupil's diameter.", "arbitrary"),
}


@dataclass
class Dataset:
    """A folder that recordings are added to. The rest is what BIDS requires, and no export states."""

    root: Path
    task: str | None
    screen_m: tuple[float, float] | None
    distance_m: float | None
    subject: str | None = None
    _runs: Counter[str] = field(default_factory=Counter)
    _people: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        needs = {"--task NAME": self.task, "--screen-size 0.53x0.30": self.screen_m, "--distance 0.65": self.distance_m}
        if missing := [option for option, value in needs.items() if not value]:
            raise EyelineError(
                f"BIDS requires what the file cannot tell; give, with lengths in metres: {' '.join(missing)}"
            )
        if not all(0 < length_m < 20 for length_m in (*(self.screen_m or ()), self.distance_m or 0)):
            raise EyelineError("the screen's size and distance are in metres, above 0 and under 20")
        if not all(_label(name) for name in (self.task, self.subject) if name is not None):
            raise EyelineError("a BIDS task or subject needs some Latin letters or digits")
        if self.root.exists() and not self.root.is_dir():
            raise EyelineError(f"{self.root}: is a file, and a BIDS dataset is a folder")

    def add(self, export: Export, source: str, protection: Protection) -> list[Path]:
        """Write each of the export's recordings, or none."""
        table = export.table
        if not {"time_s", *POINT} <= {*table} or table.screen_x_px.isna().all():
            raise InputError(source, "has no samples of gaze on a screen, which is what BIDS would hold")
        if not export.screen_px:
            raise InputError(source, "does not state the screen's pixels; give them, as in --screen 1920x1080")
        files, runs = dict[Path, bytes](), self._runs.copy()
        for person, recording in self._recordings(table, source):
            label = _label(self.subject or person)
            if not label or (not self.subject and self._people.setdefault(label, person) != person):
                raise InputError(source, f"{person!r} gives no subject's label of its own; name one with --subject")
            runs[label] += 1
            stem = f"sub-{label}/beh/sub-{label}_task-{_label(self.task or '')}_run-{runs[label]}"
            files |= {self.root / f"{stem}_{end}": data for end, data in self._files(recording, export, source)}
        if not (description := self.root / "dataset_description.json").exists():
            about = {"Name": self.task, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
            files[description] = _json(about | {"GeneratedBy": [{"Name": "eyeline", "Version": __version__}]})
        for path, data in files.items():
            # These names are ours, not the user's, and may be those of another recording.
            if protection.claim(path).exists() and path.read_bytes() != data:
                raise InputError(source, f"{path} exists and differs; remove it, or give another --subject or --task")
        with ExitStack() as stack:
            for path, data in files.items():
                stack.enter_context(drafted(path)).write_bytes(data)
        self._runs = runs
        return list(files)

    def _recordings(self, table: pd.DataFrame, source: str) -> list[tuple[str, pd.DataFrame]]:
        """Each with the name of its person."""
        table, recordings = table.dropna(subset="time_s"), []
        if "source" not in table:
            table = table.assign(source=Path(source).stem)
        for name, rows in table.groupby(table.source.fillna(Path(source).stem), sort=False):
            if "face_id" not in table:
                recordings.append((str(name).partition("/")[0], rows))
                continue
            faces = rows.dropna(subset="screen_x_px").face_id.dropna().unique()
            for face in faces:
                person = Path(str(name)).stem + (f" face {face}" if len(faces) > 1 else "")
                recordings.append((person, rows[rows.face_id.fillna(face) == face]))
        if self.subject and "face_id" not in table and len({person for person, _ in recordings}) > 1:
            raise InputError(source, "holds several people, who cannot share one --subject")
        return recordings

    def _files(self, rows: pd.DataFrame, export: Export, source: str) -> Iterator[tuple[str, bytes]]:
        rows = rows.sort_values("time_s", kind="stable").dropna(axis=1, how="all")
        rate_hz = export.rate_hz or _rate_hz(rows.time_s, source)
        columns = {eye: [f"{eye}_eye_x_px", f"{eye}_eye_y_px"] for eye in EYES if f"{eye}_eye_x_px" in rows}
        if len(columns) != 1:
            columns["cyclopean"] = POINT
        even = _without_gaps(rows.select_dtypes("float"), rate_hz, source)
        for number, (eye, point) in enumerate(columns.items(), 1):
            units = [unit for unit in PUPIL_UNITS if f"{eye}_pupil_{unit}" in rows][:1]
            about: dict[str, Any] = {
                "PhysioType": "eyetrack",
                "RecordedEye": eye,
                "SampleCoordinateSystem": "gaze-on-screen",
                "SamplingFrequency": rate_hz,
                "StartTime": 0,
                **({"Manufacturer": export.maker} if export.maker else {}),
                "Columns": ["timestamp", "x_coordinate", "y_coordinate", *["pupil_size"] * len(units)],
                "timestamp": {"Description": "The time on the tracker's clock.", "Units": "s"},
                "x_coordinate": {"Description": "Gaze, from the screen's left edge.", "Units": "pixel"},
                "y_coordinate": {"Description": "Gaze, from the screen's top edge.", "Units": "pixel"},
            }
            for unit in units:
                about["pupil_size"] = dict(zip(("Description", "Units"), _PUPILS[unit], strict=True))
            yield f"recording-eye{number}_physio.json", _json(about)
            values = even.reindex(columns=["time_s", *point, *(f"{eye}_pupil_{unit}" for unit in units)])
            yield f"recording-eye{number}_physio.tsv.gz", _packed(values)
        screen = {"ScreenDistance": self.distance_m, "ScreenOrigin": ["top", "left"], "ScreenSize": self.screen_m}
        screen["ScreenResolution"] = export.screen_px
        about = {"TaskName": self.task, "StimulusPresentation": screen}
        yield "events.json", _json(about | {"trial_type": {"Description": "The stimulus, or else the trial."}})
        yield "events.tsv", _stimuli(rows, rate_hz)


def _label(name: str) -> str:
    return re.sub("[^0-9A-Za-z]", "", unicodedata.normalize("NFKD", name).removeprefix("sub-"))


def _json(record: dict[str, Any]) -> bytes:
    return (json.dumps(record, indent=2) + "\n").encode()


def _rate_hz(times_s: pd.Series, source: str) -> float:
    """From the mean step outside gaps, since times are often rounded to milliseconds."""
    steps_s = times_s.diff()
    if not (steps_s > 0).any():
        raise InputError(source, "has a recording that is too short to show its sampling rate")
    usual_s = steps_s[steps_s > 0].median()
    return round(1 / float(steps_s[steps_s < max(1.5 * usual_s, usual_s + 0.0011)].mean()), 2)


def _without_gaps(rows: pd.DataFrame, rate_hz: float, source: str) -> pd.DataFrame:
    """BIDS takes samples to be evenly spaced, so a pause is filled with empty ones."""
    times_s = rows.time_s.to_numpy()
    steps = np.diff(times_s, prepend=times_s[0]) * rate_hz
    places = np.cumsum(np.where(steps > 1.75, np.rint(steps), 1)) - 1
    if places[-1] > MAX_ROWS:
        raise InputError(source, f"a recording with its pauses is past the limit of {MAX_ROWS:,} samples")
    even = rows.set_axis(places.astype(int)).reindex(range(int(places[-1]) + 1))
    return even.assign(time_s=np.interp(even.index, places, times_s).round(6))


def _packed(values: pd.DataFrame) -> bytes:
    columns = [pyarrow.array(values[name]).cast("string").fill_null("n/a") for name in values]
    text, options = pyarrow.BufferOutputStream(), {"include_header": False, "delimiter": "\t", "quoting_style": "none"}
    pyarrow.csv.write_csv(pyarrow.table(columns, list(values)), text, pyarrow.csv.WriteOptions(**options))
    return gzip.compress(text.getvalue(), compresslevel=4, mtime=0)


def _stimuli(rows: pd.DataFrame, rate_hz: float) -> bytes:
    """An event for each stimulus or trial, or one for the whole recording."""
    names = rows.reindex(columns=["stimulus", "trial"]).astype("string").fillna("")
    showings = rows.time_s.groupby((names != names.shift().fillna("\n")).any(axis=1).astype(int).cumsum())
    kinds = names.stimulus.where(names.stimulus != "", names.trial).str.replace(r"\s", " ", regex=True)
    table = pd.DataFrame(
        {
            "onset": showings.first() - rows.time_s.iloc[0],
            "duration": showings.last() - showings.first() + 1 / rate_hz,
            "trial_type": kinds.groupby(showings.ngroup() + 1).first().replace("", "n/a"),
        }
    )
    return table.round(6).to_csv(sep="\t", index=False, lineterminator="\n").encode()
