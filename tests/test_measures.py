from types import SimpleNamespace as Stub

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binomtest

import eyeline
from eyeline.looks import Looks
from eyeline.measures import intervals
from tests.studies import BETWEEN, LEFT, LOST, RIGHT, passers, scene_of, screen_scene, shoppers, tracker

SCRIPT = [(BETWEEN, 0.5), (LEFT, 1), ((300, 100), 0.5), (RIGHT, 2), (BETWEEN, 0.5), (LEFT, 0.5)]
POSTERS = [{"name": name, "size_m": [0.6, 0.9], "grid": [2, 1]} for name in ("tea", "coffee")]


def by_region(table):
    return eyeline.regions(table, scene=screen_scene()).summary.set_index("region")


@pytest.mark.parametrize("rate_hz", [30, 500])
def test_region_measures_follow_the_script(rate_hz):
    measured = eyeline.regions(tracker(SCRIPT, rate_hz), scene=screen_scene())
    summary = measured.summary.set_index("region")
    assert summary["dwell_s"].to_dict() == approx({"left": 2, "right": 2})
    assert summary["dwell_share"].to_dict() == approx({"left": 0.4, "right": 0.4})
    assert summary["visits"].to_dict() == {"left": 2, "right": 1}
    assert summary["fixations"].to_dict() == {"left": 3, "right": 1}
    assert summary["fixation_share"].to_dict() == approx({"left": 3 / 6, "right": 1 / 6})
    assert summary["first_fixation_s"].to_dict() == approx({"left": 0.5, "right": 2}, abs=0.07)
    assert sorted(measured.transitions[["from_region", "to_region", "count"]].to_numpy().tolist()) == [
        ["left", "right", 1],
        ["right", "left", 1],
    ]


@pytest.mark.parametrize("loss", ["empty", "zero", "no rows"])
@pytest.mark.parametrize(("lost_s", "visits"), [(0.2, 1), (5, 2)])
def test_lost_time_is_no_dwell_and_only_a_long_loss_ends_a_visit(loss, lost_s, visits):
    table = tracker([(LEFT, 1), (LOST, lost_s), (LEFT, 1)])
    summary = by_region({"empty": table, "zero": table.fillna(0), "no rows": table.dropna()}[loss])
    assert (summary.loc["left", "dwell_s"], summary.loc["left", "visits"]) == (approx(2), visits)
    assert summary.loc["right", "dwell_s"] == 0 and pd.isna(summary.loc["right", "first_fixation_s"])


def test_noise_on_a_border_makes_no_visits():
    assert by_region(tracker([((396, 250), 5)], 30, noise_px=8)).loc["left", "visits"] == 1


def test_the_first_fixation_is_timed_from_each_persons_start():
    late = tracker(SCRIPT).eval("time_s = time_s + 1_700_000_000")
    people = eyeline.regions({"a": tracker(SCRIPT), "b": late}, scene=screen_scene()).people.query("region == 'right'")
    early_s, late_s = people["first_fixation_s"]
    assert late_s == approx(early_s, abs=1e-4) and 2 <= early_s < 2.05  # the detector allows for the saccade


def test_trials_that_restart_the_clock_need_names():
    with pytest.raises(eyeline.InputError, match="goes back"):
        by_region(pd.concat([tracker(SCRIPT), tracker(SCRIPT)]))
    summary = by_region(pd.concat([tracker(SCRIPT).assign(source=name) for name in "ab"]))
    assert (summary.loc["left", "people"], summary.loc["left", "dwell_s"]) == (2, approx(4))


def test_desktop_pixels_find_their_monitor():
    table = tracker([((500, 500), 1), ((2500, 500), 2)])
    summary = eyeline.audience(table, scene=eyeline.Scene.template("two-monitors")).summary
    assert dict(zip(summary["advert"], summary["attention_s"], strict=True)) == approx({"left": 0.99, "right": 1.99})


def test_regions_of_one_name_on_two_surfaces_stay_apart_and_a_scene_replaces_them():
    scene = scene_of(*POSTERS)
    table = shoppers(scene, 30)
    expected = (table.groupby(["surface", "region"]).size() / 30).to_dict()
    for measured in eyeline.regions(table), eyeline.regions(table.sample(frac=1, random_state=0), scene=scene):
        assert measured.summary.set_index(["surface", "region"])["dwell_s"].to_dict() == approx(expected)
        assert measured.summary["fixations"].min() > 0
    whole = eyeline.regions(table, scene=scene_of(*({**poster, "grid": [1, 1]} for poster in POSTERS))).summary
    assert whole.set_index("surface")["dwell_s"].to_dict() == approx((table["surface"].value_counts() / 30).to_dict())
    with pytest.raises(eyeline.InputError, match="'coffee', which the scene does not have"):
        eyeline.regions(table, scene=scene_of(POSTERS[0]))


def test_the_heads_direction_gives_dwell_but_no_fixations():
    summary = by_region(tracker(SCRIPT).assign(aim="head"))
    assert summary["dwell_s"].sum() == approx(4) and summary["fixations"].isna().all()


def test_samples_too_slow_to_show_a_fixation_leave_it_empty():
    summary = by_region(tracker(SCRIPT, rate_hz=2))
    assert summary["dwell_s"].sum() == approx(4) and summary["fixations"].isna().all()


def test_fixations_are_those_of_the_fixations_command():
    table = tracker([*SCRIPT, (LOST, 0.2), *SCRIPT], 60, noise_px=10)
    ours, theirs = (
        eyeline.regions(table, scene=screen_scene()).fixations,
        eyeline.fixations(table).query("kind == 'fixation'"),
    )
    assert ours[["start_s", "end_s"]].to_numpy() == approx(theirs[["start_s", "end_s"]].to_numpy(), abs=1e-4)


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.sampled_from([True, False, None]), st.integers(1, 9)), min_size=2, max_size=12),
    st.sampled_from([1, 8, 25]),
)
def test_looks_are_those_that_watch_reports(stretches, rate_hz):
    contact = [True] + [state for state, frames in stretches for _ in range(frames)]
    table = pd.DataFrame({"time_s": np.arange(len(contact)) / rate_hz, "contact": pd.array(contact, "boolean")})
    live = Looks(eyeline.Views("camera"))
    for time_s, state in zip(table["time_s"], contact, strict=True):
        live.update(Stub(time_s=time_s, faces=[Stub(id=0, contact=state, contact_score=0.5)]))
    live.close()
    summary = eyeline.audience(table).summary.iloc[0]
    assert (summary["looks"], summary["attention_s"]) == (live.totals.views, approx(live.totals.viewing_s))


def test_audience_by_hour():
    table = passers([(10, 5, 2), (12, 5, 0.2), (1900, 5, 0), (1950, 5, 1), (9100, 5, 3)], 9200, rate_hz=5)
    measured = eyeline.audience(table, start="2026-03-14 22:30")
    assert measured.summary.loc[0, ["passers_by", "viewers", "attention_s"]].tolist() == [5, 3, 6]
    assert measured.hours.drop(columns="advert").round().to_numpy().tolist() == [
        ["2026-03-14 22:00", 1800, 2, 1, 2],
        ["2026-03-14 23:00", 3600, 2, 1, 1],
        ["2026-03-15 00:00", 3600, 0, 0, 0],
        ["2026-03-15 01:00", 200, 1, 1, 3],
    ]
    assert eyeline.audience(table).hours["passers_by"].tolist() == [4, 0, 1]


def test_attention_that_nothing_measured_is_empty():
    summary = eyeline.audience(passers([(0, 5, 2)], 5).drop(columns="contact")).summary.iloc[0]
    assert summary["passers_by"] == 1 and summary[["viewers", "attention_s", "viewer_share"]].isna().all()


def test_more_frames_of_the_same_people_do_not_narrow_an_interval():
    def compared(rate_hz):
        adverts = {
            name: passers([(5 * n, 4, (n < viewers) * (1 + n % 3)) for n in range(40)], 200, rate_hz)
            for name, viewers in (("a", 8), ("b", 24))
        }
        return eyeline.audience(adverts).comparison.set_index("measure")[["difference", "low", "high"]]

    pd.testing.assert_frame_equal(compared(5), compared(50))
    assert compared(5).loc["viewer_share", "difference"] == approx(0.4) and compared(5)["low"].min() > 0


def test_a_shares_interval_is_wilsons():
    assert intervals.share(np.arange(30) < 7)[1:] == approx(binomtest(7, 30).proportion_ci(method="wilson"), abs=1e-6)


@pytest.mark.parametrize("is_paired", [False, True])
def test_equal_adverts_are_seldom_called_different(is_paired):
    random, alarms = np.random.default_rng(0), []
    for _ in range(400):
        interest = random.exponential(2, (1 if is_paired else 2, 80)) * (
            random.random((1 if is_paired else 2, 80)) < 0.4
        )
        a, b = (pd.Series(times_s) for times_s in interest * random.uniform(0.5, 1.5, (2, 80)))
        b.index += 0 if is_paired else 80
        change = intervals.difference(intervals.mean_time(a), intervals.mean_time(b), intervals.correlation(a, b))
        alarms.append(not change.low < 0 < change.high)
    assert 0.005 < np.mean(alarms) < 0.08
