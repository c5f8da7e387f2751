"""Tracking and scanning with depth: on rendered turns of London portraits, and on BIWI's Kinect frames.

python -m benchmarks.depth DATA
"""

import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

import eyeline
from benchmarks.report import data_argument, show
from eyeline.arrays import Floats
from eyeline.depth.align import Constraint, align
from eyeline.depth.tracker import HybridTracker
from eyeline.depth.view import HEAD_CENTRE_M, View, is_head
from eyeline.faces.follower import Follower
from eyeline.faces.search import Search
from eyeline.geometry.angles import euler_deg
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import motion, moved, nudge, turn_deg
from eyeline.media.sequence import read_depth_m
from eyeline.photo import read_rgb
from eyeline.pipelines.ranging import head_from_depth, sighting
from eyeline.pipelines.run import Run, located
from eyeline.pipelines.scan_turn import scan_turn
from eyeline.records import Head
from training.render.rgbd import Bust, turn, write_frames

FRAMES, PERIOD_S = 42, 1.4  # to 75° on each side and back, at up to 337°/s
BIWI = Camera(640, 480, 575.816, 575.816, 320.5, 240.5)


def pose_of(head: Head) -> Floats:
    return motion(head.camera_from_head, head.position_m)


def errors(poses: list[Floats | None], truths: list[Floats]) -> dict[str, float]:
    """As reported, and with the constant offset of the first frame taken out, which leaves the motion's error."""
    pairs = [(pose, truth) for pose, truth in zip(poses, truths, strict=True) if pose is not None]
    row = {"frames with a pose, %": 100 * len(pairs) / len(truths)}
    for name, offset in (("", np.eye(4)), ("motion, ", np.linalg.inv(pairs[0][0]) @ pairs[0][1])):
        row[f"{name}°"] = np.mean([turn_deg(pose @ offset, truth) for pose, truth in pairs])
        row[f"{name}mm"] = 1000 * np.mean([np.linalg.norm((pose @ offset - truth)[:3, 3]) for pose, truth in pairs])
    apart_deg = [turn_deg(pose, truth) for pose, truth in pairs]
    return row | {"median, °": np.median(apart_deg), "worst frame, °": max(apart_deg)}


def tracked(folder: Path, truths: list[Floats], **options: Path) -> dict[str, float]:
    start_s = time.process_time()
    poses = [each.main_face and pose_of(each.main_face.head) for each in eyeline.track(folder, **options)]
    return errors(poses, truths) | {"CPU ms a frame": 1000 * (time.process_time() - start_s) / len(truths)}


def alone(folder: Path, truths: list[Floats], **options: Path) -> dict[str, dict[str, float]]:
    """The tracker alone: with every frame's face to recover from, and with only the first frame's."""
    source, rest = located(folder, options)
    run = Run(source, **rest)
    shots = [run.ranging.shot for _ in run.frames()]
    follower = Follower(Search())
    meshes = [follower.update(shot.picture, index / 30) for index, shot in enumerate(shots)]
    faces = [sighting(each[min(each)], shots[0].camera) if each else None for each in meshes]
    rows = {}
    for helped, constraints in product((True, False), (Constraint.BOTH, Constraint.ICP, Constraint.FLOW)):
        name = f"{constraints.name}, {'all faces' if helped else 'first face'}"
        tracker, start_s = HybridTracker(constraints), time.process_time()
        poses = [
            tracker.update(shot, index / 30, faces[index] if helped or not index else None)
            for index, shot in enumerate(shots)
        ]
        rows[name] = errors(poses, truths) | {"CPU ms a frame": 1000 * (time.process_time() - start_s) / len(shots)}
    return rows


def scanned(folder: Path, bust: Bust, **options: Path) -> dict[str, float]:
    """Distances to the truth, in the frame that the scan itself gives the head: nothing is aligned afterwards."""
    start_s = time.process_time()
    points_mm = 1000 * scan_turn(folder, **options).points_m
    spent_s = time.process_time() - start_s
    apart_mm, _ = KDTree(bust.head.finer(2.5).points_mm.reshape(-1, 3)).query(points_mm)
    truth_mm = bust.head.points_mm.reshape(-1, 3)
    face_mm = truth_mm[(truth_mm[:, 2] < 50) & (abs(truth_mm[:, 1] - 10) < 80)]
    covered = KDTree(points_mm).query(face_mm)[0] < 4
    return {
        "mean, mm": apart_mm.mean(),
        "95th percentile, mm": np.percentile(apart_mm, 95),
        "face covered, %": 100 * covered.mean(),
        "CPU s": spent_s,
    }


def rendered(photos: list[Path], stereo_people: int) -> None:
    poses, scans = [], []
    for seed, photo in enumerate(photos):
        rng = np.random.default_rng(seed)
        bust = Bust(read_rgb(photo), rng)
        for kind in ("RGB-D", "stereo")[: 1 + (seed < stereo_people)]:
            truths = turn(FRAMES, PERIOD_S, 0.85, rng)
            with TemporaryDirectory() as scratch:
                if kind == "stereo":
                    folder = write_frames(Path(scratch), ("left", "right"), list(bust.stereo(truths)))
                else:
                    folder = write_frames(Path(scratch), ("rgb", "depth"), list(bust.kinect(truths)))
                options = {"stereo": folder / "rig.yml"} if kind == "stereo" else {}
                rows = {"track": tracked(folder, truths, **options)}
                if kind == "RGB-D":
                    rows |= alone(folder, truths)
                poses += [{"name": f"{kind}, {name}", **row} for name, row in rows.items()]
                scans.append({"name": kind, **scanned(folder, bust, **options)})
    for title, rows in (("Rendered turns", poses), ("Scans", scans)):
        show(title, pd.DataFrame(rows).groupby("name", sort=False).mean().T.to_dict())


def labelled(folder: Path) -> None:
    rows = {}
    for frame in sorted(folder.iterdir()):
        numbers = np.array((frame / f"{frame.name}.txt").read_text().split(), float)
        head = head_from_depth(read_depth_m(frame / f"{frame.name}_mm.png", None), BIWI)
        if head is None:
            rows[frame.name] = {}
            continue
        pose, truth = pose_of(head), motion(numbers[:9].reshape(3, 3), numbers[9:] / 1000)
        apart_deg = abs(np.subtract(euler_deg(pose[:3, :3]), euler_deg(truth[:3, :3])))
        rows[frame.name] = dict(zip(("yaw, °", "pitch, °", "roll, °"), apart_deg, strict=True))
        rows[frame.name]["rotation, °"] = turn_deg(pose, truth)
        # BIWI's point is inside the head and ours is between the eyes, so only this offset's spread is error.
        rows[frame.name] |= dict(
            zip(("x, mm", "y, mm", "z, mm"), 1000 * (np.linalg.inv(pose) @ truth)[:3, 3], strict=True)
        )
    show(
        "BIWI, depth alone: errors, and the label's point in our head's frame",
        rows | {"mean": pd.DataFrame(rows).T.mean()},
        1,
    )


def consecutive(folder: Path) -> None:
    """Each frame's head against the first one's surface, where it stands and where the tracker puts it."""
    source, options = located(folder, {})
    run, rows = Run(source, **options), {}
    for frame, _ in run.frames():
        tracker = run.ranging.trackers[0]
        pose = tracker.camera_from_model
        points_m, normals = (
            grid.reshape(-1, 3) for grid in View(run.ranging.shot, moved(pose, HEAD_CENTRE_M), np.zeros(2)).surface
        )
        kept = is_head(moved(np.linalg.inv(pose), points_m), 0.1)
        if not frame.index:
            first, tree, first_normals = pose, KDTree(points_m[kept]), normals[kept]
            continue
        rows[frame.index] = {
            "turned, °": turn_deg(pose, first),
            "moved, mm": 1000 * np.linalg.norm((pose - first)[:3, 3]),
        }
        for name, at_m in (("before", points_m[kept]), ("after", moved(first @ np.linalg.inv(pose), points_m[kept]))):
            nearest = tree.query(at_m)[1]
            apart_m = abs(((at_m - tree.data[nearest]) * first_normals[nearest]).sum(axis=1))
            rows[frame.index][f"apart {name}, mm"] = 1000 * apart_m.mean()
        # She hardly moves, so the alignment is also started far from where she is.
        view = View(run.ranging.shot, moved(pose, HEAD_CENTRE_M), tracker.colour_shift_px)
        astray = nudge(np.array([0.07, 0.15, -0.05, 0.01, -0.01, 0.014]) * (-1) ** frame.index, pose[:3, 3]) @ pose
        rows[frame.index]["from 10° and 20 mm off, °"] = turn_deg(align(tracker.keys[0].cloud, view, astray)[0], pose)
    show(f"BIWI, RGB-D frames; the colour lies {tracker.colour_shift_px.round()} px from the depth", rows)


@click.command()
@data_argument
@click.option("--first", default=50, help="The first portrait. Those before 50 were used in development.")
@click.option("--people", default=4)
@click.option("--stereo-people", default=2)
def main(data: Path, first: int, people: int, stereo_people: int) -> None:
    cv2.setNumThreads(1)
    labelled(data / "biwi/labelled")
    consecutive(data / "biwi/rgbd")
    rendered(sorted((data / "london/neutral_front").glob("*.jpg"))[first : first + people], stereo_people)


if __name__ == "__main__":
    main()
