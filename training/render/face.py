"""One picture of a sitter, with the truth about it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats, Pixels
from eyeline.gaze.band import EYES_APART_PX
from eyeline.geometry.angles import rotation
from eyeline.smoothing import ramp
from training.render import covers
from training.render.eyes import Eyes
from training.render.fields import clouds, mix, sample
from training.render.glasses import wear_glasses
from training.render.light import relight
from training.render.relief import View, sculpt, trace
from training.render.sitter import Sitter, lookup

CANVAS_SIZE_PX = (176, 112)
CANVAS_EYES_PX = np.array([88, 40])
# The mesh's eye corners creep after the iris, and they place the crop.
CORNER_CREEP_MM_PER_DEG = 0.065


@dataclass(frozen=True)
class Shot:
    """What to render. Shots that differ only in gaze or closure make a pair: all else is the same."""

    seed: int
    head_deg: tuple[float, float] = (0.0, 0.0)
    gaze_deg: tuple[float, float] = (0.0, 0.0)
    closure: tuple[float, float] = (0.0, 0.0)
    lid_gains: tuple[float, float, float] = (1.0, 1.0, 1.0)  # on the motion of the region, upper and lower lid
    glasses: bool = False
    sunglasses: bool = False
    fringe: bool = False
    mask: bool = False
    hand: bool = False


@dataclass(frozen=True)
class Render:
    grey: Pixels
    corners_px: Floats  # where the mesh would put the eyes' four corners
    apertures_mm: Floats  # between the lids of each eye
    visible: Floats  # for each eye, the share that nothing hides


def render(sitter: Sitter, shot: Shot) -> Render:
    shape_rng, eye_rng, light_rng, glasses_rng, cover_rng = np.random.default_rng(shot.seed).spawn(5)
    sitter_from_head = rotation(*sitter.head_deg, 0)
    # Few sitters have a flat face with a fold over the lid, as a quarter of the world has.
    fold = shape_rng.uniform(0.4, 1) * (shape_rng.random() < 0.25)
    sharpness = shape_rng.uniform(0, 0.5) if fold else shape_rng.uniform(0.25, 1)
    depth_mm, apexes_mm = sculpt(sitter, sharpness, shape_rng)
    corners_mm = np.column_stack([sitter.corners_mm, lookup(depth_mm, *sitter.corners_mm.T)])
    turn = rotation(*shot.head_deg, 0) @ sitter_from_head.T
    left, right = (corners_mm @ turn.T)[:, :2].reshape(2, 2, 2).mean(axis=1)
    px_per_mm = EYES_APART_PX / float(np.linalg.norm(right - left))
    view = View(turn, CANVAS_SIZE_PX, CANVAS_EYES_PX - px_per_mm * (left + right) / 2, px_per_mm)
    x_mm, y_mm, z_mm = trace(depth_mm, view)
    # Other nose lengths and brow heights, so that neither gives a sitter away.
    nose_mm, brow_mm = shape_rng.normal(0, (3, 1.5)).tolist()
    y_mm = y_mm + nose_mm * ramp(y_mm, 8, 45) + brow_mm * ramp(y_mm, -8, -22)

    eyes = Eyes(sitter, view, apexes_mm, shot.gaze_deg, fold, shot.lid_gains, eye_rng)
    image, opening, glints, apertures_mm = eyes.draw(x_mm, y_mm, shot.closure)
    creep_mm_per_deg = CORNER_CREEP_MM_PER_DEG * shape_rng.uniform(0.4, 1.4)
    corners_mm[:, :2] += np.multiply(eyes.in_socket_deg, (1, -1)) * creep_mm_per_deg
    corners_px = view.project(corners_mm)

    # The portraits are mostly of pale people. Darker skin leaves the white of the eye as it is.
    skin_gain = light_rng.uniform(0.35, 0.8) if light_rng.random() < 0.25 else light_rng.uniform(0.85, 1.15)
    gain, shine = relight(z_mm, px_per_mm, light_rng)
    # Light from above leaves the sockets in shade.
    socket_mm = np.hypot((abs(x_mm) - 28) / 1.5, y_mm + 3)
    gain *= 1 - 0.55 * light_rng.random() ** 1.5 * (1 - fold) * ramp(socket_mm, 20, 5)
    image = (
        image * mix(skin_gain, light_rng.uniform(0.6, 1.05) * skin_gain**0.3, opening) * gain
        + shine * (1 - opening)
        + glints
    )
    backdrop = light_rng.random() ** 2 * np.exp(0.3 * clouds(light_rng, image.shape, 8))
    beyond = ramp(lookup(sitter.outside_mm, x_mm, y_mm), 1, 4) * (light_rng.random() < 0.6)
    image = mix(image, backdrop, beyond).astype(np.float32)

    if shot.glasses or shot.sunglasses:
        image, corners_px = wear_glasses(image, corners_px, view, sitter_from_head, shot.sunglasses, glasses_rng)
    image, visible = _covered(image, corners_px, shot, cover_rng)
    grey = np.clip(image * (255 / max(np.percentile(image[::4, ::4], 97), 1)), 0, 255).astype(np.uint8)
    return Render(grey, corners_px, apertures_mm, visible * (not shot.sunglasses))


def _covered(image: Floats, corners_px: Floats, shot: Shot, rng: Generator) -> tuple[Floats, Floats]:
    pairs = corners_px.reshape(2, 2, 2)
    eyes_px, visible = pairs.mean(axis=1), np.ones(2)
    layers = [covers.fringe(image.shape, eyes_px, rng)] if shot.fringe else []
    if shot.mask:
        layers.append(covers.mask(image.shape, eyes_px, rng))
    if shot.hand:
        layers.append(covers.hand(image.shape, eyes_px, float(np.median(image[-30:, 40:-40])), rng))
    probes_px = mix(pairs[:, :1], pairs[:, 1:], np.linspace(0.2, 0.8, 7)[:, None])
    for grey, cover in layers:
        image = mix(image, grey, cover)
        visible *= 1 - sample(cover.astype(np.float32), probes_px[..., 0], probes_px[..., 1]).mean(axis=1)
    return image, visible
