"""Which of the mesh's 468 points is which. Left and right are the image's, for an upright face."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats, Indices

CANONICAL_FACE = Path(__file__).parents[1] / "models" / "canonical_face.csv"

# For each eye, its corner to the left and its corner to the right.
EYE_CORNERS = [33, 133, 362, 263]
OUTER_CORNERS = [33, 263]
NOSE_TIP = 1


def eye_centres(points: Floats) -> Floats:
    """The middle of each eye's corners, in the picture's plane."""
    corners = points[EYE_CORNERS, :2]
    return (corners[::2] + corners[1::2]) / 2


class CanonicalFace(NamedTuple):
    points_m: Floats  # facing the lens, from the point between the eyes
    weights: Floats  # how rigid each point is; zero around the eyes and below the nose
    twins: Indices  # each point's mirror image


@cache
def canonical_face() -> CanonicalFace:
    table = np.loadtxt(CANONICAL_FACE, delimiter=",")
    return CanonicalFace(table[:, :3], table[:, 3] / table[:, 3].sum(), table[:, 4].astype(np.intp))
