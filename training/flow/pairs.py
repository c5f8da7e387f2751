"""Scenes that are rendered at several gazes, any two of which make a pair to learn from."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.correction.flow import eye_crops, eye_windows
from eyeline.picture import ArrayPicture
from training.gaze.augment import photographed_by_webcam
from training.gaze.samples import Samples
from training.render.face import CANVAS_SIZE_PX, Shot, render
from training.render.sitter import Sitter, lookup

GAZES = 4
# A raised gaze is seen in an eye that opens and an iris that leaves the lower lid, so the pairs stress both.
LID_GAINS = (0.3, 1.35, 0.0)
HEIGHT_PX = 72  # of the canvas, from its top: the nose is not needed
SCENE = np.dtype(
    [
        ("grey", np.uint8, (GAZES, HEIGHT_PX, CANVAS_SIZE_PX[0])),
        ("corners_px", np.float32, (GAZES, 4, 2)),
        ("gaze_deg", np.float32, (GAZES, 2)),
    ]
)


def without_glasses(sitters: list[Sitter]) -> list[Sitter]:
    """The renderer would bend a sitter's own rims with the lids. A frame shows as an edge across the nose."""
    x_mm, y_mm = np.meshgrid(np.linspace(-4, 4, 9), np.linspace(-12, 10, 23))
    bridges = (lookup(sitter.photo, x_mm, y_mm).mean(axis=1) for sitter in sitters)
    return [
        sitter
        for sitter, bridge in zip(sitters, bridges, strict=True)
        if abs(np.diff(bridge)).max() < 0.06 * bridge.mean()
    ]


def scenes(sitters: list[Sitter], seed: list[int], count: int) -> Samples:
    """The first gaze of each is near the lens, and the others are where people look in a call."""
    sitters = without_glasses(sitters)
    rng, result = np.random.default_rng(seed), np.empty(count, SCENE)
    for index in range(count):
        head_deg = np.clip(rng.normal((0, -2), (15, 8)), (-38, -22), (38, 18))
        closure = rng.uniform(0, 0.5) * (rng.random() < 0.15)
        glasses, fringe = rng.random(2) < (0.45, 0.1)
        shot = Shot(
            int(rng.integers(2**63)),
            tuple(head_deg),
            closure=(closure, closure),
            lid_gains=LID_GAINS,
            glasses=glasses,
            fringe=fringe,
        )
        gazes_deg = np.vstack([rng.normal(0, 3, 2), rng.uniform((-20, -23), (20, 11), (GAZES - 1, 2))])
        sitter = sitters[rng.integers(len(sitters))]
        renders = [render(sitter, replace(shot, gaze_deg=tuple(gaze_deg))) for gaze_deg in gazes_deg]
        result[index] = [r.grey[:HEIGHT_PX] for r in renders], [r.corners_px for r in renders], gazes_deg
    return result


def pairs(batch: Samples, rng: Generator) -> dict[str, Floats]:
    """Both eyes of each scene: as a webcam sees them, as they are, and as they should become."""
    columns: dict[str, list[Floats]] = {"seen": [], "before": [], "after": [], "turn_deg": []}
    for scene in batch:
        start = rng.integers(1, GAZES)
        end = (
            0
            if rng.random() < 0.7
            else min(range(GAZES), key=lambda i: np.hypot(*scene["gaze_deg"][i] - scene["gaze_deg"][start]) or 99)
        )
        windows = eye_windows(scene["corners_px"][start].reshape(2, 2, 2).mean(axis=1) + rng.normal(0, 1.5, (2, 2)))
        grey = scene["grey"][start]
        zoom = np.exp(-1.2 * rng.random() ** 2)
        seen = cv2.resize(
            photographed_by_webcam(grey, np.rint(np.multiply(grey.shape[::-1], zoom)).astype(int), zoom, rng),
            grey.shape[::-1],
        )
        for name, canvas in {"seen": seen, "before": grey, "after": scene["grey"][end]}.items():
            columns[name] += list(eye_crops(ArrayPicture(canvas), windows)[:, None])
        turn_deg = scene["gaze_deg"][end] - scene["gaze_deg"][start]
        columns["turn_deg"] += [turn_deg, turn_deg * (-1, 1)]
    return {name: np.array(column, np.float32) for name, column in columns.items()}
