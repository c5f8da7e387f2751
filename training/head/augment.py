"""A backdrop, a camera and a detector's rough box, drawn afresh each time that a canvas is used."""

from math import radians

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats, Pixels
from eyeline.faces.rough import CROP_MM, CROP_PX
from eyeline.geometry.angles import rotation
from eyeline.geometry.planar import Window
from training.gaze.samples import Samples
from training.head.samples import CANVAS_MM, CANVAS_PX
from training.render.attire import cloth

WALL_PX = 1500
NO_HEAD_SHARE = 0.12
_LEVELS = np.linspace(0, 1, 256)[:, None]
_NOISE = np.random.default_rng(0).standard_normal((200, 200, 3), np.float32)
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def wall(photos: Samples, rng: Generator) -> Pixels:
    """Something to stand before: overlapping leaves of every size, as in nature, and parts of other people."""
    picture = np.zeros((WALL_PX, WALL_PX, 3), np.uint8)
    for size_px in np.sort(3 / (rng.random(9000) ** 0.75 + 0.008))[::-1].astype(int) + 2:
        width, height = np.minimum(np.maximum(size_px * np.exp(rng.normal(0, 0.6, 2)), 2), 400).astype(int)
        left, top = rng.integers(WALL_PX - width), rng.integers(WALL_PX - height)
        leaf, cover = (
            np.uint8(255 * cv2.resize(cloth(rng, (8, 8)), (width, height))),
            np.zeros((height, width), np.uint8),
        )
        if size_px > 15 and rng.random() < 0.3:
            other = rng.choice(photos)["rgba"]
            part = other[CANVAS_PX * 2 // 3 :] if rng.random() < 0.6 else other[: CANVAS_PX // 3, 20:-20]
            leaf = cv2.resize(part[..., :3], (width, height))
        corners = np.int32(rng.random((rng.integers(3, 12), 2)) * (width, height))
        cv2.fillConvexPoly(cover, cv2.convexHull(corners), 1) if rng.random() < 0.7 else cover.fill(1)
        np.copyto(picture[top : top + height, left : left + width], leaf, where=cover[..., None] > 0)
    return picture


def augmented(samples: Samples, backdrop: Pixels, rng: Generator) -> dict[str, Floats]:
    columns = zip(*(_view(sample, backdrop, rng) for sample in samples), strict=True)
    names = ("crop", "turn", "place", "is_head")
    return {"sure": samples["sure"].copy()} | {n: np.array(c, np.float32) for n, c in zip(names, columns, strict=True)}


def _view(sample: np.void, backdrop: Pixels, rng: Generator) -> tuple[Pixels, Floats, Floats, bool]:
    is_head, slack = rng.random() > NO_HEAD_SHARE, 1 if rng.random() < 0.5 else 0.35
    shift, zoom = rng.normal(0, 0.075 * slack, 2), rng.normal(0, 0.18 * slack)
    if not is_head:
        # Part of a head, or one far too large or small, is as wrong as none.
        away_rad, zoom = rng.uniform(0, 2 * np.pi), rng.normal(-0.4, 0.5)
        shift = np.array([np.cos(away_rad), np.sin(away_rad)]) * rng.choice([rng.uniform(0.45, 0.9), 9])
    roll_deg = rng.normal(0, 8) if rng.random() < 0.7 else rng.uniform(-50, 50)
    width_px = CANVAS_PX * CROP_MM / CANVAS_MM * np.exp(zoom)
    window = Window(*(CANVAS_PX / 2 + shift * width_px), width_px, radians(-roll_deg))
    side = CROP_PX * 3 // 2
    canvas_from_crop = window.image_from_crop((side, side))
    pivot = np.linalg.solve(canvas_from_crop, (CANVAS_PX / 2, CANVAS_PX / 2, 1))[:2] / side - 0.5
    canvas_from_crop[:2, 2] += canvas_from_crop[:2, :2].sum(axis=1) / 2 - 0.5
    rgba = cv2.warpAffine(sample["rgba"], canvas_from_crop[:2], (side, side), flags=_WARP)

    clear = cv2.cvtColor(255 - rgba[..., 3], cv2.COLOR_GRAY2RGB)
    rgb = cv2.add(
        cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.multiply(_patch(backdrop, side, rng), clear, scale=1 / 255)
    )
    if rng.random() < 0.25:
        # A hand, a microphone, the next person or the picture's edge.
        cover = np.zeros((side, side), np.uint8)
        cv2.ellipse(cover, (rng.uniform(0, side, 2), rng.uniform(8, 0.5 * side, 2), rng.uniform(0, 180)), 1, cv2.FILLED)
        cv2.copyTo(_patch(backdrop, side, rng), cover, rgb)
    if rng.random() < 0.12:
        np.rot90(rgb, rng.integers(4))[: rng.integers(side // 4)] = 0
    return _photographed(rgb, rng), rotation(0, 0, roll_deg) @ sample["turn"], np.array([*pivot, -zoom]), is_head


def _patch(backdrop: Pixels, side: int, rng: Generator) -> Pixels:
    size = int(side * np.exp(rng.uniform(-2.5, 0.7)))
    top, left = rng.integers(WALL_PX - size, size=2)
    return cv2.resize(backdrop[top : top + size, left : left + size], (side, side))


def _photographed(rgb: Pixels, rng: Generator) -> Pixels:
    # A crop of 26 px holds a face 14 px wide.
    side = int(np.exp(rng.uniform(np.log(24), np.log(CROP_PX * 1.3))))
    rgb = cv2.resize(cv2.blur(rgb, (3, 3) if side < 40 else (1, 1)), (side, side))
    colour = 0 if rng.random() < 0.15 else rng.uniform(0.4, 1.5)
    rgb = cv2.transform(rgb, colour * np.eye(3) + (1 - colour) * np.array([[0.3, 0.59, 0.11]]))
    curves = _LEVELS ** np.exp(rng.normal(0, 0.35)) * rng.uniform(0.4, 1.4) * np.exp(rng.normal(0, 0.1 * colour, 3))
    rgb = cv2.LUT(rgb, np.uint8(np.minimum(curves + rng.uniform(0, 0.12), 1) * 255)[:, None])
    top, left = rng.integers(130, size=2)
    rgb = cv2.addWeighted(
        rgb, 1, _NOISE[top : top + side, left : left + side], 10 * rng.random() ** 3, 0, dtype=cv2.CV_8U
    )
    if rng.random() < 0.4:
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))))[1], 1)
    return cv2.resize(rgb, (CROP_PX, CROP_PX))
