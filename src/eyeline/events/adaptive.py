"""Find fixations with no threshold in pixels or degrees: every movement is weighed against the noise around it."""

import numpy as np
from scipy import ndimage

from eyeline.arrays import Floats
from eyeline.events.samples import Samples, Spans, covered, lengths, runs, totals

SPIKE_S = 0.014
QUICK_S = 0.008
QUICK_PEAK = 6.0
QUICK_EDGE = 3.0
SLOW_S = 0.05
SLOW_PEAK = 3.5
NOISE_S = 1.5
BEFORE_S = 0.012
AFTER_S = 0.02
SETTLE_S = 0.004
BRIDGE_S = 0.1
JOIN_S = 0.06
NEAR = 2.5
SMALL = 0.08
SHORTEST_S = 0.04
SIDE_S = 0.06
FLOOR = 0.001


def fixations(samples: Samples) -> Spans:
    width = samples.count(SPIKE_S / 2) * 2 + 1
    points = np.column_stack([ndimage.median_filter(axis, width, mode="mirror") for axis in samples.points.T])
    floor = FLOOR * float(np.hypot(*np.ptp(np.percentile(points[samples.seen], [5, 95], axis=0), axis=0))) + 1e-12
    quick = _shift(points, samples.count(QUICK_S))
    slow = _shift(points, samples.count(SLOW_S, 2))
    quick_noise, slow_noise = _usual(quick, samples) + floor, _usual(slow, samples) + floor
    starts, stops = runs(quick > QUICK_EDGE * quick_noise)
    real = totals(quick > QUICK_PEAK * quick_noise, starts, stops) > 0
    moving = covered(starts[real] + samples.count(0.002, 0), stops[real] + samples.count(SETTLE_S, 0), len(points))
    reach = samples.count(SLOW_S)
    peaks = np.flatnonzero((slow == ndimage.maximum_filter1d(slow, 2 * reach + 1)) & (slow > SLOW_PEAK * slow_noise))
    moving |= covered(peaks - samples.count(BEFORE_S, 0), peaks + 1 + int(AFTER_S / samples.step_s), len(points))
    starts, stops = runs(~samples.seen)
    long = (
        (samples.time_s[stops - 1] - samples.time_s[starts] + samples.step_s > BRIDGE_S)
        | (starts == 0)
        | (stops == len(points))
    )
    lost = covered(starts[long], stops[long], len(points))
    if samples.blinking is not None:
        lost |= samples.blinking
    starts, stops = runs(~(moving[:-1] | lost[:-1] | lost[1:]))
    stops = stops + 1
    keep = (stops - starts >= samples.count(0.02, 2)) & (totals(samples.seen, starts, stops) > 0)
    starts, stops = starts[keep], stops[keep]
    if len(starts) > 1:
        side = samples.count(SIDE_S, 3)
        a, b = np.maximum(stops - side, starts)[:-1], np.minimum(starts + side, stops)[1:]
        jumps = lengths(
            totals(points, a, stops[:-1]) / (stops[:-1] - a)[:, None]
            - totals(points, starts[1:], b) / (b - starts[1:])[:, None]
        )
        near = jumps < np.maximum(NEAR * slow_noise[starts[1:]], SMALL * np.median(jumps))
        join = (
            near
            & (samples.time_s[starts[1:]] - samples.time_s[stops[:-1] - 1] < JOIN_S + samples.step_s)
            & (totals(lost, stops[:-1], starts[1:]) == 0)
        )
        starts, stops = starts[np.r_[True, ~join]], stops[np.r_[~join, True]]
    keep = stops - starts >= samples.count(SHORTEST_S, 2)
    return starts[keep], stops[keep]


def _shift(points: Floats, width: int) -> Floats:
    """How far the mean of `width` samples after each one lies from the mean of those up to it."""
    running = np.pad(points - points[0], ((width, width), (0, 0)), "edge").cumsum(axis=0)
    return lengths(running[2 * width :] - 2 * running[width:-width] + running[: -2 * width]) / width


def _usual(values: Floats, samples: Samples) -> Floats:
    stride = samples.count(0.01)
    at = np.flatnonzero(samples.seen)[::stride]
    usual = ndimage.percentile_filter(values[at], 35, samples.count(NOISE_S / stride, 9), mode="reflect")
    return np.interp(np.arange(len(values)), at, usual)
