"""Calibration: against exact viewers, through the command, on a virtual screen, and on a real recording."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import eyeline
from eyeline import EyelineError, Profile, Scene, Status
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.pipelines.settings import Settings
from eyeline.surfaces.calibrator import Mark
from eyeline.surfaces.routine import routine
from tests.clips import person, write_video
from tests.conftest import COMMAND
from tests.viewers import observed, scene_point_m, viewer

HD = (1920, 1080)
GRID = [(x, y) for x in (0.05, 0.35, 0.65, 0.95) for y in (0.05, 0.5, 0.95)]
STORED = Path(__file__).with_name("stored")


def desk(centre_m=(0.01, -0.19, 0.01), mirrored=False):
    screen = {"name": "screen", "size_m": [0.53, 0.3], "centre_m": centre_m, "pixels": HD}
    return Scene.from_record(
        {"camera": {"position_m": [0, 0, 0], "tilt_deg": -7, "mirrored": mirrored}, "surface": [screen]}
    )


def looking(scene, share, rng, offset_deg=(3, -5), gain=1.0, surface=None):
    eyes_m = rng.normal((0, -0.1, 0.65), (0.06, 0.03, 0.05))
    point_m = scene_point_m(scene.surface(surface), share)
    return viewer(scene, eyes_m, point_m, lambda gaze: gaze * gain + offset_deg, (*rng.normal(0, 8, 2), 0))


def calibrated(scene, shares, settings, **misreading):
    calibrator, rng = calibrator_for(settings), np.random.default_rng(0)
    for share in shares * 4:
        calibrator.add(observed(looking(scene, share, rng, **misreading)), Mark(0, share))
    return calibrator


def error_px(scene, settings, **misreading):
    rng = np.random.default_rng(1)
    shares = rng.uniform(0.05, 0.95, (30, 2))
    points_px = [settings.aimer()(looking(scene, share, rng, **misreading), 0).screen_px for share in shares]
    return np.hypot(*(points_px - shares * settings.stage.screen_px).T).mean()


def test_one_target_fixes_the_offset():
    profile = calibrated(desk(), [(0.5, 0.5)], Settings(scene=desk())).profile()
    assert profile.gaze_offset_deg == pytest.approx((3, -5), abs=0.02)
    assert profile.calibration.accuracy.median_deg is None
    assert error_px(desk(), Settings(profile=profile)) < 12 < 200 < error_px(desk(), Settings(scene=desk()))


@pytest.mark.parametrize("scene", [desk(), desk((0, 0.17, 0)), desk((-0.3, 0, 0)), desk(mirrored=True)])
def test_an_unknown_screen_is_found_wherever_the_camera_is_while_the_head_moves(scene):
    profile = calibrated(scene, GRID, Settings(screen_px=HD), gain=0.9).profile()
    assert error_px(scene, Settings(profile=profile), gain=0.9) < 25
    assert profile.calibration.accuracy.median_px < 30 and profile.gaze_offset_deg is None


def test_blinks_and_stray_looks_are_left_out():
    calibrator, rng = calibrated(desk(), GRID, Settings(screen_px=HD)), np.random.default_rng(2)
    calibrator.add(observed(replace(looking(desk(), GRID[0], rng), status=Status.BLINK, cues=None)), Mark(0, GRID[0]))
    calibrator.add(observed(looking(desk(), (0.5, 0.5), rng)), Mark(0, GRID[1]))
    for _ in range(4):
        calibrator.add(observed(looking(desk(), (0.1, 0.9), rng)), Mark(0, (0.8, 0.3)))
    profile = calibrator.profile()
    assert (profile.calibration.accuracy.unread, profile.calibration.accuracy.stray) == (1, 5)
    assert error_px(desk(), Settings(profile=profile)) < 20


def test_looks_that_ignore_the_targets_make_no_profile():
    for wander in (0, 0.5):
        calibrator, rng = calibrator_for(Settings(screen_px=HD)), np.random.default_rng(0)
        for share in GRID * 2:
            calibrator.add(observed(looking(desk(), 0.5 + rng.uniform(-wander, wander, 2), rng)), Mark(0, share))
        with pytest.raises(EyelineError, match="did not follow the targets"):
            calibrator.profile()


def test_four_corners_find_a_screen_and_know_their_error():
    scene, corners = desk((0, 0.17, 0)), [(0.1, 0.1), (0.9, 0.9), (0.1, 0.9), (0.9, 0.1)]
    profile = calibrated(scene, corners, Settings(screen_px=HD)).profile()
    assert error_px(scene, Settings(profile=profile)) < 60 and profile.calibration.accuracy.median_px < 120


@pytest.mark.parametrize(("jitter_deg", "limit_px"), [(1.5, 40), (6, 250)])
def test_many_jittery_frames_of_each_target_neither_shrink_the_gaze_nor_are_refused(jitter_deg, limit_px):
    calibrator, rng = calibrator_for(Settings(screen_px=HD)), np.random.default_rng(0)
    for share in GRID * 24:
        face = looking(desk(), share, rng, offset_deg=rng.normal((3, -5), jitter_deg))
        calibrator.add(observed(face), Mark(0, share))
    assert error_px(desk(), Settings(profile=calibrator.profile())) < limit_px


def test_more_looks_follow_a_drift():
    profile = calibrated(desk(), GRID, Settings(screen_px=HD)).profile()
    refined = calibrated(desk(), GRID[3:6], Settings(profile=profile), offset_deg=(5, -2)).profile()
    before, after = (error_px(desk(), Settings(profile=each), offset_deg=(5, -2)) for each in (profile, refined))
    assert after < 25 < 120 < before


def test_named_profiles_survive_display_scaling_and_another_network(home):
    profile = calibrated(desk(), GRID, Settings(screen_px=HD)).profile()
    profile.save("at my desk")
    assert Profile.load(home / "profiles/at my desk.json") == profile
    assert error_px(desk(), Settings(profile="at my desk", screen_px=(1280, 720))) < 15
    other = profile.calibration.model_copy(update={"model_sha256": "0", "model_weights": [(9, 9)] * 5})
    assert error_px(desk(), Settings(profile=replace(profile, calibration=other))) < 20


def test_a_calibration_moves_only_the_surfaces_that_it_saw():
    typed = desk((0.04, -0.19, 0))
    profile = calibrated(desk(), GRID, Settings(scene=typed)).profile()
    assert error_px(desk(), Settings(scene=typed, profile=profile)) < 20
    moved = desk((0.3, -0.19, 0))
    assert Settings(scene=moved, profile=profile).stage.targets[0].plate.corner_m[0] == pytest.approx(-0.035)


def test_refining_without_the_scene_keeps_the_tie_to_it():
    scene = Scene.template("two-monitors")
    calibrator, rng = calibrator_for(Settings(scene=scene)), np.random.default_rng(0)
    for _ in range(2):
        for share in GRID:  # the second screen is never seen
            calibrator.add(observed(looking(scene, share, rng)), Mark(0, share))
        profile = calibrator.profile()
        calibrator = calibrator_for(Settings(profile=profile))
    seen, unseen = Settings(scene=scene, profile=profile).stage.targets
    assert seen.plate.corner_m.tolist() == list(profile.calibration.surfaces[0].fitted.corner_m)
    assert unseen.plate.corner_m == pytest.approx(unseen.typed.corner_m, abs=1e-5)


def test_two_monitors_and_a_shelf():
    scene, rng = Scene.template("two-monitors"), np.random.default_rng(0)
    calibrator = calibrator_for(Settings(scene=scene))
    for mark, *_ in routine(calibrator.stage, 5):
        calibrator.add(observed(looking(scene, mark.share, rng, surface=scene.surfaces[mark.target].name)), mark)
    look = Settings(profile=calibrator.profile()).aimer()(looking(scene, (0.25, 0.5), rng, surface="right"), 0)
    assert look.surface == "right" and look.screen_px == pytest.approx((480, 540), abs=25)
    hints = [step.hint for step in routine(Settings(scene=Scene.template("shelf")).stage, 9)]
    assert len(set(hints)) == 9 and "Look at the middle of A1 on shelf." in hints


def test_released_profiles_and_scenes_open():
    assert Profile.load(STORED / "profile-1.json") == Profile((-5.1, 0.4), (1.5, -12.0))
    assert error_px(desk(), Settings(profile=STORED / "profile-2.json")) < 20
    assert Scene.load(STORED / "scene-1.toml").surface("right").desktop_px == (1920, 0)


@pytest.fixture
def photos(tmp_path):
    Image.fromarray(person(0, 4.6)).save(tmp_path / "down.png")
    Image.fromarray(person(0, 3.0)).save(tmp_path / "blink.png")


def test_the_command_keeps_what_enrolment_stored(cli, tmp_path, photos):
    Profile((1, 2), (0, -9)).save("me.json")
    (tmp_path / "s.csv").write_text("My targets\n\nFile;X px;Y px\ndown.png;700,0;500\nblink.png;5;5\ngone.png;9;9\n")
    result = cli("calibrate", "--from", "s.csv", "--screen", "1920x1080", "-o", "me.json")
    assert "1 sample of 1 target (1 unread" in result.stdout and "gone.png: no such file" in result.stderr
    assert Profile.load("me.json").partner_deg == (0, -9)
    row = eyeline.track_table("down.png", profile="me.json").iloc[0]
    assert (row.screen_x_px, row.screen_y_px) == pytest.approx((700, 500), abs=15)


def test_a_target_may_lie_just_beside_the_screen(cli, tmp_path, photos):
    (tmp_path / "s.csv").write_text("file,x_px,y_px\ndown.png,700,-100\n")
    assert cli("calibrate", "--from", "s.csv", "--screen", "1920x1080", "-o", "me").exit_code == 0
    assert eyeline.track_table("down.png", profile="me").screen_y_px[0] == pytest.approx(-100, abs=20)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("down.png,2500,9", "--screen 1920x1080 -o p", "line 2: (2500, 9) lies beyond a screen of 1920×1080"),
        ("down.png,,9", "--screen 1920x1080 -o p", "line 2: has no target"),
        ("down.png,1,1\ndown.png,2,2", "--screen 1920x1080 -o p", "line 3: down.png already has another target"),
        ("blink.png,1,1", "--screen 1920x1080 -o p", "could not be read"),
        ("down.png,1,1", "-o p", "--screen"),
        ("down.png,1,1", "--screen 1920x1080 -o s.csv", "is also an input"),
    ],
)
def test_bad_samples(cli, tmp_path, photos, home, rows, options, message):
    (tmp_path / "s.csv").write_text(f"file,x_px,y_px\n{rows}\n")
    result = cli("calibrate", "--from", "s.csv", *options.split())
    assert result.exit_code == 1 and message in result.stderr and not any(home.iterdir())


@pytest.mark.parametrize("words", ["calibrate --from s.csv --screen 1920x1080", "calibrate --clicks", "enrol down.png"])
def test_only_a_profile_gives_way_to_a_profile(cli, tmp_path, photos, words):
    (tmp_path / "s.csv").write_text("file,x_px,y_px\ndown.png,700,500\n")
    (notes := tmp_path / "notes").write_text("measurements")
    assert "notes: exists and is not a profile" in cli(*words.split(), "-o", "notes").stderr
    assert notes.read_text() == "measurements"
    for damaged in ("", '{"form', '{"format": "eyeline-profile", "format_v'):
        notes.write_text(damaged)
        Profile((1, 2)).save("notes")
        assert Profile.load(notes) == Profile((1, 2))


def test_enrolment_takes_a_name_or_a_file(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("eyeline.pipelines.enrol.SETTLE_S", 0.1)
    monkeypatch.setattr("eyeline.pipelines.enrol.MEASURE_S", 0.2)
    video = write_video(tmp_path / "v.mp4", [person(0, 3.6)] * 20)
    assert eyeline.enrol(video, "./me") == Profile.load(tmp_path / "me")
    assert eyeline.enrol(video, "desk") == Profile.load("desk") and not (tmp_path / "desk").exists()


def test_a_click_never_teaches_two_screens(screen):
    script = (
        "import eyeline; eyeline.learn_from_clicks(eyeline.SAMPLE, 'me', scene=eyeline.Scene.template('two-monitors'))"
    )
    assert b"fall on one monitor" in subprocess.run([sys.executable, "-c", script], env=screen, stderr=-1).stderr


def test_on_a_screen_and_then_from_real_clicks(tmp_path, screen):
    video = write_video(tmp_path / "v.mp4", [person(0, 4.6)] * 100)
    subprocess.run([*COMMAND, "calibrate", video, "--targets", "1", "-o", tmp_path / "p.json"], env=screen, check=True)

    def point_px():
        return tuple(eyeline.track_table(video, profile=tmp_path / "p.json").iloc[-1][["screen_x_px", "screen_y_px"]])

    assert point_px() == pytest.approx((512, 384), abs=15)
    script = """
import sys, time, eyeline
from eyeline.pipelines.run import Run
from pynput.mouse import Button, Controller
def clicking(run, frames=Run.__iter__, mouse=Controller()):
    for observation in frames(run):
        if observation.frame % 8 == 7:
            mouse.position = (600, 300)
            mouse.click(Button.left)
            time.sleep(0.03)
        yield observation
Run.__iter__ = clicking
eyeline.learn_from_clicks(*sys.argv[1:])
"""
    subprocess.run([sys.executable, "-c", script, video, tmp_path / "p.json"], env=screen, check=True, timeout=60)
    assert point_px() == pytest.approx((600, 300), abs=20)


def test_a_real_recording(data, tmp_path):
    samples = pd.read_csv(data / "screen/samples.csv").assign(file=lambda t: [data / "screen" / f for f in t.file])
    samples[:30].to_csv(tmp_path / "s.csv")
    tracker = eyeline.Tracker(profile=eyeline.calibrate(samples=tmp_path / "s.csv", screen_px=HD))
    points_px = [tracker.update(np.asarray(Image.open(file))).faces[0].look.screen_px for file in samples.file[30:90]]
    assert np.median(np.hypot(*(points_px - samples[["x_px", "y_px"]][30:90].to_numpy()).T)) < 115
