"""MediaPipe's face mesh: 468 points in three dimensions, from a crop around one face."""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.faces.detector import Detection
from eyeline.geometry.landmarks import OUTER_CORNERS, canonical_face
from eyeline.geometry.planar import Box, Window
from eyeline.inference import LiteNetwork
from eyeline.picture import Picture

# The network was trained on crops this much wider than the face.
MARGIN = 1.5
# The network's own limit is a logit of 0, which turns away many faces that are covered below the nose.
MIN_PRESENCE = -5.0
MAX_DISAGREEMENT = 0.035  # of the face's size


@dataclass(frozen=True, slots=True, eq=False)
class Mesh:
    points_px: Floats  # 468×3; z grows away from the lens, on the scale of x and y
    box: Box
    presence: float  # the logit that the crop holds a face
    look: Floats  # a tiny picture of the face and hair. It tells neighbours apart, not people.

    @property
    def window(self) -> Window:
        """Where to cut the next crop of this face."""
        left, right = self.points_px[OUTER_CORNERS]
        return Window.levelled(self.box.centre_px, MARGIN * self.box.side_px, right - left)

    def is_same_face(self, other: "Mesh") -> bool:
        return max(self.box.share_inside(other.box), other.box.share_inside(self.box)) > 0.5


class MeshFitter:
    def __init__(self) -> None:
        self._network = LiteNetwork("face_landmark")

    def fit(self, picture: Picture, window: Window, mirrored: bool = False) -> Mesh | None:
        """The mesh of the face in the window, if it holds one."""
        size_px = self._network.size_px
        crop = picture.crop_rgb(window, size_px)
        values, presence = self._network(crop[:, ::-1] if mirrored else crop)
        if presence.item() < MIN_PRESENCE:
            return None
        points = values.reshape(-1, 3)
        if mirrored:
            points = points[canonical_face().twins] * (-1, 1, 1) + (size_px[0], 0, 0)
        image_from_crop = window.image_from_crop(size_px)
        shift_px = (*image_from_crop[:2, 2], 0)
        image_from_crop[:, 2] = 0, 0, window.width_px / size_px[0]
        points_px = points @ image_from_crop.T + np.array(shift_px)
        return Mesh(points_px, Box.around(points_px), presence.item(), _look(crop))

    def settle(self, picture: Picture, detection: Detection) -> Mesh | None:
        """Fit twice: a detector's box is rough, and a false one seldom survives a second look."""
        box = detection.box
        rough = self.fit(picture, Window.levelled(box.centre_px, MARGIN * box.side_px, detection.across))
        return rough and self.fit(picture, rough.window)

    def refine(self, picture: Picture, mesh: Mesh) -> Mesh | None:
        """Average a plain and a mirrored fit, which cancels the network's slight lean to one side.

        If they disagree, as they do near profile, the mesh is a guess and there is none.
        """
        plain, mirrored = (self.fit(picture, mesh.window, mirrored) for mirrored in (False, True))
        if not (plain and mirrored):
            return None
        if np.hypot(*(plain.points_px - mirrored.points_px).T[:2]).mean() > MAX_DISAGREEMENT * mesh.box.side_px:
            return None
        points_px = (plain.points_px + mirrored.points_px) / 2
        return Mesh(points_px, Box.around(points_px), mesh.presence, mesh.look)


def _look(crop: Pixels) -> Floats:
    look = cv2.resize(crop[8:168:4, 32:160:4], (8, 10), interpolation=cv2.INTER_AREA).astype(np.float32)
    return look / (float(look.sum()) / look.size + 8)  # without its exposure
