"""The page of `eyeline report` for a log, and its sections alone for the studio's dashboard."""

from datetime import datetime

from markupsafe import Markup

from eyeline.errors import InputError
from eyeline.looks.tracks import HEAT_CELLS
from eyeline.measures.log import Digest, HeatMap
from eyeline.reports import charts
from eyeline.reports.gaze_maps import MAX_SURFACES
from eyeline.reports.gaze_tables import facing
from eyeline.reports.maps import Board
from eyeline.reports.page import MAX_ROWS, Column, ranged, render, table, tiles
from eyeline.reports.words import count, duration, percent

BLUR = 0.8 / HEAT_CELLS  # of a surface's longer side: enough to hide the cells


_PEOPLE = {"passers_by": Column("Passers-by", count), "viewers": Column("Viewers", count)}
_AUDIENCE = {
    "advert": Column("Looking at"),
    **_PEOPLE,
    "views": Column("Views", count),
    "viewing_s": Column("Dwell", duration),
    **ranged("viewer_share", "Share who looked", percent),
    **ranged("attention_per_passer_s", "Per passer-by", duration),
    **ranged("attention_per_viewer_s", "Per viewer", duration),
}
_REGIONS = {
    "region": Column("Region"),
    "advert": Column("On"),
    "dwell_s": Column("Dwell", duration, bar=True),
    "visits": Column("Visits", count),
    "mean_visit_s": Column("Mean visit", duration),
}


def log_page(title: str, digest: Digest, since_s: float | None, until_s: float | None) -> str:
    ends = {"from": since_s, "until": until_s}
    period = " ".join(f"{word} {datetime.fromtimestamp(end):%Y-%m-%d %H:%M}" for word, end in ends.items() if end)
    zone = datetime.now().astimezone().tzname()
    return render("log.html", title=title, period=period or "the whole log", zone=zone, sections=log_sections(digest))


def log_sections(digest: Digest, most_regions: int = MAX_ROWS) -> Markup:
    cameras = digest.cameras.astype(object).where(digest.cameras.notna(), None)
    html = render(
        "log-sections.html",
        has_people=bool(any(digest.totals.values()) or digest.heat or len(digest.regions)),
        headline=tiles(_headline(digest)),
        cameras=cameras.to_dict("records"),
        audience=table(digest.audience, _AUDIENCE),
        facing=facing(digest.facing),
        unit=digest.unit,
        chart=_chart(digest) if len(digest.periods) > 1 else None,
        periods=table(digest.periods, {"period": Column(digest.unit.title()), **_PEOPLE}, len(digest.periods)),
        maps=[_map(f"board-{number}", heat) for number, heat in enumerate(digest.heat[:MAX_SURFACES])],
        regions=table(digest.regions, _REGIONS, most_regions) if len(digest.regions) else None,
    )
    return Markup(html)


def _headline(digest: Digest) -> list[tuple[str, str]]:
    totals = digest.totals
    return [
        ("Passers-by", count(totals["passers_by"])),
        ("Viewers", count(totals["viewers"])),
        ("Views", count(totals["views"])),
        ("Dwell", duration(totals["viewing_s"])),
        ("Mean view", duration(totals["viewing_s"] / totals["views"] if totals["views"] else None)),
    ]


def _map(key: str, heat: HeatMap) -> Markup:
    board = Board(key, heat.surface.size_m, areas=heat.surface.areas)
    caption = f"{heat.label}, {duration(heat.weights_s.sum())} of gaze"
    try:
        board.picture = heat.surface.backdrop()
    except InputError as error:  # the log has the photo's path alone, which may be another computer's
        caption += f". Its picture could not be drawn: {error.cause}"
    return board.definition() + board.heat_map(heat.points_m, heat.weights_s, BLUR * max(board.size), caption)


def _chart(digest: Digest) -> Markup:
    periods = digest.periods
    obvious = {"hour": 11 if len(periods) <= 24 else 5, "day": 5, "month": 0}[digest.unit]  # characters of the date
    series = {("passers-by", "other"): list(periods["passers_by"]), ("viewers", "c1"): list(periods["viewers"])}
    return charts.bars([label[obvious:] for label in periods["period"]], series)
