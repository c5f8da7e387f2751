"""Labelled canvases around the eyes: rendered, or cut from real photos."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from eyeline.arrays import Floats
from eyeline.gaze.band import BAND_SIZE_PX, band_window
from eyeline.geometry.angles import turned_deg
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import transform
from eyeline.picture import ArrayPicture, Picture
from training.gaze.labels import labelled_faces, read_labels
from training.intel import IntelGaze
from training.render.face import CANVAS_SIZE_PX, Shot, render
from training.render.sitter import PX_PER_MM, TEXTURE_SIZE_PX, Sitter

# A label that is not known is NaN, and takes no part in the loss.
SAMPLE = np.dtype(
    [
        ("grey", np.uint8, CANVAS_SIZE_PX[::-1]),
        ("corners_px", np.float32, (4, 2)),
        ("gaze_deg", np.float32, 2),
        ("apertures_mm", np.float32, 2),
        ("visible", np.float32, 2),
    ]
)
Samples = NDArray[np.void]

MAX_IN_SOCKET_DEG = (48, 36)
WORN_SHARES = {"glasses": 0.35, "sunglasses": 0.025, "fringe": 0.12, "mask": 0.15, "hand": 0.05}


def random_shot(rng: Generator) -> Shot:
    worn = {name: rng.random() < share for name, share in WORN_SHARES.items()}
    seed = int(rng.integers(2**63))
    head_deg = np.clip(rng.normal(0, (24, 10)), (-52, -32), (52, 32))
    while True:
        # Eyes mostly stay near the head's direction, but those that hold the lens matter most.
        gaze_deg = rng.uniform((-24, -20), (24, 20)) if rng.random() < 0.55 else rng.normal(head_deg, (20, 17))
        if np.hypot(*(gaze_deg - head_deg) / MAX_IN_SOCKET_DEG) < 1:
            break
    closure = np.full(2, min(rng.uniform(0, 1.4), 1) if rng.random() < 0.12 else 0.0)
    if rng.random() < 0.1:
        closure[rng.integers(2)] *= rng.random() ** 2
    return Shot(seed, tuple(head_deg), tuple(gaze_deg), tuple(closure), **worn)


def rendered(sitters: list[Sitter], seed: list[int], count: int) -> Samples:
    rng, samples = np.random.default_rng(seed), np.empty(count, SAMPLE)
    for index in range(count):
        shot = random_shot(rng)
        result = render(sitters[rng.integers(len(sitters))], shot)
        samples[index] = (result.grey, result.corners_px, shot.gaze_deg, result.apertures_mm, result.visible)
    return samples


def photographed(picture: Picture, corners_px: Floats, gaze_deg: tuple[float, float]) -> Samples:
    """One real face, whose eyes are taken to be in view."""
    band = band_window(corners_px)
    window = band._replace(width_px=band.width_px * CANVAS_SIZE_PX[0] / BAND_SIZE_PX[0])
    corners_px = transform(np.linalg.inv(window.image_from_crop(CANVAS_SIZE_PX)), corners_px)
    grey = picture.crop_grey(window, CANVAS_SIZE_PX)
    return np.array([(grey, corners_px, turned_deg(gaze_deg, -window.turn_rad), np.nan, 1)], SAMPLE)


def pointing04(folder: Path, teacher: IntelGaze) -> Samples:
    """Real turned heads. People look where their head points sideways, but not up and down."""
    heads = read_labels(folder / "labels.csv", ("head_yaw_deg", "head_pitch_deg"))
    faces = labelled_faces({path: head for path, head in heads.items() if abs(head[0]) <= 45 and abs(head[1]) <= 30})
    return np.concatenate(
        [
            photographed(picture, mesh[EYE_CORNERS, :2], (head[0], teacher(picture, mesh, head)[1]))
            for head, picture, mesh in faces
        ]
    )


def at_the_lens(sitters: list[Sitter]) -> Samples:
    """The sitters' own photos."""
    pictures = (ArrayPicture(np.uint8(255 * sitter.photo)) for sitter in sitters)
    corners_px = (sitter.corners_mm * PX_PER_MM + np.divide(TEXTURE_SIZE_PX, 2) for sitter in sitters)
    return np.concatenate([photographed(*pair, (0, 0)) for pair in zip(pictures, corners_px, strict=True)])
