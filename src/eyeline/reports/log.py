"""The page of `eyeline report` for a log. The studio's dashboard shows the same sections."""

from datetime import datetime

from markupsafe import Markup

from eyeline.errors import InputError
from eyeline.looks.tracks import HEAT_CELLS
from eyeline.measures.log import Digest, HeatMap
from eyeline.reports import charts
from eyeline.reports.gaze_maps import MAX_SURFACES
from eyeline.reports.maps import Board
from eyeline.reports.page import Column, render, table, tiles
from eyeline.reports.words import count, duration, percent

BLUR = 0.8 / HEAT_CELLS  # of a surface's longer side: enough to hide the cells


def log_page(title: str, digest: Digest, since_s: float | None, until_s: float | None) -> str:
    ends = {"from": since_s, "until": until_s}
    period = " ".join(f"{word} {datetime.fromtimestamp(end):%Y-%m-%d %H:%M}" for word, end in ends.items() if end)
    periods = {"period": Column(digest.unit.title()), **_PEOPLE}
    return render(
        "log.html",
        title=title,
        period=period or "the whole log",
        zone=datetime.now().astimezone().tzname(),
        headline=tiles(headline(digest)),
        unit=digest.unit,
        audience=table(digest.audience, AUDIENCE) if len(digest.audience) else None,
        chart=_chart(digest) if len(digest.periods) > 1 else None,
        periods=table(digest.periods, periods, len(digest.periods)),
        maps=[_map(f"board-{number}", heat) for number, heat in enumerate(digest.heat[:MAX_SURFACES])],
        regions=table(digest.regions, REGIONS) if len(digest.regions) else None,
        cameras=table(digest.cameras, CAMERAS) if len(digest.cameras) else None,
    )


def _ranged(name: str, heading: str) -> dict[str, Column]:
    return {
        name: Column(heading, duration if name.endswith("_s") else percent, interval=(f"{name}_low", f"{name}_high"))
    }


_PEOPLE = {"passers_by": Column("Passers-by", count), "viewers": Column("Viewers", count)}
AUDIENCE = {
    "advert": Column("Looking at"),
    **_PEOPLE,
    "views": Column("Views", count),
    "viewing_s": Column("Dwell", duration),
    **_ranged("viewer_share", "Share who looked"),
    **_ranged("attention_per_passer_s", "Per passer-by"),
    **_ranged("attention_per_viewer_s", "Per viewer"),
}
REGIONS = {
    "region": Column("Region"),
    "advert": Column("On"),
    "dwell_s": Column("Dwell", duration, bar=True),
    "visits": Column("Visits", count),
    "mean_visit_s": Column("Mean visit", duration),
}
CAMERAS = {
    "camera": Column("Camera"),
    "device": Column("Device"),
    "state": Column("Latest state"),
    "last_seen": Column("Last seen"),
    "watched_s": Column("Watched", duration),
    "mean_frames_per_s": Column("Frames/s", "{:.1f}".format),
    "reconnections": Column("Reconnections", count),
}


def headline(digest: Digest) -> list[tuple[str, str]]:
    totals = digest.totals
    return [
        ("Passers-by", count(totals["passers_by"])),
        ("Viewers", count(totals["viewers"])),
        ("Views", count(totals["views"])),
        ("Dwell", duration(totals["viewing_s"])),
        ("Mean view", duration(totals["viewing_s"] / totals["views"] if totals["views"] else None)),
    ]


def period_labels(digest: Digest) -> list[str]:
    """Without the part of the date that goes without saying."""
    cut = {"hour": 11 if len(digest.periods) <= 24 else 5, "day": 5, "month": 0}[digest.unit]
    return [label[cut:] for label in digest.periods["period"]]


def board_of(key: str, heat: HeatMap) -> tuple[Board, str]:
    """The board, and the caption of its map."""
    board, note = Board(key, heat.surface.size_m, areas=heat.surface.areas), ""
    try:
        board.picture = heat.surface.backdrop()
    except InputError as error:  # the log has the photo's path alone, which may be another device's
        note = f". Its picture could not be drawn: {error.cause}"
    return board, f"{heat.label}: {duration(heat.weights_s.sum())} of gaze{note}"


def _map(key: str, heat: HeatMap) -> Markup:
    board, caption = board_of(key, heat)
    return board.definition() + board.heat_map(heat.points_m, heat.weights_s, BLUR * max(board.size), caption)


def _chart(digest: Digest) -> Markup:
    periods = digest.periods
    series = {("passers-by", "other"): list(periods["passers_by"]), ("viewers", "c1"): list(periods["viewers"])}
    return charts.bars(period_labels(digest), series)
