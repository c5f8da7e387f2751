"""The report's timeline: what each person looked at, moment by moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
from markupsafe import Markup

from eyeline.measures.canvas import NONE
from eyeline.measures.recording import Recording
from eyeline.measures.regions import WHERE, Regions
from eyeline.reports.charts import TONES, Lane, timeline

MAX_LANES = 24
_BASICS = [
    ("not measured", "lost"),
    ("looking away", "away"),
    ("eye contact", "c1"),
    ("elsewhere on a surface", "other"),
    ("gaze measured", "other"),
]
_LOST, _AWAY, _LENS, _OTHER, _SOMEWHERE = range(len(_BASICS))


@dataclass
class Timeline:
    chart: Markup
    shown: int
    people: int
    is_aligned: bool  # each lane starts when its person came


def people(recordings: Sequence[Recording], regions: Regions) -> Timeline | None:
    timed = [each.people.dropna(subset="present_s").reset_index().assign(number=n) for n, each in enumerate(recordings)]
    if (everyone := pd.concat(timed, ignore_index=True)).empty:
        return None
    shown = everyone.nlargest(MAX_LANES, "present_s").sort_values(["number", "clip", "first_s"])
    clip_start_s = np.array([recordings[n].clips["start_s"][clip] for n, clip in shown[["number", "clip"]].to_numpy()])
    # Passers-by would be specks on the recording's whole length.
    is_aligned = bool((shown["last_s"] - shown["first_s"]).max() < (shown["last_s"] - clip_start_s).max() / 8)
    legend, places = _legend(recordings, regions)
    lanes = []
    for number, person, zero_s in zip(
        shown["number"], shown["person"], shown["first_s"] if is_aligned else clip_start_s, strict=True
    ):
        recording = recordings[number]
        samples = recording.samples.iloc[recording.spans[person]]
        times_s = samples["time_s"].to_numpy() - zero_s, samples["weight_s"].to_numpy()
        lanes.append(
            Lane(
                person_label(recording, person, len(recordings) > 1),
                *times_s,
                _states(recording, samples, places).to_numpy(),
            )
        )
    span_s = max(lane.start_s[-1] + lane.duration_s[-1] for lane in lanes)
    return Timeline(timeline(lanes, legend, span_s), len(shown), len(everyone), is_aligned)


def person_label(recording: Recording, person: int, among_recordings: bool) -> str:
    """As much of recording, source and face as it takes to tell them from the rest."""
    who, people = recording.people.iloc[person], recording.people
    parts = [
        recording.name if among_recordings else None,
        PurePath(who["source"]).name if len(recording.clips) > 1 and pd.notna(who["source"]) else None,
        f"face {who['face_id']}" if (people["clip"] == who["clip"]).sum() > 1 else None,
    ]
    return ", ".join(filter(None, parts)) or recording.name


def place_labels(places: pd.DataFrame) -> list[str]:
    """A region's name, with its surface's if there are several."""
    several = places["surface"].nunique() > 1
    return [f"{surface}: {region}" if several else region for surface, region in places[WHERE].to_numpy()]


def _legend(recordings: Sequence[Recording], regions: Regions) -> tuple[list[tuple[str, str]], dict[object, int]]:
    """The regions with the most dwell get a colour each; without regions, the surfaces do."""
    surfaces = list(dict.fromkeys(canvas.name for each in recordings for canvas in each.canvases))
    top = regions.summary.sort_values("dwell_s", ascending=False).head(len(TONES))
    keys: list[object] = [tuple(place) for place in top[WHERE].to_numpy()] or [*surfaces[: len(TONES)]]
    labels = place_labels(regions.summary.loc[top.index]) or surfaces
    return _BASICS + list(zip(labels, TONES, strict=False)), {
        key: state for state, key in enumerate(keys, len(_BASICS))
    }


def _states(recording: Recording, samples: pd.DataFrame, places: dict[object, int]) -> pd.Series:
    if recording.canvases:
        by_canvas = np.array([*(places.get(canvas.name, _OTHER) for canvas in recording.canvases), _AWAY])
        by_region = np.array([*(places.get(tuple(place), _OTHER) for place in recording.places().to_numpy()), _OTHER])
        states = np.where(samples["region"] == NONE, by_canvas[samples["canvas"]], by_region[samples["region"]])
    else:
        states = np.select([samples["contact"] == 1, samples["contact"] == 0], [_LENS, _AWAY], _SOMEWHERE)
    return pd.Series(np.where(samples["measured"], states, _LOST))
