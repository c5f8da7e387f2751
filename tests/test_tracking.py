"""Finding faces and keeping their ids, on scenes whose truth is known."""

import threading

import numpy as np
import pytest

import eyeline
from tests.clips import RATE, at, person, sample_frames, scene


def follow(images, rate=RATE):
    tracker = eyeline.Tracker()
    return [tracker.update(image, index / rate).faces for index, image in enumerate(images)]


def ids_from_left(faces):
    return [face.id for face in sorted(faces, key=lambda face: face.box.x0_px)]


@pytest.mark.parametrize("scale", [0.45, 0.33])
def test_ids_survive_a_crossing(scale):
    behind, before = person(0, scale=scale), person(1, scale=0.45)
    found = follow(scene((640, 240), (behind, 9 * i, 30), (before, 450 - 9 * i, 20)) for i in range(50))
    assert min(map(len, found)) == 1, "one face is hidden on the way"
    assert ids_from_left(found[-1]) == ids_from_left(found[0])[::-1]
    assert {face.id for faces in found for face in faces} == {0, 1}


def test_an_id_survives_a_gap_and_nothing_is_reported_in_it():
    hidden = scene((800, 448), (at(3.6), 0, 0), (np.full((400, 330, 3), (200, 150, 130), np.uint8), 40, 30))
    found = follow([at(3.6)] * 10 + [hidden] * 25 + [at(3.6)] * 10)
    assert [len(faces) for faces in found[10:35]] == [1] * 25
    assert ids_from_left(found[-1]) == ids_from_left(found[0])


def test_someone_elsewhere_gets_a_new_id():
    found = follow([scene((1280, 400), (person(i // 10, scale=0.4), 1000 * (i // 10), 50)) for i in range(20)])
    assert ids_from_left(found[0]) == [0] and ids_from_left(found[-1]) == [1]


@pytest.mark.parametrize("rate", [10, 30, 120])
@pytest.mark.parametrize("entry_s", [0.5, 0.63, 0.75])
def test_a_small_face_is_picked_up_within_a_third_of_a_second(rate, entry_s):
    alone = scene((1280, 720), (person(0), 100, 200))
    joined = scene((1280, 720), (alone, 0, 0), (person(1, scale=0.25), 1100, 40))
    entry = round(entry_s * rate)
    found = follow([alone] * entry + [joined] * (rate // 3 + 1), rate)
    assert (len(found[entry - 1]), len(found[-1])) == (1, 2)


def test_a_crowd_of_small_faces():
    places = [(160 * i + 20, 250 * (i % 4) + 30) for i in range(12)]
    crowd = scene((1920, 1080), *((person(i % 2, scale=0.24), x, y) for i, (x, y) in enumerate(places)))
    assert len(follow([crowd] * 2)[-1]) == 12
    assert len(eyeline.Tracker().update(crowd).faces) == 12


def test_distance_follows_size():
    near, far = (
        eyeline.Tracker().update(scene((900, 900), (person(0, scale=s), *[450 - 200 * s] * 2))) for s in (1, 0.5)
    )
    assert far.faces[0].head.position_m[2] / near.faces[0].head.position_m[2] == pytest.approx(2, rel=0.04)


def test_own_frames_give_the_files_result(sample_table):
    yaws_deg = [face.head.yaw_deg for faces in follow(sample_frames()[:20]) for face in faces]
    assert yaws_deg == pytest.approx(list(sample_table.head_yaw_deg[:40]), abs=1)


def test_a_run_is_repeatable(sample_table):
    assert eyeline.track_table(eyeline.SAMPLE).equals(sample_table)


def test_the_tracker_copes_with_a_new_size_a_clock_that_restarts_and_a_speck():
    tracker = eyeline.Tracker()
    steps = [(at(0), 5), (person(0), 5.04), (at(0), 0), (at(0), 0), (np.zeros((1, 1), np.uint8), 1)]
    assert [len(tracker.update(*step).faces) for step in steps] == [2, 1, 2, 2, 0]


@pytest.mark.parametrize(
    "image", [np.zeros((9, 9, 3)), np.zeros((3, 9, 9), np.uint8), np.zeros((0, 9), np.uint8), None]
)
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(eyeline.EyelineError, match="an image"):
        eyeline.Tracker().update(image, 0)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("no-face.mp4", 0, 0), ("hand-over-face.mp4", 1, 1), ("three-people.avi", 3, 3), ("crowd-1080p.mp4", 6, 10)],
)
def test_people_in_real_clips(data, name, least, most):
    assert least <= eyeline.track_table(data / "video" / name).face_id.nunique() <= most


def test_spreading_faces_over_threads_changes_nothing(monkeypatch):
    options = {"duration_s": 1.5, "scene": eyeline.Scene.template("shelf")}
    monkeypatch.setattr("eyeline.pipelines.threads.cores", lambda: 2)
    alone = eyeline.track_table(eyeline.SAMPLE, **options)
    monkeypatch.setattr("eyeline.pipelines.threads.cores", lambda: 8)
    assert eyeline.track_table(eyeline.SAMPLE, **options).equals(alone)
    assert any(thread.name.startswith("eyeline-face") for thread in threading.enumerate())
