"""One person's samples in order and evenly spaced, and the stretches of them."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from eyeline.arrays import Flags, Floats, Indices

Spans: TypeAlias = tuple[Indices, Indices]  # each stretch's first index, and the one after its last

# A longer break gets no more blank samples than this one, so that a night's pause costs no memory.
_LONGEST_BREAK_S = 0.25
_MOST_BLANKS = 500


@dataclass(frozen=True)
class Samples:
    time_s: Floats
    points: Floats  # N×2, and NaN where not `seen`
    seen: Flags
    blinking: Flags | None
    step_s: float

    def count(self, duration_s: float, least: int = 1) -> int:
        """How many samples last that long."""
        return max(round(duration_s / self.step_s), least)

    def breaks(self, longest_s: float) -> Flags:
        """For each pair of neighbours among the samples that were seen, whether a blink or a longer loss parts them."""
        is_long = np.diff(self.time_s[self.seen]) > longest_s + 1.01 * self.step_s
        return is_long if self.blinking is None else is_long | (np.diff(self.blinking.cumsum()[self.seen]) > 0)

    def means(self, starts: Indices, stops: Indices) -> Floats:
        """The mean of the points that were seen in each stretch."""
        return totals(np.nan_to_num(self.points), starts, stops) / totals(self.seen, starts, stops)[:, None]


def regular(time_s: ArrayLike, points: ArrayLike, blinking: ArrayLike | None = None) -> Samples | None:
    """Sort the samples, and put a lost one in the place of each missing row. None if there are too few to use."""
    times, places = np.asarray(time_s, float), np.asarray(points, float).reshape(-1, 2)
    shut = np.zeros(len(times), bool) if blinking is None else np.asarray(blinking, bool)
    if not len(times) == len(places) == len(shut):
        raise ValueError("there must be one point, and one blinking flag, for each time")
    seen = np.isfinite(places).all(axis=1) & ~shut
    # Of rows that share a time, the first that has a point is kept.
    order = np.lexsort((~seen, times))
    order = order[np.isfinite(times[order])]
    order = order[np.diff(times[order], prepend=-np.inf) > 0]
    times, places, shut, seen = times[order], places[order], shut[order], seen[order]
    if seen.sum() < 3:
        return None
    steps_s = np.diff(times)
    # A mean, because a clock that counts milliseconds gives 3, 3 and 4 at 300 Hz.
    step_s = float(steps_s[steps_s < 1.6 * np.median(steps_s)].mean())
    longest = np.clip(_LONGEST_BREAK_S / step_s, 3, _MOST_BLANKS)
    slots = np.r_[0, np.clip(steps_s / step_s + 0.25, 1, longest).astype(int).cumsum()]
    grid = np.arange(slots[-1] + 1)
    spaced = np.full((len(grid), 2), np.nan)
    spaced[slots[seen]] = places[seen]
    shut_eyes = None if blinking is None else np.interp(grid, slots, shut) > 0
    return Samples(np.interp(grid, slots, times), spaced, ~np.isnan(spaced[:, 0]), shut_eyes, step_s)


def runs(flags: Flags) -> Spans:
    """The stretches in which `flags` is true.

    >>> runs(np.array([True, False, True, True]))
    (array([0, 2]), array([1, 4]))
    """
    changes = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return changes[::2], changes[1::2]


def covered(starts: Indices, stops: Indices, length: int) -> Flags:
    """The inverse of `runs`. The stretches may overlap, and pass either end."""
    opened, closed = (np.bincount(np.clip(ends, 0, length), minlength=length + 1) for ends in (starts, stops))
    return np.asarray((opened - closed).cumsum()[:length] > 0)


def totals(values: Floats | Flags, starts: Indices, stops: Indices) -> Floats:
    """The sum of `values` over each stretch."""
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=running[1:])
    return running[stops] - running[starts]


def lengths(vectors: Floats) -> Floats:
    # Several times quicker than `np.hypot` or `np.linalg.norm`.
    return np.sqrt(vectors[:, 0] ** 2 + vectors[:, 1] ** 2)
