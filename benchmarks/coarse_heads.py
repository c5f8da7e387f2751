"""Coarse head classes beside two classic classifiers, and what context adds to appearance.

python -m benchmarks.coarse_heads DATA
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import eyeline
from benchmarks.head_classifiers import Cascade, Classes, Ferns
from benchmarks.report import show
from benchmarks.small_heads import TRUTH, shrunk
from eyeline.arrays import Floats
from eyeline.faces.rough import CROP_PX, RoughFitter
from eyeline.geometry.angles import euler_deg
from eyeline.geometry.planar import Window
from eyeline.measures.context import toward_deg
from eyeline.picture import ArrayPicture
from eyeline.records import PROFILE_DEG, TURNED_DEG
from training.head.augment import augmented
from training.head.train import TrainingSet
from training.work import work_options

TRAINING_CROPS, PLAYERS, STEPS = 6000, 30, 60


def classes(yaw_deg: Floats) -> Classes:
    return np.digitize(yaw_deg, [-PROFILE_DEG, -TURNED_DEG, TURNED_DEG, PROFILE_DEG]) - 2


def true_yaws_deg(labels: pd.DataFrame) -> Floats:
    yaw, pitch, roll = labels[TRUTH].to_numpy().T
    turns = Rotation.from_euler("XYZ", np.c_[-pitch, yaw, roll], degrees=True).as_matrix()
    return np.array([euler_deg(turn)[0] for turn in turns])


def read_at(folder: Path, labels: pd.DataFrame, width_px: int) -> pd.DataFrame:
    """What eyeline reads in each labelled box, and the crop that the classifiers get."""
    tracker, heads, rows = eyeline.Tracker(), RoughFitter(), []
    for rgb, box in shrunk(folder, labels, width_px / (labels.x1_px - labels.x0_px)):
        face, picture = tracker.update(rgb, boxes=[box]).main_face, ArrayPicture(rgb)
        rough = heads.settle(picture, box)
        rows.append(
            {
                "yaw_deg": face.head.yaw_deg if face else 0,
                "side_px": face.box.y1_px - face.box.y0_px if face else 0,
                "network_deg": euler_deg(rough.view_from_head)[0],
                "crop": picture.crop_rgb(Window(*box.centre_px, 1.55 * box.side_px), (CROP_PX, CROP_PX)),
            }
        )
    return pd.DataFrame(rows)


def beside_the_classifiers(training: TrainingSet, read: dict[int, pd.DataFrame], truth: Classes) -> None:
    rng = np.random.default_rng(0)
    batch = augmented(np.concatenate([training.draw(rng) for _ in range(TRAINING_CROPS // 64)]), training.backdrop, rng)
    is_head = batch["is_head"] > 0
    crops, taught = np.uint8(batch["crop"][is_head]), classes([euler_deg(turn)[0] for turn in batch["turn"][is_head]])
    classifiers, table = {"randomised ferns": Ferns(crops, taught), "three SVMs": Cascade(crops, taught)}, {}
    for width_px, rows in read.items():
        answers = {"eyeline": classes(rows.yaw_deg), "its head network alone": classes(rows.network_deg)}
        for name, answer in (
            answers | {name: each(np.stack(rows["crop"])) for name, each in classifiers.items()}
        ).items():
            table.setdefault(name, {})[f"{width_px} px"] = 100 * pd.Series(answer == truth).groupby(truth).mean().mean()
    show("Five classes of yaw: the mean of their recalls, %", table, 0)


def match(ball_share: float, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Players who run about, and for 2 s at a time face the ball, their way or anywhere; and the ball."""
    time_s = np.arange(STEPS) / 2

    def wander(speed_m_s: float) -> Floats:
        heading = rng.uniform(0, 7) + rng.normal(0, 0.25, STEPS).cumsum()
        steps_m = speed_m_s / 2 * np.c_[np.sin(heading), np.zeros(STEPS), np.cos(heading)]
        return rng.uniform((-20, 0, 50), (20, 0, 90)) + (path_m := steps_m.cumsum(axis=0)) - path_m.mean(axis=0)

    ball_m, players = wander(3), []
    for player in range(PLAYERS):
        path_m = wander(1.5)
        ways_deg = np.c_[
            toward_deg(path_m, ball_m - path_m) + rng.normal(0, 10, STEPS),
            toward_deg(path_m, np.gradient(path_m, axis=0)) + rng.normal(0, 15, STEPS),
            rng.uniform(-180, 180, STEPS),
        ]
        chosen = rng.choice(3, STEPS // 4, p=[ball_share, *[(1 - ball_share) / 2] * 2]).repeat(4)
        columns = dict(zip(("head_x_m", "head_y_m", "head_z_m"), path_m.T, strict=True))
        players.append(
            pd.DataFrame(columns).assign(
                time_s=time_s,
                face_id=player,
                to_ball_deg=toward_deg(path_m, ball_m - path_m),
                true_deg=ways_deg[range(STEPS), chosen],
            )
        )
    ball = pd.DataFrame(ball_m, columns=["x_m", "y_m", "z_m"]).assign(time_s=time_s, name="ball")
    return pd.concat(players, ignore_index=True).query("abs(true_deg) < 80").reset_index(drop=True), ball


def with_context(read: dict[int, pd.DataFrame], truth_deg: Floats) -> None:
    """Each row of a simulated match gets the reading of a real head that is turned about as far."""
    table = {}
    for ball_share in (0.8, 0.3):
        rng = np.random.default_rng(0)
        heads, ball = match(ball_share, rng)
        nearest = abs(heads.true_deg.to_numpy()[:, None] - truth_deg).argsort(axis=1)[:, :8]
        picks = nearest[range(len(heads)), rng.integers(8, size=len(heads))]
        for width_px, rows in read.items():
            seen_deg = heads.true_deg + (rows.yaw_deg - truth_deg).to_numpy()[picks]
            both = eyeline.attend(
                heads.assign(head_yaw_deg=seen_deg, y0_px=0, y1_px=rows.side_px.to_numpy()[picks]), ball
            )
            yaws_deg = {
                "appearance": seen_deg,
                "context (toward the ball)": heads.to_ball_deg.where(abs(heads.to_ball_deg) < 100, 0),
                "both": both.context_yaw_deg,
            }
            table[f"{width_px} px, {ball_share:.0%} face the ball"] = {
                name: abs(yaw_deg - heads.true_deg).mean() for name, yaw_deg in yaws_deg.items()
            }
    show("Mean error in yaw, °", table, 1)


@click.command()
@work_options
def main(data: Path, work: Path, seed: int) -> None:
    labels = pd.read_csv(data / "aflw2000/labels.csv")
    read = {width_px: read_at(data / "aflw2000", labels, width_px) for width_px in (24, 12, 8, 6)}
    truth_deg = true_yaws_deg(labels)
    with_context(read, truth_deg)
    beside_the_classifiers(TrainingSet(data, work, seed), {px: read[px] for px in (24, 12)}, classes(truth_deg))


if __name__ == "__main__":
    main()
