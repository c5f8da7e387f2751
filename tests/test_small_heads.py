"""Heads that the mesh cannot read: tiny, in profile, in other detectors' boxes, and with context."""

import re

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import eyeline
from eyeline.faces.search import Search
from eyeline.geometry.angles import rotation
from eyeline.head import HandOver
from eyeline.picture import ArrayPicture
from tests.clips import at, person, scene, write_video
from training.head.samples import drawn
from training.render.bust import sculpt_head


@pytest.fixture(scope="module")
def turned():
    """The sample's left person as a bust, about 35 px wide, in a small frame."""
    rgb = person(0)
    bust = sculpt_head(rgb, Search().in_photo(ArrayPicture(rgb))[0].points_px, np.random.default_rng(0))

    def frame(yaw_deg):
        rgba = drawn(bust, rotation(yaw_deg, 0, 0), rotation(yaw_deg / 2, 0, 0), np.random.default_rng(5))
        rgb = rgba[..., :3] + np.uint8((255 - rgba[..., 3:]) * np.array([0.45, 0.55, 0.65]))
        return cv2.resize(cv2.blur(rgb, (2, 2)), None, fx=2, fy=2)

    return frame


@pytest.mark.parametrize("yaw_deg", [-88, 88])
def test_a_profile_gets_a_row(turned, yaw_deg):
    (face,) = eyeline.Tracker().update(turned(yaw_deg)).faces
    assert face.status == "head_only" and face.gaze is None
    assert face.head.yaw_deg == pytest.approx(yaw_deg, abs=15)
    assert face.head.facing == ("far_left" if yaw_deg < 0 else "far_right")


def test_a_turn_to_profile_and_back_keeps_its_id_and_never_jumps(turned):
    tracker, yaws_deg = eyeline.Tracker(), [*range(0, 90, 2), *[90] * 12, *range(90, -1, -2)]
    faces = [tracker.update(turned(yaw_deg), index / 25).faces for index, yaw_deg in enumerate(yaws_deg)]
    assert {tuple(face.id for face in each) for each in faces} == {(0,)}
    seen_deg = np.array([each[0].head.yaw_deg for each in faces])
    assert seen_deg.max() > 76 and abs(np.diff(seen_deg)).max() < 9 and faces[-1][0].gaze


def test_the_difference_between_two_networks_fades():
    hand_over = HandOver()
    turns = [hand_over(rotation(60 + 12 * (i > 2), 0, 0), i > 2, i / 30) for i in range(45)]
    yaws_deg = -Rotation.from_matrix(turns).as_euler("YXZ", degrees=True)[:, 0]
    assert 0 < np.diff(yaws_deg).max() < 1.6 and yaws_deg[-1] == pytest.approx(72, abs=0.1)


def test_tiny_faces_in_a_large_frame():
    places = [(100, 90), (900, 500), (1700, 950)]
    frame = scene((1920, 1080), *[(person(0, scale=0.085), *place) for place in places])
    tracker = eyeline.Tracker()
    in_video = [tracker.update(frame, time_s) for time_s in np.arange(0, 2.5, 0.25)][-1]
    for faces in (eyeline.Tracker().update(frame).faces, in_video.faces):
        assert [face.status for face in faces] == ["head_only"] * 3
        assert all(face.box.x1_px - face.box.x0_px < 20 and face.head.facing == "centre" for face in faces)


def test_given_boxes_take_the_place_of_ours(cli, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(at(3.6)).save(tmp_path / "in/a.png")
    Image.fromarray(at(3.6)).save(tmp_path / "in/b.png")
    (tmp_path / "b.csv").write_text("File;X0 px;Y0 px;X1 px;Y1 px\na.png;2000;0;2100;99\na.png;440;40;760;400\n")
    cli("track", "in", "--boxes", "b.csv", "-o", "t.csv")
    table = pd.read_csv("t.csv")
    assert table.status.tolist() == ["ok", "no_face"] and table.face_id[0] == 1 and table.x0_px[0] > 400

    write_video(tmp_path / "v.mp4", [at(3.6)] * 4)
    (tmp_path / "c.csv").write_text("x0_px,y0_px,x1_px,y1_px\n1,1,9,9\n")
    assert "needs a `frame` column" in cli("track", "v.mp4", "--boxes", "c.csv").stderr
    boxes = pd.DataFrame({"frame": [0, 1, 3], "x0_px": 90, "y0_px": 100, "x1_px": 300, "y1_px": 340})
    assert eyeline.track_table("v.mp4", boxes=boxes).face_id.tolist() == [0, 0, pd.NA, 0]
    with pytest.raises(eyeline.EyelineError, match="left, top, right, bottom"):
        eyeline.track_table("v.mp4", boxes=boxes.assign(x1_px=50))


def test_a_name_that_fits_no_file_is_an_error(cli, tmp_path):
    Image.fromarray(at(3.6)).save(tmp_path / "a.png")
    (tmp_path / "b.csv").write_text("source,x0_px,y0_px,x1_px,y1_px\nother.png,440,40,760,400\n")
    assert "names none of the files" in cli("track", "a.png", "--boxes", "b.csv").stderr


@pytest.fixture
def stand():
    """People who stand in a row and face an advert beside the lens, read with 20° of noise."""
    rng, x_m = np.random.default_rng(0), np.linspace(-4, 4, 400)
    heads = pd.DataFrame({"time_s": 0.0, "face_id": range(400), "head_x_m": x_m, "head_y_m": 0, "head_z_m": 10})
    to_lens, to_advert = (np.arctan2(x - x_m, 10) for x in (0, 5))
    true_deg = np.degrees(to_advert - to_lens) + rng.normal(0, 8, 400)
    return heads.assign(head_yaw_deg=true_deg + rng.normal(0, 20, 400), y0_px=0, y1_px=9.5), true_deg


def test_context_helps_when_it_is_true_and_does_no_harm_when_it_is_not(stand):
    heads, true_deg = stand

    def result(**x_m):
        found = eyeline.attend(heads, pd.DataFrame({"name": list(x_m), "x_m": list(x_m.values()), "y_m": 0, "z_m": 0}))
        return abs(found.context_yaw_deg - true_deg).mean(), found.target.mode()[0]

    alone_deg = abs(heads.head_yaw_deg - true_deg).mean()
    assert result(advert=5, door=-9) == (pytest.approx(0.45 * alone_deg, abs=1.5), "advert")
    assert result(door=-9) == (pytest.approx(alone_deg, abs=0.3), "elsewhere")


def test_a_moving_target_and_a_walker(cli, tmp_path):
    time_s = np.arange(20) / 10
    still = pd.DataFrame({"time_s": time_s, "face_id": 0, "head_x_m": 0, "head_y_m": 0, "head_z_m": 10})
    walker = still.assign(face_id=1, head_x_m=1 - time_s, head_z_m=12 - time_s, head_yaw_deg=-45)
    pd.concat([still.assign(head_yaw_deg=np.degrees(np.arctan(time_s / 2))), walker]).to_csv(tmp_path / "t.csv")
    (tmp_path / "b.csv").write_text("name,time_s,x_m,y_m,z_m\n=ball,2,5,0,5\n=ball,0,0,0,5\n")
    assert cli("attend", "t.csv", "--targets", "b.csv", "-o", "a.csv").exit_code == 0
    assert pd.read_csv("a.csv").target.tolist() == ["'=ball"] * 20 + ["their way"] * 20
    (tmp_path / "b.csv").write_text("name,x_m,y_m,z_m\nball,5,0,5\nball,0,0,5\n")
    assert "needs a `time_s`" in cli("attend", "t.csv", "--targets", "b.csv").stderr


def test_a_crowd_is_counted_by_the_way_that_it_faces(cli, tmp_path, turned):
    frame = np.hstack([cv2.resize(turned(yaw_deg), None, fx=0.5, fy=0.5) for yaw_deg in (0, 5, -40, 45)])
    write_video(tmp_path / "v.mp4", [frame] * 12)
    cli("watch", "v.mp4", "--summary", "s.csv", "--db", "log.db")
    counts = pd.read_csv("s.csv").iloc[0].filter(like="facing")
    assert counts[counts > 0].to_dict() == {"facing_left": 1, "facing_centre": 2, "facing_right": 1}
    cli("track", "v.mp4", "-o", "t.csv")
    for source in ("t.csv", "log.db"):
        cli("report", source, "-o", "r.html")
        assert re.search(r"centre\D+2\D+50", (tmp_path / "r.html").read_text().partition('id="facing"')[2])
