"""The head's rotation and metric position, from a rigid fit of the mean face to the mesh."""

from functools import cache
from math import exp, sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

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
    rows, points_m, weights = _rigid_part()
    points_px = points_px[rows]
    rays = camera.rays(points_px[:, :2])
    to_eyes = rays[:4].sum(axis=0) / 4
    turn = camera_from_view(to_eyes)
    rays = rays @ turn
    # The mesh's depths are in pixels, and toward the picture's edge a pixel spans a smaller angle.
    px_per_rad = sqrt(camera.fx_px * camera.fy_px) * (to_eyes @ to_eyes) ** 0.75
    depths = 1 + (points_px[:, 2] - points_px[:4, 2].sum() / 4) / px_per_rad
    fit = fit_similarity(points_m, rays * (depths / rays[:, 2])[:, None], weights)
    return Pose(fit.rotation, turn @ fit.shift / fit.scale)


@cache
def _rigid_part() -> tuple[NDArray[np.intp], Floats, Floats]:
    """The eyes' four corners, and then the points that have any weight."""
    face = canonical_face()
    rows = np.r_[EYE_CORNERS, np.flatnonzero(face.weights)]
    return rows, face.points_m[rows], np.r_[np.zeros(4), face.weights[rows[4:]]]


class HandOver:
    """Two networks never quite agree on a pose. When one takes over, the difference fades, and nothing jumps."""

    FADE_S, MAX_GAP_S = 0.25, 0.25

    def __init__(self) -> None:
        self._last: tuple[Floats, bool, float] | None = None
        self._difference: Floats | None = None

    def __call__(self, view_from_head: Floats, is_rough: bool, time_s: float) -> Floats:
        if self._last:
            before, was_rough, before_s = self._last
            if time_s - before_s > self.MAX_GAP_S:
                self._difference = None
            elif is_rough != was_rough:
                self._difference = cv2.Rodrigues(before @ view_from_head.T)[0].astype(float)
            if self._difference is not None:
                self._difference = self._difference * exp((before_s - time_s) / self.FADE_S)
                view_from_head = np.asarray(cv2.Rodrigues(self._difference)[0], float) @ view_from_head
        self._last = view_from_head, is_rough, time_s
        return view_from_head
