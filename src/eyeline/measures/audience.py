"""For an advert, a shelf or a lens: who passed, who looked and for how long, by the hour and against another."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.looks.lens import MAX_FRAME_S, MAX_GAP_S, MIN_LOOK_S
from eyeline.measures.intervals import columns, correlation, difference, mean_time, share
from eyeline.measures.recording import WHO, Recording
from eyeline.measures.samples import changes

LENS = "lens"
HOUR_S = 3600
HOURS_A_YEAR = 24 * 366
MAX_HOURS = 5 * HOURS_A_YEAR
_COMPARED = {"viewer_share": ("viewer", share), "attention_per_passer_s": ("attention_s", mean_time)}


class Audience(NamedTuple):
    summary: pd.DataFrame  # a row an advert
    people: pd.DataFrame  # a row a person an advert
    looks: pd.DataFrame
    hours: pd.DataFrame
    comparison: pd.DataFrame  # each advert less the first


def measure_audience(recordings: Sequence[Recording]) -> Audience:
    """An advert is a surface if there are several, and otherwise a recording."""
    by_surface = len({target for each in recordings for target in _targets(each)}) > 1
    adverts, people, looks, hours = [], [], [], []
    for recording in recordings:
        for target, attending in _targets(recording).items():
            advert = target if by_surface and recording.canvases else recording.name
            adverts.append(advert)
            own_looks = looks_of(recording, attending)
            own_people = _people(recording, attending, own_looks)
            people.append(recording.named(own_people.reset_index()).assign(advert=advert))
            looks.append(recording.named(own_looks).assign(advert=advert))
            hours.append(_hours(recording, own_people).assign(advert=advert))
    everyone, all_looks, all_hours = (
        _advert_first(pd.concat(each, ignore_index=True)) for each in (people, looks, hours)
    )
    groups = {advert: everyone[everyone["advert"] == advert] for advert in adverts}
    summary = pd.DataFrame([{"advert": advert, **_totals(group)} for advert, group in groups.items()])
    summary = summary.astype({"viewers": "Int64", "looks": "Int64"})
    all_hours = all_hours.groupby(["advert", "hour"]).sum(min_count=1).reset_index()
    order = np.lexsort((all_hours["hour"].str.len(), pd.Index(list(groups)).get_indexer(pd.Index(all_hours["advert"]))))
    all_hours = all_hours.iloc[order].reset_index(drop=True)
    return Audience(summary, everyone, all_looks, all_hours, _comparison(groups))


def looks_of(recording: Recording, attending: pd.Series) -> pd.DataFrame:
    """The looks that `eyeline.looks.Looks` finds frame by frame, for a whole table at once."""
    samples = recording.samples.loc[attending & recording.samples["weight_s"].notna(), ["person", "time_s", "weight_s"]]
    # With few frames a second, the wait for the next one is no gap.
    gap_s = samples["time_s"].diff() - samples["weight_s"].shift().clip(upper=MAX_FRAME_S)
    is_first = changes(samples["person"].to_numpy()) | (gap_s > MAX_GAP_S).to_numpy()
    looks = samples.loc[is_first, ["person"]].assign(start_s=samples["time_s"][is_first])
    looks["end_s"] = samples["time_s"].to_numpy()[np.roll(is_first, -1)]
    looks["duration_s"] = (looks["end_s"] - looks["start_s"]).round(6)
    return looks[looks["duration_s"] >= MIN_LOOK_S]


def _targets(recording: Recording) -> dict[str, pd.Series]:
    """What there was to look at, and which samples did."""
    samples = recording.samples
    surfaces = {canvas.name: samples["canvas"] == index for index, canvas in enumerate(recording.canvases)}
    return surfaces or {LENS: samples["contact"] == 1}


def _people(recording: Recording, attending: pd.Series, looks: pd.DataFrame) -> pd.DataFrame:
    people, person = recording.people, recording.samples["person"]
    totals = looks.groupby("person")["duration_s"].agg(["size", "sum"]).reindex(people.index, fill_value=0)
    is_photo = people["present_s"].isna()
    is_blind = not recording.canvases and not recording.samples["contact"].count()  # nobody's attention is known
    viewer = (totals["size"] > 0) | (is_photo & attending.groupby(person).any())
    by_clip = people[["first_s", "last_s", "present_s"]].assign(
        measured=recording.samples["measured"].groupby(person).any(),
        viewer=viewer.astype("boolean").mask(np.full(len(people), is_blind)),
        looks=totals["size"].astype("Int64").mask(is_photo | is_blind),
        attention_s=totals["sum"].astype("float64").mask(is_photo | is_blind),
    )
    return _once_each(by_clip, people["identity"]) if "identity" in people else by_clip


def _once_each(people: pd.DataFrame, identity: pd.Series) -> pd.DataFrame:
    """Someone who was recognised in several of a table's sources counts in the first, with the times of all."""
    numbers = people.index.to_series()
    each = people.groupby(numbers.groupby(identity).transform("min").fillna(numbers).astype(int))
    sums = each[["present_s", "looks", "attention_s"]].sum(min_count=1)
    return each.first().assign(**sums, **each[["measured", "viewer"]].max())


def _totals(people: pd.DataFrame) -> dict[str, float]:
    times_s, least = people["attention_s"].dropna(), min(len(people), 1)
    totals = {
        "passers_by": len(people),
        "unmeasured": int((~people["measured"]).sum()),
        "viewers": people["viewer"].sum(min_count=least),
        "looks": people["looks"].sum(min_count=least),
        "attention_s": times_s.sum(min_count=least),
    }
    return totals | columns(
        viewer_share=share(people["viewer"].dropna().to_numpy(float)),
        attention_per_passer_s=mean_time(times_s.to_numpy()),
        attention_per_viewer_s=mean_time(times_s[times_s > 0].to_numpy()),
    )


def _comparison(groups: dict[str, pd.DataFrame]) -> pd.DataFrame:
    (baseline, first), *others = ((advert, people.set_index(WHO)) for advert, people in groups.items())
    rows = []
    for advert, other in others:
        for measure, (column, estimate) in _COMPARED.items():
            a, b = (each[column].dropna().astype(float) for each in (first, other))
            change = difference(estimate(a.to_numpy()), estimate(b.to_numpy()), correlation(a, b))
            rows.append((advert, baseline, measure, *change))
    return pd.DataFrame(rows, columns=["advert", "baseline", "measure", "difference", "low", "high"])


def _hours(recording: Recording, people: pd.DataFrame) -> pd.DataFrame:
    """People count in the hour in which they came. Without a clock, hours count from each video's start."""
    clips, clock = recording.clips[recording.clips["recorded_s"] > 0], recording.started_at
    top = clock and clock.replace(minute=0, second=0, microsecond=0)
    zero_s = (
        pd.Series(recording.clock_s - (clock - top).total_seconds(), clips.index) if clock and top else clips["start_s"]
    )
    start_s, end_s = (clips[end].to_numpy() - zero_s.to_numpy() for end in ("start_s", "end_s"))
    hours = range(int(start_s.min() // HOUR_S), int((end_s.max() - 1e-3) // HOUR_S) + 1) if len(clips) else range(0)
    if hours.stop - hours.start > MAX_HOURS:
        raise InputError(recording.name, "spans over five years; `time_s` should be in seconds")
    if top and not 1900 < top.year + hours.start / HOURS_A_YEAR < 2200:
        raise InputError(recording.name, f"cannot have been recorded from {clock}; check its start and `time_s`")
    edges_s = np.array(hours)[:, None] * HOUR_S
    recorded_s = (np.minimum(end_s, edges_s + HOUR_S) - np.maximum(start_s, edges_s)).clip(0).sum(axis=1)
    came = (people["first_s"] - recording.people["clip"].map(zero_s)) // HOUR_S
    totals = people[["viewer", "attention_s"]].groupby(came).sum(min_count=1).rename(columns={"viewer": "viewers"})
    totals.insert(0, "passers_by", people.groupby(came).size())
    totals = totals.reindex(hours, fill_value=0).reset_index(drop=True)
    labels = [f"{top + timedelta(hours=hour):%Y-%m-%d %H:00}" if top else f"hour {hour + 1}" for hour in hours]
    return pd.DataFrame({"hour": pd.array(labels, "string"), "recorded_s": recorded_s}).join(totals)


def _advert_first(table: pd.DataFrame) -> pd.DataFrame:
    return table[["advert", *table.columns.drop("advert")]]
