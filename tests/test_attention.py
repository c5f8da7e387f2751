"""`photos`, `shutter` and `watch`."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
from eyeline.looks import Focus, Looks, Views
from tests.clips import person, scene, twins, write_video


def observation(time_s, *scores):
    faces = (
        eyeline.Face(i, "ok", None, None, None, (1, 1), None, s, None if s is None else s > 0.5)
        for i, s in enumerate(scores)
    )
    return eyeline.Observation("", 0, time_s, tuple(faces), None)


def looks_in(pattern, rate=10):
    """`#` is a frame of contact, `.` one without, and `-` a blink."""
    looks, score = Looks(Views("a")), {"#": 0.9, ".": 0.1, "-": None}
    events = [e for i, mark in enumerate(pattern) for e in looks.update(observation(i / rate, score[mark]))]
    ends = [(event.start_s, event.end_s) for event in events + looks.close() if event.kind == "end"]
    assert looks.totals.views == len(ends) == sum(event.kind == "start" for event in events)
    assert looks.totals.viewing_s == pytest.approx(sum(end - start for start, end in ends))
    return ends


def test_one_long_look_counts_once():
    assert looks_in("..#####--####...#####.") == [(0.2, 2.0)]


def test_a_glance_is_no_look_and_a_long_break_makes_two():
    assert looks_in("##..........#####..........#####") == [(1.2, 1.6), (2.7, 3.1)]


def test_a_slow_camera_still_sees_one_look():
    assert looks_in("####", rate=1) == [(0, 3)]


def test_focus_goes_to_the_surer_camera_and_stays_through_a_near_tie():
    cameras = [Looks(Views("left")), Looks(Views("right"))]
    focus, holders = Focus(cameras), []
    for index, scores in enumerate([(0.9, 0.6)] * 10 + [(0.8, 0.85)] * 10 + [(0.55, 0.9)] * 10 + [(0, 0)] * 12):
        for looks, score in zip(cameras, scores, strict=True):
            looks.update(observation(index / 10, score))
        holders += [event.camera for event in focus.update(index / 10)]
    assert holders == ["left", "right", None]


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    """One looks from 0.4 s and blinks at 1.4 s; the other looks from 1.0 s and blinks at 2.0 s."""
    images = [twins(1.6 + index / 25, 1.0 + index / 25) for index in range(80)]
    return write_video(tmp_path_factory.mktemp("group") / "group.mp4", images)


def test_watch_finds_the_scripted_looks(group):
    ends = sorted((e.start_s, e.end_s) for e in eyeline.watch(group) if e.kind == "end")
    assert np.array(ends) == pytest.approx(np.array([(0.4, 2.7), (1.0, 3.2)]), abs=0.25)


def test_two_adverts_are_compared_past_a_bad_source(cli, tmp_path):
    looking, away = person(0, 3.6), person(0, 0.4)
    write_video(tmp_path / "a.mp4", [looking] * 50 + [away] * 50)
    write_video(tmp_path / "b.mp4", [away] * 60 + [looking] * 25 + [away] * 15)
    (tmp_path / "c.mp4").touch()
    result = cli("watch", "a.mp4", "b.mp4", "c.mp4", "--summary", "views.csv")
    assert result.exit_code == 1 and "c.mp4: the file is empty" in result.stderr
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert [event["camera"] for event in events if event["kind"] == "focus" and event["camera"]] == ["a.mp4", "b.mp4"]
    views = pd.read_csv("views.csv")
    assert list(views.views) == [1, 1, 0] and list(views.viewing_s) == pytest.approx([2, 1, 0], abs=0.15)


def test_a_command_gets_values_as_data(tmp_path, cli):
    (tmp_path / "note.py").write_text(
        "import json, os, sys\n"
        "print(json.dumps([os.environ['EYELINE_CAMERA'], json.load(sys.stdin)['kind']]), file=open('log', 'a'))"
    )
    name = "$(touch made); `touch made` & more"
    write_video(tmp_path / "a.mp4", [person(0)] * 15)
    assert cli("watch", "a.mp4", "--name", name, "--run", shlex.join([sys.executable, "note.py"])).exit_code == 0
    assert list(map(json.loads, (tmp_path / "log").read_text().splitlines())) == [[name, "start"], [name, "end"]]
    assert not (tmp_path / "made").exists()
    assert "names no program" in cli("watch", "a.mp4", "--run", "no-such-program").stderr


def test_photos_are_ranked_and_left_alone(cli, tmp_path):
    (folder := tmp_path / "party").mkdir()
    shots = {
        "a-empty": scene((800, 448)),
        "b-one-away": twins(3.6, 0.4),
        "c-blink": twins(3.6, 3.0),
        "d-all": twins(3.6, 3.6),
    }
    for name, image in shots.items():
        Image.fromarray(image).save(folder / f"{name}.jpg", quality=95)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cli("photos", "party", "-o", "ranks.csv").exit_code == 0
    table = pd.read_csv("ranks.csv")
    assert [source[6] for source in table.source] == ["d", "b", "c", "a"]
    assert list(table.looking) == [2, 1, 1, 0] and list(table.blinking) == [0, 0, 1, 0] and pd.isna(table.score[3])
    assert Image.open("ranks-sheet.jpg").width > 4 * 320
    assert "is also an input" in cli("photos", "party", "--sheet", "party/d-all.jpg").stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_shutter_waits_for_everyone_and_skips_the_blink(cli, group):
    shot = eyeline.shutter(group, people=2)
    time_s = shot.observation.time_s
    assert 1.0 <= time_s <= 2.3 and min(abs(time_s - 1.4), abs(time_s - 2.0)) > 0.1
    assert np.abs(shot.image.astype(int) - twins(1.6 + time_s, 1.0 + time_s)).mean() < 3
    assert cli("shutter", group, "-o", "us.jpg").exit_code == 0
    assert "already exists" in cli("shutter", group, "-o", "us.jpg").stderr


@pytest.mark.parametrize("words", [["--people", "3"], ["--hold", "2.5"], ["--duration", "1"]])
def test_the_shutter_takes_nothing_unless_all_hold_their_look(cli, tmp_path, group, words):
    result = cli("shutter", group, *words)
    assert result.exit_code == 1 and "no picture was taken" in result.stderr and not any(tmp_path.iterdir())
