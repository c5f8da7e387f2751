"""Changes without jumps: a smooth step, and filters for values that arrive at uneven times."""

from math import exp, inf
from typing import TypeVar, cast

import numpy as np

from eyeline.arrays import Floats

Value = TypeVar("Value", float, Floats)


def ramp(values: Value, start: float | Floats, end: float | Floats) -> Value:
    """For a number or an array: 0 at `start`, 1 at `end`, and smooth between."""
    t = np.minimum(np.maximum((values - start) / (end - start), 0), 1)
    return cast(Value, t * t * (3 - 2 * t))


def settled(elapsed_s: float, settle_s: float) -> float:
    """The share of the way to a new value that an exponential mean goes in this time."""
    return 1 - exp(-elapsed_s / settle_s)


class Smoother:
    """An exponential mean whose gain rises to 1 as a step grows past the size of the jitter.

    Unlike a One Euro filter it does not smooth the speed first, so a saccade arrives in one frame.

    >>> smooth = Smoother(settle_s=0.1)
    >>> [smooth(np.array([x]), i / 30, jitter=1).round(1).item() for i, x in enumerate([0.0, 1, 0, 10])]
    [0.0, 0.3, 0.2, 10.0]
    """

    def __init__(self, settle_s: float) -> None:
        self._settle_s = settle_s
        self._last: tuple[Floats, float] | None = None

    def __call__(self, value: Floats, time_s: float, jitter: float) -> Floats:
        if self._last:
            before, before_s = self._last
            step = value - before
            surprise = float(np.vdot(step, step)) / (3 * jitter) ** 2
            value = value - step * exp((before_s - time_s) / self._settle_s - surprise**2)
        self._last = value, time_s
        return value


class Envelope:
    """What a value has lately been at its higher moments: it rises at once, and sinks slowly."""

    def __init__(self) -> None:
        self._level, self._last_s = 0.0, -inf

    def share(self, value: float, time_s: float) -> float:
        """The value as a share of that level."""
        settle_s = 0.1 if value > self._level else 0.6
        self._level += (value - self._level) * settled(abs(time_s - self._last_s), settle_s)
        self._last_s = time_s
        return value / self._level if self._level else 1.0
