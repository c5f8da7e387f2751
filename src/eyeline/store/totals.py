"""Running sums of the events, so that a question about a year costs little more than one about a day.

Each event is added, in the transaction that stores it, to one period of each length. Any stretch of time is then a few
long periods, shorter ones toward its ends, and the events themselves in the last odd minutes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Connection, func, select

from eyeline.store.database import upsert
from eyeline.store.schema import events, totals

# Every time zone's hours are made of quarters of UTC's.
SPANS_S = (900, 86_400, 16 * 86_400)
MEASURES = ("pass", "facing", "viewer", "attention", "view", "visit", "heat", "frames", "reconnected")
_SUMS = ("number", "sum_s", "squares_s2")

Sums: TypeAlias = defaultdict[tuple[Any, ...], list[float]]
Row: TypeAlias = Mapping[Any, Any]


def _parts(row: Row) -> Iterator[tuple[str, str, str, int, float]]:
    """What an event adds: a measure, its surface ("" is the lens) and item, a number and a time."""
    surface, shares_s = row["surface"] or "", row["shares_s"] or {}
    match row["kind"]:
        case "end" | "view":
            yield "view", surface, "", 1, row["duration_s"]
        case "visit":
            yield "visit", surface, row["region"], 1, row["duration_s"]
        case "heat":
            yield from (("heat", surface, cell, 1, time_s) for cell, time_s in shares_s.items())
        case "pass":
            yield "pass", "", "", 1, row["duration_s"]
            yield from [("facing", "", row["facing"], 1, row["duration_s"])] if row["facing"] else []
            yield from [("viewer", "", "", 1, row["viewing_s"])] if row["views"] else []
            yield from (("attention", viewed, "", 1, time_s) for viewed, time_s in shares_s.items())
        case "health" if row["state"] == "reconnected":
            yield "reconnected", "", "", 1, 0.0
        case "health" if row["frames_per_s"]:
            yield "frames", "", "", round(row["frames_per_s"] * row["duration_s"]), row["duration_s"]


def _sums() -> Sums:
    return defaultdict(lambda: [0, 0.0, 0.0])


def _add(sums: list[float], number: float, sum_s: float, squares_s2: float) -> None:
    sums[0] += number
    sums[1] += sum_s
    sums[2] += squares_s2


def count_in(connection: Connection, rows: Iterable[Row], sign: int = 1) -> None:
    """Add events to the totals, or with a `sign` of -1 take them out."""
    sums = _sums()
    for row in rows:
        starts = [(span_s, int(row["at"] // span_s * span_s)) for span_s in SPANS_S]
        for measure, surface, item, number, time_s in _parts(row):
            for span_s, start_s in starts:
                key = span_s, measure, start_s, row["source"], surface, item
                _add(sums[key], sign * number, sign * time_s, sign * time_s**2)
    if not sums:
        return
    insert, names = upsert(connection, totals), totals.c.keys()
    added = {name: totals.c[name] + insert.excluded[name] for name in _SUMS}
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(totals.primary_key), set_=added),
        # In one order, so that two writers cannot each hold a row that the other needs.
        [dict(zip(names, (*key, *sums[key]), strict=True)) for key in sorted(sums)],
    )


def between(connection: Connection, since_s: float, until_s: float) -> Sums:
    """The number, time and sum of squares for each measure, source, surface and item."""
    sums, keys = _sums(), [totals.c[name] for name in ("measure", "source", "surface", "item")]
    for span_s, start_s, end_s in _cover(since_s, until_s, SPANS_S):
        if span_s:
            query = select(*keys, *(func.sum(totals.c[name]) for name in _SUMS)).group_by(*keys)
            for *key, number, sum_s, squares_s2 in connection.execute(query.where(_of(span_s, start_s, end_s))).all():
                _add(sums[tuple(key)], int(number), sum_s, squares_s2)
        else:
            for row in _events(connection, start_s, end_s):
                for measure, surface, item, number, time_s in _parts(row):
                    _add(sums[measure, row["source"], surface, item], number, time_s, time_s**2)
    return sums


def quarters(connection: Connection, since_s: float, until_s: float, measure: str) -> dict[int, int]:
    """A measure's number in each quarter of an hour that has any, by the quarter's start."""
    numbers = defaultdict[int, int](int)
    for span_s, start_s, end_s in _cover(since_s, until_s, SPANS_S[:1]):
        if span_s:
            query = select(totals.c.start_s, func.sum(totals.c.number)).group_by(totals.c.start_s)
            rows = connection.execute(query.where(_of(span_s, start_s, end_s, [measure]))).all()
            numbers.update((quarter_s, int(number)) for quarter_s, number in rows)
        else:
            for row in _events(connection, start_s, end_s):
                quarter_s = int(row["at"] // SPANS_S[0] * SPANS_S[0])
                numbers[quarter_s] += sum(part[3] for part in _parts(row) if part[0] == measure)
    return numbers


def _of(span_s: int, start_s: float, end_s: float, measures: Sequence[str] = MEASURES) -> ColumnElement[bool]:
    # Naming the measures lets the key's index find each one's periods.
    within = (totals.c.start_s >= int(start_s)) & (totals.c.start_s < int(end_s))
    return (totals.c.span_s == span_s) & totals.c.measure.in_(measures) & within


def _events(connection: Connection, start_s: float, end_s: float) -> Iterable[Row]:
    return connection.execute(select(events).where(events.c.at >= start_s, events.c.at < end_s)).mappings()


def _cover(start_s: float, end_s: float, spans_s: Sequence[int]) -> list[tuple[int, float, float]]:
    """A stretch as runs of whole periods, the longest that fit. A span of 0 is what no period covers.

    >>> _cover(95, 312, [10, 100])
    [(0, 95, 100), (100, 100, 300), (10, 300, 310), (0, 310, 312)]
    """
    if start_s >= end_s:
        return []
    if not spans_s:
        return [(0, start_s, end_s)]
    *shorter, span_s = spans_s
    first_s, last_s = ceil(start_s / span_s) * span_s, end_s // span_s * span_s
    if first_s >= last_s:
        return _cover(start_s, end_s, shorter)
    return [*_cover(start_s, first_s, shorter), (span_s, first_s, last_s), *_cover(last_s, end_s, shorter)]
