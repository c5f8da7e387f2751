"""From what each pixel says about its own slopes, to one surface."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from eyeline.arrays import Floats
from eyeline.shading.relief import Relief

FIT_SLOPE_SD = 0.25  # how far a real face's slopes lie from the fitted one's


class Evidence(NamedTuple):
    """A Gaussian belief about each pixel's two slopes. One light pins only one of them; a shadow, neither."""

    slopes: Floats
    information: Floats  # N×2×2, the inverse of their covariance


def weighed(face: Relief, slopes: Floats, information: Floats, pull: Floats) -> Evidence:
    """One Gauss-Newton step from `slopes`, given the photos' normal equations, with the fitted face as the prior."""
    # A steep slope changes much for a small turn of the normal.
    prior = 1 / (FIT_SLOPE_SD**2 * (1 + (face.slopes**2).sum(axis=1, keepdims=True)))
    information = information + prior[..., None] * np.eye(2)
    (xx, xy), (_, yy) = information.transpose(1, 2, 0)
    x, y = (pull + prior * (face.slopes - slopes)).T
    step = np.column_stack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[:, None]
    return Evidence(slopes + step.clip(-0.5, 0.5), information)


def integrate(face: Relief, evidence: Evidence, reach_mm: float) -> Relief:
    """The surface that fits the evidence best. Shapes much broader than `reach_mm` stay those of the fitted face.

    Slopes are good at detail, but a small bias in them adds up to a bent face.
    """
    information, diagonal = evidence.information, sparse.diags_array
    pulls = np.einsum("nab,nb->an", information, evidence.slopes - face.slopes)
    across, down = ((ahead + behind) / 2 for ahead, behind in face.differences)
    mixed = across.T @ diagonal(information[:, 0, 1]) @ down
    anchor = np.median(information.trace(axis1=1, axis2=2)) / 2 * (face.mm_per_px / reach_mm) ** 2
    system = mixed + mixed.T + anchor * sparse.eye_array(len(information))
    # One-sided differences, since central ones cannot see a chequerboard.
    for axis, pair in enumerate(face.differences):
        system += sum(side.T @ diagonal(information[:, axis, axis] / 2) @ side for side in pair)
    factors = splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return face.raised(factors.solve(across.T @ pulls[0] + down.T @ pulls[1]))
