"""Glasses and sunglasses: rims, arms, lenses that shrink the eyes, shadows and glare."""

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.fields import blur, clouds, mix, sample, stroke
from training.render.relief import View

_TURNS = np.linspace(0, 2 * np.pi, 41)


def wear_glasses(
    image: Floats, corners_px: Floats, view: View, sitter_from_head: Floats, dark: bool, rng: Generator
) -> tuple[Floats, Floats]:
    """The image with glasses on, and where the eyes' corners now appear."""
    half_width, half_height, gap, drop, front = rng.uniform((23, 11, 6, -2, 12), (29, 21, 10, 11, 24))
    squareness, wrap, lift = rng.uniform((0.3, 0, -0.05), (0.95, 0.006, 0.15))
    if dark:
        half_height, drop = half_height + 5, drop / 2
    drop = min(drop, half_height - 4)

    def drawn(x: Floats, y: Floats, behind: float | Floats = 0) -> Floats:
        return view.project(np.column_stack([x, y, wrap * x**2 / 2 - front + behind]) @ sitter_from_head.T)

    u, v = (np.sign(wave) * abs(wave) ** squareness for wave in (np.cos(_TURNS), np.sin(_TURNS)))
    x, y = (gap + half_width * (1 + u) + 2 * np.maximum(v, 0) * (u < 0), drop + half_height * v * (1 + lift * u))
    rims = [drawn(side * x, y) for side in (-1, 1)]
    hinge, top = gap + 2 * half_width, drop - half_height * rng.uniform(0.2, 0.7)
    bars = [drawn(np.linspace(-gap - 1, gap + 1, 5), top - np.array([0, 1.5, 2, 1.5, 0]))]
    for side, rim in zip((-1, 1), rims, strict=True):
        # The far arm is behind the head.
        is_near = side * (view.view_from_sitter @ sitter_from_head)[2, 0] < 0.05
        bars.append(drawn(side * np.array([hinge, hinge + 5, 74]), np.full(3, top), np.array([0, 3, 90 * is_near + 8])))
        bars.append(rim[17:20] + (-side * 2, 0))

    shape = image.shape
    lenses = stroke(shape, rims)
    power = rng.uniform(-0.04, 0.14)
    centres = np.array([rim.mean(axis=0) for rim in rims], np.float32)
    columns, rows = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in shape[::-1]))
    centre_x, centre_y = (np.where(columns < centres[:, 0].mean(), *centres[:, axis]) - 0.5 for axis in (0, 1))
    seen = sample(image, columns + power * (columns - centre_x), rows + power * (rows - centre_y))
    corners_px = centres.repeat(2, axis=0) + (corners_px - centres.repeat(2, axis=0)) / (1 + power)

    seen *= rng.uniform(0, 0.035) if dark else rng.uniform(0.55, 1)
    glare = ramp(clouds(rng, shape, rng.integers(4, 16)), *np.cumsum(rng.uniform((0.4, 0.1), (1.8, 1.2))).tolist())
    seen += rng.uniform(0, 0.1) + glare * (0.6 * rng.random() ** 2 * (rng.random() < 0.55))
    width_px = view.px_per_mm * np.exp(rng.uniform(np.log(0.4), np.log(4.5)))
    half_rimmed = rng.random() < 0.3
    frame = stroke(shape, [rim[20:] if half_rimmed else rim for rim in rims] + bars, width_px)
    shadow = np.roll(blur(frame, rng.uniform(1, 3)), rng.integers((0, -8), (14, 9)), axis=(0, 1))
    image = mix(image, seen, lenses) * (1 - rng.uniform(0, 0.55) * shadow)
    image = mix(image, rng.uniform(0.2, 0.9), stroke(shape, rims, 1) * rng.uniform(0, 0.6))
    tone = rng.uniform(0.02, 0.2) if rng.random() < 0.65 else rng.uniform(0.2, 0.8)
    return mix(image, tone * np.exp(0.4 * clouds(rng, shape, 12)), blur(frame, 0.5)), corners_px
