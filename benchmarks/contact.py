"""Eye contact on Columbia and NITEC, beside the Gaze Locking detector.

python -m benchmarks.contact DATA
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, matthews_corrcoef, precision_score, recall_score

from benchmarks import columbia
from benchmarks.gaze_locking import GazeLocking, features
from benchmarks.report import data_argument, matched, show, tracked
from eyeline.arrays import Floats, Pixels
from eyeline.contact import THRESHOLD
from eyeline.geometry.landmarks import EYE_CORNERS
from training.gaze.finetune import finetune
from training.gaze.samples import photographed

DISTANCES_M = (2, 6, 12, 18)


def at_distance(grey: Pixels, distance_m: float) -> Pixels:
    """The photos were taken at 2 m, with the eyes about 120 px apart."""
    return cv2.resize(grey, None, fx=2 / distance_m, fy=2 / distance_m, interpolation=cv2.INTER_AREA)


def best_threshold(truth: Floats, scores: Floats) -> float:
    return max(np.quantile(scores, np.linspace(0.6, 0.99, 80)), key=lambda t: matthews_corrcoef(truth, scores >= t))


def eye_pixels(labels: pd.DataFrame, change: columbia.Change = np.asarray) -> pd.DataFrame:
    return pd.DataFrame(
        {i: features(picture, points_px) for i, picture, points_px in columbia.meshes(labels, change)}
    ).T


def on_columbia(data: Path, scratch: Path) -> None:
    """The two detectors that learn from Columbia learn, thresholds too, from the odd people only."""
    odd, even = columbia.labels(data, "odd"), columbia.labels(data, "even")
    pixels, samples = {}, []
    for index, picture, mesh in columbia.meshes(odd):
        pixels[index] = features(picture, mesh)
        samples.append(photographed(picture, mesh[EYE_CORNERS], odd.loc[index, columbia.TRUTH]))
    pixels = pd.DataFrame(pixels).T
    seen = odd.loc[pixels.index]
    paper = GazeLocking(pixels.to_numpy(), 100 * seen.gaze_h_deg + seen.gaze_v_deg, seen.eye_contact)
    paper_threshold = best_threshold(seen.eye_contact, paper.scores(pixels.to_numpy()))
    finetune(np.concatenate(samples), model := scratch / "tuned.onnx")
    level = odd[odd.gaze_v_deg == 0]  # the nearest misses, which decide the threshold
    tuned_threshold = best_threshold(
        level.eye_contact, columbia.measured(level, np.asarray, "--model", model).contact_score.fillna(0)
    )

    rows = {}
    for distance_m in DISTANCES_M:
        change = partial(at_distance, distance_m=distance_m)
        pixels, ours = eye_pixels(even, change), columbia.measured(even, change)
        tuned = columbia.measured(even, change, "--model", model)
        calls = pd.DataFrame(
            {
                "eyeline": ours.contact.fillna(False).astype(bool),
                "eyeline, fine-tuned": tuned.contact_score >= tuned_threshold,
                "Gaze Locking": even.index.isin(pixels.index[paper.scores(pixels.to_numpy()) >= paper_threshold]),
            }
        )
        parts = {f"{distance_m} m": even}
        if distance_m == DISTANCES_M[0]:
            parts |= {f"2 m, head {yaw}°": part for yaw, part in even.groupby("head_yaw_deg")}
        for name, part in parts.items():
            rows[name] = {who: matthews_corrcoef(part.eye_contact, calls[who][part.index]) for who in calls}
    show("MCC on Columbia's even people; a face that is not found counts as no contact", rows)


def on_nitec(folder: Path) -> None:
    labels = pd.read_csv(folder / "labels.csv")
    boxes = labels[["x1", "y1", "x2", "y2"]].to_numpy()
    table = matched(tracked(folder / "images"), [folder / name for name in labels.file], boxes)
    scores, widths_px = table.contact_score.fillna(0), labels.x2 - labels.x1
    is_wide, is_odd = widths_px >= 64, labels.file.factorize()[0] % 2 == 1
    parts = {
        "64 px and wider": is_wide,
        "the same, odd photos (not used for choices)": is_wide & is_odd,
        "narrower": ~is_wide,
    }
    rows = {
        name: {
            "faces": part.sum(),
            "found %": 100 * table.face_id[part].notna().mean(),
            "average precision": average_precision_score(labels.eye_contact[part], scores[part]),
            "precision": precision_score(labels.eye_contact[part], scores[part] >= THRESHOLD, zero_division=0),
            "recall": recall_score(labels.eye_contact[part], scores[part] >= THRESHOLD),
        }
        for name, part in parts.items()
    }
    show("NITEC; a face that is not found scores 0", rows)
    bins = labels.eye_contact.groupby(pd.cut(table.contact_score, [0, 0.1, 0.3, 0.5, 0.7, 1], include_lowest=True))
    show("Is the score a probability?", {str(b): {"faces": len(x), "labelled contact": x.mean()} for b, x in bins})


@click.command()
@data_argument
def main(data: Path) -> None:
    on_nitec(data / "nitec")
    with TemporaryDirectory() as scratch:
        on_columbia(data, Path(scratch))


if __name__ == "__main__":
    main()
