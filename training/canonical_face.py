"""Derive the mean 3D face, and how rigid each of its points is, from the London portraits.

python -m training.canonical_face DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from tqdm import tqdm

from eyeline.arrays import Floats
from eyeline.faces.search import PHOTO_TILE_PX, Search
from eyeline.geometry.landmarks import CANONICAL_FACE, EYE_CORNERS
from eyeline.geometry.rigid import fit_similarity
from eyeline.photo import read_rgb
from eyeline.picture import ArrayPicture
from eyeline.records import EYES_APART_M

# The mesh's lids and eye corners follow the gaze, and everything below the nose follows the jaw.
EYE_RADIUS_M = 0.019
NOSE_BASE = 2
MIRROR = np.array([-1, 1, 1])


def meshes(folder: Path, search: Search) -> Floats:
    photos = (ArrayPicture(read_rgb(path)) for path in tqdm(sorted(folder.glob("*.jpg"))))
    # Not `in_photo`, which needs the twins that are derived here.
    faces = (search.new_faces(photo, search.plan(photo.size_px, PHOTO_TILE_PX)) for photo in photos)
    return np.array([found[0].points_px for found in faces])


def eye_centres(face: Floats) -> Floats:
    return face[EYE_CORNERS].reshape(2, 2, 3).mean(axis=1)


def aligned(faces: Floats, onto: Floats, weights: Floats) -> Floats:
    return np.array([fit_similarity(face, onto, weights / weights.sum())(face) for face in faces])


def canonical_face(neutral: Floats, smiling: Floats) -> Floats:
    """468 rows of x, y, z in metres from between the eyes, a weight, and the mirror twin."""
    # The sitters face the lens, so the plain mean of their poses defines a head at (0, 0, 0).
    eyes = np.array([eye_centres(face) for face in neutral])
    spans = np.linalg.norm(eyes[:, 1] - eyes[:, 0], axis=1)
    face = ((neutral - eyes.mean(axis=1)[:, None]) / spans[:, None, None]).mean(axis=0) * EYES_APART_M
    for _ in range(3):
        _, twin = linear_sum_assignment(cdist(face, face * MIRROR))
        face = fit_similarity(face, (face + face[twin] * MIRROR) / 2, np.full(len(face), 1 / len(face)))(face)
    face = (face + face[twin] * MIRROR) / 2

    rigid = (cdist(face, eye_centres(face)).min(axis=1) > EYE_RADIUS_M) & (face[:, 1] <= face[NOSE_BASE, 1])
    moved = aligned(smiling, face, rigid) - aligned(neutral, face, rigid)
    variance = (moved**2).sum(axis=2).mean(axis=0)
    weights = rigid / np.sqrt(variance + variance[twin])
    return np.column_stack([face, weights / weights.sum(), twin])


if __name__ == "__main__":
    london, search = Path(sys.argv[1], "london"), Search(takes_rough=False)
    table = canonical_face(meshes(london / "neutral_front", search), meshes(london / "smiling_front", search))
    np.savetxt(CANONICAL_FACE, table, "%.6f,%.6f,%.6f,%.6f,%d", header="x_m,y_m,z_m,weight,twin")
