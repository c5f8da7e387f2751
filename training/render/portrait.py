"""A whole face, made from one frontal photo, as a camera sees it at any place, pose and gaze.

The photo is draped over its mesh, so a head is convincing to about 35° from the pose in which it was taken.
The person in the photo should look into the lens: whatever they do counts as a gaze of (0, 0).
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from eyeline.arrays import Floats, Pixels
from eyeline.faces.search import Search
from eyeline.geometry.angles import angles_deg, camera_from_view, rotation
from eyeline.geometry.camera import Camera
from eyeline.picture import ArrayPicture
from eyeline.smoothing import ramp
from training.iris import IrisFinder
from training.render.eyes import Eyes
from training.render.fields import blur, mix, sample
from training.render.relief import RELIEF, View, first_hit_mm, sculpt
from training.render.sitter import (
    PX_PER_MM,
    TEXTURE_SIZE_PX,
    levelled_mesh_mm,
    lookup,
    measure_colours,
    relief,
    texture_window,
)

SIZE_MM = 300  # of the square, centred on the eyes, that holds a head
AROUND_FACE_MM = (14, 55, 4)  # how far ears, hair and chin reach beyond the mesh: beside, above and below
MARCH_MM = np.arange(-114, 150, 6, dtype=np.float32)
RAYS_APART_MM = 3
_AS_MESHED = (1 - RELIEF[0]) / (RELIEF[1] - RELIEF[0])


@dataclass(frozen=True)
class Pose:
    """The point between the eyes and the point that they look at, in the camera's frame, and the head's angles."""

    position_m: ArrayLike
    target_m: ArrayLike = (0.0, 0.0, 0.0)
    head_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # yaw, pitch and roll, from facing the lens
    closure: float = 0.0

    @property
    def gaze_deg(self) -> tuple[float, float]:
        return toward_deg(self.position_m, self.target_m)


def toward_deg(position_m: ArrayLike, target_m: ArrayLike) -> tuple[float, float]:
    """The yaw and pitch that point from one place to another."""
    return angles_deg(camera_from_view(position_m).T @ np.subtract(target_m, position_m))


@dataclass(frozen=True)
class _Perspective(View):
    """The canvas is the plane through the eyes that is square to the line of sight."""

    distance_mm: float

    def spread(self, z_mm: Floats) -> Floats:
        return 1 + z_mm / np.float32(self.distance_mm)

    def passing_mm(self, point_mm: Floats, x_mm: Floats, y_mm: Floats) -> tuple[Floats, Floats]:
        spread = float(self.spread(point_mm[2]))
        return super().passing_mm(point_mm, x_mm * spread, y_mm * spread)

    def in_sitter_mm(self, x_mm: Floats, y_mm: Floats, z_mm: Floats) -> list[Floats]:
        """The point at depth z on the ray through (x, y)."""
        spread = self.spread(z_mm)
        return [(x_mm * a + y_mm * b) * spread + z_mm * c for a, b, c in self.view_from_sitter.T.tolist()]


class Portrait:
    """One person. The seed chooses what a photo cannot tell: the depth of the eyes, the lids' motion, the glints."""

    def __init__(self, rgb: Pixels, seed: int = 0) -> None:
        picture, self._seed = ArrayPicture(rgb), seed
        points_px = Search().in_photo(picture)[0].points_px
        self._sitters = measure_colours(rgb, points_px, IrisFinder()(picture, points_px))
        window, side_px = texture_window(points_px), round(SIZE_MM * PX_PER_MM)
        window = window._replace(width_px=window.width_px * side_px / TEXTURE_SIZE_PX[0])
        self._photo = picture.crop_rgb(window, (side_px, side_px))

        sitter, mesh_mm = self._sitters[0], levelled_mesh_mm(points_px)
        self._depth_mm = relief(mesh_mm, (SIZE_MM, SIZE_MM))[0]
        sculpted_mm, self._apexes_mm = sculpt(sitter, _AS_MESHED, np.random.default_rng(seed))
        self._depth_mm += np.pad(sculpted_mm - sitter.depth_mm, [[(SIZE_MM - n) // 2] for n in sculpted_mm.shape])
        self._cover = _outline(mesh_mm)

    def draw(self, frame: Pixels, camera: Camera, pose: Pose, depth_m: Floats | None = None) -> None:
        """Paint the face onto an RGB frame, and its z onto a depth map if one is given. Draw far people first."""
        if any(camera.distortion):
            raise ValueError("portraits are drawn for a camera without distortion")
        distance_mm, turn = 1000 * float(np.linalg.norm(pose.position_m)), camera_from_view(pose.position_m)
        px_per_mm = min(1.2 * camera.fx_px / distance_mm, PX_PER_MM)
        side_px = round(SIZE_MM * px_per_mm)
        view_from_sitter = rotation(*pose.head_deg) @ rotation(*self._sitters[0].head_deg, 0).T
        view = _Perspective(view_from_sitter, (side_px, side_px), np.full(2, side_px / 2), px_per_mm, distance_mm)
        z_mm = self._trace(view)
        x_mm, y_mm, _ = view.in_sitter_mm(*view.grid_mm(), z_mm)
        photo = self._photo if px_per_mm > 0.8 * PX_PER_MM else blur(self._photo, 0.35 * PX_PER_MM / px_per_mm)
        rgb = _read(photo, x_mm, y_mm)
        self._move_eyes(rgb, view, x_mm, y_mm, pose)

        # OpenCV counts from the centre of the first pixel, on the canvas and in the frame.
        edge_mm = (0.5 - side_px / 2) / px_per_mm
        view_from_canvas = np.array([[1 / px_per_mm, 0, edge_mm], [0, 1 / px_per_mm, edge_mm], [0, 0, distance_mm]])
        frame_from_canvas = _shift(-0.5, -0.5) @ camera.matrix @ turn @ view_from_canvas
        cover = ramp(blur(_read(self._cover, x_mm, y_mm), px_per_mm * RAYS_APART_MM / 2), 0.6, 1)  # without steps
        left, top, width, height = cv2.boundingRect(np.uint8(cover > 0))
        corners = np.array([[(x, y) for x in (left, left + width) for y in (top, top + height)]], float)
        corners = np.clip(cv2.perspectiveTransform(corners, frame_from_canvas)[0], 0, frame.shape[1::-1]).astype(int)
        (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        if x0 == x1 or y0 == y1:
            return

        def seen(canvas: Floats) -> Floats:
            return cv2.warpPerspective(canvas, _shift(-x0, -y0) @ frame_from_canvas, (x1 - x0, y1 - y0))

        part, cover = np.s_[y0:y1, x0:x1], seen(cover)
        frame[part] = cv2.blendLinear(seen(rgb), frame[part], cover, 1 - cover)
        if depth_m is not None:
            x, y = view.grid_mm()
            along_axis_mm = (x * turn[2, 0] + y * turn[2, 1] + distance_mm * turn[2, 2]) * view.spread(z_mm)
            np.copyto(depth_m[part], seen(along_axis_mm / 1000), where=cover > 0.5)

    def _trace(self, view: _Perspective) -> Floats:
        """For each pixel of the canvas, the view's z where its ray first meets the head."""
        count = SIZE_MM // RAYS_APART_MM
        axis_mm = (np.arange(count, dtype=np.float32) + 0.5 - count / 2) * view.size_px[0] / view.px_per_mm / count
        x, y, z = view.in_sitter_mm(axis_mm[None], axis_mm[:, None], MARCH_MM[:, None, None])
        gaps = z - _read(self._depth_mm, x.reshape(-1, count), y.reshape(-1, count)).reshape(z.shape)
        return cv2.resize(first_hit_mm(gaps, MARCH_MM), view.size_px)

    def _move_eyes(self, rgb: Pixels, view: _Perspective, x_mm: Floats, y_mm: Floats, pose: Pose) -> None:
        left, top, width, height = cv2.boundingRect(np.uint8((abs(x_mm) < 64) & (abs(y_mm) < 26)))
        if not width:
            return
        part = np.s_[top : top + height, left : left + width]
        view = replace(view, size_px=(width, height), origin_px=view.origin_px - (left, top))
        # Each eye has its own line to the lens, and its own to the target.
        turn, sockets = camera_from_view(pose.position_m) @ view.view_from_sitter, self._sitters[0].sockets
        each_deg = [
            toward_deg(turn @ (*socket.iris_mm, 0) / 1000 + pose.position_m, pose.target_m) for socket in sockets
        ]
        for channel, sitter in enumerate(self._sitters):
            eyes = Eyes(sitter, view, self._apexes_mm, pose.gaze_deg, 0, (1, 1, 1), np.random.default_rng(self._seed))
            eyes.eyeballs = replace(eyes.eyeballs, painted=None, size=1)
            eyes.slips_deg = np.subtract(each_deg, pose.gaze_deg)
            drawn = eyes.draw(x_mm[part], y_mm[part], (pose.closure, pose.closure))
            grey = 255 * (drawn.image + drawn.glints)
            changed = ramp(abs(grey - 255 * lookup(sitter.photo, x_mm[part], y_mm[part])), 0, 2)
            rgb[*part, channel] = mix(rgb[*part, channel], grey, np.maximum(changed, drawn.opening)).clip(0, 255)


def _read(square: Floats, x_mm: Floats, y_mm: Floats) -> Floats:
    """Read a map of the whole head, at whatever resolution it has."""
    scale, middle = len(square) / SIZE_MM, (len(square) - 1) / 2
    return sample(square, x_mm * scale + middle, y_mm * scale + middle)


def _outline(mesh_mm: Floats) -> Floats:
    """The head's cover: the face, with a margin that stands for its ears and hair."""
    beside, above, below = AROUND_FACE_MM
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    margin_mm = np.column_stack([beside * np.cos(turns), np.sin(turns) * np.where(turns < np.pi, below, above)])
    points = (mesh_mm[:, None, :2] + margin_mm + SIZE_MM / 2).reshape(-1, 2).clip(6, SIZE_MM - 6)
    cover = cv2.fillConvexPoly(np.zeros((SIZE_MM, SIZE_MM), np.uint8), cv2.convexHull(np.int32(points)), 1)
    return blur(cover.astype(np.float32), 1.2)


def _shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
