import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree

import eyeline
from benchmarks.shading import errors, fitted, ring
from eyeline.errors import EyelineError
from eyeline.faces.search import Search
from eyeline.geometry.angles import directions
from eyeline.geometry.landmarks import NOSE_TIP, canonical_face
from eyeline.picture import ArrayPicture
from eyeline.pipelines.lights import Lights
from eyeline.shading.integrate import Evidence, integrate
from eyeline.shading.lamps import under_lamps
from eyeline.shading.mould import mould
from eyeline.solids.export import save
from eyeline.solids.light import encoded, linear
from eyeline.solids.mesh import Solid, grid_triangles
from eyeline.solids.raster import rasterise
from tests.clips import person
from training.render.lamplit import CAMERA, Sitting
from training.render.rgbd import Bust, turn, write_frames

trimesh = pytest.importorskip("trimesh")
ANGLES_DEG = ring(4, 40)
TABLE = "file,yaw_deg,pitch_deg\n" + "".join(f"{i}.png,{x:.2f},{y:.2f}\n" for i, (x, y) in enumerate(ANGLES_DEG))


@pytest.fixture(scope="module")
def sitting():
    rgb = person(0)
    points_px = Search(takes_rough=False).in_photo(ArrayPicture(rgb))[0].points_px
    return Sitting.of(rgb, points_px, np.random.default_rng(0))


@pytest.fixture(scope="module")
def lights(sitting):
    return [sitting.light(toward) for toward in directions(ANGLES_DEG)]


@pytest.fixture(scope="module")
def photos(sitting, lights):
    rng = np.random.default_rng(1)
    return [sitting.photo(light, rng) for light in lights]


@pytest.fixture(scope="module")
def face(photos):
    return fitted(photos)


@pytest.fixture
def shoot(tmp_path, photos):
    (folder := tmp_path / "shoot").mkdir()
    for index, photo in enumerate(photos):
        Image.fromarray(photo).save(folder / f"{index}.png", compress_level=1)
    (tmp_path / "lights.csv").write_text(TABLE)
    return folder


def colours(face, photos):
    return np.stack([linear(face.sample(ArrayPicture(photo))) for photo in photos], axis=1)


@given(st.integers(0, 2**32))
def test_a_raster_interpolates_the_nearest_triangle(seed):
    points = np.random.default_rng(seed).uniform(-5, 25, (6, 2))
    raster = rasterise(points, np.repeat([2.0, 1.0], 3), np.arange(6).reshape(2, 3), (20, 16))
    near = rasterise(points, np.ones(6), np.array([[3, 4, 5]]), (20, 16)).covered
    assert np.allclose(raster.of(points)[raster.covered], np.argwhere(raster.covered)[:, ::-1] + 0.5)
    assert np.array_equal(raster.of(np.arange(6.0)) > 2.5, near)


@pytest.mark.parametrize("suffix", [".glb", ".PLY"])
@pytest.mark.parametrize("winding", [1, -1])
def test_a_saved_mesh_is_upright_and_faces_the_viewer(tmp_path, suffix, winding):
    y, x = np.mgrid[-1:1:5j, -1:1:5j].reshape(2, -1)
    dome_m = 0.1 * np.column_stack([x, y, x * x + y * y])
    paint = np.where(y[:, None] < 0, [128, 0, 0], [0, 0, 255]).astype(np.uint8)
    path = tmp_path / f"head{suffix}"
    preview = save(Solid(dome_m, grid_triangles(np.ones((5, 5), bool))[:, ::winding], paint), path)
    mesh = trimesh.load(path, force="mesh", process=False)
    assert np.allclose(mesh.vertices[0], (-0.1, 0.1, -0.2)) and (mesh.face_normals[:, 2] > 0).all()
    assert Image.open(preview).getpixel((600, 100))[0] > 100
    if suffix == ".glb":
        data = path.read_bytes()
        tree = json.loads(data[20 : (end := 20 + int.from_bytes(data[12:16], "little"))])
        view = tree["accessors"][tree["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"]]["bufferView"]
        first = np.frombuffer(data, "<f4", 3, end + 8 + tree["bufferViews"][view]["byteOffset"])
        assert first == pytest.approx([0.216, 0, 0], abs=1e-3)  # linear
    else:
        assert np.array_equal(mesh.visual.vertex_colors[:, :3], paint)


def test_normals_are_right_under_perspective(face):
    normal = np.array([0.48, -0.36, -0.8])
    plane = face.raised(np.log(-0.5 / (face.rays @ normal)) / face.step_rad - face.heights)
    assert abs(plane.normals - normal).max() < 0.005


def test_slopes_integrate_to_their_surface(face):
    bump = 5 * np.exp(-((np.argwhere(face.mask) - len(face.mask) / 2) ** 2).sum(axis=1) / 200)
    evidence = Evidence(face.raised(bump).slopes, np.tile([[2.0, 1], [1, 3]], (len(bump), 1, 1)))
    assert abs(integrate(face, evidence, 1e4).heights - face.heights - bump + bump.mean()).max() < 0.1


def test_known_lights_beat_the_fitted_face(sitting, photos, face):
    relief, albedo = under_lamps(face, colours(face, photos), directions(ANGLES_DEG))
    assert (np.array(errors(relief, sitting)) < 0.6 * np.array(errors(face, sitting))).all()
    truth = linear(face.sample(ArrayPicture(encoded(sitting.albedo))))
    assert np.median(abs(albedo - truth)) < 0.03


def test_a_shadow_and_a_highlight_leave_no_dent(face):
    lamps = directions(ring(6, 35))
    clean = np.maximum(face.normals @ lamps.T, 0)[..., None] * np.array([0.5, 0.4, 0.3])
    spoilt, third = clean.copy(), len(clean) // 3
    spoilt[:third, 0] *= 0.1
    spoilt[-third:, 3] += 0.3
    relief, _ = under_lamps(face, spoilt, lamps)
    assert np.percentile(abs(relief.points_m - face.points_m)[:, 2], 95) < 0.001


def test_a_known_albedo_rescues_lights_that_are_close_together(sitting, face):
    rng, lamps = np.random.default_rng(2), directions(ring(3, 4))
    seen = colours(face, [sitting.photo(sitting.light(toward), rng) for toward in lamps])
    known = colours(face, [encoded(0.6 * sitting.albedo)])[:, 0]
    without_deg, with_deg = (errors(under_lamps(face, seen, lamps, each)[0], sitting)[0] for each in (None, known))
    assert with_deg < 0.85 * without_deg


def test_one_photo_moulds_the_face_toward_the_truth(sitting, lights, face):
    photo = sitting.photo(lights[0], np.random.default_rng(3), ambient=0.25)
    assert errors(mould(face, colours(face, [photo])[:, 0]), sitting)[0] < errors(face, sitting)[0] - 0.3


@pytest.mark.parametrize("words", [["shoot/0.png"], ["shoot", "--lights", "lights.csv"]])
def test_the_command_writes_a_face_in_the_heads_frame(cli, shoot, words):
    assert cli("scan", *words, "--fov", CAMERA.fov_deg, "-o", "out/head.ply").exit_code == 0
    points_m = trimesh.load("out/head.ply").vertices * (1, -1, -1)
    assert np.median(KDTree(points_m).query(canonical_face().points_m)[0]) < 0.005
    assert np.linalg.norm(points_m[points_m[:, 2].argmin()] - canonical_face().points_m[NOSE_TIP]) < 0.02
    assert Image.open("out/head.ply.png").size == (1200, 800)


def test_a_photo_with_the_lamps_off_takes_out_the_rooms_light(shoot, sitting, lights):
    rng, table = np.random.default_rng(4), shoot.parent / "lights.csv"
    for index, light in enumerate([*lights, 0 * np.array(lights[0])]):
        Image.fromarray(sitting.photo(light, rng, ambient=0.4)).save(shoot / f"{index}.png", compress_level=1)
    flat = eyeline.scan(shoot, lights=table, camera=CAMERA)
    table.write_text(TABLE.replace("\n", ",1\n").replace(",1", ",strength", 1) + "4.png,,,0\n")
    assert eyeline.scan(shoot, lights=table, camera=CAMERA).points_m[:, 2].std() > 1.2 * flat.points_m[:, 2].std()


def test_a_recording_with_depth_is_fused(cli, tmp_path):
    rng = np.random.default_rng(5)
    write_frames(tmp_path / "turn", ("rgb", "depth"), list(Bust(person(0), rng).kinect(turn(6, 6, 0.7, rng))))
    assert cli("scan", "turn", "-o", "head.glb").exit_code == 0
    assert 0.17 < trimesh.load("head.glb").extents[1] < 0.4


@pytest.mark.parametrize(
    "text",
    [
        "file,yaw_deg,pitch_deg\na.png,30,0\nb.png,0,30\n",
        "My rig\n\nFile;Yaw (deg);Pitch (deg)\r\na.png;30,0;0\r\n;;\r\nb.png;0;30\r\n",
        "file,yaw_deg,pitch_deg,strength\na.png,30,0,\nb.png,0,30,\n",
        "file,x,y,z\na.png,0.5,0,-0.866\nb.png,0,-1,-1.732\n",
        "file,x,y,z,strength\na.png,0.5,0,0.866,40\nb.png,0,0.5,0.866,40\n",
    ],
)
def test_each_way_to_write_a_light_means_the_same(tmp_path, text):
    (table := tmp_path / "lights.csv").write_text(text)
    assert np.allclose(Lights.read(table, tmp_path).lamps, [[0.5, 0, -0.866], [0, -0.5, -0.866]], atol=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,yaw_deg\n0.png,3\n", "needs the columns"),
        ("file,x,y,z\n", "no rows"),
        ("file,x,y,z\n0.png,0,0,0\n", "line 2: has no direction"),
        (TABLE + "0.png,1,2\n", "line 6: names a file for the second time"),
        (TABLE + "gone.png,1,2\n", "gone.png: No such file"),
        (TABLE + "small.png,1,2\n", "is 8×8, but the first photo is 320×320"),
        (TABLE.replace("3.png", "moved.png"), "moved.png: the face has moved"),
        ("file,x,y,z,strength\n0.png,0,0,1,-1\n", "line 2: needs a strength"),
        ("file,yaw_deg,pitch_deg\n0.png,28,28\n", "one direction only"),
        ("file,yaw_deg,pitch_deg\n0.png,28,-28\n1.png,-28,-28\n2.png,-28,28\n", "signs for up and down"),
        ("file,yaw_deg,pitch_deg\n0.png,-28,28\n1.png,28,28\n", "signs for left and right"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(cli, shoot, text, cause):
    Image.new("RGB", (8, 8)).save(shoot / "small.png")
    Image.open(shoot / "3.png").rotate(0, translate=(12, 0)).save(shoot / "moved.png", compress_level=1)
    (shoot.parent / "lights.csv").write_text(text)
    result = cli("scan", shoot, "--lights", "lights.csv")
    assert result.exit_code == 1 and cause in result.output and not list(shoot.parent.glob("head*"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["shoot"], "--lights"),
        ([eyeline.SAMPLE], "--stereo"),
        (["blank.glb.png"], "shows no face"),
        (["blank.glb.png", "-o", "blank.glb"], "is also an input"),
        (["shoot/0.png", "-o", "head.obj"], ".glb or .ply"),
        (["shoot/0.png", "--albedo", "shoot/1.png"], "give their table too"),
        (["shoot/0.png", "--lights", "lights.csv"], "give the folder"),
    ],
)
def test_other_bad_input_is_refused(cli, shoot, words, cause):
    Image.new("RGB", (99, 99)).save("blank.glb.png")
    result = cli("scan", *words)
    assert result.exit_code == 1 and cause in result.output


def test_the_extra_is_asked_for_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    with pytest.raises(EyelineError, match="`scan` extra"):
        eyeline.scan("not-even-read.png", "head.glb")
