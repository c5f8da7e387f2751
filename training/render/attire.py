"""What surrounds a bust's head: a neck and shoulders, long hair, a hat. Each is a plain shape in a chosen colour."""

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats
from eyeline.smoothing import ramp
from training.render.bust import Shell, around
from training.render.fields import clouds, mix


def body(skin: Floats, rng: Generator) -> Shell:
    turn, down = around(300, 70)
    y_mm, shoulder_mm = 55 + 190 * down, rng.uniform(115, 165)
    spread = ramp(y_mm, shoulder_mm, shoulder_mm + 75)
    neck_mm = rng.uniform(44, 60)
    shell = _tube(turn, y_mm, mix(neck_mm, 200, spread), mix(neck_mm, 100, spread), 92 + 15 * down)
    collar_mm = shoulder_mm + rng.uniform(-25, 40) + rng.uniform(0, 70) * np.exp(-((turn / 0.5) ** 2))
    shaded = skin * mix(rng.uniform(0.45, 0.9), 0.95, ramp(y_mm, 95, 150))[..., None]
    return Shell(shell, np.float32(mix(shaded, cloth(rng, turn.shape), ramp(y_mm - collar_mm, -3, 3)[..., None])))


def long_hair(colour: Floats, rng: Generator) -> Shell:
    turn, down = around(224, 110)
    length_mm, volume_mm = rng.uniform(40, 230), rng.uniform(4, 14) + 22 * rng.random() ** 2
    y_mm = mix(-122 - volume_mm, length_mm, down**1.3)
    dome = np.sqrt(np.maximum(1 - (np.minimum(y_mm + 12, 0) / (110 + volume_mm)) ** 2, 0))
    puff_mm = volume_mm * (1 + 0.35 * clouds(rng, turn.shape, 12))
    points_mm = _tube(turn, y_mm, (79 + puff_mm) * dome, (98 + puff_mm) * dome, 82)
    # The face shows through an arch, whose sides need not match.
    opening_rad = np.where(turn < 0, *rng.uniform(0.6, 1.7) + rng.normal(0, 0.15, 2))
    arch_rad = opening_rad * np.sqrt(np.clip((y_mm - rng.uniform(-85, -25)) / 60, 0, 1))
    points_mm[abs(turn + rng.normal(0, 0.1)) < arch_rad + 0.05 * clouds(rng, turn.shape, 30) * (arch_rad > 0)] = np.nan
    strands = 0.25 * clouds(rng, (8, turn.shape[1]), 70).repeat(14, axis=0)[: len(turn)] + 0.2 * clouds(
        rng, turn.shape, 9
    )
    return Shell(points_mm, np.float32(colour * np.exp(strands)[..., None]))


def hat(rng: Generator) -> Shell:
    turn, down = around(240, 70)
    rim_mm, height_mm = rng.uniform(-65, -28), rng.uniform(75, 125)
    crown, brim = np.minimum(down / 0.7, 1) * np.pi / 2, np.maximum(down - 0.7, 0) / 0.3
    reach_mm = rng.choice([0, 70, 70]) * rng.random() * brim * np.maximum(np.cos(turn), 0) ** rng.choice([0, 2])
    y_mm = rim_mm - height_mm * np.cos(crown) + rng.uniform(-0.1, 0.35) * reach_mm
    points_mm = _tube(turn, y_mm, 88 * np.sin(crown) + reach_mm, 110 * np.sin(crown) + reach_mm, 80)
    return Shell(points_mm, cloth(rng, turn.shape))


def cloth(rng: Generator, shape: tuple[int, ...]) -> Floats:
    colour = mix(rng.random() ** 1.5, rng.random(3), rng.random() ** 2)
    pattern = np.tanh(2 * clouds(rng, shape, int(rng.integers(3, 30))))[..., None]
    return np.float32(np.clip(colour + pattern * rng.normal(0, 0.3, 3) * rng.random() ** 3 + 0.04 * pattern, 0, 1))


def _tube(turn: Floats, y_mm: Floats, across_mm: Floats, deep_mm: Floats, middle_mm: float | Floats) -> Floats:
    return np.dstack([across_mm * np.sin(turn), y_mm, middle_mm - deep_mm * np.cos(turn)]).astype(np.float32)
