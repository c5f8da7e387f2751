"""The head's rotation and metric position, from a rigid fit of the mean face to the mesh."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.angles import camera_from_view
from eyeline.geometry.camera import Camera
from eyeline.geometry.landmarks import EYE_CORNERS, canonical_face
from eyeline.geometry.rigid import fit_similarity


class Pose(NamedTuple):
    view_from_head: Floats
    position_m: Floats  # of the point between the eyes, in the camera's frame


def fit_pose(points_px: Floats, camera: Camera) -> Pose:
    """Lift the mesh along the camera's rays, with the eyes at distance 1; the fitted scale gives metres."""
    face = canonical_face()
    rays = camera.rays(points_px[:, :2])
    to_eyes = rays[EYE_CORNERS].mean(axis=0)
    turn = camera_from_view(to_eyes)
    rays = rays @ turn
    # The mesh's depths are in pixels, and toward the picture's edge a pixel spans a smaller angle.
    px_per_rad = np.sqrt(camera.fx_px * camera.fy_px) * (to_eyes @ to_eyes) ** 0.75
    depths = 1 + (points_px[:, 2] - points_px[EYE_CORNERS, 2].mean()) / px_per_rad
    fit = fit_similarity(face.points_m, rays * (depths / rays[:, 2])[:, None], face.weights)
    return Pose(fit.rotation, turn @ fit.shift / fit.scale)
