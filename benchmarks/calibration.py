"""Calibration, on held-out points: Columbia as a screen with the camera in its middle, and a real webcam recording.

python -m benchmarks.calibration DATA [--people odd]
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
import pandas as pd

import eyeline
from benchmarks import columbia
from benchmarks.report import apart_deg, data_argument, show, tracked
from eyeline.arrays import Floats, Pixels
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.pipelines.settings import Settings
from eyeline.surfaces.calibrator import Mark

SCREEN_PX = (1920, 1080)
PX_PER_TANGENT = 2800
POINT = ["screen_x_px", "screen_y_px"]


def on_screen_px(angles_deg: Floats) -> Floats:
    """A look to image right is one to the viewer's left."""
    return np.divide(SCREEN_PX, 2) - PX_PER_TANGENT * np.tan(np.radians(angles_deg))


def columbia_people(data: Path, half: str) -> None:
    tracker, errors_deg = eyeline.Tracker(), dict[str, list[float]]()
    for _, rows in columbia.labels(data, half).groupby("subject"):
        seen = np.array([tracker.update(columbia.canvas(path)) for path in rows.path])
        truth_deg = rows[columbia.TRUTH].to_numpy(float)
        nine, frontal = rows.gaze_h_deg.isin([-15, 0, 15]).to_numpy(), rows.head_yaw_deg.eq(0).to_numpy()
        for name, (shown, held_out) in {
            "nine gazes at five head poses": (nine, ~nine),
            "nine frontal photos, head still": (nine & frontal, ~nine & frontal),
            "nine frontal photos, head turned to ±30°": (nine & frontal, ~nine),
        }.items():
            calibrator = calibrator_for(Settings(screen_px=SCREEN_PX))
            for observation, point_px in zip(seen[shown], on_screen_px(truth_deg[shown]), strict=True):
                calibrator.add(observation, Mark(0, tuple(point_px / SCREEN_PX)))
            settings = Settings(profile=calibrator.profile())
            for observation, true_deg in zip(seen[held_out], truth_deg[held_out], strict=True):
                look = observation.faces and settings.aimer()(observation.faces[0], 0)
                # A photo that gives no point counts as a wide miss.
                error_deg = 90.0
                if look and look.screen_px:
                    read_deg = np.degrees(np.arctan((np.divide(SCREEN_PX, 2) - look.screen_px) / PX_PER_TANGENT))
                    error_deg = apart_deg([read_deg], [true_deg])[0]
                errors_deg.setdefault(name, []).append(error_deg)
    table = {name: {"median °": np.median(each), "photos": len(each)} for name, each in errors_deg.items()}
    show(f"Columbia, {half} people", table)


def hazy(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Weak, veiled and noisy light, on a head that shifts, leans and rolls."""
    shift = cv2.getRotationMatrix2D((320, 240), rng.normal(0, 4), rng.uniform(0.9, 1.1))
    shift[:, 2] += rng.normal(0, 25, 2)
    veiled = cv2.warpAffine(image, shift, image.shape[1::-1]) * rng.uniform(0.4, 0.7) + rng.uniform(50, 90)
    return np.clip(veiled + rng.normal(0, 3, image.shape), 0, 255).astype(np.uint8)


def screen(folder: Path) -> None:
    samples, rng, rows = pd.read_csv(folder / "samples.csv"), np.random.default_rng(0), {}
    with TemporaryDirectory() as scratch:
        (veiled := Path(scratch, "images")).mkdir()
        for name in samples.file:
            cv2.imwrite(str(veiled.parent / name), hazy(cv2.imread(str(folder / name)), rng))
        for name, (shown, tested) in {
            "as recorded": (folder, folder),
            "hazy and restless": (veiled.parent, veiled.parent),
            "calibrated as recorded, then hazy": (folder, veiled.parent),
        }.items():
            samples.assign(file=[shown / file for file in samples.file])[:30].to_csv(f"{scratch}/s.csv")
            profile = eyeline.calibrate(output=f"{scratch}/p.json", samples=f"{scratch}/s.csv", screen_px=SCREEN_PX)
            points_px = tracked(tested / "images", "--profile", f"{scratch}/p.json").drop_duplicates("source")[POINT]
            errors_px = np.hypot(*(points_px.to_numpy() - samples[["x_px", "y_px"]].to_numpy())[30:].T)
            rows[name] = {
                "median px": np.nanmedian(errors_px),
                "mean px": np.nanmean(errors_px),
                "no point": np.isnan(errors_px).sum(),
                "its own estimate of the median": profile.calibration.accuracy.median_px,
            }
    show("The screen recording, after its first 30 frames", rows, 0)


@click.command()
@data_argument
@click.option("--people", type=click.Choice(["even", "odd", "none"]), default="even")
def main(data: Path, people: str) -> None:
    screen(data.absolute() / "screen")
    if people != "none":
        columbia_people(data, people)


if __name__ == "__main__":
    main()
