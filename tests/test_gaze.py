"""The shipped network, on the sample, whose gazes and blinks follow a known script."""

import cv2
import numpy as np
import pandas as pd
import pytest

import eyeline
from eyeline.contact import ContactLatch, contact_score
from eyeline.geometry.angles import direction
from eyeline.geometry.landmarks import eye_centres
from tests.clips import person, scene


def row(table, side, time_s):
    return table[np.isclose(table.time_s, time_s) & ((table.x0_px > 400) == side)].iloc[0]


def face_in(image):
    (face,) = eyeline.Tracker().update(image).faces
    return face


@pytest.mark.parametrize(
    ("side", "time_s", "truth_deg"),
    [(0, 0.6, (28, 0)), (0, 1.6, (-26, 6)), (0, 4.6, (11, -15)), (1, 1.0, (-22, 0))],
)
def test_gaze_follows_the_script(sample_table, side, time_s, truth_deg):
    seen, level = (row(sample_table, side, t)[["gaze_yaw_deg", "gaze_pitch_deg"]] for t in (time_s, 3.6))
    assert list(seen - level) == pytest.approx(truth_deg, abs=7)
    assert not row(sample_table, side, time_s).contact and row(sample_table, 0, 3.6).contact


def test_a_saccade_arrives_in_one_frame(sample_table):
    assert row(sample_table, 0, 0.96).gaze_yaw_deg - row(sample_table, 0, 1.0).gaze_yaw_deg > 30


@pytest.mark.parametrize(("side", "time_s"), [(0, 3.0), (1, 1.4)])
def test_a_blink_has_a_head_and_no_gaze(sample_table, side, time_s):
    blink = row(sample_table, side, time_s)
    assert blink.status == "blink" and blink.eye_open < 0.25 and pd.notna(blink.head_yaw_deg)
    assert blink[["gaze_yaw_deg", "gaze_x", "contact_score", "contact"]].isna().all()
    assert row(sample_table, side, time_s + 0.6).eye_open > 0.6


def test_the_vector_is_the_angles_in_the_cameras_frame(sample_table):
    seen = sample_table[sample_table.status == "ok"]
    to_lens = -seen[["head_x_m", "head_y_m", "head_z_m"]].to_numpy()
    cosines = (seen[["gaze_x", "gaze_y", "gaze_z"]].to_numpy() * to_lens).sum(axis=1) / np.linalg.norm(to_lens, axis=1)
    expected = [-direction(*angles)[2] for angles in seen[["gaze_yaw_deg", "gaze_pitch_deg"]].to_numpy()]
    assert cosines == pytest.approx(expected, abs=1e-3)


def test_gaze_turns_with_the_picture():
    upright = scene((600, 600), (person(0, 0.4), 100, 76))
    clockwise = cv2.warpAffine(upright, cv2.getRotationMatrix2D((300, 300), -30, 1), (600, 600))
    before, after = face_in(upright), face_in(clockwise)
    assert after.head.roll_deg - before.head.roll_deg == pytest.approx(30, abs=2)
    headings_deg = [np.degrees(np.arctan2(-face.gaze.pitch_deg, face.gaze.yaw_deg)) for face in (before, after)]
    assert headings_deg[1] - headings_deg[0] == pytest.approx(30, abs=6)


def test_dark_lenses_leave_only_the_head():
    image = person(0)
    for eye_px in eye_centres(face_in(image).landmarks_px):
        cv2.ellipse(image, eye_px.astype(int), (40, 28), 0, 0, 360, (18, 18, 22), cv2.FILLED)
    face = face_in(image)
    assert (face.status, face.gaze, face.eye_open, face.contact) == ("head_only", None, None, None)


def test_a_small_face_is_less_sure():
    assert face_in(scene((400, 400), (person(0, scale=0.2), 150, 150))).gaze.sd_deg > face_in(person(0)).gaze.sd_deg


def test_the_score_falls_with_angle_and_with_doubt():
    sure, vague = np.array([2.0, 3.0]), np.array([12.0, 12.0])
    scores = [contact_score(np.array([yaw_deg, 0]), sure) for yaw_deg in (0, 4, 8, 90)]
    assert scores == sorted(scores, reverse=True) and scores[0] > 0.5 > scores[2] and scores[3] >= 0
    assert contact_score(np.zeros(2), vague) < scores[0]


def test_contact_does_not_flicker_at_the_threshold():
    scores = [0.9] * 10 + list(np.random.default_rng(0).normal(0.5, 0.15, 200)) + [0.02] * 10
    latch = ContactLatch()
    states = [latch(score, index / 30) for index, score in enumerate(scores)]
    assert states[0] and np.count_nonzero(np.diff(states)) == 1


def test_a_blink_does_not_break_contact(sample_table):
    around = sample_table.query("x0_px < 400 and 2.5 < time_s < 3.5")
    assert set(around.status) == {"ok", "blink"} and around.contact.dropna().all()


def test_real_wide_gazes(data):
    labels = pd.read_csv(data / "dirl/labels.csv").sort_values("file")
    table = eyeline.track_table(data / "dirl/images").query("face_id == 0").sort_values("source")
    misses_deg = table[["gaze_yaw_deg", "gaze_pitch_deg"]].to_numpy() - labels[["gaze_h_deg", "gaze_v_deg"]].to_numpy()
    assert np.hypot(*misses_deg.T).mean() < 7
