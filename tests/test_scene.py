"""Scene files, and where looks land in them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import eyeline
from eyeline import Scene, Status
from eyeline.cli.scenes import _TEMPLATES
from eyeline.pipelines.settings import Settings
from eyeline.scene import TEMPLATES
from tests.viewers import scene_point_m, viewer

SHELF = Scene.template("shelf")
POSTER = '[camera]\nposition_m = [0, 0, 0]\n[[surface]]\nname = "p"\nsize_m = [2, 1]\ncentre_m = [0, -0.3, 0]\n'


def look_of(scene, face, time_s=0):
    return Settings(scene=scene).aimer()(face, time_s)


def angles(limit_deg):
    return st.fixed_dictionaries(dict.fromkeys(("turn_deg", "tilt_deg", "roll_deg"), st.floats(-limit_deg, limit_deg)))


@given(angles(25), angles(35), st.booleans(), st.tuples(*[st.floats(0.01, 0.99)] * 2), st.floats(-0.3, 0.3), angles(30))
def test_the_point_is_exact(mount, placed, mirrored, share, across_m, head):
    surface = {"name": "s", "size_m": [0.5, 0.3], "centre_m": [0.1, 1, 0], "pixels": [1000, 600], **placed}
    camera = {"position_m": [0, 1.2, 0.02], "mirrored": mirrored, **mount}
    scene = Scene.from_record({"camera": camera, "surface": [surface]})
    face = viewer(scene, (across_m, 1.1, 0.7), scene_point_m(scene.surface(), share), head_deg=tuple(head.values()))
    assert look_of(scene, face).screen_px == pytest.approx(np.multiply(share, (1000, 600)), abs=0.05)


def test_every_cell_from_each_of_the_nine_positions():
    aim = Settings(scene=SHELF).aimer()
    for x_m in (-0.5, 0, 0.5):
        for z_m in (0.75, 1, 1.5):
            for row, column in np.ndindex(6, 6):
                point_m = scene_point_m(SHELF.surface(), ((column + 0.5) / 6, (row + 0.5) / 6))
                assert aim(viewer(SHELF, (x_m, 1.6, z_m), point_m), 0).region == f"{'ABCDEF'[column]}{row + 1}"


def test_a_regions_probability_is_the_share_of_the_normal_law_in_it():
    def probability(point_m):
        return look_of(SHELF, viewer(SHELF, (point_m[0], point_m[1], 1), point_m)).region_probability

    # 2° at 1 m is 35 mm, so the middle of a cell is 2.4 and 3.3 deviations from its sides.
    assert probability((0.085, 1.385, 0)) == pytest.approx(0.98, abs=0.02)
    assert probability((0.001, 1.385, 0)) == pytest.approx(0.5, abs=0.05)
    assert probability((0.001, 1.499, 0)) == pytest.approx(0.25, abs=0.05)


def test_the_head_takes_over_but_not_for_a_blink():
    def face(status, pitch_deg=0):
        return viewer(SHELF, (0, 1.5, 1), (0.3, 1.7, 0), head_deg=(0, pitch_deg, 0), status=status)

    eyes, head = look_of(SHELF, face(Status.OK)), look_of(SHELF, face(Status.HEAD_ONLY, -30))
    assert (eyes.aim, head.aim) == ("eyes", "head") and head.sd_m > 4 * eyes.sd_m
    assert head.point_m == pytest.approx((0.51, 0.46 + np.tan(np.radians(30))), abs=1e-3)
    aim = Settings(scene=SHELF).aimer()
    assert aim(face(Status.BLINK), 0) is aim(face(Status.BLINK), 0.3) is None
    assert aim(face(Status.BLINK), 0.6).aim == look_of(SHELF, face(Status.BLINK, -25)).aim == "head"


def test_the_nearest_surface_hides_the_rest_and_has_no_back():
    def scene(**sign):
        record = SHELF.record()
        record["surface"].append({"name": "sign", "size_m": [0.2, 0.2], "centre_m": [0, 1.2, 0.2], **sign})
        return Scene.from_record(record)

    face = viewer(SHELF, (0, 1.5, 1), (0, 1.2, 0.2))
    assert [look_of(scene(turn_deg=turn), face).surface for turn in (0, 180)] == ["sign", "shelf"]
    assert look_of(SHELF, viewer(SHELF, (0, 1.5, 1), (2, 1.2, 0))) == eyeline.Look("eyes")


def test_named_regions_come_before_cells():
    regions = [{"name": "a", "box_px": [0, 0, 50, 50]}, {"name": "b", "polygon_cm": [[0, 0], [200, 0], [0, 100]]}]
    surface = {"name": "p", "size_m": [2, 1], "centre_m": [0, 0, 0], "pixels": [200, 100], "grid": [28, 1]}
    scene = Scene.from_record({"camera": {"position_m": [0, 0, 0]}, "surface": [surface | {"region": regions}]})
    points_m = np.array([[0.4, 0.4], [0.6, 0.4], [1.99, 0.9], [2.1, 0.5], [np.nan, 0]])
    assert scene.surface().region_at(points_m).tolist() == ["a", "b", "AB1", None, None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_scene_as_people_type_it(tmp_path, encoding):
    typed = POSTER.replace("size_m = [2, 1]", 'Size_CM = [200, "100"]').replace("centre_m", "center-m")
    (tmp_path / "a.toml").write_text(
        typed.replace('"p"', '"café"').replace("[camera]", "[Camera]"), encoding, newline="\r\n"
    )
    (tmp_path / "b.toml").write_text(POSTER.replace('"p"', '"café"'), "utf-8")
    assert Scene.load(tmp_path / "a.toml") == Scene.load(tmp_path / "b.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POSTER.replace("size_m", "sizes_m"), "`surface` 1: has no field `sizes_m`; did you mean `size_m`?"),
        (POSTER.replace("[2, 1]", "[2, -1]"), "`surface` 1, `size_m` 2: should be greater"),
        (POSTER.replace("[2, 1]", "[2, nan]"), "`size_m` 2"),
        (POSTER.replace("[2, 1]", "[0,31, 0,17]"), "`size_m`"),
        (POSTER.replace("position_m = [0, 0, 0]", ""), "`camera`, `position_m`: is missing"),
        (POSTER + 'kind = "screen"', "`pixels` is missing"),
        (POSTER + '[[surface.region]]\nname = "r"\nbox_m = [0, 0, 400, 300]', "'r', lies beyond the surface"),
        (POSTER + '[[surface.region]]\nname = "r"\npolygon_m = [[0, 0], [1, 1], [1, 0], [0, 1]]', "crosses itself"),
        (POSTER + POSTER[POSTER.index("[[") :], "two surfaces have the `name` 'p'"),
        ("format_version = 9\n" + POSTER, "upgrade eyeline"),
        (POSTER + "grid = 6 x 6", "line 7"),
        ("", "empty"),
    ],
)
def test_a_wrong_scene_names_the_field(cli, tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    result = cli("scene", "s.toml")
    assert result.exit_code == 1 and "s.toml: " in result.stderr and message in result.stderr


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_template_is_written_drawn_and_saved_whole(cli, tmp_path, template):
    assert template in _TEMPLATES and cli("scene", "s.toml", "--new", template).exit_code == 0
    assert len(Image.open(tmp_path / "s-plan.png").getcolors(9999)) > 20
    assert "already exists" in cli("scene", "s.toml", "--new", template).stderr
    Scene.load("s.toml").save("again/s.toml")
    assert Scene.load("again/s.toml") == Scene.template(template)


def test_a_photo_is_found_beside_its_scene_and_seen_square_on(tmp_path):
    photo = np.zeros((100, 200, 3), np.uint8)
    photo[20:80, 50:100], photo[20:80, 100:150] = (255, 0, 0), (0, 0, 255)
    Image.fromarray(photo).save(tmp_path / "p.png")
    (tmp_path / "s.toml").write_text(
        POSTER + 'picture = "p.png"\npicture_corners_px = [[50, 20], [150, 20], [150, 80], [50, 80]]'
    )
    Scene.load(tmp_path / "s.toml").save(tmp_path / "moved/s.toml")
    assert "../p.png" in (tmp_path / "moved/s.toml").read_text()
    flat = Scene.load(tmp_path / "moved/s.toml").surface().backdrop()
    assert flat[20, 20].tolist() == [255, 0, 0] and flat[-20, -20].tolist() == [0, 0, 255]


def test_track_gives_each_face_its_own_region_and_keeps_names_as_text(cli, tmp_path):
    regions = '[[surface.region]]\nname = "=left"\nbox_m = [0, 0, 0.9, 1]\n'
    regions += '[[surface.region]]\nname = "right"\nbox_m = [1.1, 0, 2, 1]'
    (tmp_path / "s.toml").write_text(POSTER + regions)
    cli("track", eyeline.SAMPLE, "--scene", "s.toml", "-o", "t.csv")
    regions = pd.read_csv("t.csv").set_index(["frame", "face_id"]).region
    # They start with looks to image right and at the lens, and then both look to image left.
    assert regions[10, 0] == "'=left" and pd.isna(regions[10, 1]) and regions[28, 0] == regions[28, 1] == "right"
