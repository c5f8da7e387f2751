"""The renderer against the product, and the table that fine-tuning reads. Neither needs PyTorch."""

import numpy as np
import pytest

import eyeline
from eyeline.faces.search import Search
from eyeline.gaze.reader import EyeReader
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.picture import ArrayPicture
from tests.clips import person
from training.gaze.labels import read_labels
from training.iris import IrisFinder
from training.render.face import Shot, render
from training.render.sitter import measure


@pytest.fixture(scope="module")
def sitter():
    picture = ArrayPicture(person(0))
    points_px = Search().in_photo(picture)[0].points_px
    return measure(picture, points_px, IrisFinder()(picture, points_px))


def read(result):
    points_px = np.zeros((468, 2))
    points_px[EYE_CORNERS] = result.corners_px
    return EyeReader()(ArrayPicture(result.grey), points_px, np.eye(3))


def test_a_pair_differs_only_around_the_eyes(sitter):
    a, b = (render(sitter, Shot(3, (15, -5), gaze_deg, glasses=True)).grey for gaze_deg in [(0, 0), (15, -15)])
    changed = np.abs(a.astype(int) - b) > 4
    assert changed[20:60].any() and not changed[85:].any()


@pytest.mark.parametrize("head_yaw_deg", [-30, 0, 30])
def test_eyes_on_the_lens_read_so_while_the_head_turns(sitter, head_yaw_deg):
    gazes_deg = [read(render(sitter, Shot(seed, (head_yaw_deg, 0)))).gaze_deg for seed in range(12)]
    assert np.mean(gazes_deg, axis=0) == pytest.approx((0, 0), abs=7)


def test_a_wink_shuts_one_eye(sitter):
    result = render(sitter, Shot(0, closure=(1, 0)))
    shut, wide = read(result).each_eye_open
    assert result.apertures_mm[0] < 0.1 and shut < 0.2 < 0.5 < wide


def test_a_hand_over_both_eyes_leaves_only_the_head(sitter):
    renders = [render(sitter, Shot(seed, hand=True)) for seed in range(40)]
    statuses = [read(result).status for result in renders if result.visible.max() < 0.05]
    assert len(statuses) > 5 and statuses.count("head_only") > 0.9 * len(statuses)


@pytest.mark.parametrize(
    "text",
    [
        "file,yaw,pitch\na.jpg,1.5,-2\n",
        "\ufeffMy study\r\n\r\nPitch; File ;YAW\r\n\N{MINUS SIGN}2;a.jpg;1,5\r\n;;\r\n",
        'file\tyaw\tpitch\tnote\n"a.jpg"\t1.5°\t-2\tx\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "l.csv").write_text(text, "utf-8")
    assert read_labels(tmp_path / "l.csv", ("yaw", "pitch")) == {tmp_path / "a.jpg": (1.5, -2)}


@pytest.mark.parametrize("row", ["b.jpg,1,2", "a.jpg,left,2", "a.jpg,1", "a.jpg,200,2", "a.jpg,1,5,2,5"])
def test_a_bad_label_names_its_line(tmp_path, row):
    (tmp_path / "a.jpg").touch()
    (tmp_path / "l.csv").write_text(f"file,yaw,pitch\n{row}\n")
    with pytest.raises(eyeline.InputError, match="line 2"):
        read_labels(tmp_path / "l.csv", ("yaw", "pitch"))
