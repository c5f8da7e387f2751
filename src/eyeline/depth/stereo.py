"""Depth from a stereo pair. Only the window that is asked for is rectified, and OpenCV matches it."""

from math import ceil

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import Rig
from eyeline.geometry.planar import Box, Window
from eyeline.picture import Picture

MATCH_PX = 192  # across the window
BLOCK_PX = 5
# Of the expected depth: a child is nearer than their face's size suggests. The search runs from there to infinity,
# or the backdrop would find false matches beside the head.
NEAREST = 0.62
MIN_CORRELATION = 0.6


class Stereo:
    """A `Ranger` for the left camera's picture."""

    def __init__(self, rig: Rig, left: Picture, right: Picture) -> None:
        self._left, self._right = (left, rig.left.resized(left.size_px)), (right, rig.right.resized(right.size_px))
        self._right_from_left = rig.right_from_left[:3, :3]
        baseline_m = -rig.right_from_left[:3, 3] @ self._right_from_left
        self._baseline_m = float(np.linalg.norm(baseline_m))
        # The rectified frame has x along the baseline, so rigs that stand upright or cross over need nothing more.
        across = baseline_m / self._baseline_m
        down = np.cross((0, 0, 1), across)
        down /= np.linalg.norm(down)
        self._level_from_left = np.array([across, down, np.cross(across, down)])
        self._matched: list[tuple[Box, Floats, Floats]] = []

    def __call__(self, window: Window, size_px: int, about_m: float) -> Floats:
        steps = (np.arange(size_px) + 0.5) / size_px - 0.5
        points_px = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * window.width_px + window[:2]
        rays = self._left[1].rays(points_px) @ self._level_from_left.T
        flat = rays[:, :2] / rays[:, 2:]
        box = Box.around(flat)
        # A face and its head are asked for in turn, and one match serves both.
        match = next((each for each in self._matched if box.share_inside(each[0]) > 0.7), None)
        _, matrix, depth_m = match or self._match(box, about_m)
        at_px = (flat * matrix[0, 0] + matrix[:2, 2]).astype(np.float32).reshape(size_px, size_px, 2)
        level_m = cv2.remap(depth_m, at_px[..., 0], at_px[..., 1], cv2.INTER_LINEAR, borderValue=np.nan)
        return np.asarray(level_m / rays[:, 2].reshape(size_px, size_px), np.float32)

    def _match(self, box: Box, about_m: float) -> tuple[Box, Floats, Floats]:
        focal_px = MATCH_PX / box.side_px
        reach_px = focal_px * self._baseline_m / about_m
        count = min(16 * ceil(reach_px / NEAREST / 16), 2 * MATCH_PX)

        def matrix(shift_px: float) -> Floats:
            x_px, y_px = shift_px - focal_px * box.x0_px, -focal_px * box.y0_px
            return np.array([[focal_px, 0, x_px], [0, focal_px, y_px], [0, 0, 1]])

        # The matcher gives nothing for its first `count` columns.
        size_px = (MATCH_PX + count, MATCH_PX)
        left = _rectified(*self._left, self._level_from_left, matrix(count), size_px)
        level_from_right = self._level_from_left @ self._right_from_left.T
        right = _rectified(*self._right, level_from_right, matrix(count), size_px)
        right = _exposed_like(left[:, count:], right)
        area = BLOCK_PX**2
        matcher = cv2.StereoSGBM.create(
            0, count, BLOCK_PX, 4 * area, 16 * area, 1, 31, 5, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY
        )
        sixteenths = matcher.compute(left, right)[:, count:]
        coarse_px = sixteenths.clip(0).astype(np.float32) / 16
        disparity_px = _refined(left[:, count:], right, coarse_px, count)
        # A block that holds a head's outline takes the head's depth, so the head spreads over its backdrop.
        behind_px = cv2.erode(cv2.medianBlur(coarse_px, 5), np.ones((BLOCK_PX + 6, BLOCK_PX + 6)))
        is_sure = (disparity_px > 0) & (behind_px > 0.85 * coarse_px)
        depth_m = focal_px * self._baseline_m / np.where(is_sure, disparity_px, np.nan)
        self._matched.append((box, matrix(0), depth_m.astype(np.float32)))
        return self._matched[-1]


def _exposed_like(left: Pixels, right: Pixels) -> Pixels:
    """Bare skin has only its shading to match, and there a few percent of exposure pass for millimetres of depth."""
    middle = slice(MATCH_PX * 3 // 8, MATCH_PX * 5 // 8)
    patch, band = left[middle, middle], right[middle]
    x = int(cv2.matchTemplate(band, patch, cv2.TM_CCOEFF_NORMED).argmax())
    return cv2.convertScaleAbs(right, alpha=float((patch.mean() + 1) / (band[:, x : x + len(patch)].mean() + 1)))


def _refined(left: Pixels, right: Pixels, disparity_px: Floats, margin_px: int) -> Floats:
    """The matcher leans toward whole pixels, which puts terraces on a face. Lucas and Kanade's steps smooth them.

    It also fills what is blank or hidden by guessing. There the two pictures do not correlate, and this gives NaN.
    """

    def blur(grid: Pixels, sigma_px: float) -> Floats:
        return np.asarray(cv2.GaussianBlur(grid.astype(np.float32), (0, 0), sigma_px), np.float32)

    x, y = np.meshgrid(*(np.arange(size, dtype=np.float32) for size in left.shape[::-1]))
    left, right = blur(left, 0.6), blur(right, 0.6)
    slope = np.gradient(left, axis=1)
    texture = blur(slope**2, 2.5) + 0.1
    left -= blur(left, 3)
    refined_px = disparity_px
    for _ in range(2):
        refined_px = np.asarray(cv2.bilateralFilter(refined_px, 7, 1.5, 3), np.float32)
        other = np.asarray(cv2.remap(right, x + margin_px - refined_px, y, cv2.INTER_LINEAR), np.float32)
        other -= blur(other, 3)
        refined_px = refined_px + (blur((other - left) * slope, 2.5) / texture).clip(-0.5, 0.5)
    correlation = blur(left * other, 3) / np.sqrt(blur(left**2, 3) * blur(other**2, 3) + 0.1)
    return np.where(correlation > MIN_CORRELATION, refined_px, np.float32("nan"))


def _rectified(picture: Picture, camera: Camera, turn: Floats, matrix: Floats, size_px: tuple[int, int]) -> Pixels:
    x, y = cv2.initUndistortRectifyMap(camera.matrix, np.array(camera.distortion), turn, matrix, size_px, cv2.CV_32FC1)
    box = Box(float(x.min()) - 2, float(y.min()) - 2, float(x.max()) + 2, float(y.max()) + 2)
    side_px = min(ceil(box.side_px), 2 * max(size_px))
    window = Window(box.x0_px + box.side_px / 2, box.y0_px + box.side_px / 2, box.side_px)
    crop, scale = picture.crop_grey(window, (side_px, side_px)), side_px / box.side_px
    return cv2.remap(crop, (x - box.x0_px) * scale - 0.5, (y - box.y0_px) * scale - 0.5, cv2.INTER_LINEAR)
