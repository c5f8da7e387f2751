"""How near two embeddings must be to be called one person."""

from math import expm1, log1p
from statistics import NormalDist

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import EyelineError

FALSE_MATCH_RATE = 0.01
# The network was trained to keep one person's faces within this distance.
MAX_DISTANCE = 0.6
# Distances between strangers: a normal curve fitted to the nearest 1% of london's pairs by `benchmarks/identity.py`.
_STRANGERS = NormalDist(0.868, 0.115)


def threshold(templates: int, false_match_rate: float = FALSE_MATCH_RATE) -> float:
    """The distance within which a stranger matches any of so many templates, at that rate.

    >>> threshold(1) > threshold(100) > threshold(100, 0.001)
    True
    """
    if not 1e-9 <= false_match_rate < 1:
        raise EyelineError(f"a false-match rate is a share between 0 and 1, such as 0.01, not {false_match_rate:g}")
    return min(_STRANGERS.inv_cdf(-expm1(log1p(-false_match_rate) / max(templates, 1))), MAX_DISTANCE)


def distances(templates: Floats, template: Floats) -> Floats:
    apart: Floats = np.linalg.norm(np.reshape(templates, (-1, len(template))) - template, axis=1)
    return apart


def within(known: dict[int, Floats], template: Floats, limit: float) -> list[int]:
    apart = distances(np.array(list(known.values())), template)
    return [person for person, distance in zip(known, apart, strict=True) if distance <= limit]


def likeliest(known: dict[int, Floats], template: Floats, excluded: set[int], expected: int | None) -> int | None:
    """Which known person it is, if any. One who is `expected` is a single guess, and so may lie further off."""
    near = within(known, template, threshold(len(known)))
    if expected in known:
        near += within({expected: known[expected]}, template, threshold(1))
    return min(sorted(set(near) - excluded), key=lambda person: distances(known[person], template)[0], default=None)
