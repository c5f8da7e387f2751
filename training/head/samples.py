"""Labelled canvases that hold a whole head: rendered busts, and real photos cut from their backdrops."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from tqdm import tqdm

from eyeline.arrays import Floats, Pixels
from eyeline.faces.rough import PIVOT_MM
from eyeline.faces.search import Search
from eyeline.geometry.angles import euler_deg, rotation
from eyeline.geometry.landmarks import canonical_face
from eyeline.geometry.planar import Window
from eyeline.geometry.rigid import Similarity, fit_similarity
from eyeline.photo import read_rgb
from eyeline.picture import ArrayPicture, resample
from eyeline.smoothing import ramp
from training.gaze.samples import Samples
from training.render import attire
from training.render.bust import Shell, sculpt_head, splat
from training.render.fields import mix
from training.render.light import relight

CANVAS_PX, CANVAS_MM = 88, 400
# `sure` is 0 where the pose is only what the person was asked for, and the head's place is a guess.
SAMPLE = np.dtype([("rgba", np.uint8, (CANVAS_PX, CANVAS_PX, 4)), ("turn", np.float32, (3, 3)), ("sure", np.float32)])
FACE_BOX_MM = np.array([0.0, 25, 20])  # about the middle of a labelled box
HAIR = np.array([[0.06, 0.05, 0.05], [0.14, 0.1, 0.08], [0.32, 0.2, 0.13], [0.72, 0.58, 0.38], [0.5, 0.24, 0.12]])


def portraits(data: Path) -> Iterator[tuple[Pixels, Floats]]:
    search = Search(takes_rough=False)
    for path in tqdm([*sorted(data.glob("london/**/*.jpg")), *sorted(data.glob("portraits/**/*.jpg"))], disable=None):
        rgb = read_rgb(path)
        rgb = cv2.resize(rgb, None, fx=400 / len(rgb), fy=400 / len(rgb), interpolation=cv2.INTER_AREA)
        if face := search.in_photo(ArrayPicture(rgb)).get(0):
            yield rgb, face.points_px


def busts(data: Path) -> list[Shell]:
    rng = np.random.default_rng(0)
    return [sculpt_head(*person, rng) for person in portraits(data)]


def photos(data: Path) -> Samples:
    return np.concatenate([_cut(rgb, _placed(points_px), 1) for rgb, points_px in portraits(data)])


def heads(people: list[Shell], seed: list[int], count: int) -> Samples:
    rng, samples = np.random.default_rng(seed), np.empty(count, SAMPLE)
    for index in range(count):
        yaw_deg = rng.uniform(-100, 100) if rng.random() < 0.6 else rng.normal(0, 30)
        head_deg = (yaw_deg, np.clip(rng.normal(-3, 17), -55, 50), rng.normal(0, 7))
        # The camera is seldom level with the head.
        seen_from = rotation(0, rng.normal(0, 9), 0)
        body_deg = (yaw_deg - np.clip(rng.normal(0.4 * yaw_deg, 22), -70, 70), rng.normal(0, 6), rng.normal(0, 5))
        turns = (seen_from @ rotation(*head_deg), seen_from @ rotation(*body_deg))
        samples[index] = (drawn(people[rng.integers(len(people))], *turns, rng), turns[0], 1)
    return samples


def drawn(bust: Shell, head_turn: Floats, body_turn: Floats, rng: Generator) -> Pixels:
    rows, columns, _ = bust.colours.shape
    skin = np.median(bust.colours[rows // 2 : rows * 5 // 8, columns * 7 // 16 : columns * 9 // 16], axis=(0, 1))
    points_mm = bust.points_mm * np.float32(np.exp(rng.normal(0, (0.03, 0.03, 0.07))))
    points_mm[..., 2] += np.minimum(points_mm[..., 2], 0) * np.float32(rng.uniform(-0.4, 0.3))
    colours, (x, y, z) = bust.colours, np.moveaxis(bust.points_mm, 2, 0)
    hair = bust.colours[rows // 4, 0] if rng.random() < 0.4 else HAIR[rng.integers(len(HAIR))] * rng.uniform(0.7, 1.3)
    if rng.random() < 0.1:
        lenses = np.hypot((abs(x) - 33) / rng.uniform(24, 33), (y - 3) / rng.uniform(15, 26)) + (z > 45)
        frames = np.maximum(ramp(lenses, 1.1, 0.9), (abs(y + 4) < 4) & (z < 95))
        colours = mix(colours, np.float32(0.2 * rng.random() ** 2), np.float32(frames)[..., None])
    if rng.random() < 0.15:
        mouth = np.hypot(x / rng.uniform(16, 26), (y - 72) / rng.uniform(5, 14)) + 2 * (z > 45)
        colours = mix(colours, np.float32([0.25, 0.08, 0.08]), np.float32(ramp(mouth, 1.2, 0.7))[..., None])
    shells = [(Shell(points_mm, colours), head_turn), (attire.body(skin, rng), body_turn)]
    if rng.random() < 0.5:
        shells.append((attire.long_hair(hair, rng), head_turn))
    if rng.random() < 0.13:
        shells.append((attire.hat(rng), head_turn))

    neck_mm = np.array([0, 70, 90])
    placed_mm = np.vstack([(shell.points_mm.reshape(-1, 3) - neck_mm) @ turn.T for shell, turn in shells])
    placed_mm -= head_turn @ (PIVOT_MM - neck_mm)
    nearest = splat((placed_mm[:, :2] / CANVAS_MM + 0.5) * CANVAS_PX, placed_mm[:, 2], (CANVAS_PX, CANVAS_PX))
    rgb = np.vstack([shell.colours.reshape(-1, 3) for shell, _ in shells])[nearest]
    cover = np.uint8(nearest >= 0)
    depth_mm = np.float32(np.where(cover, placed_mm[nearest, 2], 120))
    rgba = np.dstack([rgb * _lit(cv2.medianBlur(depth_mm, 3), rng)[..., None] * cover[..., None], cover])
    return np.uint8(255 * rgba.clip(0, 1))


def _lit(depth_mm: Floats, rng: Generator) -> Floats:
    return relight(cv2.resize(depth_mm, None, fx=2, fy=2), 2 * CANVAS_PX / CANVAS_MM, rng)[0][::2, ::2]


def pointing04(folder: Path) -> Samples:
    """Where the mesh holds, it gives the label, so that the two agree at the hand-over."""
    search, labels, samples = Search(takes_rough=False), pd.read_csv(folder / "labels.csv"), []
    for _, rows in tqdm(labels[labels.head_pitch_deg.abs() < 90].groupby("subject"), "pointing04", disable=None):
        photos = [read_rgb(folder / name) for name in rows.file]
        asked_deg = rows[["head_yaw_deg", "head_pitch_deg"]].to_numpy(float)
        faces = (
            abs(a[0]) <= 60 and search.in_photo(ArrayPicture(p)).get(0) for p, a in zip(photos, asked_deg, strict=True)
        )
        placed = {
            index: _placed(face.points_px)._replace(rotation=face.view_from_head)
            for index, face in enumerate(faces)
            if face
        }
        # People turn and bow less than they are asked to.
        seen_deg = [euler_deg(each.rotation)[1] for each in placed.values()]
        bow, scale = np.polyfit(asked_deg[list(placed), 1], seen_deg, 1), np.median([p.scale for p in placed.values()])
        for index, (rgb, row) in enumerate(zip(photos, rows.itertuples(), strict=True)):
            turn = rotation(0.85 * row.head_yaw_deg, np.polyval(bow, row.head_pitch_deg), 0)
            guess = Similarity(turn, scale, (row.face_cx_px, row.face_cy_px, 0) - scale * turn @ FACE_BOX_MM)
            samples.append(_cut(rgb, placed.get(index, guess), index in placed))
    return np.concatenate(samples)


def _placed(points_px: Floats) -> Similarity:
    return fit_similarity(1000 * canonical_face().points_m, points_px, canonical_face().weights)


def _cut(rgb: Pixels, image_from_head: Similarity, sure: float) -> Samples:
    """The backdrops are plain, so what a gentle flood reaches from the top corners is not the person."""
    x_px, y_px, _ = image_from_head(PIVOT_MM)
    window = Window(x_px, y_px, CANVAS_MM * image_from_head.scale)
    rgb, flooded = rgb[:, 6:-6], np.zeros((len(rgb) + 2, rgb.shape[1] - 10), np.uint8)
    for corner in ((2, 4), (rgb.shape[1] - 3, 4)):
        cv2.floodFill(cv2.blur(rgb, (3, 3)), flooded, corner, 0, (2,) * 3, (2,) * 3, 4 | cv2.FLOODFILL_MASK_ONLY | 256)
    cover = cv2.erode(cv2.medianBlur(np.uint8(flooded[1:-1, 1:-1] != 1), 5), None)[..., None]
    rgba = np.dstack([rgb * cover, 255 * cover])
    canvas = resample(rgba, window._replace(x_px=x_px - 6).image_from_crop((CANVAS_PX,) * 2), (CANVAS_PX,) * 2)
    return np.array([(canvas, image_from_head.rotation, sure)], SAMPLE)
