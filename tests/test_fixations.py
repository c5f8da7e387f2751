import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eyeline
from benchmarks import fixations as benchmark
from eyeline.events.detect import detect

PLACES_PX = np.array([(200, 300), (700, 350), (650, 600), (300, 650), (900, 150), (500, 400)] * 3, float)
DWELL_S, SACCADE_S = 0.5, 0.04


def scan(rate_hz, noise_px=3.0):
    """Each place for half a second, the last 40 ms of which is the way to the next."""
    time_s = np.arange(round(len(PLACES_PX) * DWELL_S * rate_hz)) / rate_hz
    knots_s = (np.arange(len(PLACES_PX))[:, None] * DWELL_S + [0, DWELL_S - SACCADE_S]).ravel()
    points = np.column_stack([np.interp(time_s, knots_s, axis.repeat(2)) for axis in PLACES_PX.T])
    return time_s, points + np.random.default_rng(0).normal(0, noise_px, points.shape)


def as_table(time_s, points, columns=("screen_x_px", "screen_y_px")):
    return pd.DataFrame({"time_s": time_s, **dict(zip(columns, points.T, strict=True))})


def only(kind, events):
    return events[events.kind == kind]


@pytest.mark.parametrize("rate_hz", [20, 30, 60, 300, 2000])
@pytest.mark.parametrize("noise_px", [0, 2, 15])
def test_every_fixation_is_found_at_any_rate_and_noise(rate_hz, noise_px):
    events = detect(*scan(rate_hz, noise_px))
    found = only("fixation", events)
    assert found[["x", "y"]].to_numpy() == pytest.approx(PLACES_PX, abs=1 + noise_px)
    assert found.start_s.to_numpy() == pytest.approx(np.arange(18) * DWELL_S, abs=0.04 + 1.5 / rate_hz)
    assert found.duration_s.to_numpy() == pytest.approx(DWELL_S - SACCADE_S, abs=0.05 + 2 / rate_hz)
    apart_px = np.hypot(*np.diff(PLACES_PX, axis=0).T)
    assert only("saccade", events).amplitude.to_numpy() == pytest.approx(apart_px, abs=1 + 2 * noise_px)


@pytest.mark.parametrize("scale", [1e-4, 1e3])
def test_the_unit_does_not_matter(scale):
    time_s, points = scan(120, 10)
    times = ["kind", "start_s", "end_s"]
    pd.testing.assert_frame_equal(detect(time_s, (points - 5000) * scale)[times], detect(time_s, points)[times])


@pytest.mark.parametrize("noise_px", [0, 0.3, 20])
def test_a_stare_is_one_fixation(noise_px):
    points = np.random.default_rng(0).normal(500, noise_px, (900, 2)).round()
    assert list(detect(np.arange(900) / 300, points).kind) == ["fixation"]


def test_a_pursuit_is_no_fixation():
    time_s, points = scan(300)
    points[300:438, 0] += np.linspace(0, 150, 138)
    found = only("fixation", detect(time_s, points))
    assert found[["x", "y"]].to_numpy() == pytest.approx(np.delete(PLACES_PX, 2, axis=0), abs=3)


def test_spikes_and_uneven_shuffled_times_change_nothing():
    time_s, points = scan(300)
    random = np.random.default_rng(1)
    points[37::97] += 300
    time_s = (1.7e9 + time_s + random.uniform(0, 0.002, len(time_s))).round(3)
    order = random.permutation(len(time_s))[:-300]
    found = only("fixation", detect(time_s[order], points[order]))
    assert found[["x", "y"]].to_numpy() == pytest.approx(PLACES_PX, abs=10)


@pytest.mark.parametrize("as_rows", [False, True])
@pytest.mark.parametrize(("lost_s", "blinks", "fixations"), [(0.05, 0, 18), (0.2, 1, 19), (2.0, 0, 15)])
def test_a_short_loss_is_bridged_and_a_long_one_is_no_blink(as_rows, lost_s, blinks, fixations):
    time_s, points = scan(300)
    lost = (time_s > 1.12) & (time_s < 1.12 + lost_s)
    points[lost] = np.nan
    events = detect(time_s[~lost], points[~lost]) if as_rows else detect(time_s, points)
    assert (len(only("blink", events)), len(only("fixation", events))) == (blinks, fixations)
    assert only("saccade", events).duration_s.max() < 0.1


def test_a_loss_in_mid_saccade_is_no_blink():
    time_s, points = scan(300)
    points[138:152] = np.nan
    assert detect(time_s, points).kind.value_counts().to_dict() == {"fixation": 18, "saccade": 17}


def test_known_blinks_are_neither_bridged_nor_guessed():
    time_s, points = scan(30)
    points[20:26] = np.nan
    blinks = only("blink", detect(time_s, points, blinking=np.arange(len(time_s)) == 52))
    assert blinks[["start_s", "end_s"]].to_numpy().ravel() == pytest.approx([52 / 30] * 2, abs=0.04)
    assert len(blinks) == 1


@given(st.integers(0, 10_000), st.integers(0, 300), st.floats(0, 1), st.sampled_from(["adaptive", "radius"]))
def test_events_are_in_order_and_apart_whatever_the_samples(seed, count, lost, method):
    random = np.random.default_rng(seed)
    time_s = random.choice([0, 0.01, 0.01, 0.01, 0.02, 0.15, 3600], count, p=[0.05, *[0.29] * 3, 0.05, 0.02, 0.01])
    points = (random.normal(0, 200, (count, 2)) * (random.random((count, 1)) < 0.08)).cumsum(axis=0)
    points[random.random(count) < lost**2] = np.nan
    blinking = random.random(count) < 0.03 if seed % 2 else None
    events = detect(time_s.cumsum(), points, blinking=blinking, method=method)
    assert (events.duration_s > 0).all()
    assert (events.start_s.to_numpy()[1:] >= events.end_s.to_numpy()[:-1] - 1e-9).all()
    assert only("fixation", events)[["x", "y"]].notna().all(axis=None)


def test_the_radius_method_keeps_to_30_px_and_100_ms():
    x_px = np.repeat([100.0, 125, 300, 400], [15, 15, 4, 15])  # a step inside the radius, then a glance of 80 ms
    table = as_table(np.arange(49) / 50, np.column_stack([x_px, x_px * 0 + 1]))
    assert list(only("fixation", eyeline.fixations(table, method="radius")).screen_x_px) == [112.5, 400]
    narrow = eyeline.fixations(table, method="radius", radius_px=20, shortest_s=0.05)
    assert list(only("fixation", narrow).screen_x_px) == [100, 125, 300, 400]


def test_the_command_reads_a_spreadsheets_export(cli):
    table = as_table(*scan(60))
    table.loc[66:77, ["screen_x_px", "screen_y_px"]] = 0
    table.rename(columns=str.upper).to_csv("g.csv", sep=";", decimal=",", index=False)
    assert cli("fixations", "g.csv", "-o", "f.csv").exit_code == 0
    events = pd.read_csv("f.csv")
    assert list(events) == ["kind", "start_s", "end_s", "duration_s", "screen_x_px", "screen_y_px", "amplitude_px"]
    assert events.kind.value_counts().to_dict() == {"fixation": 19, "saccade": 17, "blink": 1}


def test_a_track_table_gives_each_faces_events_in_degrees(sample_table):
    events = eyeline.fixations(sample_table)
    left = events[events.face_id == sample_table.face_id[sample_table.x0_px.idxmin()]]
    ((start_s, end_s),) = only("blink", left)[["start_s", "end_s"]].to_numpy()
    assert 2.7 < start_s < 3.0 < end_s < 3.3
    for time_s in (1.0, 2.0, 4.3):
        assert (only("saccade", left).end_s - time_s).abs().min() < 0.06
    assert set(events.face_id) == {0, 1}
    assert "amplitude_deg" in events


def test_surfaces_are_kept_apart_and_the_heads_aim_is_no_fixation():
    time_s, points = scan(30)
    table = as_table(time_s, points / 1000, ("surface_x_m", "surface_y_m"))
    table = table.assign(screen_x_px=np.nan, screen_y_px=np.nan, face_id=0, status="ok")
    table["surface"] = np.where(time_s // 1 % 2, "poster", "shelf")
    table["aim"] = np.where(time_s >= 8, "head", "eyes")
    found = only("fixation", eyeline.fixations(table))
    assert list(found.surface) == ["shelf", "shelf", "poster", "poster"] * 4
    assert found[["surface_x_m", "surface_y_m"]].to_numpy() == pytest.approx(PLACES_PX[:16] / 1000, abs=0.005)


@pytest.mark.parametrize("rows", ["", "0,,\n0.01,,\n0.02,,\n", "0,1,2\n"])
def test_a_table_without_samples_has_no_events(cli, tmp_path, rows):
    (tmp_path / "g.csv").write_text(f"time_s,screen_x_px,screen_y_px\n{rows}")
    result = cli("fixations", "g.csv")
    assert (result.exit_code, len(result.output.splitlines())) == (0, 1)


@pytest.mark.parametrize(
    ("spoil", "words", "cause"),
    [
        (lambda table: table.drop(columns="screen_y_px"), [], "g.csv: needs the columns screen_x_px and screen_y_px"),
        (lambda table: table.assign(time_s=table.time_s * 1000), [], "is `time_s` in seconds?"),
        (lambda table: pd.concat([table, table]), [], "`time_s` starts again"),
        (lambda table: table, ["-o", "./g.csv"], "is also an input"),
        (lambda table: table, ["--radius", 20, "--method", "adaptive"], "only the radius method"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, spoil, words, cause):
    spoil(as_table(*scan(60))).to_csv("g.csv", index=False)
    result = cli("fixations", "g.csv", "-o", "f.csv", *words)
    assert result.exit_code == 1
    assert cause in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["g.csv"]


def test_agreement_with_the_people_who_labelled_lund2013(data):
    recordings, random = benchmark.lund(data), np.random.default_rng(0)
    assert benchmark.agreement(benchmark.ours, recordings) > 0.8
    infant = [benchmark.spoilt(each, benchmark.CONDITIONS["infant"], random) for each in recordings]
    assert benchmark.agreement(benchmark.ours, infant) > benchmark.agreement(benchmark.plain, infant) + 0.1
