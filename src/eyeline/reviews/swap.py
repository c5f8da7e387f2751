"""Where a face stops looking like the same person, by its identity embeddings over time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from eyeline.arrays import Floats
from eyeline.geometry.planar import Box
from eyeline.identity.matching import MAX_DISTANCE, distances
from eyeline.records import Face, Status
from eyeline.reviews.moments import BOX, Moment, Shot, shot, stretches

FIELDS = ["time_s", "subject", *BOX, "head_yaw_deg", "head_pitch_deg"]
MAX_SUBJECTS = 4  # in a frame; each costs a run of the embedding
# Past these an embedding drifts from its owner's, and would be taken for a swap.
MAX_YAW_DEG, MAX_PITCH_DEG, LEAST_FACE_PX = 30, 25, 56
LEAST_SAMPLES = 6
# Distances between embeddings: from the face's own usual look, and from the nearest reference photo.
CHANGE_LIMIT, REFERENCE_LIMIT = 0.5, MAX_DISTANCE


def is_readable(face: Face) -> bool:
    is_frontal = abs(face.head.yaw_deg) <= MAX_YAW_DEG and abs(face.head.pitch_deg) <= MAX_PITCH_DEG
    return is_frontal and face.box.side_px >= LEAST_FACE_PX and face.status is not Status.HEAD_ONLY


class Subjects:
    """Numbers the places that faces hold. A swap can be switched on while a face is hidden, so ids will not do."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[int, Box]] = {}

    def __call__(self, faces: tuple[Face, ...]) -> dict[int, Face]:
        by_id = {face_id: subject for subject, (face_id, _) in self._last.items()}
        seen = {by_id[face.id]: face for face in faces if face.id in by_id}
        for face in (face for face in faces if face.id not in by_id):
            apart = {
                subject: float(np.hypot(*(box.centre_px - face.box.centre_px))) / min(box.side_px, face.box.side_px)
                for subject, (_, box) in self._last.items()
                if subject not in seen
            }
            nearest = min(apart, key=apart.__getitem__, default=0)
            is_alone = len(faces) == len(self._last) == 1
            subject = nearest if is_alone or apart.get(nearest, np.inf) < 1 else len(self._last) + 1
            seen[subject], self._last[subject] = face, (face.id, face.box)
        self._last |= {subject: (face.id, face.box) for subject, face in seen.items()}
        return dict(sorted(seen.items(), key=lambda item: -item[1].box.side_px)[:MAX_SUBJECTS])


class Scores(NamedTuple):
    """Distances that sum up one face. Each is larger for a swap, and none is a probability."""

    change: float  # the furthest that it stays from its usual look
    reference: float  # the furthest that it stays from the reference photos; NaN without them
    unsteadiness: float  # the median step from one sample to the next


class Trace:
    """One subject's samples, with the distances `change` and `reference` at each."""

    def __init__(
        self, samples: pd.DataFrame, embeddings: Floats, every_s: float, references: Floats | None, head_pose: bool
    ) -> None:
        self.subject, self.read_s = int(samples["subject"].iloc[0]), len(samples) * every_s
        self.every_s = every_s
        own = _without_pose(embeddings, samples[FIELDS[-2:]].to_numpy()) if head_pose else embeddings
        # The usual look is a real sample's neighbourhood: the mean of two people would be near to both.
        some = own[:: len(own) // 200 + 1]
        medoid = some[np.argmin([np.median(distances(some, each)) for each in some])]
        usual = own[np.argsort(distances(own, medoid))[: len(own) // 2]].mean(axis=0)
        change = distances(own, usual)
        reference = np.full(len(own), np.nan) if references is None else _nearest(embeddings, references)
        self.samples = samples.assign(change=_lasting(change), reference=_lasting(reference)).reset_index(drop=True)
        self.usual: Shot = shot(self.samples.iloc[int(change.argmin())], "usual")
        self._step = float(np.median(np.linalg.norm(np.diff(own, axis=0), axis=1)))

    @property
    def scores(self) -> Scores:
        return Scores(float(self.samples["change"].max()), float(self.samples["reference"].max()), self._step)

    def moments(self, length_s: float) -> Iterator[Moment]:
        start_s = self.samples["time_s"].to_numpy()
        end_s = np.minimum(start_s + 1.25 * self.every_s, np.append(start_s[1:], length_s))
        for kind, column, limit, other in (
            ("identity_change", "change", CHANGE_LIMIT, "its usual look in this video"),
            ("unlike_reference", "reference", REFERENCE_LIMIT, "the nearest reference photo"),
        ):
            # Runs are counted in samples, so that frames in which the face could not be read do not break one.
            order = np.arange(len(start_s), dtype=float)
            for run in stretches(order, order + 1, self.samples[column] > limit, 2, 2):
                rows = self.samples.iloc[run]
                distance = float(rows[column].median())
                evidence = f"Face {self.subject} is {distance:.2f} from {other}; moments start at {limit}."
                picks = sorted({len(rows) // 4, 3 * len(rows) // 4})
                shots = [self.usual] * (column == "change") + [shot(rows.iloc[pick], "during") for pick in picks]
                yield Moment(kind, float(start_s[run[0]]), float(end_s[run[-1]]), distance, evidence, tuple(shots))


def traces(
    samples: pd.DataFrame, embeddings: Floats, every_s: float, references: Floats | None = None, head_pose: bool = False
) -> list[Trace]:
    """One for each subject who was read often enough. The references are held against the one most like them."""
    groups = [rows for _, rows in samples.groupby("subject") if len(rows) >= LEAST_SAMPLES]
    named = None
    if references is not None and groups:
        each_apart = _nearest(embeddings, references)
        named = np.argmin([np.quantile(each_apart[rows.index], 0.25) for rows in groups])
    return [
        Trace(rows, embeddings[rows.index], every_s, references if index == named else None, head_pose)
        for index, rows in enumerate(groups)
    ]


def _nearest(embeddings: Floats, references: Floats) -> Floats:
    """Each embedding's distance from the nearest reference."""
    return np.asarray(np.min([distances(embeddings, each) for each in references], axis=0))


def _lasting(values: Floats) -> Floats:
    """A median of three, which forgets one blurred or covered frame, at the ends too."""
    return np.asarray(ndimage.median_filter(values, 3, mode="mirror"))


def _without_pose(embeddings: Floats, poses_deg: Floats) -> Floats:
    """Take out what yaw and pitch explain. The ridge keeps a head that hardly turns from explaining anything."""
    turns = poses_deg - poses_deg.mean(axis=0)
    slopes = np.linalg.solve(turns.T @ turns + len(turns) * 5.0**2 * np.eye(2), turns.T @ embeddings)
    return np.asarray(embeddings - turns @ slopes)
