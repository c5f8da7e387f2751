"""How often the right cell of the shelf is named, for rendered shoppers at nine places before it.

python -m benchmarks.shelf DATA
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd

import eyeline
from benchmarks.rendered import filmed, people
from benchmarks.report import data_argument, show
from eyeline.arrays import Floats, Pixels
from eyeline.geometry.camera import Camera
from eyeline.pipelines.calibrate import calibrator_for
from eyeline.records import Observation
from eyeline.surfaces.routine import routine
from training.render.portrait import Portrait, Pose, toward_deg

SCENE = eyeline.Scene.template("shelf")
SHELF = SCENE.surface()
PLATE, CAMERA = SHELF.plate(SCENE.camera), Camera.from_fov((1920, 1080), SCENE.camera.fov_deg)
CELLS = np.array(list(SHELF.areas)).reshape(6, 6)
DISTANCES_M, SIDES_M = (0.75, 1.0, 1.5), (-0.5, 0.0, 0.5)
EYE_HEIGHTS_M = (1.55, 1.68, 1.48, 1.72, 1.62, 1.52)
# The head makes this share of the turn from straight ahead, in yaw and pitch, and the eyes make the rest.
HEAD_SHARE, HEAD_SD_DEG = np.array([0.6, 0.5]), 4.0
FRAME_S = 0.1
ALONE, OWN = "alone", "alone, own calibration"
THREE, THREE_OTHER = "three at once", "three at once, another's calibration"


def posed(person: int, side_m: float, distance_m: float, point_m: Floats, rng: np.random.Generator) -> Pose:
    eyes_m = SCENE.camera.camera_from_scene @ np.subtract(
        (side_m, EYE_HEIGHTS_M[person], distance_m), SCENE.camera.position_m
    )
    target_m = PLATE.lift(point_m)
    ahead_deg, gaze_deg = (np.array(toward_deg(eyes_m, to)) for to in (eyes_m + PLATE.axes[:, 2], target_m))
    head_deg = np.append(ahead_deg + HEAD_SHARE * (gaze_deg - ahead_deg), 0) + rng.normal(0, HEAD_SD_DEG, 3)
    return Pose(eyes_m, target_m, tuple(head_deg))


def held(tracker: eyeline.Tracker, frame: Pixels, number: int) -> Observation:
    """What is reported on the second frame of the `number`th look."""
    tracker.update(frame, 2 * number * FRAME_S)
    return tracker.update(frame, (2 * number + 1) * FRAME_S)


def together(frames: list[Pixels], distance_m: float) -> Pixels:
    """The people of three frames in one, from image left to right."""
    borders = CAMERA.project(np.array([[-0.25, 0, distance_m], [0.25, 0, distance_m]]))[:, 0].astype(int)
    return np.hstack([np.hsplit(frame, borders)[index] for index, frame in enumerate(frames)])


def calibrated(cast: list[Portrait], person: int, rng: np.random.Generator) -> eyeline.Profile:
    """The cells that `eyeline calibrate` asks for, seen from the middle at 1 m."""
    tracker = eyeline.Tracker(scene=SCENE)
    calibrator = calibrator_for(tracker.settings)
    for number, step in enumerate(routine(calibrator.stage)):
        pose = posed(person, 0, 1, np.multiply(step.mark.share, SHELF.size_m), rng)
        calibrator.add(held(tracker, filmed(CAMERA, [(cast[person], pose)], rng), number), step.mark)
    return calibrator.profile()


def scored(observation: Observation, pose: Pose, cell: str) -> dict[str, float]:
    """A face that is not found, and a look that leaves the shelf, are wrong."""
    eyes_px = CAMERA.project(np.array([pose.position_m]))[0]
    faces = [face for face in observation.faces if (face.box[:2] < eyes_px).all() and (eyes_px < face.box[2:]).all()]
    look = faces[0].look if faces else None
    (row,), (column,) = np.nonzero(cell == CELLS)
    named = np.argwhere((look and look.region) == CELLS)
    steps = abs(named[0] - (row, column)) if len(named) else np.full(2, np.inf)
    return {
        "row": row + 1,
        "cell %": 100 * (steps == 0).all(),
        "cell or neighbour %": 100 * (steps <= 1).all(),
        "row %": 100 * (steps[0] == 0),
        "column %": 100 * (steps[1] == 0),
        "by the head %": 100 * bool(look and look.aim == "head"),
        "stated probability %": 100 * ((look and look.region_probability) or 0),
    }


def looks(cast: list[Portrait], rng: np.random.Generator) -> Iterator[dict[str, object]]:
    """Everyone looks at one cell of each row from each place, so that each place sees all 36."""
    profiles = [calibrated(cast, person, rng) for person in range(len(cast))]
    for distance_m, trio, shift in product(DISTANCES_M, (0, 3), range(3)):
        sides_m, stranger = {trio + i: SIDES_M[(i + shift) % 3] for i in range(3)}, profiles[(trio + 3 + shift) % 6]
        cells = {person: [CELLS[row, (row + person) % 6] for row in rng.permutation(6)] for person in sides_m}
        poses = {p: [posed(p, sides_m[p], distance_m, SHELF.areas[c].mean(0), rng) for c in cells[p]] for p in cells}
        clips = {p: [filmed(CAMERA, [(cast[p], pose)], rng) for pose in poses[p]] for p in poses}
        takes = [([person], clips[person], {ALONE: None, OWN: profiles[person]}) for person in clips]
        order = sorted(clips, key=lambda person: poses[person][0].position_m[0])
        group = [together([clips[person][number] for person in order], distance_m) for number in range(6)]
        for present, clip, cases in [*takes, (order, group, {THREE: None, THREE_OTHER: stranger})]:
            trackers = {case: eyeline.Tracker(scene=SCENE, profile=profile) for case, profile in cases.items()}
            for number, frame in enumerate(clip):
                for case, tracker in trackers.items():
                    observation = held(tracker, frame, number)
                    for person in present:
                        place = {"case": case, "distance m": distance_m, "side m": sides_m[person], "person": person}
                        yield place | scored(observation, poses[person][number], cells[person][number])


@click.command()
@data_argument
def main(data: Path) -> None:
    table = pd.DataFrame(looks(people(data), np.random.default_rng(0)))
    overall = table.groupby("case", sort=False)[list(table.filter(like="%"))].mean()
    show(f"Rendered shoppers, {len(table) // len(overall)} looks a case", overall.to_dict("index"), 0)
    for columns in ("row", ["distance m", "side m"], "person"):
        part = table.pivot_table("cell %", "case", columns).loc[overall.index]
        show(f"Right cell %, by {columns}", part.set_axis(list(map(str, part)), axis=1).to_dict("index"), 0)


if __name__ == "__main__":
    main()
