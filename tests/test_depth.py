"""RGB-D and stereo recordings, against a rendered bust whose poses and shape are known."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

import eyeline
from benchmarks.depth import BIWI, errors, pose_of
from eyeline.depth.align import Constraint
from eyeline.depth.tracker import HybridTracker
from eyeline.errors import EyelineError
from eyeline.faces.search import Search
from eyeline.geometry.motion import motion, turn_deg
from eyeline.media.calibration import read_intrinsics
from eyeline.picture import ArrayPicture
from eyeline.pipelines.ranging import depth_shot, head_from_depth, sighting
from eyeline.pipelines.scan_turn import scan_turn
from tests.clips import frame_times_s, person, write_video
from training.render.rgbd import KINECT, Bust, turn, write_frames

TRUTHS = turn(22, 1.4, 0.85, np.random.default_rng(1))  # to 75° and back
XYZ = ["head_x_m", "head_y_m", "head_z_m"]


@pytest.fixture(scope="module")
def bust():
    return Bust(person(0), np.random.default_rng(0))


@pytest.fixture(scope="module")
def frames(bust):
    return list(bust.kinect(TRUTHS))


@pytest.fixture(scope="module")
def pairs(bust):
    return list(bust.stereo(TRUTHS[:3]))


@pytest.fixture(scope="module")
def recording(frames, tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("turn"), ("rgb", "depth"), frames)


@pytest.fixture
def short(frames, tmp_path):
    return write_frames(tmp_path / "in", ("rgb", "depth"), frames[:3])


def off_mm(table):
    return 1000 * np.linalg.norm(table[XYZ].to_numpy(float) - np.array(TRUTHS)[table.frame, :3, 3], axis=1).max()


def followed(frames, **options):
    tracker = eyeline.Tracker(camera=KINECT, **options)
    return [tracker.update(rgb, index / 30, depth_m=depth_m).faces for index, (rgb, depth_m) in enumerate(frames)]


def test_a_fast_turn_under_changing_light(recording):
    found = errors([pose_of(each.main_face.head) for each in eyeline.track(recording)], TRUTHS)
    assert found["motion, °"] < 1 and found["mm"] < 3 and found["worst frame, °"] < 3


def test_both_constraints_beat_either(frames):
    shots = [depth_shot(ArrayPicture(rgb), depth_m, KINECT) for rgb, depth_m in frames]
    face = sighting(Search().in_photo(shots[0].picture)[0], KINECT)

    def error_deg(constraints):
        tracker, apart_deg = HybridTracker(constraints), []
        tracker.update(shots[0], 0, face)
        offset = np.linalg.inv(tracker.camera_from_model) @ TRUTHS[0]
        for index in range(1, len(shots)):
            tracker.update(shots[index], index / 30, None)
            apart_deg.append(turn_deg(tracker.camera_from_model @ offset, TRUTHS[index]))
        return np.mean(apart_deg)

    assert error_deg(Constraint.BOTH) < min(error_deg(Constraint.ICP), error_deg(Constraint.FLOW), 1)


def test_key_frames_stop_drift(frames):
    there_and_back = [0, 1, 2, 3, 4, 3, 2, 1] * 5 + [0]
    faces = followed([frames[index] for index in there_and_back], smooth=False)
    assert turn_deg(pose_of(faces[-1][0].head), TRUTHS[0]) < 2


def test_depth_carries_the_head_when_the_light_goes_out_but_not_when_it_leaves(frames):
    dark = [(rgb * (index < 3), depth_m) for index, (rgb, depth_m) in enumerate(frames[:8])]
    *faces, gone = followed([*dark, (dark[-1][0], np.full((480, 640), 1.8))])
    assert [(face.id, face.status) for (face,) in faces[5:]] == [(0, "head_only")] * 3 and not gone
    assert turn_deg(pose_of(faces[-1][0].head), TRUTHS[7]) < 4


def test_a_small_head_is_measured_and_not_guessed(frames):
    rgb, depth_m = frames[0]
    (face,) = eyeline.Tracker(camera=KINECT).update(rgb, depth_m=0.75 * depth_m[::2, ::2]).faces
    assert face.head.position_m[2] == pytest.approx(0.75 * 0.85, abs=0.004)
    with pytest.raises(EyelineError, match="in metres"):
        eyeline.Tracker().update(rgb, depth_m=np.uint16(1000 * depth_m))


def test_colour_that_was_not_registered(frames):
    faces = followed([(np.roll(rgb, (16, -12), (0, 1)), depth_m) for rgb, depth_m in frames[:6]])
    found = errors([pose_of(face.head) for (face,) in faces], TRUTHS[:6])
    assert found["°"] < 3.5 and found["mm"] < 5


def test_the_command_with_an_overlay(cli, short):
    for _ in range(2):  # the first run's outputs lie in the recording
        assert cli("track", "in", "-o", "in/t.csv", "--overlay", "in/o.mp4", "--fps", 10).exit_code == 0
    table = pd.read_csv(short / "t.csv")
    assert list(table.source) == ["in"] * 3 and off_mm(table) < 4
    assert list(table.time_s) == frame_times_s(short / "o.mp4") == [0, 0.1, 0.2]
    assert "is also an input" in cli("track", "in", "--overlay", "in/depth/0001.png").output


def test_tum_names_times_and_scale(frames, tmp_path):
    for kind, lag_s in (("rgb", 0), ("depth", 0.011)):
        (tmp_path / kind).mkdir()
        names = [f"{1305031102.175304 + lag_s + index / 30:.6f}" for index in range(3)]
        for name, (rgb, depth_m) in zip(names, frames, strict=False):
            cv2.imwrite(str(tmp_path / kind / f"{name}.png"), np.uint16(5000 * depth_m) if lag_s else rgb[..., ::-1])
        (tmp_path / f"{kind}.txt").write_text("# time file\n" + "".join(f"{n} {kind}/{n}.png\n" for n in names))
    table = eyeline.track_table(tmp_path, camera=KINECT)
    assert off_mm(table) < 4 and table.time_s[0] == pytest.approx(1305031102.175304, abs=1e-6)


def test_a_wrong_scale_is_an_error_and_a_bad_map_costs_one_frame(cli, short):
    result = cli("track", "in", "-o", "t.csv", "--depth-scale", 5000)
    assert result.exit_code == 1 and "check --depth-scale" in result.output
    (short / "depth/0001.png").write_bytes(b"broken")
    result = cli("track", "in/rgb", "--depth", "in/depth", "-o", "t.csv")
    assert result.exit_code == 1 and "0001.png: truncated or damaged" in result.output
    assert json.loads((short.parent / "t.csv.json").read_text())["settings"]["depth"]["unmeasured_frames"] == {
        "0": [[1, 1]]
    }
    table = pd.read_csv("t.csv")
    assert off_mm(table.drop(1)) < 4 and table.loc[1, XYZ].isna().all() and table.head_yaw_deg.notna().all()


def test_photos_filed_under_those_names_stay_photos(short):
    shutil.copytree(short / "rgb", short / "depth", dirs_exist_ok=True)
    assert eyeline.track_table(short).source.nunique() == 6


@pytest.mark.parametrize(
    "text", ["500 510 320 240", "fx=500, fy=510\r\ncx=320, cy=240 # 640", "5e2 0 320 0\n0 510 240 0\n0 0 1 0\n0 0 0 1"]
)
def test_intrinsics_as_people_write_them(tmp_path, text):
    (tmp_path / "k.txt").write_text(text)
    assert read_intrinsics(tmp_path / "k.txt", (640, 480)).matrix[:2].tolist() == [[500, 0, 320.5], [0, 510, 240.5]]
    with pytest.raises(EyelineError, match="far from the middle"):
        read_intrinsics(tmp_path / "k.txt", (1280, 960))


def test_stereo_as_folders_as_videos_and_side_by_side(cli, pairs, tmp_path):
    write_frames(tmp_path / "in", ("left", "right"), pairs)
    write_video(tmp_path / "l.mp4", [left for left, _ in pairs])
    write_video(tmp_path / "r.mp4", [right for _, right in pairs])
    write_video(tmp_path / "both.mp4", [np.hstack(pair) for pair in pairs])
    for words in (["in"], ["l.mp4", "--right", "r.mp4"], ["both.mp4"]):
        assert cli("track", *words, "--stereo", "in/rig.yml", "-o", "t.csv").exit_code == 0
        assert off_mm(pd.read_csv("t.csv")) < 5
    assert "is --right missing" in cli("track", "l.mp4", "--stereo", "in/rig.yml").output
    assert "which camera is the left" in cli("track", "r.mp4", "--right", "l.mp4", "--stereo", "in/rig.yml").output


def test_a_scan_lies_on_the_true_head(bust, recording):
    solid = scan_turn(recording)
    apart_mm, nearest = KDTree(bust.head.points_mm.reshape(-1, 3)).query(1000 * solid.points_m)
    assert apart_mm.mean() < 2 and np.ptp(solid.points_m, axis=0).min() > 0.13
    assert np.corrcoef(bust.head.colours.reshape(-1, 3)[nearest, 0], solid.colours[:, 0])[0, 1] > 0.7


def test_depth_alone(frames):
    assert turn_deg(pose_of(head_from_depth(frames[3][1], KINECT)), TRUTHS[3]) < 5
    assert head_from_depth(np.zeros((480, 640)), KINECT) is None
    assert head_from_depth(frames[0][1] * (np.arange(480) > 330)[:, None], KINECT) is None


def test_real_kinect_frames(data):
    table = eyeline.track_table(data / "biwi/rgbd")
    assert len(table) == 5 and table.head_z_m.between(0.855, 0.88).all() and np.ptp(table.head_yaw_deg) < 1
    truth = motion(np.loadtxt(data / "biwi/labelled/1/1.txt")[:3], 0)
    depth_m = cv2.imread(str(data / "biwi/labelled/1/1_mm.png"), cv2.IMREAD_UNCHANGED) / 1000
    assert turn_deg(pose_of(head_from_depth(depth_m, BIWI)), truth) < 6


def test_a_plain_run_loads_none_of_it():
    code = "import sys, eyeline; eyeline.track; eyeline.Tracker; print({'scipy', 'eyeline.depth'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_scene_and_a_profile_apply_to_measured_heads(short, tmp_path):
    wall = 'format_version = 1\n[camera]\nposition_m = [0, 1.5, 0]\n[[surface]]\nname = "wall"\n'
    (tmp_path / "s.toml").write_text(wall + "size_m = [2, 2]\ncentre_m = [0, 1.5, 0]\n")
    profiles = None, eyeline.Profile(gaze_offset_deg=(10, 0))
    plain, offset = (eyeline.track_table(short, scene=tmp_path / "s.toml", profile=each) for each in profiles)
    assert off_mm(offset) < 4 and plain.surface[0] == "wall"
    assert abs(plain.surface_x_m[0] - offset.surface_x_m[0]) == pytest.approx(0.85 * np.tan(np.radians(10)), abs=0.03)
