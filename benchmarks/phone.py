"""The error on the screen of a phone that lies still, and of one that shakes and tilts, for rendered people.

python -m benchmarks.phone DATA
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import cv2
import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

import eyeline
from benchmarks.rendered import calibration, filmed, people
from benchmarks.report import data_argument, show
from eyeline.arrays import Floats, Pixels
from eyeline.geometry.angles import camera_from_view, euler_deg, rotation
from eyeline.geometry.camera import Camera
from training.render.portrait import Portrait, Pose

SCENE = eyeline.Scene.template("phone")
SCREEN = SCENE.surface()
PLATE, CAMERA = SCREEN.plate(SCENE.camera), Camera.from_fov((480, 640), SCENE.camera.fov_deg)
# With the phone at rest: the eyes are before the screen's upper half, and the head points at it.
EYES_M, HEAD_DEG = np.array([0, 0.03, 0.33]), np.array([0, -5, 0])
NOD_DEG = 12
RATE_HZ, EXPOSURE_S, FRAMES_A_TARGET, SETTLING_FRAMES, TARGETS = 15, 1 / 60, 5, 2, 10
# The hand's sway and its tremor: a frequency, and amplitudes about and along the phone's three axes.
WAVES = ((0.35, (12, 10, 10), (0.02, 0.02, 0.05)), (8.0, (0.5, 0.5, 0.5), (0.001, 0.001, 0.001)))

Hand = Callable[[float], tuple[Floats, Floats]]


def hand(strength: float, rng: np.random.Generator) -> Hand:
    """For a time, the phone's rotation and shift from its rest."""
    phases, detunings = rng.uniform(0, 2 * np.pi, (len(WAVES), 2, 3)), rng.uniform(0.7, 1.3, (len(WAVES), 2, 3))
    hertz, amplitudes = np.array([wave[0] for wave in WAVES]), strength * np.array([wave[1:] for wave in WAVES])

    def at(time_s: float) -> tuple[Floats, Floats]:
        turn_deg, shift_m = (amplitudes * np.sin(2 * np.pi * hertz[:, None, None] * detunings * time_s + phases)).sum(0)
        return Rotation.from_rotvec(turn_deg, degrees=True).as_matrix(), shift_m

    return at


def posed(holding: Hand, time_s: float, share: Floats, head_deg: Floats) -> Pose:
    """The head keeps still in the room, and the eyes stay on a point of the moving screen."""
    rest_from_camera, shift_m = holding(time_s)
    eyes_m = rest_from_camera.T @ (EYES_M - shift_m)
    camera_from_head = rest_from_camera.T @ camera_from_view(EYES_M) @ rotation(*head_deg)
    return Pose(eyes_m, PLATE.lift(share * SCREEN.size_m), euler_deg(camera_from_view(eyes_m).T @ camera_from_head))


def frame_at(
    person: Portrait, holding: Hand, time_s: float, share: Floats, rng: np.random.Generator, head_deg: Floats = HEAD_DEG
) -> Pixels:
    """Blurred by the face's motion across the picture during the exposure."""
    pose, later = (posed(holding, time_s + lag_s, share, head_deg) for lag_s in (0, EXPOSURE_S))
    step_px = np.diff(CAMERA.project(np.array([pose.position_m, later.position_m])), axis=0)[0]
    kernel = np.zeros((15, 15), np.float32)
    np.add.at(
        kernel, tuple(np.rint(np.linspace(-step_px, step_px, 16) / 2 + 7).clip(0, 14).astype(int).T[::-1]), 1 / 16
    )
    return cv2.filter2D(filmed(CAMERA, [(person, pose)], rng), -1, kernel)


def calibrated(person: Portrait, rng: np.random.Generator) -> eyeline.Profile | None:
    """The dots of `eyeline calibrate`, in a fairly steady hand."""
    holding = hand(0.3, rng)

    def nodding(share: Floats, time_s: float, nod: complex) -> Pixels:
        return frame_at(person, holding, time_s, share, rng, HEAD_DEG + NOD_DEG * np.array([nod.real, nod.imag, 0]))

    try:
        return calibration(SCENE, nodding)
    except eyeline.EyelineError as error:
        click.echo(f"A calibration was refused, and its person is measured without one: {error}")
        return None


def errors_px(person: Portrait, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    profiles = {"no calibration": None, "calibrated": calibrated(person, rng)}
    shares = rng.uniform(0.05, 0.95, (TARGETS, 2))
    for grip, strength in {"still": 0, "shaking and tilting": 1}.items():
        trackers = {name: eyeline.Tracker(scene=SCENE, profile=profile) for name, profile in profiles.items()}
        holding = hand(strength, rng)
        for index, share in enumerate(shares.repeat(FRAMES_A_TARGET, axis=0)):
            frame = frame_at(person, holding, index / RATE_HZ, share, rng)
            for name, tracker in trackers.items():
                looks = [face.look for face in tracker.update(frame, index / RATE_HZ).faces if face.look]
                point_px = (looks and looks[0].screen_px) or (np.nan, np.nan)
                if index % FRAMES_A_TARGET >= SETTLING_FRAMES:
                    yield f"{grip}, {name}", np.linalg.norm(point_px - share * SCREEN.pixels)
    for share in shares:
        yield "always the screen's middle", np.linalg.norm((share - 0.5) * SCREEN.pixels)


@click.command()
@data_argument
def main(data: Path) -> None:
    rng, cm_per_px = np.random.default_rng(0), 100 * SCREEN.size_m[0] / SCREEN.pixels[0]
    table = pd.DataFrame([row for person in people(data) for row in errors_px(person, rng)], columns=["case", "px"])
    rows = {
        case: {
            "with a point %": 100 * px.notna().mean(),
            "median px": px.median(),
            "90th percentile px": px.quantile(0.9),
            "median cm": px.median() * cm_per_px,
        }
        for case, px in table.groupby("case", sort=False).px
    }
    show("A rendered phone", rows, 1)


if __name__ == "__main__":
    main()
