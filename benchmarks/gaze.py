"""Gaze error through `eyeline track`, beside Intel's network on the same faces.

python -m benchmarks.gaze DATA INTEL_MODELS
"""

from pathlib import Path

import click
import cv2
import numpy as np
import pandas as pd

from benchmarks import columbia
from benchmarks.report import EXISTING, GAZE, apart_deg, data_argument, show, tracked
from eyeline.arrays import Pixels
from training.intel import IntelGaze

INTEL = ["intel_yaw_deg", "intel_pitch_deg"]


def dim_webcam(grey: Pixels) -> Pixels:
    """Eyes about 55 px apart, a third of the light, sensor noise and JPEG."""
    small = cv2.resize(grey, None, fx=0.45, fy=0.45, interpolation=cv2.INTER_AREA)
    noisy = np.clip(small / 3 + np.random.default_rng(int(small.sum())).normal(0, 3, small.shape), 0, 255)
    return cv2.imdecode(cv2.imencode(".jpg", noisy.astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, 70))[1], 0)


def with_intel(labels: pd.DataFrame, intel: IntelGaze, change: columbia.Change = np.asarray) -> pd.DataFrame:
    """Intel's network is given the true head yaw, and our landmarks."""
    table = columbia.measured(labels, change)
    for index, picture, points_px in columbia.meshes(labels, change):
        table.loc[index, INTEL] = intel(picture, points_px, (table.head_yaw_deg[index], 0))
    return table


def errors(table: pd.DataFrame) -> dict[str, float]:
    seen = table.dropna(subset=GAZE)
    truth, row = seen[columbia.TRUTH].to_numpy(), {"with a gaze %": 100 * len(seen) / len(table)}
    for name, columns in {"eyeline": GAZE, "Intel": INTEL}.items():
        offsets = (seen[columns] - truth).groupby(seen.subject).transform("mean")
        row[f"{name} °"] = apart_deg(seen[columns], truth).mean()
        row[f"{name}, personal offset °"] = apart_deg(seen[columns] - offsets, truth).mean()
    return row


def calibration(table: pd.DataFrame) -> dict[str, float]:
    seen = table.dropna(subset=GAZE)
    pairs = zip(("yaw", "pitch"), columbia.TRUTH, GAZE, strict=True)
    slopes = {f"{axis} slope": np.polyfit(seen[truth], seen[ours], 1)[0] for axis, truth, ours in pairs}
    misses = np.abs(seen[GAZE].to_numpy() - seen[columbia.TRUTH].to_numpy()) / seen[["gaze_sd_deg"]].to_numpy()
    return slopes | {f"within {k} sd %": 100 * np.mean(misses < k) for k in (1, 2)}


@click.command()
@data_argument
@click.argument("intel_models", type=EXISTING)
def main(data: Path, intel_models: Path) -> None:
    intel = IntelGaze(intel_models)
    even = with_intel(columbia.labels(data, "even"), intel)
    odd = with_intel(columbia.labels(data, "odd")[::4], intel)
    table = pd.concat([even, odd], ignore_index=True)
    dim = with_intel(columbia.labels(data, "even")[::4], intel, dim_webcam)
    parts = {
        "even people": even,
        "odd people (used for choices), every fourth photo": odd,
        "even, dim webcam, every fourth photo": dim,
    }
    show("Columbia", {name: errors(part) for name, part in parts.items()}, 1)
    show("Slopes and coverage", {name: calibration(part) for name, part in parts.items()})
    groups = {f"head {yaw}°": part for yaw, part in even.groupby("head_yaw_deg")}
    groups |= {f"gaze pitch {pitch}°": part for pitch, part in even.groupby("gaze_v_deg")}
    wears = even.subject.isin(columbia.GLASSES)
    groups |= {"glasses": even[wears], "no glasses": even[~wears]}
    groups["dark skin (both halves)"] = table[table.subject.isin(columbia.DARK_SKIN)]
    show("Even people, by group", {name: errors(part) for name, part in groups.items()}, 1)
    show("Even people, one by one", {person: errors(part) for person, part in even.groupby("subject")}, 1)

    labels = pd.read_csv(data / "dirl/labels.csv")
    rows = tracked(data / "dirl/images").drop_duplicates("source").set_index("source")
    misses_deg = apart_deg(rows.loc[[str(data / "dirl" / name) for name in labels.file], GAZE], labels[columbia.TRUTH])
    is_wide = labels.gaze_v_deg.abs() == 30
    show("dirl", {"eyeline": {"all °": misses_deg.mean(), "30° gazes °": misses_deg[is_wide].mean()}}, 1)


if __name__ == "__main__":
    main()
