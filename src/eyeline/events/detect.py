"""Turn one person's samples into a table of fixations, saccades and blinks."""

from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eyeline.arrays import Floats, Indices
from eyeline.errors import EyelineError
from eyeline.events import adaptive
from eyeline.events import radius as fixed
from eyeline.events.samples import Samples, covered, lengths, regular, runs, totals

Method: TypeAlias = Literal["adaptive", "radius"]

COLUMNS = ["kind", "start_s", "end_s", "duration_s", "x", "y", "amplitude"]
LONGEST_SACCADE_S = 0.2
SHORTEST_LOSS_S, LONGEST_BLINK_S = 0.04, 0.5
SHORTEST_BLINK_S = 0.1  # with the lid's movement; anything briefer is a loss in mid-saccade
# The lid drags the pupil about for this long on either side of the loss.
LID_S = 0.15
# An event reaches this far past its outer samples, so that it holds them however a reader compares times.
_MARGIN_S = 0.002


def detect(
    time_s: ArrayLike,
    points: ArrayLike,
    *,
    blinking: ArrayLike | None = None,
    method: Method = "adaptive",
    radius: float = fixed.RADIUS,
    shortest_s: float | None = None,
) -> pd.DataFrame:
    """One row an event, in order and without overlaps. Time that is in no event was lost, or is unclear.

    `points` is N×2 in any one unit, with NaN where the eyes were lost. `blinking` marks the samples with shut eyes;
    without it, a loss as long as a blink is taken for one. `x` and `y` are a fixation's centre.
    """
    if method not in get_args(Method):
        raise EyelineError(f"the method should be adaptive or radius, not {method!r}")
    samples = regular(time_s, points, blinking)
    if samples is None:
        return _table(fixation=np.empty((0, 6)))
    starts, stops, start_s, end_s = fixation_spans(samples, method, radius, shortest_s)
    centres = samples.means(starts, stops)
    blink_start_s, blink_end_s = _blinks(samples, starts, stops)
    is_saccade = (
        (start_s[1:] - end_s[:-1] <= LONGEST_SACCADE_S)
        & (np.searchsorted(blink_start_s, start_s[1:]) == np.searchsorted(blink_end_s, end_s[:-1], "right"))
        & (totals(~samples.seen, stops[:-1], starts[1:]) * samples.step_s < LONGEST_SACCADE_S / 2)
    )
    amplitudes = lengths(np.diff(centres, axis=0))
    return _table(
        fixation=_rows(start_s, end_s, centres),
        saccade=_rows(end_s[:-1], start_s[1:], amplitudes=amplitudes)[is_saccade],
        blink=_rows(blink_start_s, blink_end_s),
    )


def fixation_spans(
    samples: Samples, method: Method = "adaptive", radius: float = fixed.RADIUS, shortest_s: float | None = None
) -> tuple[Indices, Indices, Floats, Floats]:
    """Each fixation's first sample, the one after its last, and its start and end."""
    starts, stops = adaptive.fixations(samples) if method == "adaptive" else fixed.fixations(samples, radius)
    if shortest_s is None:
        shortest_s = adaptive.SHORTEST_S if method == "adaptive" else fixed.SHORTEST_S
    start_s, end_s = _times(samples, starts, stops)
    keep = end_s - start_s >= shortest_s
    return starts[keep], stops[keep], start_s[keep], end_s[keep]


def _times(samples: Samples, starts: Indices, stops: Indices) -> tuple[Floats, Floats]:
    time_s = samples.time_s
    margins_s = np.minimum(np.diff(time_s, prepend=time_s[0], append=time_s[-1]) / 2, _MARGIN_S)
    return time_s[starts] - margins_s[starts], time_s[stops - 1] + margins_s[stops]


def _blinks(samples: Samples, fixation_starts: Indices, fixation_stops: Indices) -> tuple[Floats, Floats]:
    """Each loss of a blink's length between fixations, with the lid's movement around it."""
    time_s, length = samples.time_s, len(samples.time_s)
    free = ~covered(fixation_starts, fixation_stops, length)
    starts, stops = runs(free & (~samples.seen if samples.blinking is None else samples.blinking))
    shut_s = time_s[np.minimum(stops, length - 1)] - time_s[np.maximum(starts - 1, 0)] - samples.step_s
    is_blink = shut_s <= LONGEST_BLINK_S
    if samples.blinking is None:
        is_blink &= (shut_s >= SHORTEST_LOSS_S) & (starts > 0) & (stops < length)
    shut, lid = covered(starts[is_blink], stops[is_blink], length), samples.count(LID_S)
    around = covered(starts[is_blink] - lid, stops[is_blink] + lid, length)
    starts, stops = runs(shut | (around & free & samples.seen))
    start_s, end_s = _times(samples, starts, stops)
    # Tracking that flickers is a chain of such losses, and no blink.
    keep = (totals(shut, starts, stops) > 0) & (end_s - start_s <= LONGEST_BLINK_S + 2 * LID_S)
    if samples.blinking is None:
        keep &= end_s - start_s + samples.step_s >= SHORTEST_BLINK_S
    return start_s[keep], end_s[keep]


def _rows(start_s: Floats, end_s: Floats, centres: ArrayLike = np.nan, amplitudes: ArrayLike = np.nan) -> Floats:
    rows = np.empty((len(start_s), 6))
    rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:5], rows[:, 5] = start_s, end_s, end_s - start_s, centres, amplitudes
    return rows


def _table(**kinds: Floats) -> pd.DataFrame:
    rows, names = np.vstack(list(kinds.values())), np.repeat(list(kinds), [len(rows) for rows in kinds.values()])
    order = np.lexsort((rows[:, 1], rows[:, 0]))
    return pd.DataFrame(dict(zip(COLUMNS, [pd.array(names[order], "string"), *rows[order].T], strict=True)))
