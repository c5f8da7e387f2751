"""A bust that turns before a depth camera or a stereo rig, with the faults of such sensors, and its true poses."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats, Pixels
from eyeline.faces.search import Search
from eyeline.geometry.angles import rotation
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import Rig, motion, moved, nudge
from eyeline.picture import ArrayPicture
from training.render.attire import body
from training.render.bust import Shell, sculpt_head, splat
from training.render.fields import blur, clouds, sample

KINECT = Camera(640, 480, 575.8, 575.8, 320.5, 240.5)
# A Kinect counts disparity in eighths of a pixel, over a baseline of 75 mm: steps of 2.3 mm at 0.9 m.
EIGHTHS_M = 8 * 575.8 * 0.075
_LENS = replace(KINECT, fx_px=620, fy_px=620, distortion=(-0.08, 0.03, 0, 0, 0))
RIG = Rig(_LENS, replace(_LENS, cx_px=316), nudge(np.array([0.006, 0.03, -0.004, -0.09, 0.001, 0]), np.zeros(3)))
NECK_M, WALL_M = np.array([0.0, 0.07, 0.09]), 1.8


def turn(frames: int, period_s: float, distance_m: float, rng: Generator, yaw_deg: float = 75) -> list[Floats]:
    """`camera_from_head` at 30 frames/s: from the front to each side in turn, nodding, tilting and swaying."""
    rates, side = rng.uniform(2, 5, 5) * rng.choice([-1, 1], 5), rng.choice([-1, 1])
    poses = []
    for time_s in np.arange(frames) / 30:
        pitch, roll, *sway = np.sin(rates * time_s)
        turned = rotation(side * yaw_deg * np.sin(2 * np.pi * time_s / period_s), 14 * pitch, 8 * roll)
        neck_m = NECK_M + np.array([0, 0, distance_m]) + np.multiply(sway, (0.04, 0.015, 0.04))
        poses.append(motion(turned, neck_m - turned @ NECK_M))
    return poses


class Bust:
    def __init__(self, photo: Pixels, rng: Generator) -> None:
        self._rng = rng
        head = sculpt_head(photo, Search().in_photo(ArrayPicture(photo))[0].points_px, rng, 320)
        self.head = head
        self._head, self._body = _flat(head, 3.3), _flat(body(head.colours[105, 140], rng), 3.3)
        self._wall = np.float32(0.5 + 0.08 * np.dstack([clouds(rng, (480, 640), 25) for _ in range(3)]))
        self._noise = rng.standard_normal((520, 680, 3), np.float32)

    def _grain(self) -> Floats:
        y, x = self._rng.integers(40, size=2)
        return self._noise[y : y + 480, x : x + 640]

    def seen(self, pose: Floats, time_s: float, camera: Camera, camera_from_left: Floats) -> tuple[Pixels, Floats]:
        """Colour and exact depth. A lamp swings ±60° around the head and the exposure by ±35%; the body stays put."""
        lamp = rotation(60 * np.sin(2.3 * time_s), 25, 0) @ (0, 0, -1)
        parts = []
        for (points_m, normals, colours), at in (
            (self._head, pose),
            (self._body, motion(np.eye(3), moved(pose, NECK_M) - NECK_M)),
        ):
            front = np.flatnonzero(normals @ np.float32(at[:3, 3] @ at[:3, :3]) < 0.2)
            shade = 0.55 + 0.55 * np.maximum(normals @ np.float32(lamp @ at[:3, :3]), 0)
            parts.append(
                (moved(camera_from_left @ at, points_m.take(front, 0)), colours.take(front, 0), shade.take(front))
            )
        points_m, colours, shade = map(np.concatenate, zip(*parts, strict=True))
        x, y = points_m[:, 0] / points_m[:, 2], points_m[:, 1] / points_m[:, 2]
        k1, k2, *_ = camera.distortion or (0, 0)
        squared = x * x + y * y
        bend = 1 + squared * (k1 + k2 * squared)
        points_px = np.column_stack([x * bend * camera.fx_px + camera.cx_px, y * bend * camera.fy_px + camera.cy_px])
        nearest = splat(points_px, 1000 * points_m[:, 2], (640, 480)).ravel()
        # A pixel is the mean of the front surface's points in it. The nearest alone would swell the head.
        pixel = points_px[:, 1].astype(int).clip(0, 479) * 640 + points_px[:, 0].astype(int).clip(0, 639)
        shown = (nearest[pixel] >= 0) & (abs(points_m[:, 2] - points_m[nearest[pixel], 2]) < 0.008)
        pixel = np.where(shown, pixel, 640 * 480)
        counts = np.bincount(pixel, minlength=640 * 480 + 1)[:-1]
        (covered,) = np.nonzero(counts)
        means = [np.bincount(pixel, v)[covered] / counts[covered] for v in (points_m[:, 2], *(colours.T * shade))]
        rgb, depth_m = self._wall.copy(), np.full((480, 640), WALL_M, np.float32)
        depth_m.flat[covered], rgb.reshape(-1, 3)[covered] = means[0], np.transpose(means[1:])
        exposed = blur(rgb, 0.6) * np.float32(220 * (1 + 0.35 * np.sin(5 * time_s))) + 2 * self._grain()
        return exposed.clip(0, 255).astype(np.uint8), depth_m

    def kinect(self, poses: list[Floats]) -> Iterator[tuple[Pixels, Floats]]:
        """Depths that are noisy and quantised, with ragged edges, and holes on steep slopes and at random."""
        y, x = np.indices((480, 640), np.float32)
        for index, pose in enumerate(poses):
            rgb, depth_m = self.seen(pose, index / 30, KINECT, np.eye(4))
            across, down, noise = cv2.split(blur(self._grain(), 1) * 3.5)  # of unit spread, in blotches
            depth_m = sample(depth_m, np.rint(x + 0.7 * across), np.rint(y + 0.7 * down))
            depth_m = EIGHTHS_M / np.rint(EIGHTHS_M / depth_m + 0.5 * noise)
            slope = np.hypot(*np.gradient(blur(depth_m, 1))) * KINECT.fx_px / depth_m
            depth_m[(slope > 4 + across) | (clouds(self._rng, x.shape, 90) > 1.9)] = 0
            yield rgb, depth_m.round(3)

    def stereo(self, poses: list[Floats]) -> Iterator[tuple[Pixels, Pixels]]:
        for index, pose in enumerate(poses):
            left, _ = self.seen(pose, index / 30, RIG.left, np.eye(4))
            right, _ = self.seen(pose, index / 30, RIG.right, RIG.right_from_left)
            yield left, cv2.convertScaleAbs(right, alpha=0.93)


def _flat(shell: Shell, times: float) -> tuple[Floats, Floats, Floats]:
    fine = shell.finer(times)
    return fine.points_mm.reshape(-1, 3) / 1000, fine.normals.reshape(-1, 3), fine.colours.reshape(-1, 3)


def write_frames(folder: Path, names: tuple[str, str], frames: list[tuple[Pixels, Pixels]]) -> Path:
    """An RGB-D folder, or a stereo one, with its calibration."""
    for name, pictures in zip(names, zip(*frames, strict=True), strict=True):
        (folder / name).mkdir(parents=True)
        for index, picture in enumerate(pictures):
            stored = np.rint(1000 * picture).astype(np.uint16) if picture.ndim == 2 else picture[..., ::-1]
            cv2.imwrite(str(folder / name / f"{index:04}.png"), stored)
    if "depth" in names:
        (folder / "intrinsics.txt").write_text("575.8 575.8 320 240\n")
        return folder
    storage = cv2.FileStorage(str(folder / "rig.yml"), cv2.FILE_STORAGE_WRITE)
    for number, camera in enumerate(RIG[:2], 1):
        storage.write(f"M{number}", camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
        storage.write(f"D{number}", np.array([camera.distortion]))
    storage.write("R", RIG.right_from_left[:3, :3].copy())
    storage.write("T", 1000 * RIG.right_from_left[:3, 3:])
    storage.release()
    return folder
