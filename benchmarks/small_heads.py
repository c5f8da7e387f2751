"""Small and turned heads: AFLW2000 shrunk, scattered over large frames, and read by the head network alone.

python -m benchmarks.small_heads DATA
"""

from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
import pandas as pd

import eyeline
from benchmarks.head import aflw_misses_deg
from benchmarks.report import BOX, data_argument, show
from eyeline import Box, Face
from eyeline.arrays import Floats, Pixels
from eyeline.faces.rough import RoughFitter
from eyeline.geometry.angles import rotation
from eyeline.photo import read_rgb
from eyeline.picture import ArrayPicture

TRUTH = ["aflw_yaw_deg", "aflw_pitch_deg", "aflw_roll_deg"]


def shrunk(folder: Path, labels: pd.DataFrame, scales: Floats) -> Iterator[tuple[Pixels, Box]]:
    for row, scale in zip(labels.itertuples(), scales, strict=True):
        rgb = read_rgb(folder / row.file)
        small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        yield small, Box(*labels.loc[row.Index, BOX].to_numpy(float) * scale)


def turn_of(faces: tuple[Face, ...], box: Box) -> Floats | None:
    face = max(faces, key=lambda face: face.box.iou(box), default=None)
    return (
        rotation(face.head.yaw_deg, face.head.pitch_deg, face.head.roll_deg)
        if face and face.box.iou(box) > 0.25
        else None
    )


def scored(turns: list[Floats | None], labels: pd.DataFrame) -> dict[str, float]:
    found = np.array([turn is not None for turn in turns])
    misses_deg = aflw_misses_deg([turn for turn in turns if turn is not None], labels[TRUTH].to_numpy()[found])
    return {"found %": 100 * found.mean(), "mean °": misses_deg.mean(), "median °": np.median(misses_deg.mean(axis=1))}


def scattered(photos: list[tuple[Pixels, Box]], size_px: tuple[int, int]) -> Iterator[tuple[Pixels, list[Box]]]:
    """Frames with 40 of the photos each, on a jittered grid."""
    rng, cell_px = np.random.default_rng(0), np.divide(size_px, (8, 5))
    for start in range(0, len(photos), 40):
        frame, boxes = np.full((*size_px[::-1], 3), 110, np.uint8), []
        for index, (rgb, box) in enumerate(photos[start : start + 40]):
            x, y = (cell_px * (index % 8, index // 8) + rng.random(2) * (cell_px - rgb.shape[1::-1])).astype(int)
            frame[y : y + len(rgb), x : x + rgb.shape[1]] = rgb
            boxes.append(Box(*np.add(box, (x, y, x, y))))
        yield frame, boxes


def last_of_a_still_video(frame: Pixels) -> tuple[Face, ...]:
    tracker = eyeline.Tracker()
    return [tracker.update(frame, time_s) for time_s in np.arange(0, 2.6, 0.25)][-1].faces


@click.command()
@data_argument
@click.option("--rows", type=click.Choice(["all", "even"]), default="all", help="Choices are made on the even rows.")
def main(data: Path, rows: str) -> None:
    folder = data / "aflw2000"
    labels = pd.read_csv(folder / "labels.csv")[:: 1 if rows == "all" else 2]
    tracker, heads, table = eyeline.Tracker(), RoughFitter(), {}
    for size_px in (450, 64):
        photos = list(shrunk(folder, labels, np.full(len(labels), size_px / 450)))
        table[f"photos of {size_px} px"] = scored(
            [turn_of(tracker.update(rgb).faces, box) for rgb, box in photos], labels
        )
        given = [turn_of(tracker.update(rgb, boxes=[box]).faces, box) for rgb, box in photos]
        table[f"{size_px} px, on given boxes"] = scored(given, labels)
        alone = [heads.settle(ArrayPicture(rgb), box).view_from_head for rgb, box in photos]
        table[f"{size_px} px, the head network alone on those"] = scored(alone, labels)
    for width_px in (24, 16):
        photos = list(shrunk(folder, labels, width_px / (labels.x1_px - labels.x0_px)))
        for name, find in (("photo", lambda frame: tracker.update(frame).faces), ("video", last_of_a_still_video)):
            frames = [(find(frame), boxes) for frame, boxes in scattered(photos, (1920, 1080))]
            turns = [turn_of(faces, box) for faces, boxes in frames for box in boxes]
            table[f"faces {width_px} px wide in a 1080p {name}"] = scored(turns, labels)
    show("AFLW2000", table)


if __name__ == "__main__":
    main()
