"""A head's pose from one frame: its mesh, lifted to the measured depths."""

from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.view import HEAD_CENTRE_M, Shot, head_window
from eyeline.geometry.landmarks import canonical_face
from eyeline.geometry.motion import motion, moved
from eyeline.geometry.rigid import fit_similarity

CROP_PX = 96
# Beside the mean face, from an infant's to a large man's, with room for a field of view that was only guessed.
MIN_SCALE, MAX_SCALE = 0.55, 1.6


class Sighting(NamedTuple):
    """A face as the colour picture alone gives it."""

    points_px: Floats
    camera_from_head: Floats  # as if it were of average size
    is_rough: bool  # its points are only the mean face's


class FaceDepths:
    """The depths around a face."""

    def __init__(self, shot: Shot, face: Sighting) -> None:
        self._face, self._camera = face, shot.camera
        self._window = head_window(shot.camera, moved(face.camera_from_head, HEAD_CENTRE_M))
        self._depth_m = shot.ranger(self._window, CROP_PX, float(face.camera_from_head[2, 3]))
        self._expected_m = moved(face.camera_from_head, canonical_face().points_m)[:, 2]

    def colour_shift_px(self) -> Floats:
        """How far the face lies from its own shape in the depths: zero, unless the two are plainly not registered."""
        steps = np.arange(-14, 15) * self._window.width_px / CROP_PX
        shifts_px = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        gaps_m = self._at(self._face.points_px[::3, :2] - shifts_px[:, None]) - self._expected_m[::3]
        gaps_m = np.nan_to_num(gaps_m, nan=100)
        misfits_m = np.minimum(abs(gaps_m - np.median(gaps_m, axis=1, keepdims=True)) + (gaps_m > 50), 0.02).mean(1)
        shift_px: Floats = shifts_px[misfits_m.argmin()]
        is_plain = (
            misfits_m.min() < 0.6 * misfits_m[len(misfits_m) // 2] and np.hypot(*shift_px) > 4 * np.diff(steps)[0]
        )
        return shift_px if is_plain and not self._face.is_rough else np.zeros(2)

    def pose(self, colour_shift_px: Floats) -> Floats | None:
        """`camera_from_head`, or None if the face has too few depths, or ones that no head of its size could have."""
        face, guess = canonical_face(), self._face.camera_from_head
        points_px = self._face.points_px[:, :2] - colour_shift_px
        depths_m = self._at(points_px)
        if np.isfinite(depths_m).mean() < 0.3:
            return None
        scale = float(np.nanmedian(depths_m / self._expected_m))
        if not MIN_SCALE < scale < MAX_SCALE:
            return None
        rays = self._camera.rays(points_px)
        gaps_m = np.nan_to_num(depths_m - scale * self._expected_m, nan=1)
        weights = face.weights * (abs(gaps_m) < 0.025)
        if self._face.is_rough or weights.sum() < 0.5:
            shift = self._camera.rays(self._camera.project(guess[None, :3, 3]) - colour_shift_px)[0]
            return motion(guess[:3, :3], shift * scale * guess[2, 3])
        points_m = rays * np.nan_to_num(depths_m)[:, None]
        fit = fit_similarity(face.points_m, points_m, weights / weights.sum())
        return motion(fit.rotation, fit.shift)

    def _at(self, points_px: Floats) -> Floats:
        at_px = ((points_px - self._window[:2]) / self._window.width_px + 0.5) * CROP_PX
        x, y = np.moveaxis(at_px.astype(int).clip(0, CROP_PX - 1), -1, 0)
        depths_m: Floats = self._depth_m[y, x]
        return depths_m
