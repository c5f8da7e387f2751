"""Our own head network, for heads that are too small or too far turned for the mesh."""

from math import cos, exp, radians
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.geometry.angles import angles_deg
from eyeline.geometry.landmarks import canonical_face
from eyeline.geometry.planar import Box, Window
from eyeline.geometry.rigid import nearest_rotation
from eyeline.inference import CPU, MODELS, OnnxNetwork
from eyeline.picture import Picture

CROP_PX, CROP_MM = 48, 270
# The point of the head that lies in the middle of the crop, from the point between the eyes.
PIVOT_MM = np.array([0.0, 25, 35])
OUTPUTS = ("axes", "place", "logit", "sd_deg")
# A crop is this much wider than a detector's box or a mesh.
MARGIN = 1.6
MIN_PRESENCE, MAX_SD_DEG, MAX_APART_DEG = 2.5, 22.0, 45.0
# Hands and lettering seldom get a smaller uncertainty than this.
CLEAR_SD_DEG = 13.0
# Near profile the mesh stops turning before the head does. When it is past the first turn this network is asked.
# It takes over if it reads more than the second, or more than the third and far more than the mesh.
ASK_DEG, TAKE_OVER_DEG, HAND_BACK_DEG, FAR_MORE_DEG = 38, 70, 60, 18


class Rough(NamedTuple):
    view_from_head: Floats
    sd_deg: float
    presence: float  # the logit that the crop holds a head
    window: Window  # where to cut its next crop

    @property
    def is_sure(self) -> bool:
        return self.presence > MIN_PRESENCE and self.sd_deg < MAX_SD_DEG

    @property
    def turn_deg(self) -> float:
        return abs(angles_deg(-self.view_from_head[:, 2])[0])

    def overrules(self, mesh_turn_deg: float) -> bool:
        lead_deg = self.turn_deg - mesh_turn_deg
        return self.is_sure and self.turn_deg > (HAND_BACK_DEG if lead_deg > FAR_MORE_DEG else TAKE_OVER_DEG)

    def joined(self, view_from_head: Floats) -> "Rough":
        """Part of the way to a mesh's guess at the pose, unless that is wild. In full profile it counts for nothing."""
        cosine = (np.vdot(self.view_from_head, view_from_head) - 1) / 2
        share = np.interp(self.turn_deg, (HAND_BACK_DEG, 85), (0.5, 0)) * (cosine > cos(radians(MAX_APART_DEG)))
        return self._replace(
            view_from_head=nearest_rotation((1 - share) * self.view_from_head + share * view_from_head)
        )

    @property
    def points_px(self) -> Floats:
        """The mean face in this pose."""
        turned_mm = (1000 * canonical_face().points_m - PIVOT_MM) @ self.view_from_head.T
        points_px: Floats = turned_mm * self.window.width_px / CROP_MM + np.array([*self.window[:2], 0])
        return points_px


class RoughFitter:
    def __init__(self, device: str = CPU) -> None:
        self._network = OnnxNetwork(MODELS / "head.onnx", {"crop": (1, CROP_PX, CROP_PX, 3)}, OUTPUTS, device)

    def fit(self, picture: Picture, window: Window) -> Rough:
        crop = picture.crop_rgb(window._replace(turn_rad=0), (CROP_PX, CROP_PX))
        axes, place, logit, sd_deg = self._network(crop=crop)
        x, y, growth = place[0].tolist()
        x_px, y_px, width_px, _ = window
        window = Window(x_px + x * width_px, y_px + y * width_px, width_px * exp(growth))
        return Rough(nearest_rotation(axes.reshape(3, 3).astype(float)), sd_deg.item(), logit.item(), window)

    def settle(self, picture: Picture, box: Box) -> Rough:
        """Fit twice, since a box is rough."""
        x_px, y_px = box.centre_px.tolist()
        return self.fit(picture, self.fit(picture, Window(x_px, y_px, MARGIN * box.side_px)).window)
