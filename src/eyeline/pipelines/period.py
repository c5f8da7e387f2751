"""Times as people type them. One that names no zone is on this computer's clock."""

import re
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from eyeline.errors import EyelineError

When: TypeAlias = datetime | date | str
DAY_S, MAX_DAYS = 86_400, 36_500
FIRST_S, LAST_S = 0.0, 7_258_118_400.0  # 1970 and 2200


def moment(when: When, is_end: bool = False) -> datetime:
    """A date alone is its start, or with `is_end` its end.

    >>> moment(" 2026-03-14t09:30z").isoformat(), moment("2026-03-14", is_end=True).isoformat()
    ('2026-03-14T09:30:00+00:00', '2026-03-15T00:00:00')
    """
    try:
        if isinstance(when, str):
            text = when.strip().upper()
            when = date.fromisoformat(text) if re.fullmatch(r"[0-9-]{8,10}", text) else datetime.fromisoformat(text)
        found = when if isinstance(when, datetime) else datetime.combine(when + timedelta(is_end), time())
        found.timestamp()  # the system's clock may not reach that far
    except (ValueError, OverflowError, OSError):
        raise EyelineError(f"{when}: a time is written as 2026-03-14 or 2026-03-14T09:30") from None
    return found


def moment_s(when: When | None, is_end: bool = False) -> float | None:
    """The same in seconds since 1970."""
    return min(max(moment(when, is_end).timestamp(), FIRST_S), LAST_S) if when else None


def period_s(since: When | None, until: When | None) -> tuple[float, float]:
    since_s, until_s = moment_s(since) or FIRST_S, moment_s(until, is_end=True)
    if until_s is not None and until_s <= since_s:
        raise EyelineError("the period ends before it starts")
    return since_s, until_s or LAST_S


def days_s(days: float | None) -> float | None:
    if days is not None and not 0 <= days <= MAX_DAYS:
        raise EyelineError(f"the days to keep should be from 0 to {MAX_DAYS:,}")
    return None if days is None else days * DAY_S
