"""Follow one head through frames with depth. Each is aligned with key frames, so error does not grow with time."""

from math import acos, cos, degrees, exp, inf, radians
from typing import NamedTuple

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.align import MIN_FACING, MIN_POINTS, Alignment, Cloud, Constraint, align
from eyeline.depth.fit import mean_face
from eyeline.depth.start import FaceDepths, Sighting
from eyeline.depth.view import HEAD_CENTRE_M, HEAD_RADIUS_M, Shot, View, is_head
from eyeline.geometry.motion import motion, moved, nudge, turn_deg
from eyeline.geometry.rigid import nearest_rotation

KEY_EVERY_DEG, KEY_POINTS = 14, 900
RIGID_CHIN_M = 0.075  # lower down, the jaw moves
# An alignment is sound if it is this complete, and about as snug as this sensor's have been.
MIN_OVERLAP, LOOSER, MIN_LIMIT_M, MAX_LIMIT_M = 0.45, 2.0, 0.0015, 0.005
# If the mesh differs by more, the alignment is tried from the mesh's pose too.
ASTRAY_DEG = 20
# The head's frame settles over about this many frames in which it is turned no further.
ENOUGH_TRUST, TRUSTED_DEG = 30, 15
# A head that cannot be aligned with its key frames for this long has changed, and is started afresh.
PATIENCE_S = 0.5
MAX_COAST_S = 0.2


class Key(NamedTuple):
    to_lens: Floats  # the side that it was seen from, in the model's frame
    cloud: Cloud


class HybridTracker:
    """The model is the key frames' points. Its frame is the head's, as first seen; `model_from_head` corrects that."""

    def __init__(self, constraints: Constraint = Constraint.BOTH) -> None:
        self._constraints = constraints
        self.keys: list[Key] = []
        self.colour_shift_px: Floats = np.zeros(2)
        self.camera_from_model: Floats = np.eye(4)
        self.aligned_s = -inf
        self._usual_m = MAX_LIMIT_M / LOOSER
        self._velocity: Floats = np.zeros(6)
        self._anchors: Floats = np.zeros((4, 4))  # a weighted sum of what meshes said that `model_from_head` is

    @property
    def model_from_head(self) -> Floats:
        return motion(nearest_rotation(self._anchors[:3, :3]), self._anchors[:3, 3] / self._anchors[3, 3])

    def update(self, shot: Shot, time_s: float, face: Sighting | None) -> Floats | None:
        """The next frame's `camera_from_head`, or None if its depths do not tell."""
        depths = FaceDepths(shot, face) if face else None
        is_stale = time_s - self.aligned_s > PATIENCE_S
        if depths and is_stale:
            self.colour_shift_px = depths.colour_shift_px()
        lifted = depths.pose(self.colour_shift_px) if depths else None
        if self.keys and (best := self._aligned(shot, None if is_stale else self._predicted(time_s), lifted)):
            found, view = best
            self._usual_m += 0.2 * (found.apart_m - self._usual_m)
            return self._accept(found.camera_from_head, view, time_s, face, lifted)
        if lifted is None or not is_stale:
            return lifted
        self.keys, self._anchors, self._usual_m = [], np.zeros((4, 4)), MAX_LIMIT_M / LOOSER
        view = View(shot, moved(lifted, HEAD_CENTRE_M), self.colour_shift_px)
        return self._accept(lifted, view, time_s, face, lifted)

    def _aligned(self, shot: Shot, predicted: Floats | None, lifted: Floats | None) -> tuple[Alignment, View] | None:
        meshed = None if lifted is None else lifted @ np.linalg.inv(self.model_from_head)
        limit_m, sound = min(max(LOOSER * self._usual_m, MIN_LIMIT_M), MAX_LIMIT_M), []
        for guess in (predicted, meshed):
            if guess is None or moved(guess, HEAD_CENTRE_M)[2] < HEAD_RADIUS_M:
                continue
            view = View(shot, moved(guess, HEAD_CENTRE_M), self.colour_shift_px)
            found = align(self._nearest(guess), view, guess, self._constraints)
            if found.overlap > MIN_OVERLAP and found.apart_m < limit_m:
                sound.append((found, view))
                if meshed is None or turn_deg(found.camera_from_head, meshed) < ASTRAY_DEG:
                    break
        return min(sound, key=lambda each: each[0].apart_m / each[0].overlap, default=None)

    def _predicted(self, time_s: float) -> Floats:
        step = self._velocity * min(time_s - self.aligned_s, MAX_COAST_S)
        return nudge(step, moved(self.camera_from_model, HEAD_CENTRE_M)) @ self.camera_from_model

    def _nearest(self, camera_from_model: Floats) -> Cloud:
        """The two key frames from the nearest sides, and the oldest that still overlaps, which has drifted least."""
        nearness = np.array([key.to_lens for key in self.keys]) @ _to_lens(camera_from_model)
        chosen = {*np.argsort(-nearness)[:2].tolist(), *np.flatnonzero(nearness > cos(radians(45)))[:1].tolist()}
        return Cloud(*map(np.concatenate, zip(*(self.keys[index].cloud for index in sorted(chosen)), strict=True)))

    def _accept(self, pose: Floats, view: View, time_s: float, face: Sighting | None, lifted: Floats | None) -> Floats:
        before, passed_s = self.camera_from_model, time_s - self.aligned_s
        self._velocity = np.zeros(6)
        if 0 < passed_s < MAX_COAST_S:
            turn = cv2.Rodrigues(pose[:3, :3] @ before[:3, :3].T)[0].ravel()
            self._velocity = np.r_[turn, moved(pose - before, HEAD_CENTRE_M)] / passed_s
        self.camera_from_model, self.aligned_s = pose, time_s
        if face and lifted is not None:
            self._anchor(pose, view, lifted, _trust(face, lifted))
        if all(key.to_lens @ _to_lens(pose) < cos(radians(KEY_EVERY_DEG)) for key in self.keys):
            cloud = _cloud(view, pose)
            if len(cloud.points_m) > 3 * MIN_POINTS:
                self.keys.append(Key(_to_lens(pose), cloud))
            elif not self.keys:
                self.aligned_s = -inf
        return pose @ self.model_from_head

    def _anchor(self, pose: Floats, view: View, lifted: Floats, trust: float) -> None:
        """The mesh errs by its landmarks, and ICP of the mean face by its shape, so their rotations are averaged."""
        if self._anchors[3, 3] > ENOUGH_TRUST:
            return
        if trust > 0.1:
            shaped = align(mean_face(), view, lifted, Constraint.ICP).camera_from_head
            if turn_deg(lifted, shaped) < ASTRAY_DEG:
                lifted = motion((lifted + shaped)[:3, :3] / 2, lifted[:3, 3])
        self._anchors = self._anchors + trust * np.linalg.inv(pose) @ lifted


def _to_lens(camera_from_model: Floats) -> Floats:
    centre_m = moved(camera_from_model, HEAD_CENTRE_M)
    direction: Floats = -centre_m @ camera_from_model[:3, :3] / np.linalg.norm(centre_m)
    return direction


def _trust(face: Sighting, lifted: Floats) -> float:
    """A mesh is best from the front."""
    turned_deg = 90 if face.is_rough else degrees(acos(min(abs(_to_lens(lifted)[2]), 1)))
    return exp(-((turned_deg / TRUSTED_DEG) ** 2))


def _cloud(view: View, camera_from_model: Floats) -> Cloud:
    points_m, normals = (grid.reshape(-1, 3) for grid in view.surface)
    faces = np.einsum("ij,ij->i", normals, points_m) < -MIN_FACING * points_m[:, 2]
    points_m = moved(np.linalg.inv(camera_from_model), points_m)
    usable = np.flatnonzero(faces & is_head(points_m, RIGID_CHIN_M))
    kept = np.random.default_rng(0).permutation(usable)[:KEY_POINTS]
    textures = np.column_stack([layer[..., 1].ravel()[kept] for layer in view.layers])
    return Cloud(points_m[kept], normals[kept] @ camera_from_model[:3, :3].astype(np.float32), textures)
