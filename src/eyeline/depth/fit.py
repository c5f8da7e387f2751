"""Find a face in one depth map, with no colour: ICP of the mean face, from each bump that could be a nose."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.align import MIN_FACING, Cloud, Constraint, align
from eyeline.depth.view import Shot, View
from eyeline.geometry.angles import camera_from_view, rotation
from eyeline.geometry.landmarks import NOSE_TIP, canonical_face
from eyeline.geometry.motion import motion, moved
from eyeline.picture import blur_within

NOSES, NOSE_M = 12, 0.02
STARTS_DEG = tuple(product((-50, -25, 0, 25, 50), (-20, 0, 20)))
FAR_M, MAX_MISFIT_M = 0.008, 0.004


def fit_face(shot: Shot, depth_m: Floats) -> Floats | None:
    """`camera_from_head` of the best face, if any fits."""
    cloud, nose_m = mean_face(), canonical_face().points_m[NOSE_TIP]
    best, least_m = None, MAX_MISFIT_M
    for tip_m in _bumps_m(shot, depth_m):
        view = View(shot, tip_m + (0, 0, 0.06), np.zeros(2))
        for yaw_deg, pitch_deg in STARTS_DEG:
            turn = camera_from_view(tip_m) @ rotation(yaw_deg, pitch_deg, 0)
            pose = align(cloud, view, motion(turn, tip_m - turn @ nose_m), Constraint.ICP).camera_from_head
            is_upright = pose[1, 1] > 0.6 and pose[2, 2] > 0.2
            if is_upright and (misfit_m := _misfit_m(cloud, view, pose)) < least_m:
                best, least_m = pose, misfit_m
    return best


def _bumps_m(shot: Shot, depth_m: Floats) -> Floats:
    known = np.isfinite(depth_m).astype(np.float32)
    if not known.any():
        return np.empty((0, 3))
    nose_px = min(shot.camera.fx_px * NOSE_M / float(np.nanpercentile(depth_m, 10)), 100)
    # A backdrop would make a bump of every outline.
    nearest_m = cv2.erode(np.nan_to_num(depth_m, nan=99), np.ones((round(4 * nose_px) | 1,) * 2))
    known *= depth_m < nearest_m + 0.1
    tip_m, around_m = (blur_within(np.nan_to_num(depth_m), known, share * nose_px) for share in (0.2, 0.8))
    height_m = (around_m - tip_m) * known
    y, x = np.nonzero((height_m == cv2.dilate(height_m, np.ones((round(2 * nose_px) | 1,) * 2))) & (height_m > 0.002))
    highest = np.argsort(-height_m[y, x])[:NOSES]
    y, x = y[highest], x[highest]
    tips_m: Floats = shot.camera.rays(np.column_stack([x, y]) + 0.5) * tip_m[y, x, None] if len(x) else np.empty((0, 3))
    return tips_m


def _misfit_m(cloud: Cloud, view: View, camera_from_head: Floats) -> float:
    points_m = moved(camera_from_head, cloud.points_m)
    slant = -np.einsum("ij,ij->i", cloud.normals @ camera_from_head[:3, :3].T, points_m) / points_m[:, 2]
    off_m = abs(points_m[:, 2] - view.sample(view.depth_m, points_m)) * slant
    return float(np.fmin(off_m, FAR_M)[slant > MIN_FACING].mean())


@cache
def mean_face() -> Cloud:
    # The mesh crowds around the eyes and lips, so it is sampled afresh on an even grid.
    points_m = canonical_face().points_m
    grid_m = np.dstack(np.meshgrid(np.arange(-0.08, 0.08, 0.004), np.arange(-0.08, 0.13, 0.004)))
    places = points_m[:, :2] @ (1, 1j)
    # Linear radial basis functions. SciPy has them, but takes half a second to import.
    weights = np.linalg.solve(abs(places[:, None] - places) - 0.002 * np.eye(len(places)), points_m[:, 2])
    depths_m = abs(grid_m.reshape(-1, 2) @ (1, 1j) - places[:, None]).T @ weights
    surface_m = np.dstack([grid_m, depths_m.reshape(grid_m.shape[:2])])
    normals = np.cross(*np.gradient(surface_m, axis=(0, 1)))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    outline = cv2.convexHull(points_m[:, :2].astype(np.float32))
    kept = np.array([cv2.pointPolygonTest(outline, at, True) > 0.008 for at in grid_m.reshape(-1, 2).tolist()])
    surface_m, normals = (grid.reshape(-1, 3)[kept].astype(np.float32) for grid in (surface_m, normals))
    return Cloud(surface_m, normals, np.empty((0, 2)))
