"""The best similarity between two sets of points, and the rotation nearest to a matrix."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats


class Similarity(NamedTuple):
    rotation: Floats
    scale: float
    shift: Floats

    def __call__(self, points: Floats) -> Floats:
        moved: Floats = self.scale * points @ self.rotation.T + self.shift
        return moved


def fit_similarity(source: Floats, target: Floats, weights: Floats) -> Similarity:
    """Umeyama's closed form, for N×3 points and N weights that sum to one."""
    source_mean, target_mean = weights @ source, weights @ target
    centred = source - source_mean
    weighted = centred * weights[:, None]
    covariance = target.T @ weighted
    rotation = nearest_rotation(covariance)
    scale = float(np.vdot(rotation, covariance) / np.vdot(weighted, centred))
    return Similarity(rotation, scale, target_mean - scale * rotation @ source_mean)


def nearest_rotation(matrix: Floats) -> Floats:
    u, _, vt = np.linalg.svd(matrix)
    if np.linalg.det(u @ vt) < 0:
        u[:, 2] *= -1
    rotation: Floats = u @ vt
    return rotation
