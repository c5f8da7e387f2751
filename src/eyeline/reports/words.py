"""Numbers as a reader wants them."""

from typing import Any

import pandas as pd

NOTHING = "\N{EN DASH}"
_SPACE, _MINUS = "\N{NO-BREAK SPACE}", "\N{MINUS SIGN}"


def count(value: Any) -> str:
    return NOTHING if pd.isna(value) else f"{value:,.0f}"


def percent(share: Any) -> str:
    """A share that is nearly none or nearly all is not rounded to either.

    >>> [percent(share) for share in (0, 0.0002, 0.043, 0.43, 0.9999)]
    ['0%', '<0.1%', '4.3%', '43%', '>99%']
    """
    if pd.isna(share):
        return NOTHING
    if 0 < share < 0.001 or 0.99 < share < 1 - 1e-9:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def duration(seconds: Any) -> str:
    """
    >>> [" ".join(duration(seconds).split()) for seconds in (0.254, 12.34, 119.7, 3599.8)]
    ['0.25 s', '12.3 s', '2 min 00 s', '1 h 00 min']
    """
    if pd.isna(seconds):
        return NOTHING
    if seconds < 100:
        return f"{seconds:.{0 if seconds == 0 else 2 if seconds < 10 else 1}f}{_SPACE}s"
    whole = round(seconds)
    text = (
        "{} min {:02} s".format(*divmod(whole, 60))
        if whole < 3600
        else "{} h {:02} min".format(*divmod(round(whole / 60), 60))
    )
    return text.replace(" ", _SPACE)


def signed(value: float, digits: int, unit: str) -> str:
    return f"{value:+.{digits}f}{_SPACE}{unit}".replace("-", _MINUS).strip()


def clock(seconds: float) -> str:
    """
    >>> clock(2.5), clock(75), clock(3723)
    ('0:02.5', '1:15', '1:02:03')
    """
    minutes, rest = divmod(round(abs(seconds), 2), 60)
    start = f"{minutes:.0f}" if minutes < 60 else "{:.0f}:{:02.0f}".format(*divmod(minutes, 60))
    return f"{_MINUS * (seconds < 0)}{start}:{'0' * (rest < 10)}{round(rest, 2):g}"
