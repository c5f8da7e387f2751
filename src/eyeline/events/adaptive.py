"""Find fixations with no threshold in pixels or degrees: each movement is weighed against the noise around it.

The gaze is compared before and after each moment, at two scales. The quick one traces a movement from its start until
it settles, but only in clean data. The wide one finds steps deep in the noise, and gives each the usual duration.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from eyeline.arrays import Flags, Floats
from eyeline.events.samples import Samples, Spans, covered, lengths, runs, totals

SHORTEST_S = 0.05
BRIDGE_S = 0.1  # a fixation carries on across a loss this long

# A score is a shift in units of the noise, which here is about half the standard deviation of the shifts in a fixation.
_SPIKE_S = 0.014  # the width of the median filter
_NOISE_S, _NOISE_PERCENTILE = 1.2, 40
_LEAST_NOISE = 0.002  # of the range looked over, so that a fine tracker's tremor and microsaccades are no movement
_QUICK_S, _WIDE_S = 0.01, 0.033  # how much is averaged on each side of a moment
_QUICK_PEAK, _QUICK_EDGE, _SETTLE_S = 8.0, 3.5, 0.025  # a movement reaches the first score, and lasts above the second
_WIDE_PEAK, _APART_S, _DIP = 3.5, 0.085, 0.45  # a step's score; how soon, and to what share, its shift falls again
_BEFORE_S, _AFTER_S, _GROWTH = 0.012, 0.028, 0.3  # around a median saccade's middle; the power of its size
_PIECE_S = 0.02  # a shorter rest is the turn of a wobble
_JOIN_S, _SIDE_S, _NEAR = 0.09, 0.15, 3.5  # the longest pause; how much is compared across it; the highest score
_SLIDE, _SLIDE_RANGE, _SLIDE_NOISE = 2.5, 0.06, 8.0  # times the median travel; a share of the range; a score
_LEAST_SEEN = 0.35  # of a fixation's samples


@dataclass(frozen=True)
class _Shifts:
    """For each pair of neighbouring samples, how far the gaze after them lies from the gaze before."""

    size: Floats
    noise: Floats  # on each axis
    score: Floats  # the size in units of that noise


def fixations(samples: Samples) -> Spans:
    # Lost samples are left out, not filled in, so that they neither hide noise nor invent a movement.
    seen = np.flatnonzero(samples.seen)
    time_s, width = samples.time_s[seen], 2 * samples.count(_SPIKE_S / 2, 0) + 1
    points = np.column_stack([ndimage.median_filter(axis, width, mode="mirror") for axis in samples.points[seen].T])
    points -= points[0]
    extent = np.hypot(*np.ptp(np.percentile(points, [5, 95], axis=0), axis=0)) or np.abs(points).max() or 1.0
    least_noise = max(_LEAST_NOISE * extent, _rounding(samples.points[seen]) / 4)
    quick, wide = (
        _shifts(points, count, samples, least_noise) for count in (samples.count(_QUICK_S), samples.count(_WIDE_S, 2))
    )
    between_s = (time_s[1:] + time_s[:-1]) / 2
    from_s, to_s = np.hstack([_movements(quick, between_s, least_noise), _steps(wide, between_s, samples)])
    broken = samples.breaks(BRIDGE_S)
    moving = covered(time_s.searchsorted(from_s) - 1, time_s.searchsorted(to_s), len(between_s))
    firsts, lasts = runs(~moving & ~broken)
    is_piece = time_s[lasts] - time_s[firsts] >= _PIECE_S
    firsts, stops = _joined((firsts[is_piece], lasts[is_piece] + 1), time_s, points, wide.noise, broken, samples)
    starts, ends = seen[firsts], seen[stops - 1] + 1
    keep = (stops - firsts >= _LEAST_SEEN * (ends - starts)) & ~_slides((firsts, stops), points, wide.noise, extent)
    return starts[keep], ends[keep]


def _rounding(points: Floats) -> float:
    """The step between the values of a tracker that rounds so coarsely that it flickers between them; else 0."""
    moves = np.diff(points, axis=0)
    flickers = (moves[1:] == -moves[:-1]) & (moves[1:] != 0)
    return float(np.abs(moves[moves != 0]).min()) if flickers.mean() > 0.01 else 0.0


def _shifts(points: Floats, count: int, samples: Samples, least_noise: float) -> _Shifts:
    running = np.pad(points, ((count, count), (0, 0)), "symmetric").cumsum(axis=0)
    shifts = (running[2 * count : -1] - 2 * running[count : -count - 1] + running[: -2 * count - 1]) / count
    # Most of the time the eyes are still, so a low percentile of the shifts nearby is noise alone.
    stride = samples.count(0.01)
    window = samples.count(_NOISE_S / stride, 9)
    usual = np.column_stack(
        [ndimage.percentile_filter(np.abs(axis), _NOISE_PERCENTILE, window) for axis in shifts[::stride].T]
    )
    usual = np.maximum(usual, 0.7 * np.median(usual, axis=0)) + least_noise
    noise = usual.repeat(stride, axis=0)[: len(shifts)]
    return _Shifts(lengths(shifts), noise, lengths(shifts / noise))


def _movements(quick: _Shifts, between_s: Floats, least_noise: float) -> Floats:
    """When each clear movement starts and ends, with the wobble that follows it."""
    starts, stops = runs(quick.score > _QUICK_EDGE)
    is_clear = totals(quick.score > _QUICK_PEAK, starts, stops) > 0
    # The finer the tracker, the longer that wobble stands out from its noise.
    settle_s = _SETTLE_S * least_noise / quick.noise[starts].mean(axis=1)
    return np.array([between_s[starts], between_s[stops - 1] + settle_s])[:, is_clear]


def _steps(wide: _Shifts, between_s: Floats, samples: Samples) -> Floats:
    """The same for each step from one place to another. Larger saccades last longer."""
    reach = samples.count(_APART_S)
    is_peak = wide.size == ndimage.maximum_filter1d(wide.size, 2 * reach + 1)
    peaks = np.flatnonzero(is_peak & (wide.score > _WIDE_PEAK))
    # In a steady pursuit the shift stays high.
    lowest = ndimage.minimum_filter1d(wide.size, reach | 1)
    sides = (lowest.take(peaks + side * (reach // 2 + 1), mode="clip") for side in (-1, 1))
    peaks = peaks[np.maximum(*sides) < _DIP * wide.size[peaks]]
    if not len(peaks):
        return np.empty((2, 0))
    left, size, right = (wide.size.take(peaks + side, mode="clip") for side in (-1, 0, 1))
    # A step's shifts make a triangle, whose tip places it between the samples of a slow camera.
    lean = (right - left) / np.maximum(size - np.minimum(left, right), 1e-6 * size)
    middle_s = between_s[peaks] + lean * samples.step_s / 2
    scale = np.minimum(size / np.median(size), 4) ** _GROWTH
    from_s, to_s = middle_s - _BEFORE_S * scale, middle_s + (_AFTER_S + samples.step_s / 3) * scale
    return np.array([np.minimum(from_s, between_s[peaks]), np.maximum(to_s, between_s[peaks])])


def _joined(pieces: Spans, time_s: Floats, points: Floats, noise: Floats, broken: Flags, samples: Samples) -> Spans:
    """Join neighbours that lie at the same place: what parted them was a burst of noise."""
    starts, stops = pieces
    if len(starts) < 2:
        return pieces
    side, ends, begins = samples.count(_SIDE_S, 3), stops[:-1], starts[1:]
    before, after = (
        totals(points, low, high) / (high - low)[:, None]
        for low, high in ((np.maximum(ends - side, starts[:-1]), ends), (begins, np.minimum(begins + side, stops[1:])))
    )
    joins = (
        (lengths((after - before) / noise[begins]) < _NEAR)
        & (time_s[begins] - time_s[ends - 1] < _JOIN_S + samples.step_s)
        & (totals(broken, ends - 1, begins) == 0)
    )
    return starts[np.r_[True, ~joins]], stops[np.r_[~joins, True]]


def _slides(pieces: Spans, points: Floats, noise: Floats, extent: float) -> Flags:
    """The pieces that travel much further than the rest: pursuit, or a lid that drags the pupil."""
    starts, stops = pieces
    if not len(starts):
        return np.zeros(0, bool)
    third = (stops - starts + 2) // 3
    first, last = (totals(points, low, low + third) / third[:, None] for low in (starts, stops - third))
    travels = lengths(last - first)
    return (travels > max(_SLIDE * float(np.median(travels)), _SLIDE_RANGE * extent)) & (
        lengths((last - first) / noise[starts]) > _SLIDE_NOISE
    )
