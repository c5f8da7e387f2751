"""The report's tables, and the charts that go with them."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from eyeline.measures.audience import Audience
from eyeline.measures.regions import WHERE, Regions
from eyeline.records import FACINGS
from eyeline.reports import charts
from eyeline.reports.gaze_timelines import place_labels
from eyeline.reports.page import Column, ranged, table, tiles
from eyeline.reports.words import count, duration, percent, signed

MAX_MATRIX, MAX_CHARTS, MAX_BARS, MAX_PEOPLE = 10, 6, 24 * 14, 12
_MEASURES: dict[str, tuple[str, Callable[[Any], str], Callable[[Any], str]]] = {
    "viewer_share": ("Share who looked", percent, lambda change: signed(100 * change, 1, "points")),
    "attention_per_passer_s": ("Attention per passer-by", duration, lambda change: signed(change, 2, "s")),
}


def regions(measured: Regions) -> dict[str, Any] | None:
    if measured.summary.empty:
        return None
    summary = measured.summary.assign(label=place_labels(measured.summary))
    summary = summary.sort_values(["dwell_s", "looked"], ascending=False, kind="stable")
    columns = {
        "label": Column("Region"),
        "looked": Column("People who looked", count),
        "dwell_s": Column("Dwell", duration, bar=True),
        "dwell_share": Column("Share of time", percent),
        "visits": Column("Visits", count),
        "fixations": Column("Fixations", count),
        "fixation_share": Column("Share of fixations", percent),
        "mean_fixation_s": Column("Mean fixation", duration),
        "first_fixation_s": Column("First fixation after", duration),
    }
    top = summary[summary["visits"].fillna(0) > 0].head(MAX_MATRIX)
    counts = measured.transitions.set_index([f"{end}_{key}" for end in ("from", "to") for key in WHERE])["count"]
    places = [tuple(place) for place in top[WHERE].to_numpy()]
    grid = pd.DataFrame(
        [[counts.get((*a, *b), 0) for b in places] for a in places], list(top["label"]), list(top["label"])
    )
    is_unseen = (summary["looked"] == 0) & (summary["dwell_s"].fillna(0) == 0)
    return {
        "table": "" if is_unseen.all() else table(summary[~is_unseen], columns),
        "unseen": list(summary["label"][is_unseen]),
        "transitions": charts.matrix(grid, "From \N{DOWNWARDS ARROW} to \N{RIGHTWARDS ARROW}")
        if grid.any(axis=None)
        else None,
        "is_cut": (summary["visits"] > 0).sum() > len(top),
    }


def audience(measured: Audience) -> dict[str, Any]:
    summary, hours = measured.summary, measured.hours
    totals = {
        "passers_by": Column("Passers-by", count),
        "viewers": Column("Viewers", count),
        "attention_s": Column("Attention", duration),
    }
    columns = {
        "advert": Column("Looking at"),
        **totals,
        **ranged("viewer_share", "Share who looked", percent),
        **ranged("attention_per_passer_s", "Per passer-by", duration),
        **ranged("attention_per_viewer_s", "Per viewer", duration),
    }
    by_advert = list(hours.groupby("advert", sort=False))[:MAX_CHARTS]
    return {
        "table": table(summary, columns),
        "unmeasured": summary["unmeasured"].max(),
        "comparisons": [_comparison(measured, measure) for measure in _MEASURES] if len(summary) > 1 else [],
        "hour_charts": [
            (advert, _hour_chart(own, hours["passers_by"].max()))
            for advert, own in by_advert
            if 1 < len(own) <= MAX_BARS
        ],
        "hours": table(
            hours,
            {"advert": columns["advert"], "hour": Column("Hour"), "recorded_s": Column("Recorded", duration), **totals},
        ),
    }


def contact(people: pd.DataFrame) -> Markup | None:
    people = people.dropna(subset="contact_share")
    if people.empty:
        return None
    people = people.sort_values(["present_s", "contact_share"], ascending=False, kind="stable")
    people["source"] = people["source"].str.replace(r".*[/\\]", "", regex=True)
    counts = {
        "recording": people["recording"].nunique(),
        "source": people.groupby("recording")["source"].nunique().max(),
    }
    columns = {
        **{key: Column(key.title()) for key, number in counts.items() if number > 1},
        "face_id": Column("Face"),
        "present_s": Column("In view", duration),
        "contact_share": Column("Eye contact", percent, bar=True),
        "looks": Column("Looks", count),
        "longest_look_s": Column("Longest look", duration),
    }
    return table(people, columns, MAX_PEOPLE)


def quality(checks: pd.DataFrame) -> Markup:
    columns = {
        "recording": Column("Recording"),
        "duration_s": Column("Length", duration),
        "frames": Column("Frames", count),
        "rate_hz": Column("Rate", lambda rate_hz: f"{rate_hz:,.{0 if rate_hz >= 10 else 2}f} Hz"),
        "longest_gap_s": Column(
            "Longest step", lambda gap_s: duration(gap_s) if gap_s >= 1 else f"{gap_s * 1000:.3g} ms"
        ),
        "face_share": Column("With a face", percent),
        "measured_share": Column("Gaze measured", percent),
        "blink_share": Column("Blinking", percent),
        "head_share": Column("By head alone", percent),
        "on_surface_share": Column("On a surface", percent),
        "gaze_sd_deg": Column("Gaze error", "{:.1f}°".format),
        "region_probability": Column("Sure of region", percent),
    }
    if len(checks) > 1:
        return table(checks, columns)
    known = checks.iloc[0].dropna()
    return tiles(
        [(each.heading, each.spell(known[key])) for key, each in columns.items() if each.spell and key in known], True
    )


def _comparison(measured: Audience, measure: str) -> dict[str, Any]:
    heading, spell, spell_change = _MEASURES[measure]
    rows = measured.summary[["advert", measure, f"{measure}_low", f"{measure}_high"]].head(len(charts.TONES)).to_numpy()
    changes = (
        measured.comparison[measured.comparison["measure"] == measure].head(len(rows) - 1).dropna(subset="difference")
    )
    verdicts = [
        {
            **change,
            "change": spell_change(change["difference"]),
            "interval": pd.notna(change["low"]) and f"{spell_change(change['low'])} to {spell_change(change['high'])}",
            "is_clear": change["low"] > 0 or change["high"] < 0,
        }
        for change in changes.to_dict("records")
    ]
    chart = charts.whiskers([(advert, spell(value), value, low, high) for advert, value, low, high in rows])
    return {"heading": heading, "chart": chart, "verdicts": verdicts}


def _hour_chart(hours: pd.DataFrame, top: float) -> Markup:
    labels = hours["hour"].str.replace(r"^\d{4}-\d\d-\d\d " if len(hours) <= 24 else r"^\d{4}-", "", regex=True)
    series = {("passers-by", "other"): list(hours["passers_by"]), ("viewers", "c1"): list(hours["viewers"].fillna(0))}
    return charts.bars(list(labels), series, top)


def facing(counts: Mapping[Any, int]) -> Markup | None:
    """How many heads faced each way."""
    rows = pd.DataFrame(
        {"way": [way.replace("_", " ") for way in FACINGS], "heads": [counts.get(way, 0) for way in FACINGS]}
    )
    columns = {"way": Column("Facing"), "heads": Column("Heads", count), "share": Column("Share", percent, bar=True)}
    return table(rows.assign(share=rows["heads"] / rows["heads"].sum()), columns) if rows["heads"].any() else None
