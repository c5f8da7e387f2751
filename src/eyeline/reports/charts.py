"""Bars, timelines and matrices. Marks stretch with the page, and words are HTML, so they stay legible on a phone.

A tone is a colour of the stylesheet: "c1" to "c8", "other", "away" or "lost".
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from numpy.typing import NDArray

from eyeline.arrays import Floats
from eyeline.measures.samples import changes
from eyeline.reports import words
from eyeline.reports.page import piece

TONES = [f"c{number}" for number in range(1, 9)]
SLICES = 600  # across a timeline, however long it is
_TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200]


class Lane(NamedTuple):
    """One row of a timeline: stretches of time, each in a state that is a number into the timeline's legend."""

    label: str
    start_s: Floats
    duration_s: Floats
    state: NDArray[Any]


def timeline(lanes: Sequence[Lane], legend: Sequence[tuple[str, str]], span_s: float) -> Markup:
    """Lanes from 0 to `span_s`. The legend has each state's name and tone; each slice shows its longest state."""
    rows, used = [], set[int]()
    for lane in lanes:
        spent_s = np.stack([_spent_s(lane, lane.state == state, span_s) for state in range(len(legend))])
        states = np.where(spent_s.max(axis=0) > span_s * 1e-9, spent_s.argmax(axis=0), -1)
        starts = np.flatnonzero(changes(states))
        paths: dict[int, str] = {}
        for start, stop in zip(starts, [*starts[1:], SLICES], strict=True):
            if (state := states[start]) >= 0:
                paths[state] = f"{paths.get(state, '')}M{start} 0H{stop}V1H{start}z"
        rows.append((lane.label, [(*legend[state], path) for state, path in paths.items()]))
        used |= paths.keys()
    return piece(
        "timeline", rows=rows, legend=[legend[state] for state in sorted(used)], ticks=time_ticks(span_s), slices=SLICES
    )


def time_ticks(span_s: float) -> list[tuple[float, str]]:
    """Up to six round times, each with its place from 0 to 1."""
    step_s = next((step for step in _TICKS_S if span_s / step <= 6), np.ceil(span_s / 6 / 86400) * 86400)
    return [(time_s / span_s, words.clock(time_s)) for time_s in np.arange(0, span_s * 0.96, step_s).tolist()]


def bars(labels: Sequence[str], series: Mapping[tuple[str, str], Sequence[float]], top: float = 0) -> Markup:
    """Upright bars of counts. Each series has a name and a tone, and stands in front of the one before.

    Charts that are to be compared share a `top`.
    """
    top = max(top, *(max(values, default=0) for values in series.values())) or 1
    every = -(-len(labels) // 6)
    columns = [
        {
            "label": label if index % every == 0 else "",
            "hint": f"{label}: "
            + ", ".join(f"{words.count(values[index])} {name}" for (name, _), values in series.items()),
            "bars": [(tone, values[index] / top) for (_, tone), values in series.items()],
        }
        for index, label in enumerate(labels)
    ]
    return piece("bars", columns=columns, legend=list(series), top=top)


def whiskers(rows: Sequence[tuple[str, str, float, float, float]]) -> Markup:
    """Values from 0 up, with intervals. Each row is a label, the value in words, the value, and its two ends."""
    top = np.nanmax([0, *(value for row in rows for value in row[2:])]) * 1.04 or 1
    scaled = [(label, text, *(None if np.isnan(each) else each / top for each in ends)) for label, text, *ends in rows]
    return piece("whiskers", rows=scaled)


def matrix(counts: pd.DataFrame, corner: str) -> Markup:
    """A table of counts, shaded by size."""
    rows = list(zip(counts.index, counts.to_numpy().tolist(), strict=True))
    return piece("matrix", corner=corner, columns=list(counts), rows=rows, top=counts.to_numpy().max() or 1)


def _spent_s(lane: Lane, chosen: NDArray[np.bool_], span_s: float) -> Floats:
    """How much of each slice the chosen stretches cover. They are in order, and do not overlap."""
    if not chosen.any():
        return np.zeros(SLICES)
    start_s, duration_s = lane.start_s[chosen], lane.duration_s[chosen]
    edges_s = np.linspace(0, span_s, SLICES + 1)
    latest = np.maximum(np.searchsorted(start_s, edges_s) - 1, 0)
    before_s = np.cumsum(duration_s) - duration_s
    return np.diff(before_s[latest] + np.clip(edges_s - start_s[latest], 0, duration_s[latest]))
