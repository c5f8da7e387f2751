"""Carry a mesh through the next few frames by optical flow, at a seventh of the cost of fitting it again."""

from dataclasses import replace

import cv2
import numpy as np

from eyeline.faces.mesh import Mesh
from eyeline.geometry.planar import Box
from eyeline.picture import Picture

LIFE_S = 0.19
SIZE_PX = (112, 112)
# On the brows and the nose and beside the eyes: textured, rigid, and at many depths.
ANCHORS = [70, 105, 107, 336, 334, 300, 9, 168, 6, 197, 5, 4, 1, 2, 98, 327, 49, 279, 118, 347, 143, 372]
# Past these, in the crop's pixels, the face has changed or gone too far, and the mesh is fitted afresh.
MAX_MISFIT_PX, MAX_TRAVEL_PX = 0.22, 3.0
# In a small face, noise alone is this much misfit, in the picture's own pixels.
NOISE_PX = 0.2


class Keyframe:
    def __init__(self, picture: Picture, mesh: Mesh, time_s: float) -> None:
        self._mesh, self._time_s = mesh, time_s
        self._window = mesh.window._replace(width_px=mesh.box.side_px, turn_rad=0)
        self._grey = picture.crop_grey(self._window, SIZE_PX)
        self._scale = self._window.width_px / SIZE_PX[0]
        self._shift_px = self._speed_px = np.zeros(2)
        self._max_misfit_px = max(MAX_MISFIT_PX, NOISE_PX / self._scale)
        anchors_px = mesh.points_px[ANCHORS]
        self._centre_px = anchors_px.mean(axis=0)
        self._anchors = ((anchors_px[:, :2] - self._window.box[:2]) / self._scale - 0.5).astype(np.float32)
        # How a small shift (2), zoom, roll, yaw and pitch move each anchor across and down.
        x, y, z = (anchors_px - self._centre_px).T
        one, nil = np.ones_like(x), np.zeros_like(x)
        self._effects = (
            np.array([[one, nil, x, -y, z, nil], [nil, one, y, x, nil, z]]).transpose(2, 0, 1).reshape(-1, 6)
        )
        self._solve = np.linalg.solve(self._effects.T @ self._effects, self._effects.T)

    def carried(self, picture: Picture, time_s: float) -> Mesh | None:
        """The mesh, moved as the head has moved since. None if that was not one small rigid motion."""
        if not 0 <= time_s - self._time_s < LIFE_S:
            return None
        # The crop goes with the head, so that only its turning counts as travel.
        ahead_px = self._shift_px + self._speed_px
        x_px, y_px = (self._window[:2] + ahead_px).tolist()
        grey = picture.crop_grey(self._window._replace(x_px=x_px, y_px=y_px), SIZE_PX)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._grey, grey, self._anchors, self._anchors.copy(), winSize=(13, 13), maxLevel=0
        )
        steps = (moved - self._anchors).ravel()
        motion = self._solve @ steps
        misfit = steps - self._effects @ motion
        if not found.all() or misfit @ misfit > len(steps) * self._max_misfit_px**2 or abs(steps).max() > MAX_TRAVEL_PX:
            return None
        across, down, zoom, roll, yaw, pitch = (motion * self._scale).tolist()
        shift_px = ahead_px + (across, down)
        self._shift_px, self._speed_px = shift_px, shift_px - self._shift_px
        change = np.array([[zoom, roll, -yaw], [-roll, zoom, -pitch], [yaw, pitch, zoom]])
        points_px = self._mesh.points_px + (self._mesh.points_px - self._centre_px) @ change + (*shift_px, 0)
        return replace(self._mesh, points_px=points_px, box=Box.around(points_px))
