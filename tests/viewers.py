"""Exact faces that look at known points, made without the product's own geometry."""

import numpy as np
from scipy.spatial.transform import Rotation

from eyeline import Box, Camera, Face, Gaze, Head, Observation, Status
from eyeline.records import Cues

CAMERA = Camera.from_fov((1280, 720), 65)


def turned(part):
    """From (right, up, toward the viewer) before a part is turned, to the scene."""
    return Rotation.from_euler("YXZ", [part.turn_deg, -part.tilt_deg, -part.roll_deg], degrees=True)


def scene_point_m(surface, share):
    return surface.centre_m + turned(surface).apply([*(np.subtract(share, 0.5) * surface.size_m * (1, -1)), 0])


def in_camera_m(mount, point_m):
    return turned(mount).inv().apply(np.subtract(point_m, mount.position_m)) * (1 if mount.mirrored else -1, -1, 1)


def viewer(scene, eyes_m, point_m, misread=lambda gaze_deg: gaze_deg, head_deg=(0, 0, 0), status=Status.OK):
    """A face at `eyes_m` that looks at `point_m`, both in the scene."""
    at_m, target_m = (in_camera_m(scene.camera, each) for each in (eyes_m, point_m))
    camera_from_view = Rotation.align_vectors([at_m], [[0, 0, 1]])[0]
    head = Rotation.from_euler("YXZ", np.multiply(head_deg, (-1, -1, 1)), degrees=True)
    sights = target_m - at_m - (camera_from_view * head).apply([[-0.0315, 0, 0], [0.0315, 0, 0]])
    mean = (sights / np.linalg.norm(sights, axis=1, keepdims=True)).mean(axis=0)
    x, y, z = camera_from_view.inv().apply(mean / np.linalg.norm(mean))
    gaze_deg = misread(np.degrees([np.arctan2(x, -z), -np.arcsin(y)]))
    seen = (0, status, Box(0, 0, 99, 99), Head(*head_deg, tuple(at_m)), np.zeros((468, 2)))
    if status is not Status.OK:
        return Face(*seen)
    cues = Cues(np.array([*gaze_deg, *head_deg[:2]]), 0.0, np.array([2.0, 2.0]), np.ones(2))
    return Face(*seen, (1, 1), Gaze(*gaze_deg, 2, tuple(mean)), cues=cues)


def observed(*faces):
    return Observation("", 0, 0.0, faces, CAMERA)
