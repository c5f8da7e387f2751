import numpy as np
import pytest
from numpy.testing import assert_allclose

import eyeline
from eyeline.geometry.camera import Camera
from tests.clips import person
from training.render.portrait import Portrait, Pose

CAMERA = Camera.from_fov((960, 540), 80)


@pytest.fixture(scope="module")
def portrait():
    return Portrait(person(0, scale=2))


@pytest.mark.parametrize(
    "pose", [Pose((0.25, -0.05, 0.6), (0.2, 0, 0), (8, 0, 10)), Pose((-0.2, 0.02, 0.5), (0, 0.15, 0), (10, -12, 0))]
)
def test_a_portrait_is_found_where_and_as_it_was_put(portrait, pose):
    frame, depth_m = np.full((540, 960, 3), 110, np.uint8), np.full((540, 960), 3, np.float32)
    portrait.draw(frame, CAMERA, pose, depth_m)
    (face,) = eyeline.Tracker(camera=CAMERA).update(frame).faces
    assert_allclose(*CAMERA.project(np.array([face.head.position_m, pose.position_m])), atol=4)
    assert_allclose(face.head.position_m[2], pose.position_m[2], rtol=0.1)
    assert_allclose((face.head.yaw_deg, face.head.pitch_deg, face.head.roll_deg), pose.head_deg, atol=5)
    assert_allclose((face.gaze.yaw_deg, face.gaze.pitch_deg), pose.gaze_deg, atol=7)
    columns, rows = face.landmarks_px[[33, 133, 362, 263]].astype(int).T
    assert_allclose(depth_m[rows, columns].mean(), pose.position_m[2], atol=0.01)
    assert depth_m[0, 0] == 3


def test_a_portrait_beyond_the_frame_draws_nothing(portrait):
    frame = np.zeros((540, 960, 3), np.uint8)
    portrait.draw(frame, CAMERA, Pose((1.5, 0, 0.6)))
    assert not frame.any()
