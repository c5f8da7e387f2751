"""MediaPipe's face mesh: 468 points in three dimensions, from a crop around one face."""

from dataclasses import dataclass, replace
from math import atan2, copysign, degrees, hypot

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.faces.rough import Rough
from eyeline.geometry.angles import euler_deg, rotation
from eyeline.geometry.landmarks import OUTER_CORNERS, canonical_face
from eyeline.geometry.planar import Box, Window
from eyeline.geometry.rigid import fit_similarity
from eyeline.inference import CPU, LiteNetwork
from eyeline.picture import Picture

CROP_PX = 192
# The network was trained on crops this much wider than the face.
MARGIN = 1.5
# The network's own limit is a logit of 0, which turns away many faces that are covered below the nose.
MIN_PRESENCE = -5.0
MAX_DISAGREEMENT = 0.035  # of the face's size
# Past this yaw the mesh turns less than the head does, and this share of the excess is added back.
LAG_FROM_DEG, LAG_SHARE = 36.0, 0.35


@dataclass(frozen=True, slots=True, eq=False)
class Mesh:
    points_px: Floats  # 468×3; z grows away from the lens, on the scale of x and y
    box: Box
    presence: float  # the logit that the crop holds a face
    look: Floats  # a tiny picture of the face and hair. It tells neighbours apart, not people.
    rough: Rough | None = None  # if the mesh failed here, and the points are the mean face in this pose

    @classmethod
    def of(cls, rough: Rough, picture: Picture) -> "Mesh":
        points_px = rough.points_px
        mesh = cls(points_px, Box.around(points_px), rough.presence, np.empty(0), rough)
        return replace(mesh, look=_look(picture.crop_rgb(mesh.window, (CROP_PX, CROP_PX))))

    @property
    def view_from_head(self) -> Floats:
        """As if seen from afar, which is enough to choose between networks."""
        face = canonical_face()
        return self.true_turn(fit_similarity(face.points_m, self.points_px, face.weights).rotation)

    def true_turn(self, fitted: Floats) -> Floats:
        """The head's rotation, given that of a rigid fit to these points."""
        if self.rough:
            return self.rough.view_from_head
        yaw_deg, pitch_deg, roll_deg = euler_deg(fitted)
        lag_deg = LAG_SHARE * (abs(yaw_deg) - LAG_FROM_DEG)
        return rotation(yaw_deg + copysign(lag_deg, yaw_deg), pitch_deg, roll_deg) if lag_deg > 0 else fitted

    @property
    def turn_deg(self) -> float:
        """Roughly how far it is turned sideways, from the depths of its eyes."""
        x, y, z = (self.points_px[OUTER_CORNERS[1]] - self.points_px[OUTER_CORNERS[0]]).tolist()
        return degrees(atan2(abs(z), hypot(x, y)))

    @property
    def window(self) -> Window:
        """Where to cut the next crop of this face."""
        left, right = self.points_px[OUTER_CORNERS]
        # In profile the eyes hide each other, and the line between them may point anywhere.
        across = self.rough.view_from_head[1::-1, 1] * (1, -1) if self.rough else right - left
        return Window.levelled(self.box.centre_px, MARGIN * self.box.side_px, across)

    def is_same_face(self, other: "Mesh") -> bool:
        return max(self.box.share_inside(other.box), other.box.share_inside(self.box)) > 0.5


class MeshFitter:
    def __init__(self, device: str = CPU) -> None:
        self._network = LiteNetwork("face_landmark", CROP_PX, device)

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

    def settle(self, picture: Picture, window: Window) -> Mesh | None:
        """Fit twice: a first window is rough, and a false one seldom survives a second look."""
        first = self.fit(picture, window)
        return first and self.fit(picture, first.window)

    def refine(self, picture: Picture, mesh: Mesh) -> tuple[Mesh | None, bool]:
        """Average a plain and a mirrored fit, which cancels the network's slight lean to one side.

        Also say whether they agree. Near profile they do not, and the mesh is a guess.
        """
        plain, mirrored = (self.fit(picture, mesh.window, mirrored) for mirrored in (False, True))
        if not (plain and mirrored):
            return None, False
        apart_px = np.hypot(*(plain.points_px - mirrored.points_px).T[:2]).mean()
        points_px = (plain.points_px + mirrored.points_px) / 2
        mean = Mesh(points_px, Box.around(points_px), mesh.presence, mesh.look)
        return mean, apart_px <= MAX_DISAGREEMENT * mesh.box.side_px


def _look(crop: Pixels) -> Floats:
    look = cv2.resize(crop[8:168:4, 32:160:4], (8, 10), interpolation=cv2.INTER_AREA).astype(np.float32)
    return look / (float(look.sum()) / look.size + 8)  # without its exposure
