"""Whether `review exam` finds events that were put into a video, and how its brow cue compares with OpenFace's AU04.

python -m benchmarks.exam DATA [--keep DIR]
"""

from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
import pandas as pd

import eyeline
from benchmarks.report import data_argument, show
from eyeline.arrays import Pixels
from eyeline.geometry.angles import direction
from eyeline.geometry.planar import Window
from eyeline.photo import read_rgb
from eyeline.picture import ArrayPicture
from eyeline.pipelines import review
from eyeline.pipelines.review_frames import Footage
from eyeline.reviews import brows
from training.clips import write_clip
from training.render.portrait import Portrait, Pose

RATE, SIZE_PX, CORNER_PX = 5, (640, 400), 150
CAMERA = eyeline.Camera.from_fov(SIZE_PX, 65)
# From the middle of the screen: to each side, into the lap, and up. The screen spans ±14° by ±8°.
AWAY_DEG = [(-32, 0), (32, 0), (-45, -10), (45, -10), (0, -28), (0, 26)]
SEATED = ["webcam-720p.mp4", "glasses-closeup.mp4", "glasses-portrait.mp4", "talking-a.mpg", "blinks.mp4"]
VISITORS = ["talking-b.mpg", "hand-over-face.mp4", "looking-around.avi", "webcam-720p.mp4", "glasses-closeup.mp4"]

Script = list[tuple[str, int]]  # what happens, and for how many frames


def script(events: list[str], rng: np.random.Generator) -> Script:
    """The events in a random order, with work between them. A glance is too short to be a moment."""
    parts: Script = [("work", 6 * RATE)]
    for kind in rng.permutation(events).tolist():
        parts += [(kind, RATE if kind == "glance" else int(rng.uniform(4, 6) * RATE)), ("work", 7 * RATE)]
    return parts


def heads(path: Path, side_px: int) -> Iterator[Pixels]:
    """A real person from a fixed camera, played forwards and backwards without end."""
    crops, window = [], None
    for _, picture, faces in Footage(path).samples():
        window = window or Window(*faces[0].box.centre_px, 1.9 * faces[0].box.side_px)
        crops.append(picture.crop_rgb(window, (side_px, side_px)))
        if len(crops) == 8 * RATE:
            break
    return cycle(crops + crops[-2:0:-1])


def rendered(parts: Script, photo: Pixels, room: Pixels, rng: np.random.Generator) -> Iterator[Pixels]:
    """Someone whose screen is not behind the lens, and who turns their head for some of each look."""
    portrait, screen_deg = Portrait(photo), rng.uniform((-10, -12), (10, -4))
    aways = iter(rng.permutation(AWAY_DEG))
    for kind, count in parts:
        away_deg = next(aways) if kind == "look_away" else np.array((35, 0)) if kind == "glance" else None
        share = rng.uniform(0.2, 0.6)
        for index in range(count):
            if index % 4 == 0:
                look_deg = rng.uniform((-14, -8), (14, 8)) if away_deg is None else rng.normal(away_deg, 2)
                position_m, frame = rng.normal((0, 0, 0.5), 0.003), room.copy()
                head_deg = (*rng.normal(share * look_deg + screen_deg / 2, 1), rng.normal(0, 1))
                if kind != "absent":
                    portrait.draw(
                        frame, CAMERA, Pose(position_m, position_m + direction(*(screen_deg + look_deg)), head_deg)
                    )
            yield frame.copy()


def spliced(parts: Script, seated: Iterator[Pixels], room: Pixels) -> Iterator[Pixels]:
    for kind, count in parts:
        for _ in range(count):
            frame = room.copy()
            if kind != "absent":
                frame[80:, 160:480] = next(seated)
            yield frame


def filmed(parts: Script, frames: Iterable[Pixels], visitor: Iterator[Pixels], seed: int) -> Iterator[Pixels]:
    """Add the visitor, a camera that wobbles, changing light and noise."""
    rng, kinds = np.random.default_rng(seed), [kind for kind, count in parts for _ in range(count)]
    noises = rng.normal(0, 4, (7, *SIZE_PX[::-1], 3)).astype(np.float32)
    for index, (kind, frame) in enumerate(zip(kinds, frames, strict=True)):
        if kind == "second_face":
            frame[60 : 60 + CORNER_PX, -CORNER_PX:] = next(visitor)
        frame = cv2.warpAffine(frame, np.column_stack([np.eye(2), rng.normal(0, 0.6, 2)]), SIZE_PX)
        yield np.uint8(np.clip(frame * np.float32(0.9 + 0.1 * np.sin(index / 40)) + noises[index % 7], 0, 255))


def judged(parts: Script, moments: pd.DataFrame) -> Iterator[dict[str, object]]:
    """An event is found by a moment of its kind that shares half of their joint time. The rest are unscripted."""
    edges_s, unmatched = np.cumsum([0, *(count for _, count in parts)]) / RATE, moments
    for (kind, _), start_s, end_s in zip(parts, edges_s, edges_s[1:], strict=False):
        if kind not in ("work", "glance"):
            own = unmatched[unmatched["kind"] == kind]
            shared_s = own["end_s"].clip(upper=end_s) - own["start_s"].clip(lower=start_s)
            hits = own[shared_s >= (own["end_s"].clip(lower=end_s) - own["start_s"].clip(upper=start_s)) / 2]
            unmatched = unmatched.drop(hits.index)
            error_s = (hits[["start_s", "end_s"]] - [start_s, end_s]).abs().mean(axis=None)
            yield {"kind": kind, "events": 1, "found": len(hits), "unscripted": 0, "edge error, s": error_s}
    yield from ({"kind": kind, "events": 0, "found": 0, "unscripted": 1} for kind in unmatched["kind"])


def events(data: Path, folder: Path) -> None:
    photos = [read_rgb(path) for path in sorted((data / "portraits").rglob("*.jpg"))[::37]]
    for title, count in (("Rendered people", 6), ("Real clips, spliced", len(SEATED))):
        rows, frames = [], 0
        for seed in range(count):
            rng, room = np.random.default_rng(seed), np.full((*SIZE_PX[::-1], 3), (150, 145, 135), np.uint8)
            poster = ArrayPicture(photos[seed + 6])
            face = eyeline.Tracker().update(poster).main_face.box
            room[30:160, 15:145] = poster.crop_rgb(
                Window(*face.centre_px, rng.uniform(1.5, 2) * face.side_px), (130, 130)
            )
            if title.startswith("Rendered"):
                parts = script(["look_away"] * 4 + ["glance", "absent", "second_face"], rng)
                scenes = rendered(parts, photos[seed], room, rng)
            else:
                parts = script(["absent", "second_face"] * 2, rng)
                scenes = spliced(parts, heads(data / "video" / SEATED[seed], 320), room)
            visitor = heads(data / "video" / VISITORS[seed % len(VISITORS)], CORNER_PX)
            video = write_clip(folder / f"{title[:4].lower()}-{seed}.mp4", filmed(parts, scenes, visitor, seed), RATE)
            rows += judged(parts, review.exam(video, video.with_suffix(".html")).moments)
            frames += sum(length for _, length in parts)
        sums = (
            pd.DataFrame(rows)
            .groupby("kind")
            .agg(dict.fromkeys(("events", "found", "unscripted"), "sum") | {"edge error, s": "mean"})
        )
        show(f"{title}: {count} videos, {frames / RATE / 60:.1f} min, each with a poster", sums.to_dict("index"))


def brow_cue(data: Path) -> None:
    truth = pd.read_csv(data / "openface" / "default.csv", skipinitialspace=True)
    rows = [
        (time_s, brows.brow_height(face.landmarks_px), face.head.yaw_deg, face.head.pitch_deg)
        for time_s, _, faces in Footage(data / "openface" / "default.wmv").samples()
        for face in faces[:1]
        if face.gaze
    ]
    ours = pd.DataFrame(rows, columns=["time_s", "height", "yaw", "pitch"])
    turns = ours[["yaw", "pitch"]]
    cue, au04 = (
        brows.lowering(ours["height"], turns - turns.median()),
        np.interp(ours["time_s"], truth["timestamp"], truth["AU04_r"]),
    )
    is_early = ours["time_s"] < ours["time_s"].max() / 2
    parts = {"first half (chosen on)": is_early, "second half": ~is_early, "whole": is_early | True}
    results = {
        name: {"samples": cue[part].count(), "r": cue[part].corr(pd.Series(au04))} for name, part in parts.items()
    }
    show(f"Brow cue against AU04, which reaches {truth['AU04_r'].max()} of 5", results)


@click.command()
@data_argument
@click.option("--keep", type=Path, help="A folder for the videos and their pages.")
def main(data: Path, keep: Path | None) -> None:
    brow_cue(data)
    with TemporaryDirectory() as scratch:
        events(data, keep or Path(scratch))


if __name__ == "__main__":
    main()
