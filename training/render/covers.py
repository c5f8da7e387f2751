"""Things that hide part of a face: a fringe, a mask, a hand. Each gives its grey and its cover."""

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.fields import blur, clouds, stroke

Layer = tuple[Floats, Floats]


def fringe(shape: tuple[int, ...], eyes_px: Floats, rng: Generator) -> Layer:
    count, lean = rng.integers(15, 140), rng.normal(0, 14)
    roots = rng.normal(rng.uniform(0, shape[1]), rng.uniform(20, 80), count)
    tips = eyes_px[:, 1].mean() + rng.normal(rng.uniform(-26, -8), 7, count)
    t = np.linspace(0, 1, 5)
    sways = lean + rng.normal(0, 5, count)
    strands = np.stack([roots[:, None] + sways[:, None] * t**2, -10 + (tips[:, None] + 10) * t], axis=-1)
    tone = rng.uniform(0.03, 0.2) if rng.random() < 0.75 else rng.uniform(0.2, 0.7)
    return tone * np.exp(0.3 * clouds(rng, shape, 30)), blur(stroke(shape, list(strands), rng.uniform(0.7, 2)), 0.6)


def mask(shape: tuple[int, ...], eyes_px: Floats, rng: Generator) -> Layer:
    x, y = eyes_px.mean(axis=0)
    columns, rows = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None]
    edge = y + rng.uniform(14, 45) + rng.uniform(0, 18) * ramp(abs(columns - x - rng.normal(0, 8)), 0, 50)
    folds = rng.uniform(0, 0.15) * clouds(rng, shape, rng.integers(3, 12))
    return rng.uniform(0.05, 0.9) * np.exp(folds), ramp(rows - edge, -1, 1)


def hand(shape: tuple[int, ...], eyes_px: Floats, skin: float, rng: Generator) -> Layer:
    """Some fingers side by side, over one eye or both."""
    target = eyes_px[0] + (eyes_px[1] - eyes_px[0]) * rng.choice([0, 0.5, 1]) + rng.normal(0, 7, 2)
    turn, width_px = rng.uniform(0, 2 * np.pi), rng.uniform(22, 44)
    along, across = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    count, spacing = rng.integers(2, 9), width_px * rng.uniform(0.85, 1.1)
    grey, cover = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    reach_px, crease = rng.uniform(15, 130), rng.uniform(0, 0.8)
    for index in range(count):
        root = target + (index - (count - 1) / 2) * spacing * across
        line = np.array([root - 200 * along + rng.normal(0, 6, 2), root + rng.normal(reach_px, 10) * along])
        finger = stroke(shape, [line], width_px)
        grey += finger * (1 - crease + crease * blur(finger, 4) * rng.normal(1, 0.08) - grey)
        cover = np.maximum(cover, finger)
    texture = np.exp(0.13 * clouds(rng, shape, 5) + 0.05 * clouds(rng, shape, 28))
    return blur(grey, 1) * texture * skin * rng.uniform(0.6, 1.35), blur(cover, rng.uniform(0.6, 3))
