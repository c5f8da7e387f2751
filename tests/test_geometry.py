import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from scipy.spatial.transform import Rotation

from eyeline.errors import EyelineError
from eyeline.geometry.angles import angles_deg, camera_from_view, direction, euler_deg, rotation
from eyeline.geometry.camera import Camera
from eyeline.geometry.landmarks import EYE_CORNERS, canonical_face
from eyeline.geometry.planar import Window, transform
from eyeline.head import fit_pose
from eyeline.picture import ArrayPicture
from eyeline.smoothing import Smoother

turns = floats(-60, 60)
CAMERA = Camera(1280, 720, 900, 900, 650, 350, (-0.1, 0.03, 0.001, 0, 0))


def mesh_of(points_m, camera):
    """What a perfect mesh would report: pixels, and depth along the line of sight on the pixels' scale."""
    eyes_m = points_m[EYE_CORNERS].mean(axis=0)
    turn = camera_from_view(eyes_m)
    centre, across, down = camera.project(eyes_m + 1e-4 * np.vstack([np.zeros(3), turn.T[:2]]))
    px_per_m = np.sqrt(abs(np.linalg.det([across - centre, down - centre]))) / 1e-4
    return np.column_stack([camera.project(points_m), (points_m - eyes_m) @ turn[:, 2] * px_per_m])


@given(turns, turns, floats(-179, 179))
def test_rotation_is_the_documented_euler_sequence(yaw, pitch, roll):
    matrix = rotation(yaw, pitch, roll)
    assert matrix == pytest.approx(Rotation.from_euler("YXZ", [-yaw, -pitch, roll], degrees=True).as_matrix())
    assert euler_deg(matrix) == pytest.approx((yaw, pitch, roll), abs=1e-6)
    assert angles_deg(direction(yaw, pitch)) == pytest.approx((yaw, pitch), abs=1e-6)


@given(floats(-1, 1), floats(-1, 1))
def test_a_gaze_of_zero_meets_the_lens_from_anywhere(x, y):
    point = np.array([x, y, 1])
    assert camera_from_view(point) @ direction(0, 0) == pytest.approx(-point / np.linalg.norm(point))


@given(turns, floats(-40, 40), turns, floats(-0.45, 0.45), floats(-0.25, 0.25), floats(0.3, 4))
def test_pose_is_recovered_through_a_distorting_lens(yaw, pitch, roll, x, y, distance_m):
    position_m = np.array([x, y, 1]) * distance_m
    points_m = canonical_face().points_m @ (camera_from_view(position_m) @ rotation(yaw, pitch, roll)).T + position_m
    pose = fit_pose(mesh_of(points_m, CAMERA), CAMERA)
    assert euler_deg(pose.view_from_head) == pytest.approx((yaw, pitch, roll), abs=0.7)
    assert pose.position_m == pytest.approx(position_m, abs=0.015 * distance_m)


def test_jaw_and_eyes_do_not_move_the_pose():
    face_m = canonical_face().points_m
    moved_m = face_m.copy()
    moved_m[face_m[:, 1] > 0.05, 1] += 0.02
    moved_m[np.hypot(abs(face_m[:, 0]) - 0.0315, face_m[:, 1]) < 0.015] += 0.002
    still, talking = (fit_pose(mesh_of(m + (0, 0, 0.6), CAMERA), CAMERA) for m in (face_m, moved_m))
    assert euler_deg(talking.view_from_head) == pytest.approx(euler_deg(still.view_from_head), abs=0.3)
    assert talking.position_m == pytest.approx(still.position_m, abs=0.004)


@given(floats(380, 420), floats(280, 320), floats(90, 600), floats(-3, 3))
def test_a_crop_puts_a_point_where_its_window_says(x, y, width_px, turn_rad):
    rows, columns = np.mgrid[:601, :803] + 0.5
    spot = (255 * np.exp(-((columns - 400) ** 2 + (rows - 300) ** 2) / (width_px / 25) ** 2)).astype(np.uint8)
    window = Window(x, y, width_px, turn_rad)
    crop = ArrayPicture(spot).crop_grey(window, (96, 96))
    centroid = [np.average(axis + 0.5, weights=crop) for axis in np.mgrid[:96, :96][::-1]]
    assert transform(window.image_from_crop((96, 96)), np.array(centroid)) == pytest.approx((400, 300), abs=0.3)


def test_a_shrunken_crop_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (800, 400))
    assert np.ptp(ArrayPicture(stripes).crop_grey(Window(400.3, 400, 530), (64, 64))) <= 2


def test_a_calibration_scales_but_does_not_stretch():
    assert CAMERA.resized((640, 360)).fx_px == 450
    with pytest.raises(EyelineError, match="not the shape"):
        CAMERA.resized((640, 480))


@pytest.mark.parametrize("rate", [15, 30, 120])
def test_smoothing_removes_jitter_and_keeps_a_saccade(rate):
    truth = np.repeat([0.0, 8.0], 3 * rate)
    noisy = truth + np.random.default_rng(0).normal(0, 0.5, len(truth))
    smooth = Smoother(0.12)
    result = np.array([smooth(np.array([value]), i / rate, 0.8)[0] for i, value in enumerate(noisy)])
    assert np.std(result - truth) < 0.7 * np.std(noisy - truth)
    assert result[3 * rate] == pytest.approx(noisy[3 * rate], abs=0.01)
