"""Align a head's known points with a view, by ICP and normal-flow constraints in one solve.

After Morency and Darrell's hybrid tracker. ICP holds a large step and needs no light. Normal flow holds what ICP
cannot feel: a round head that slides along itself.
"""

from enum import Flag, auto
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.view import HEAD_CENTRE_M, View
from eyeline.geometry.motion import moved, nudge

# Coarse to fine: the texture's layer, every how many points, how far a match may lie, and the most steps.
STAGES = ((0, 3, 0.05, 7), (1, 1, 0.012, 5))
MIN_FACING = 0.3  # the cosine between a point's normal and the line to the lens
MIN_POINTS = 40
# No sensor is better than this, so neither constraint can drown the other.
DEPTH_NOISE_M, TEXTURE_NOISE = 0.0005, 0.004


class Constraint(Flag):
    ICP = auto()
    FLOW = auto()
    BOTH = ICP | FLOW


class Cloud(NamedTuple):
    """Points in the head's frame."""

    points_m: Floats
    normals: Floats
    textures: Floats  # a column for each of a view's layers


class Alignment(NamedTuple):
    camera_from_head: Floats
    overlap: float  # of the points that face the lens, the share that the view has near where they should be
    apart_m: float  # the median of those points' distances from its surface


def align(cloud: Cloud, view: View, camera_from_head: Floats, constraints: Constraint = Constraint.BOTH) -> Alignment:
    overlap, apart_m = 0.0, np.inf
    for layer, every, reach_m, steps in STAGES:
        for _ in range(steps):
            points_m = moved(camera_from_head, cloud.points_m[::every])
            normals = cloud.normals[::every] @ camera_from_head[:3, :3].T.astype(np.float32)
            seen = view.sample(view.layers[layer], points_m)
            # A point's match is what the camera sees in its direction, which needs no search.
            gap_m = points_m[:, 2] - seen[:, 0]
            slant = np.einsum("ij,ij->i", normals, points_m) / points_m[:, 2]
            faces = slant < -MIN_FACING
            (kept,) = np.nonzero(faces & (abs(gap_m) < reach_m))
            if len(kept) < MIN_POINTS:
                return Alignment(camera_from_head, 0.0, np.inf)
            points_m, seen, off_m = points_m[kept], seen[kept], gap_m[kept] * slant[kept]
            overlap, apart_m = len(kept) / np.count_nonzero(faces), _median_size(off_m)

            pivot_m = moved(camera_from_head, HEAD_CENTRE_M)
            arms_m, system = points_m - pivot_m.astype(np.float32), np.zeros((7, 7))
            if Constraint.ICP in constraints:
                system += normal_equations(arms_m, normals[kept], off_m, DEPTH_NOISE_M)
            if Constraint.FLOW in constraints:
                change = seen[:, 1] - cloud.textures[::every][kept, layer]
                system += normal_equations(arms_m, _gradients(view, points_m, seen[:, 2:]), change, TEXTURE_NOISE)
            step = solved(system)
            camera_from_head = nudge(step, pivot_m) @ camera_from_head
            if max(0.1 * abs(step[:3]).max(), abs(step[3:]).max()) < reach_m / 150:
                break
    return Alignment(camera_from_head, float(overlap), apart_m)


def normal_equations(arms_m: Floats, gradients: Floats, errors: Floats, noise: float) -> Floats:
    """[J e]ᵀ W [J e], for errors that change by `gradients` as their points move.

    Each kind of error is counted in its own spread, so metres and brightness can be added. Cauchy's weights let go
    of a hand, a moving lip or a shadow's edge.
    """
    spread = max(1.48 * _median_size(errors), noise)
    (x, y, z), (a, b, c) = arms_m.T, gradients.T
    rows = np.array([y * c - z * b, z * a - x * c, x * b - y * a, a, b, c, errors], float)
    system: Floats = (rows / (spread**2 + errors**2 / 4)) @ rows.T
    return system


def solved(system: Floats) -> Floats:
    """The step that `nudge` takes. A little damping leaves alone what nothing constrains."""
    return -np.linalg.solve(system[:6, :6] + np.diag([10.0] * 3 + [1000.0] * 3), system[:6, 6])


def _gradients(view: View, points_m: Floats, per_px: Floats) -> Floats:
    """From the texture's change per pixel to its change per metre that a point moves."""
    across = per_px @ view.crop_from_ray[:2, :2] / points_m[:, 2:]
    return np.column_stack([across, -np.einsum("ij,ij->i", across, points_m[:, :2]) / points_m[:, 2]])


def _median_size(values: Floats) -> float:
    return float(np.partition(abs(values), len(values) // 2)[len(values) // 2])
