import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import astronaut

import eyeline
from benchmarks.pointer import calibrated, picture
from benchmarks.rendered import filmed
from eyeline.geometry.camera import Camera
from eyeline.geometry.planar import Box
from eyeline.pointing.control import Control
from eyeline.pointing.monitors import Area, Monitors, Screen
from eyeline.records import Face, Head, Look, Status
from tests.clips import RATE, person, write_video
from tests.conftest import COMMAND
from training.render.portrait import Portrait, Pose

MAIN = Area(0j, 1920 + 1080j)
SMALL, ABOVE = Area(2200 + 300j, 1280 + 720j), Area(400 - 900j, 1024 + 768j)  # each across a gap
SCREENS = {"main": Screen((960, 540), MAIN), "small": Screen((1280, 720), SMALL)}


def face(yaw=0.0, pitch=0.0, roll=0.0, *, id=0, lids=None, look=None, on="main", place=(0, 0, 0.6)):
    status, opening = (Status.OK, 0.8) if lids is None else (Status.BLINK, lids)
    look = look and Look("eyes", on, screen_px=look)
    return Face(id, status, Box(0, 0, 1, 1), Head(yaw, pitch, roll, place), None, (opening, opening), look=look)


class Desk:
    def __init__(self, *areas, first=None, **options):
        self.control = Control(Monitors(areas or [MAIN]), SCREENS, **options)
        self.cursor, self.time_s, self.moves = (5, 5), 0, 0
        self.opening = self.hold(3, first or face())

    def play(self, frames):
        events = []
        for faces in frames:
            self.time_s += 1 / 30
            action = self.control.update(faces, self.time_s, self.cursor)
            self.cursor, self.moves = action.move_px or self.cursor, self.moves + bool(action.move_px)
            events += action.events
        return events

    def hold(self, seconds, *faces):
        return self.play([faces] * round(30 * seconds))

    def shut(self, seconds, **pose):
        return self.hold(seconds, face(lids=0.05, **pose)) + self.hold(0.5, face(**pose))


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_cursor_goes_the_way_that_the_user_turns(mirrored):
    desk = Desk(mirrored=mirrored)
    assert desk.cursor == (960, 540)
    desk.hold(1, face(yaw=9 if mirrored else -9, pitch=4.5))
    assert desk.cursor == pytest.approx((960 + 480, 540 - 240), abs=20)


@pytest.mark.parametrize("click", ["blink", "dwell"])
def test_at_rest_nothing_moves_or_clicks(click):
    desk, rng = Desk(click=click), np.random.default_rng(0)
    events = desk.opening + desk.play([face(*rng.normal(0, 0.25, 2))] for _ in range(1800))
    assert events == ["found"] and desk.moves == 1


def test_dwell_clicks_once_a_move_and_not_for_a_sinking_head():
    desk = Desk(click="dwell")
    assert desk.hold(0.9, face(5)) == [] and desk.hold(20, face(5)) == ["click"]
    assert desk.play([face(5, -t / 200)] for t in range(1500)) == [] and desk.cursor[1] > 900
    assert desk.hold(3, face(0)) == ["click"]


def test_looking_away_neither_clicks_nor_shifts_the_range():
    desk = Desk(click="dwell")
    assert desk.hold(10, face(50)) == [] and desk.cursor[0] == 0
    desk.hold(0.5, face())
    assert desk.cursor == pytest.approx((960, 540), abs=30)


@pytest.mark.parametrize(
    ("seconds", "meant"),
    [(0.15, []), (0.45, []), (0.9, ["click"]), (2.4, ["recentred"]), (4, ["paused"]), (30, ["paused"])],
)
def test_what_shut_eyes_mean(seconds, meant):
    assert [event for event in Desk().shut(seconds) if event != "tick"] == meant


def test_low_lids_a_moving_head_and_eyes_shut_from_the_start_are_no_click():
    desk = Desk()
    assert desk.hold(1, face(lids=0.3)) + desk.hold(1, face()) == []
    assert desk.play([face(pitch=-t / 2, lids=0.05)] for t in range(30)) + desk.hold(1, face()) == []
    desk = Desk(first=face(lids=0.05))
    assert desk.opening + desk.hold(1, face()) == ["found"]


def test_a_blink_clicks_where_the_cursor_was_before_the_lids_dragged_it():
    desk = Desk()
    desk.hold(0.1, face(pitch=-3))
    assert desk.cursor[1] > 580
    desk.hold(0.9, face(pitch=-3, lids=0.05))
    while "click" not in desk.play([[face()]]):
        assert desk.time_s < 5
    assert desk.cursor == (960, 540)


def test_an_ordinary_blink_does_not_twitch_the_cursor():
    desk = Desk()
    desk.hold(0.2, face(1.5, -3.5, lids=0.05))
    desk.hold(0.2, face(1.2, -0.6))  # the mesh that was fitted as the eyes opened is carried for this long
    desk.hold(1, face())
    assert desk.moves == 1


def test_recentre_pause_and_resume():
    desk = Desk()
    desk.hold(1, face(10))
    desk.shut(2.4, yaw=10)
    assert desk.cursor == (960, 540)
    desk.hold(2, face(10))
    assert desk.hold(3, face(10, roll=28)) == ["paused"]
    assert "click" not in desk.hold(2, face(-5)) + desk.shut(1, yaw=-5) and desk.cursor == (960, 540)
    assert desk.shut(4, yaw=-5)[-1] == "resumed" and desk.cursor == (960, 540)
    desk.hold(1, face(-10))
    assert desk.cursor[0] > 1150


def test_a_lost_face_stops_the_cursor_and_the_dwell():
    desk = Desk(click="dwell")
    desk.hold(0.8, face(5))
    before = desk.cursor
    assert desk.hold(2) == ["lost"] and desk.cursor == before
    assert desk.hold(5, face(5)) == ["found"]


def test_a_second_face_never_takes_over_but_the_user_returns():
    desk, other = Desk(), face(10, id=1, place=(0.1, 0, 0.45))
    desk.hold(2, other, face())
    assert desk.hold(30, other) == ["lost"] and desk.moves == 1
    assert desk.hold(2, other, face(id=2)) == ["found"]


def test_a_real_mouse_comes_first():
    desk = Desk(click="dwell")
    desk.cursor = (100, 200)
    assert desk.hold(1, face(8)) + desk.hold(5, face(8)) == ["yielded"] and desk.cursor == (100, 200)
    desk.hold(0.5, face(3))
    assert desk.cursor == pytest.approx((100 + 267, 200), abs=20)


def test_gaps_and_unequal_monitors_are_crossed_both_ways():
    monitors = Monitors([MAIN, SMALL, ABOVE])
    assert monitors.moved(1915 + 20j, 10) == (2206 + 300j, 0)
    assert monitors.moved(2206 + 300j, -10) == (1915 + 300j, 0)
    assert monitors.moved(10 + 2j, -5j) == (400 - 136j, 0)
    assert monitors.moved(10 + 1070j, 20j) == (10 + 1079j, 11j)
    assert monitors.moved(2300 + 305j, -20j) == (2300 + 300j, -15j)


@given(st.lists(st.complex_numbers(max_magnitude=4000), max_size=20))
def test_the_cursor_is_always_on_a_monitor(steps):
    monitors, point = Monitors([MAIN, SMALL, ABOVE]), MAIN.middle
    for step in steps:
        point, _ = monitors.moved(point, step)
        assert any(area.nearest(point) == point for area in monitors.areas)


def test_gaze_jumps_between_monitors_and_ignores_noise_and_glances():
    desk, rng = Desk(MAIN, SMALL, mode="gaze", first=face(look=(100, 100))), np.random.default_rng(0)
    desk.play([face(20, look=tuple(rng.normal(100, 12, 2)))] for _ in range(300))
    desk.hold(0.06, face(look=(800, 400)))
    desk.hold(1, face(look=(2000, 100), on=None))
    assert desk.cursor == (200, 200)
    desk.hold(0.3, face(look=(30, 40), on="small"))
    assert desk.cursor == (2230, 340)


def test_the_head_refines_what_the_gaze_found():
    desk = Desk(mode="both", first=face(look=(100, 100)))
    desk.hold(1, face(-8, look=(600, 300)))
    assert desk.cursor == (1200, 600)
    desk.hold(2, face(-10, look=(630, 280)))
    assert desk.cursor == pytest.approx((1255, 600), abs=10)


@pytest.mark.parametrize("options", [{"mode": "gaze"}, {"mode": "nose"}, {"speed": 0}, {"dwell_s": float("nan")}])
def test_bad_options_are_refused(options):
    with pytest.raises(eyeline.EyelineError, match=r"needs a calibration|should be"):
        eyeline.pointer(eyeline.SAMPLE, **options)


WITNESS = """
import json, sys, eyeline
from eyeline.desktop import Desktop
desktop, clicks, events = Desktop(), [], []
with desktop.listening(clicks.append):
    eyeline.pointer(sys.argv[1], on_event=events.append, **json.loads(sys.argv[2]))
print(json.dumps([clicks, events, desktop.cursor_px]))
"""


def witnessed(screen, video, **options):
    command = [sys.executable, "-c", WITNESS, video, json.dumps(options)]
    return json.loads(subprocess.run(command, env=screen, check=True, stdout=subprocess.PIPE, timeout=60).stdout)


def test_a_long_blink_clicks_the_real_mouse_and_a_short_one_does_not(screen, tmp_path):
    shut = min(
        (2.9 + i / RATE for i in range(8)), key=lambda t: eyeline.Tracker().update(person(0, t), 0).faces[0].eye_open
    )
    script = [(3.6, 60), (shut, 5), (3.6, 12), (shut, 24), (3.6, 12)]
    video = write_video(tmp_path / "v.mp4", [person(0, time_s) for time_s, count in script for _ in range(count)])
    clicks, events, _ = witnessed(screen, str(video))
    assert events == ["found", "tick", "click"] and clicks == [pytest.approx([512, 384], abs=15)]


def test_a_turned_head_moves_the_real_cursor_and_dwells(screen, tmp_path):
    sitter, camera, frames = Portrait(astronaut()), Camera.from_fov((480, 360), 65), []
    for yaw_deg, count in [(0, 60), (-3, 1), (-6, 1), (-9, 1), (-12, 35)]:
        frames += [
            filmed(camera, [(sitter, Pose((0, 0, 0.5), head_deg=(yaw_deg, 0, 0)))], np.random.default_rng(0))
        ] * count
    clicks, _, cursor = witnessed(screen, str(write_video(tmp_path / "v.mp4", frames)), click="dwell", dwell_s=0.5)
    assert clicks == [pytest.approx(cursor, abs=15)] and cursor == pytest.approx([512 + 12 * 1024 / 36, 384], abs=100)


def test_the_command_says_what_it_sees(screen, tmp_path):
    video = write_video(tmp_path / "v.mp4", [person(0)] * 25 + [np.full_like(person(0), 110)] * 15)
    done = subprocess.run([*COMMAND, "pointer", video], env=screen, capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == ["Following your face.", "No face: the cursor waits."]


def test_gaze_moves_the_real_cursor_on_a_screen_of_another_resolution(screen, tmp_path):
    sitter, rng = Portrait(astronaut()), np.random.default_rng(0)
    calibrated(sitter, rng).save(tmp_path / "me.json")
    video = write_video(tmp_path / "v.mp4", [picture(sitter, 1600 + 270j, -6j, rng)] * 35)
    _, _, cursor = witnessed(screen, str(video), mode="gaze", profile=str(tmp_path / "me.json"))
    assert cursor == pytest.approx([1600 * 1024 / 1920, 270 * 768 / 1080], abs=50)
