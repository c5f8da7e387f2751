"""Fuse views of a head in a volume of signed distances, and take its surface."""

import cv2
import numpy as np
from scipy import ndimage, sparse

from eyeline.arrays import Flags, Floats, Indices, Pixels
from eyeline.depth.view import HEAD_CENTRE_M, HEAD_RADIUS_M, SPAN_M, View, is_head
from eyeline.extras import need
from eyeline.geometry.motion import moved, turn_deg

VOXEL_M, BAND_VOXELS = 0.002, 3
CHIN_M = 0.135
MIN_FACING, FEATHER_M = 0.35, 0.01
# A voxel is known with the weight of one good view, or in a short scan with this share of the usual weight.
MIN_WEIGHT, MIN_WEIGHT_SHARE = 1.0, 0.12
# A point is false if this share of the views saw past it. One view is kept for each step of the head's turn.
MAX_SEEN_PAST, PAST_M, STEP_DEG = 0.25, 0.008, 8


class Volume:
    """Each reading updates only the voxels along its normal, so a view costs its pixels and not the volume."""

    def __init__(self) -> None:
        self._marching_cubes = need("skimage.measure", "scan").marching_cubes
        half = round(HEAD_RADIUS_M / VOXEL_M) + BAND_VOXELS + 2
        self._shape, self._corner_m = (2 * half,) * 3, np.float32(HEAD_CENTRE_M - half * VOXEL_M)
        # Weights and weighted distances; then the colours' own weights, and weighted red, green and blue.
        self._sums = np.zeros((6, (2 * half) ** 3), np.float32)
        self._witnesses: list[tuple[Floats, Floats, Pixels]] = []

    def add(self, view: View, camera_from_head: Floats) -> None:
        points_m, normals = (grid.reshape(-1, 3) for grid in view.surface)
        facing = -np.einsum("ij,ij->i", normals, points_m) / np.linalg.norm(points_m, axis=1)
        points_m = moved(np.linalg.inv(camera_from_head), points_m)
        # Both kinds of sensor are worst beside an outline or a hole.
        inside_px = cv2.distanceTransform(np.isfinite(view.depth_m).astype(np.uint8), cv2.DIST_L2, 3).ravel()
        sureness = np.minimum(inside_px * SPAN_M / view.size_px / FEATHER_M, 1)
        kept = (facing > MIN_FACING) & is_head(points_m, CHIN_M)
        normals, facing = normals[kept] @ camera_from_head[:3, :3].astype(np.float32), facing[kept]
        weights = facing**2 * sureness[kept]
        at = (points_m[kept] - self._corner_m) / VOXEL_M
        # Colour smears quickly with slant, so the squarest views decide it.
        tints = np.vstack([np.ones_like(facing), view.rgb().reshape(-1, 3)[kept].T]) * weights**4
        tints[1:] *= self._gain(at, tints)
        for step in range(-BAND_VOXELS, BAND_VOXELS + 1):
            voxels = np.rint(at + step * normals)
            index = np.ravel_multi_index(tuple(voxels.astype(int).T), self._shape)
            distances = np.einsum("ij,ij->i", voxels - at, normals)
            values = [weights, weights * distances, *(tints if abs(step) < 2 else ())]
            for sums, value in zip(self._sums, values, strict=False):
                np.add.at(sums, index, value.astype(np.float32))
        if all(turn_deg(pose, camera_from_head) > STEP_DEG for pose, *_ in self._witnesses):
            # Small holes are closed, and the outline, where sensors drop out, is widened. The rest is backdrop.
            depth_m = cv2.morphologyEx(np.nan_to_num(view.depth_m, nan=99), cv2.MORPH_OPEN, np.ones((13, 13)))
            self._witnesses.append((camera_from_head, view.crop_from_ray, cv2.erode(depth_m, np.ones((13, 13)))))

    def _gain(self, at: Floats, tints: Floats) -> float:
        """What brings a view's exposure to that of the views before it."""
        before = self._sums[2:, np.ravel_multi_index(tuple(np.rint(at).astype(int).T), self._shape)]
        shared = (before[0] > 0.1) & (tints[0] > 0.1)
        if shared.sum() < 100:
            return 1.0
        old, new = (float((each[1:, shared] / each[0, shared]).mean()) + 1 for each in (before, tints))
        return old / new

    def _is_seen_past(self, points_m: Floats) -> Flags:
        votes = np.zeros(len(points_m))
        for camera_from_head, crop_from_ray, depth_m in self._witnesses:
            seen_m = moved(camera_from_head, points_m)
            x, y = np.rint(seen_m / seen_m[:, 2:] @ crop_from_ray[:2].T).astype(int).clip(0, len(depth_m) - 1).T
            votes += depth_m[y, x] > seen_m[:, 2] + PAST_M
        return votes > MAX_SEEN_PAST * len(self._witnesses)

    def surface(self) -> tuple[Floats, Indices, Pixels] | None:
        """The points, triangles and colours of its largest piece. What was never seen stays open."""
        sums = self._sums.reshape(-1, *self._shape)
        if not sums[0].any():
            return None
        weight, total = (ndimage.gaussian_filter(grid, 0.7) for grid in sums[:2])
        is_known = weight > min(MIN_WEIGHT, MIN_WEIGHT_SHARE * float(np.median(weight[sums[0] > 0])))
        # A small gap, such as under the nose, makes do with weaker readings.
        is_known = ndimage.minimum_filter(ndimage.maximum_filter(is_known, 9), 9) & (weight > 0.001)
        distances = total / np.maximum(weight, 1e-9)
        is_near = ndimage.minimum_filter(is_known, 3) & (abs(distances) < 2.5)
        is_near[is_near] = ~self._is_seen_past(np.argwhere(is_near) * VOXEL_M + self._corner_m)
        if is_near.sum() < 5000:
            return None
        at, triangles, *_ = self._marching_cubes(distances, 0, mask=is_near, allow_degenerate=False)
        at, triangles = _largest_piece(at, triangles)
        tints = np.array([ndimage.map_coordinates(grid, at.T, order=1) for grid in sums[2:]])
        # A point between the readings borrows its neighbours' colour.
        gaps = tints[0] <= 0
        tints[:, gaps] = [ndimage.uniform_filter(grid, 7)[tuple(at[gaps].astype(int).T)] for grid in sums[2:]]
        colours = (tints[1:] / np.maximum(tints[0], 1e-30)).T.clip(0, 255).round().astype(np.uint8)
        return at * VOXEL_M + self._corner_m, triangles, colours


def _largest_piece(points: Floats, triangles: Indices) -> tuple[Floats, Indices]:
    ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges = sparse.coo_array((np.ones(triangles.size), ends), shape=(len(points),) * 2)
    _, pieces = sparse.csgraph.connected_components(edges, directed=False)
    kept = pieces == np.bincount(pieces).argmax()
    return points[kept], (kept.cumsum() - 1)[triangles[kept[triangles[:, 0]]]]
