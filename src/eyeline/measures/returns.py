"""The log's totals count each passage. This takes out the later ones of people who were recognised."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from sqlalchemy import Connection, func, select

from eyeline.arrays import Floats
from eyeline.store.schema import IS_KNOWN_PASSER, events
from eyeline.store.totals import SPANS_S

Passages: TypeAlias = list[Any]  # one person's `pass` events, in order


def returners(connection: Connection, since_s: float, until_s: float) -> list[Passages]:
    within = IS_KNOWN_PASSER, events.c.at >= since_s, events.c.at < until_s
    repeated = select(events.c.person).where(*within).group_by(events.c.person).having(func.count() > 1)
    query = select(*events.c["person", "at", "source", "views", "shares_s"]).order_by(events.c.person, events.c.at)
    rows = connection.execute(query.where(*within, events.c.person.in_(repeated)))
    return [list(own) for _, own in groupby(rows, lambda row: row.person)]


def surplus_by_quarter(people: Iterable[Passages]) -> dict[str, Counter[int]]:
    """How many passers-by and viewers too many each quarter has. A person counts where they first came."""
    surplus: dict[str, Counter[int]] = defaultdict(Counter)
    for passages in people:
        quarters_s = [int(row.at // SPANS_S[0] * SPANS_S[0]) for row in passages]
        viewed_s = [quarter_s for quarter_s, row in zip(quarters_s, passages, strict=True) if row.views]
        surplus["pass"].update(quarters_s[1:])
        surplus["viewer"].update(viewed_s)
        surplus["viewer"][quarters_s[0]] -= bool(viewed_s)
    return surplus


def surplus_by_target(passages: Passages, targets: dict[str, dict[str, str]]) -> Iterator[tuple[str, int, Floats]]:
    """For each target that one person passed, the excess in its passers-by and in the three sums of its attention.

    `targets` has the label of each source's surfaces.
    """
    times_s = defaultdict(list)
    for row in passages:
        for surface, label in targets.get(row.source, {}).items():
            times_s[label].append((row.shares_s or {}).get(surface))
    for label, all_s in times_s.items():
        viewed_s = [time_s for time_s in all_s if time_s is not None]
        squares_s2 = sum(time_s**2 for time_s in viewed_s) - sum(viewed_s) ** 2
        yield label, len(all_s) - 1, np.array([max(len(viewed_s) - 1, 0), 0, squares_s2], float)
