"""95% intervals in which each value is one person. Frames are not independent, so they are never the unit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from eyeline.arrays import Floats

Z = 1.959964
MIN_PEOPLE = 5  # for a mean; fewer say too little about their own spread


class Estimate(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def columns(**estimates: Estimate) -> dict[str, float]:
    """As a table's cells.

    >>> columns(rate=Estimate(0.5, 0.4, 0.6))
    {'rate': 0.5, 'rate_low': 0.4, 'rate_high': 0.6}
    """
    ends = ("", "_low", "_high")
    return {name + end: value for name, each in estimates.items() for end, value in zip(ends, each, strict=True)}


def share(flags: Floats) -> Estimate:
    return share_of_counts(len(flags), int(np.count_nonzero(flags)))


def share_of_counts(count: int, true: int) -> Estimate:
    """Wilson's interval, which stays honest when none or all are true. SciPy's takes a second to import.

    >>> [round(value, 3) for value in share_of_counts(10, 0)]
    [0.0, 0.0, 0.278]
    """
    if not count:
        return Estimate()
    value, weight = true / count, Z**2 / count
    centre, half = value + weight / 2, (weight * value * (1 - value) + weight**2 / 4) ** 0.5
    return Estimate(
        value, min(max((centre - half) / (1 + weight), 0), value), max(min((centre + half) / (1 + weight), 1), value)
    )


def mean_time(times_s: Floats) -> Estimate:
    """Student's interval on a log scale, because most people look briefly and a few for long."""
    return mean_of_sums(len(times_s), int(np.count_nonzero(times_s)), float(times_s.sum()), float((times_s**2).sum()))


def mean_of_sums(count: int, nonzero: int, sum_s: float, squares_s2: float) -> Estimate:
    """`mean_time`, for times of which only the sums were kept."""
    from scipy.special import stdtrit  # slow to import

    if not count:
        return Estimate()
    value = sum_s / count
    if count < MIN_PEOPLE or nonzero < 2 or not value:
        return Estimate(value)
    sd_s = (max(squares_s2 - sum_s * value, 0) / (count - 1)) ** 0.5
    factor = float(np.exp(stdtrit(count - 1, 0.975) * sd_s / count**0.5 / value))
    return Estimate(value, value / factor, value * factor)


def difference(a: Estimate, b: Estimate, correlation: float = 0.0) -> Estimate:
    """b less a, by Newcombe's square-and-add. The correlation is that of people who passed both."""

    def reach(one: float, other: float) -> float:
        return float(np.sqrt(np.maximum(one**2 + other**2 - 2 * correlation * one * other, 0)))

    value = b.value - a.value
    return Estimate(
        value, value - reach(b.value - b.low, a.high - a.value), value + reach(b.high - b.value, a.value - a.low)
    )


def correlation(a: pd.Series, b: pd.Series) -> float:
    """That of two means, from the people who are in both series."""
    both = a.index.intersection(b.index)
    if len(both) < MIN_PEOPLE or a[both].nunique() < 2 or b[both].nunique() < 2:
        return 0.0
    return float(np.corrcoef(a[both], b[both])[0, 1] * len(both) / np.sqrt(len(a) * len(b)))
