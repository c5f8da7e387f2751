"""Measure a portrait once, so that it can be rendered many times."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator, RBFInterpolator

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.angles import euler_deg
from eyeline.geometry.landmarks import EYE_CORNERS, canonical_face
from eyeline.geometry.planar import Window, transform
from eyeline.geometry.rigid import fit_similarity
from eyeline.picture import ArrayPicture, Picture
from eyeline.records import EYES_APART_M
from eyeline.smoothing import ramp
from training.iris import Eye
from training.render.fields import blur, mix, sample

EYES_APART_MM = 1000 * EYES_APART_M
PX_PER_MM = 2.0
TEXTURE_SIZE_PX = (400, 320)
X_MM, Y_MM = np.meshgrid(*((np.arange(n, dtype=np.float32) + 0.5 - n / 2) / PX_PER_MM for n in TEXTURE_SIZE_PX))
LID_SAMPLES = 33
IRIS_SIZE_PX = 32

# Whether points (x, y) lie between the lids, by a margin.
Opening = Callable[[Floats, Floats, float], Floats]


def lookup(texture: Floats, x_mm: Floats, y_mm: Floats) -> Floats:
    """Read a map that covers the sitter's texture, at whatever resolution it has."""
    height, width = texture.shape
    scale = PX_PER_MM * width / TEXTURE_SIZE_PX[0]
    return sample(texture, x_mm * scale + (width - 1) / 2, y_mm * scale + (height - 1) / 2)


@dataclass(frozen=True)
class Socket:
    """One eye as it was photographed."""

    x_mm: Floats  # from corner to corner
    upper_mm: Floats
    lower_mm: Floats
    iris_mm: Floats
    iris_radius_mm: float
    iris: Floats  # a square that the iris just fills
    sclera: float
    black: float  # about the darkest grey that the photo gives this eye

    @property
    def middle_mm(self) -> float:
        return float(self.x_mm[0] + self.x_mm[-1]) / 2

    def lids_mm(self, x_mm: Floats) -> tuple[Floats, Floats]:
        upper, lower = (np.interp(x_mm, self.x_mm, lid).astype(np.float32) for lid in (self.upper_mm, self.lower_mm))
        return upper, lower


@dataclass(frozen=True)
class Sitter:
    """A face in its photo's own frame, levelled on the eyes, where its gaze is (0, 0)."""

    photo: Floats
    blank: Floats  # the photo with its irises painted out
    depth_mm: Floats  # at half the photo's resolution
    outside_mm: Floats  # how far each point lies beyond the face's outline, likewise
    sockets: tuple[Socket, ...]
    corners_mm: Floats  # where the mesh puts the eyes' corners
    head_deg: tuple[float, float]
    softness_mm: float  # the size of the photo's own pixels


def texture_window(points_px: Floats) -> Window:
    """The part of a photo that becomes the sitter's texture."""
    left, right = points_px[EYE_CORNERS].reshape(2, 2, 3).mean(axis=1)
    px_per_mm = float(np.linalg.norm(right - left)) / EYES_APART_MM
    return Window.levelled((left + right) / 2, px_per_mm * TEXTURE_SIZE_PX[0] / PX_PER_MM, right - left)


def _on_texture_mm(window: Window, points_px: Floats) -> Floats:
    texture_from_image = np.linalg.inv(window.image_from_crop(TEXTURE_SIZE_PX))
    return (transform(texture_from_image, points_px) - np.divide(TEXTURE_SIZE_PX, 2)) / PX_PER_MM


def levelled_mesh_mm(points_px: Floats) -> Floats:
    """A photo's mesh in its sitter's frame."""
    window, centre = texture_window(points_px), points_px[EYE_CORNERS].mean(axis=0)
    px_per_mm = window.width_px * PX_PER_MM / TEXTURE_SIZE_PX[0]
    return np.column_stack([_on_texture_mm(window, points_px[:, :2]), (points_px[:, 2] - centre[2]) / px_per_mm])


def measure(picture: Picture, points_px: Floats, eyes: list[Eye]) -> Sitter:
    window, mesh_mm = texture_window(points_px), levelled_mesh_mm(points_px)
    px_per_mm, to_mm = window.width_px * PX_PER_MM / TEXTURE_SIZE_PX[0], partial(_on_texture_mm, window)
    photo = picture.crop_grey(window, TEXTURE_SIZE_PX).astype(np.float32) / 255
    sockets = tuple(
        _socket(photo, to_mm(eye.upper_px), to_mm(eye.lower_px), to_mm(eye.iris_px), eye.iris_radius_px / px_per_mm)
        for eye in eyes
    )
    blank = photo
    for socket in sockets:
        blank = _without_iris(blank, socket)
    face = canonical_face()
    head_deg = euler_deg(fit_similarity(face.points_m, mesh_mm, face.weights).rotation)[:2]
    return Sitter(photo, blank, *relief(mesh_mm), sockets, mesh_mm[EYE_CORNERS, :2], head_deg, 1 / px_per_mm)


def measure_colours(rgb: Pixels, points_px: Floats, eyes: list[Eye]) -> list[Sitter]:
    """The renderer works in grey, so each colour is a sitter of its own, with the same shape."""
    channels = [measure(ArrayPicture(rgb[..., c].copy()), points_px, eyes) for c in range(3)]

    def reshaped(sitter: Sitter) -> Sitter:
        pairs = zip(channels[0].sockets, sitter.sockets, strict=True)
        return replace(sitter, sockets=tuple(replace(a, iris=b.iris, sclera=b.sclera) for a, b in pairs))

    return [reshaped(sitter) for sitter in channels]


def relief(mesh_mm: Floats, size: tuple[int, int] = (200, 160)) -> tuple[Floats, Floats]:
    """Depth through the mesh's points, at a pixel a millimetre, falling away toward the ears beyond its outline."""
    grid = np.stack(np.meshgrid(*(np.arange(1.0, n, 2) - n / 2 for n in size)), axis=-1)
    depth = RBFInterpolator(mesh_mm[:, :2], mesh_mm[:, 2], kernel="linear", smoothing=0.5)(grid.reshape(-1, 2))
    depth = cv2.resize(depth.reshape(grid.shape[:2]).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    beyond = np.ones(size[::-1], np.uint8)
    outline = cv2.convexHull(np.rint(mesh_mm[:, :2] * PX_PER_MM / 2 + np.divide(size, 2)).astype(np.int32))
    cv2.fillConvexPoly(beyond, outline, 0)
    outside_mm = cv2.distanceTransform(beyond, cv2.DIST_L2, 3) * 2 / PX_PER_MM
    return blur(np.minimum(depth + 2.5 * outside_mm, 80), 0.8), outside_mm


def _socket(photo: Floats, upper_mm: Floats, lower_mm: Floats, iris_mm: Floats, radius_mm: float) -> Socket:
    x_mm = np.linspace(upper_mm[0, 0], upper_mm[-1, 0], LID_SAMPLES)
    upper, lower = (PchipInterpolator(*lid[np.argsort(lid[:, 0])].T)(x_mm) for lid in (upper_mm, lower_mm))

    def is_open(x: Floats, y: Floats, margin_mm: float) -> Floats:
        return (y > np.interp(x, x_mm, upper) + margin_mm) & (y < np.interp(x, x_mm, lower) - margin_mm / 2)

    iris_mm, radius_mm = _fit_limbus(photo, iris_mm, radius_mm, is_open)
    away_mm = np.hypot(X_MM - iris_mm[0], Y_MM - iris_mm[1]) - radius_mm
    white = photo[is_open(X_MM, Y_MM, 0) & (away_mm > 0) & (away_mm < 4)]

    u, v = np.meshgrid(*[np.linspace(-1, 1, IRIS_SIZE_PX)] * 2)
    x, y = iris_mm[0] + 0.93 * radius_mm * u, iris_mm[1] + 0.93 * radius_mm * v
    iris, seen = lookup(photo, x, y), is_open(x, y, 1.0)
    # What the lids hide takes the tone of its ring.
    rings = np.minimum(np.hypot(u, v) * 8, 7).astype(int)
    tone = np.array([np.median(iris[(rings == k) & (seen | ~seen[rings == k].any())]) for k in range(8)])
    hidden = blur(np.float32(~seen | (np.hypot(u, v) > 1)), 1)
    iris = mix(iris, blur(tone[rings], 1), hidden).astype(np.float32)
    sclera, black = float(np.percentile(white, 85)), 0.8 * float(np.percentile(iris, 4))
    return Socket(x_mm, upper, lower, iris_mm, radius_mm, iris, sclera, black)


def _fit_limbus(photo: Floats, centre_mm: Floats, radius_mm: float, is_open: Opening) -> tuple[Floats, float]:
    """Move the network's circle onto the sharpest step from iris to sclera that the lids leave bare."""
    turns = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    rim = np.column_stack([np.cos(turns), np.sin(turns)])
    rim = rim[is_open(*(centre_mm + radius_mm * rim).T, 0.8) | (abs(rim[:, 1] - 0.2) < 0.2)]
    steps = np.linspace(-1, 1, 11)
    tries = np.stack(np.meshgrid(0.8 * steps, 0.6 * steps, 0.9 * steps), axis=-1).reshape(-1, 3)
    centres, radii = centre_mm + tries[:, None, :2], radius_mm + tries[:, 2, None, None]
    outer, inner = (lookup(photo, *np.moveaxis(centres + (radii + d) * rim, -1, 0)) for d in (0.5, -0.5))
    contrast = (outer - inner).mean(axis=1)
    best = tries[np.argmax(contrast / contrast.max() - 0.08 * (tries**2).sum(axis=1))]
    return centre_mm + best[:2], radius_mm + float(best[2])


def _without_iris(photo: Floats, socket: Socket) -> Floats:
    """Paint sclera over the iris. No trace may stay, or a network would learn to measure from it."""
    upper, lower = socket.lids_mm(X_MM[0])
    away_mm = np.hypot(X_MM - socket.iris_mm[0], Y_MM - socket.iris_mm[1]) - socket.iris_radius_mm
    # The lower lid's margin is redrawn from the skin just under it.
    margin = lookup(photo, X_MM, np.maximum(Y_MM, lower + 1.0))
    white = socket.sclera * (1 - 0.45 * np.exp(-np.maximum(Y_MM - upper, 0) / 1.3))
    paint = mix(white, margin, ramp(Y_MM - lower, -0.6, 0.5))
    return mix(photo, paint, ramp(away_mm, 2.4, 0.7) * ramp(Y_MM - upper, -0.5, 0.7)).astype(np.float32)
