"""Everyone's fixations on each canvas."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from eyeline.arrays import Flags, Floats
from eyeline.events.detect import fixation_spans
from eyeline.events.samples import regular
from eyeline.measures.canvas import NONE, Canvas

LONGEST_INTERVAL_S = 0.2  # slower samples cannot show a fixation


def fixations_on(canvases: Sequence[Canvas], samples: pd.DataFrame, spans: Sequence[slice]) -> pd.DataFrame:
    """By person and time. `spans` are each person's rows of `samples`."""
    time_s, canvas, by_eyes, blinking = (samples[key].to_numpy() for key in ("time_s", "canvas", "by_eyes", "blinking"))
    points, found = samples[["x", "y"]].to_numpy(), [np.empty((0, 6))]
    for person, own in enumerate(spans):
        for index in np.unique(canvas[own][by_eyes[own] & (canvas[own] != NONE)]):
            # Points beside the first screen are kept, so that a fixation at its edge is not cut to pieces.
            usable = by_eyes[own] & ((canvas[own] == index) | ((canvas[own] == NONE) & (index == 0)))
            rows = _found(time_s[own], np.where(usable[:, None], points[own], np.nan), blinking[own])
            rows = rows[canvases[index].holds(rows[:, 2:])]
            found.append(np.column_stack([np.tile([person, index], (len(rows), 1)), rows]))
    table = pd.DataFrame(np.vstack(found), columns=["person", "canvas", "start_s", "end_s", "x", "y"])
    table.insert(4, "duration_s", table["end_s"] - table["start_s"])
    return table.astype({"person": int, "canvas": int}).sort_values(["person", "start_s"], ignore_index=True)


def nearest_labels(fixations: pd.DataFrame, samples: pd.DataFrame) -> pd.Series:
    """The region of each one's middle sample, for when the regions' shapes are not known."""
    middles = fixations[["person"]].assign(time_s=(fixations["start_s"] + fixations["end_s"]) / 2).reset_index()
    labels = samples.loc[samples["measured"], ["person", "time_s", "region"]].sort_values("time_s")
    nearest = pd.merge_asof(middles.sort_values("time_s"), labels, "time_s", by="person", direction="nearest")
    return nearest.set_index("index")["region"]


def _found(time_s: Floats, points: Floats, blinking: Flags) -> Floats:
    """Start, end, x and y."""
    if (samples := regular(time_s, points, blinking)) is None:
        return np.empty((0, 4))
    starts, stops, start_s, end_s = fixation_spans(samples)
    return np.column_stack([start_s, end_s, samples.means(starts, stops)])
