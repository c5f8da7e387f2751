"""For each region: dwell, visits, fixations, time to the first of them, and transitions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from eyeline.errors import InputError
from eyeline.looks import MAX_GAP_S, MIN_VISIT_S
from eyeline.measures.canvas import NONE
from eyeline.measures.recording import Recording, stacked
from eyeline.measures.samples import changes

MAX_PAIRS = 10_000_000
WHERE = ["surface", "region"]


class Regions(NamedTuple):
    summary: pd.DataFrame  # a row a region
    people: pd.DataFrame  # a row a person a region
    visits: pd.DataFrame
    fixations: pd.DataFrame
    transitions: pd.DataFrame


def measure_regions(recordings: Sequence[Recording]) -> Regions:
    visits = {recording: _visits(recording) for recording in recordings}
    people = stacked(lambda each: _by_person(each, visits[each]), recordings)
    steps = stacked(lambda each: _steps(each, visits[each]), recordings)
    transitions = steps.value_counts().rename("count").reset_index()
    leaving = transitions.groupby(["from_surface", "from_region"])["count"].transform("sum")
    return Regions(
        _summary(people),
        people.drop(columns=["measured_s", "all_fixations"]),
        stacked(lambda each: each.named(visits[each]), recordings),
        stacked(_fixations, recordings),
        transitions.assign(share=transitions["count"] / leaving),
    )


def _visits(recording: Recording) -> pd.DataFrame:
    samples = recording.samples
    region, time_s = samples["region"].to_numpy().copy(), samples["time_s"].to_numpy()
    # A fixation on a border is one stay, on whichever side its noise falls.
    for person, fixations in recording.fixations.groupby("person"):
        own = recording.spans[int(str(person))]
        latest = np.searchsorted(fixations["start_s"], time_s[own], "right") - 1
        within = (latest >= 0) & (time_s[own] < fixations["end_s"].to_numpy()[latest])
        region[own] = np.where(within, fixations["region"].to_numpy()[latest], region[own])
    stays = pd.DataFrame(
        {"person": samples["person"], "region": region, "start_s": time_s, "end_s": time_s + samples["weight_s"]}
    )[samples["measured"] & samples["weight_s"].notna()]
    stays = _joined(stays)
    stays = _joined(stays[stays["end_s"] - stays["start_s"] >= MIN_VISIT_S - 1e-6])
    stays = stays[stays["region"] != NONE]
    canvas = recording.regions["canvas"].to_numpy(int)[stays["region"]]
    return stays.assign(canvas=canvas, duration_s=stays["end_s"] - stays["start_s"])


def _joined(stays: pd.DataFrame) -> pd.DataFrame:
    """Join each stay to the last one, if it is in the same place and follows within a blink or so."""
    is_late = (stays["start_s"] - stays["end_s"].shift()).to_numpy() > MAX_GAP_S
    is_first = changes(stays["person"].to_numpy(), stays["region"].to_numpy()) | is_late
    return stays[is_first].assign(end_s=stays["end_s"].to_numpy()[np.roll(is_first, -1)])


def _by_person(recording: Recording, visits: pd.DataFrame) -> pd.DataFrame:
    """A region that someone passed over has a row of zeros. Someone whose gaze was never measured has no rows."""
    samples, fixations = recording.samples[recording.samples["measured"]], recording.fixations
    keys = ["person", "region"]
    if len(recording.people) * len(recording.regions) > MAX_PAIRS:
        raise InputError(recording.name, f"people times regions is past the limit of {MAX_PAIRS:,}; use a coarser grid")
    pairs = pd.MultiIndex.from_product([samples["person"].unique(), recording.regions.index], names=keys)
    person, region = (pairs.get_level_values(key).to_numpy(int) for key in keys)

    def each(values: pd.Series, missing: float = 0) -> pd.Series:
        return values.reindex(pairs, fill_value=missing).reset_index(drop=True)

    measured_s = samples.groupby("person")["weight_s"].sum(min_count=1).reindex(person).to_numpy()
    all_fixations = np.bincount(fixations["person"], minlength=len(recording.people))[person]
    dwells, fixated = samples.groupby(keys)["weight_s"], fixations.groupby(keys)
    table = pd.DataFrame(
        {"person": person, "canvas": recording.regions["canvas"].to_numpy(int)[region], "region": region}
    )
    visit_count, fixation_count = each(visits.groupby(keys).size()), each(fixated.size())
    is_photo, no_eyes = np.isnan(measured_s), ~np.isin(person, samples["person"][samples["by_eyes"]].unique())
    table = table.assign(
        looked=(visit_count > 0) | (fixation_count > 0) | (is_photo & (each(dwells.size()) > 0)),
        dwell_s=each(dwells.sum()).mask(is_photo),
        dwell_share=each(dwells.sum()) / measured_s,
        visits=visit_count.astype("Int64").mask(is_photo),
        fixations=fixation_count.astype("Int64").mask(no_eyes),
        fixation_share=fixation_count / all_fixations,
        fixation_s=each(fixated["duration_s"].sum()).mask(no_eyes),
        first_fixation_s=each(fixated["start_s"].min(), np.nan) - recording.people["first_s"].to_numpy()[person],
        measured_s=measured_s,
        all_fixations=all_fixations,
    )
    return recording.named(table)


def _summary(people: pd.DataFrame) -> pd.DataFrame:
    regions = people.groupby(WHERE, sort=False)
    sums = regions[["dwell_s", "visits", "fixations", "fixation_s", "measured_s", "all_fixations"]].sum(min_count=1)
    fixations = sums["fixations"].astype("float64")
    columns = {
        "people": regions.size(),
        "looked": regions["looked"].sum(),
        "dwell_s": sums["dwell_s"],
        "dwell_share": sums["dwell_s"] / sums["measured_s"],
        "visits": sums["visits"],
        "fixations": sums["fixations"],
        "fixation_share": fixations / sums["all_fixations"],
        "mean_fixation_s": sums["fixation_s"] / fixations,
        "first_fixation_s": regions["first_fixation_s"].median(),
    }
    return pd.DataFrame(columns).reset_index()


def _steps(recording: Recording, visits: pd.DataFrame) -> pd.DataFrame:
    person, region = visits["person"].to_numpy(), visits["region"].to_numpy()
    moved = (person[1:] == person[:-1]) & (region[1:] != region[:-1])
    names = recording.places()
    ends = {"from_": region[:-1][moved], "to_": region[1:][moved]}
    return pd.DataFrame({end + key: names[key].array[rows] for end, rows in ends.items() for key in WHERE})


def _fixations(recording: Recording) -> pd.DataFrame:
    units = np.array([canvas.unit for canvas in recording.canvases], object)[recording.fixations["canvas"]]
    return recording.named(recording.fixations.assign(unit=pd.array(units, "string")))
