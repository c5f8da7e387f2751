"""How well `review swap` tells our own face swaps from self-swaps, which go through the same blending and encoding.

python -m benchmarks.swap DATA [--keep DIR]
"""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import click
import cv2
import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial import Delaunay
from sklearn.metrics import roc_auc_score

from benchmarks.report import data_argument, show
from eyeline.arrays import Floats, Pixels
from eyeline.geometry.planar import Window
from eyeline.pipelines import review
from eyeline.pipelines.review_frames import Footage
from eyeline.reviews import swap
from training.clips import write_clip

# The limit on change was chosen on the first group. Nobody gives a face to the other group, or takes one from it.
PEOPLE = {
    "chosen on": ["blinks.mp4", "glasses-closeup.mp4", "talking-a.mpg", "hand-over-face.mp4"],
    "held out": [
        *("face-then-none.mov", "glasses-portrait.mp4", "looking-around.avi", "../openface/default.wmv"),
        *("talking-b.mpg", "webcam-720p.mp4"),
    ],
}
FRAMES, SIDE_PX, PART = 20, 320, slice(7, 13)


class View(NamedTuple):
    rgb: Pixels
    points_px: Floats
    pose_deg: Floats


def views(path: Path) -> list[View]:
    """Frames from the whole length of a clip, cut down to the head and shoulders."""
    footage, found = Footage(path), []
    with closing(footage.samples(footage.stated_length_s / (3 * FRAMES))) as samples:
        for _, picture, faces in samples:
            for face in faces[:1]:
                window = Window(*face.box.centre_px, 2 * face.box.side_px)
                points_px = (face.landmarks_px - window.box[:2]) * SIDE_PX / window.width_px
                pose_deg = np.array([face.head.yaw_deg, face.head.pitch_deg])
                found.append(View(picture.crop_rgb(window, (SIDE_PX, SIDE_PX)), points_px, pose_deg))
    return [found[index] for index in np.linspace(0, len(found) - 1, FRAMES + 1).round().astype(int)]


def swapped(target: View, donors: list[View], keeps_shape: bool) -> Pixels:
    """Blend in the donor's frame that is nearest in pose: with its own shape, or stretched over the target's mesh."""
    donor = min(donors, key=lambda view: np.linalg.norm(view.pose_deg - target.pose_deg))
    grid = np.dstack(np.meshgrid(*[np.arange(SIDE_PX) + 0.5] * 2)).reshape(-1, 2)
    affine = np.linalg.lstsq(np.column_stack([target.points_px, np.ones(468)]), donor.points_px)[0]
    source = grid @ affine[:2] + affine[2]
    if not keeps_shape:
        mesh = Delaunay(target.points_px)
        triangles = mesh.find_simplex(grid)
        inside, maps = triangles >= 0, mesh.transform[triangles[triangles >= 0]]
        weights = np.einsum("nij,nj->ni", maps[:, :2], grid[inside] - maps[:, 2])
        weights = np.column_stack([weights, 1 - weights.sum(axis=1)])
        source[inside] = np.einsum("ni,nij->nj", weights, donor.points_px[mesh.simplices[triangles[inside]]])
    source = np.float32(source - 0.5).reshape(SIDE_PX, SIDE_PX, 2)
    face = cv2.remap(donor.rgb, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    hull = cv2.fillConvexPoly(np.zeros((SIDE_PX, SIDE_PX), np.float32), cv2.convexHull(np.int32(target.points_px)), 1)
    # The donor takes on the target's colour and light, and fades out before the face's edge.
    light, own = (cv2.GaussianBlur(rgb * hull[..., None], None, 16) + 1 for rgb in (target.rgb, face))
    cover = cv2.GaussianBlur(cv2.erode(hull, np.ones((13, 13))), None, 4)[..., None]
    return np.uint8(np.clip(cover * face * light / own + (1 - cover) * target.rgb, 0, 255))


def clips(own: list[View], others: list[list[View]]) -> Iterator[tuple[str, str, list[Pixels]]]:
    """Each method has a donor of its own. Every frame is blended, from the same person if from nobody else."""
    for method, donors in zip(("donor's shape", "target's shape"), others, strict=True):
        keeps_shape = method == "donor's shape"
        itself = [swapped(view, own[: max(i - 1, 0)] + own[i + 2 :], keeps_shape) for i, view in enumerate(own)]
        whole, part = [swapped(view, donors, keeps_shape) for view in own], itself.copy()
        part[PART] = whole[PART]
        yield from ((method, "self", itself), (method, "part", part), (method, "whole", whole))


def make(data: Path, folder: Path) -> None:
    for group, names in PEOPLE.items():
        people = [views(data / "video" / name) for name in names]
        for index, (name, (reference, *own)) in enumerate(zip(names, people, strict=True)):
            (home := folder / group / Path(name).stem).mkdir(parents=True)
            Image.fromarray(reference.rgb).save(home / "reference.png")  # a frame that is in none of the clips
            for method, kind, images in clips(own, [people[index - 1], people[index - 2]]):
                write_clip(home / f"{method}-{kind}.mp4", images, 5)


def score(path: Path) -> dict[str, object]:
    """Review a clip, and score the same embeddings again with head pose."""
    with patch.object(swap, "traces", wraps=swap.traces) as traces:
        found = review.swap(path, references=path.with_name("reference.png"))
    posed = swap.traces(*traces.call_args.args[:4], head_pose=True)[0].scores
    return {
        "group": path.parts[-3],
        "person": path.parts[-2],
        **dict(zip(("method", "kind"), path.stem.split("-"), strict=True)),
        **found.scores.iloc[0],
        "change, with head pose": posed.change,
        "unsteadiness, with head pose": posed.unsteadiness,
        **{kind: kind in set(found.moments["kind"]) for kind in ("identity_change", "unlike_reference")},
    }


def auc(rows: pd.DataFrame, kind: str, column: str) -> float:
    rows = rows[rows["kind"].isin(["self", kind])]
    return roc_auc_score(rows["kind"] == kind, rows[column])


@click.command()
@data_argument
@click.option("--keep", type=Path, help="A folder that keeps the clips and their scores between runs.")
def main(data: Path, keep: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        if not (folder := keep or Path(scratch, "clips")).exists():
            make(data, folder)
        table = pd.DataFrame(map(score, sorted(folder.glob("*/*/*.mp4"))))
        table.to_csv(folder / "scores.csv", index=False)
    modes = [("part", "change"), ("part", "change, with head pose"), ("part", "reference"), ("whole", "reference")]
    modes += [("whole", column) for column in ("change", "unsteadiness", "unsteadiness, with head pose")]
    for group, rows in table.groupby("group"):
        methods = {"both": rows} | dict(list(rows.groupby("method")))
        areas = {f"{k}: {c}": {name: auc(some, k, c) for name, some in methods.items()} for k, c in modes}
        show(f"AUC against self-swaps, {group}: {rows['person'].nunique()} people", areas)
        flagged = rows.groupby("kind")[["identity_change", "unlike_reference"]].sum().assign(clips=len(rows) // 3)
        show(f"Clips with a moment, {group}", flagged.to_dict("index"))


if __name__ == "__main__":
    main()
