"""From the meshes in a frame to finished faces: head, eyes and contact, steadied over time."""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt

import numpy as np

from eyeline.arrays import Floats
from eyeline.contact import ContactLatch, contact_score
from eyeline.faces.follower import MEMORY_S
from eyeline.faces.mesh import Mesh
from eyeline.gaze.reader import EyeReader, Reading
from eyeline.geometry.angles import camera_from_view, direction, euler_deg
from eyeline.geometry.camera import Camera
from eyeline.head import HandOver, Pose, fit_pose
from eyeline.picture import Picture
from eyeline.pipelines.settings import Settings
from eyeline.pipelines.threads import each
from eyeline.records import Face, Gaze, Head, Look, Status
from eyeline.smoothing import Envelope, Smoother

# What changes from frame to frame in a face that holds still.
ROTATION_JITTER = 0.01  # of the matrix: about 0.4°
POSITION_JITTER = 0.004  # of the distance
ROUGH_JITTER = 5  # times those, from the head network
MEASURED_JITTER = 0.25  # and from depth
GAZE_JITTER = 0.22  # of the gaze's uncertainty
# A blurred blink never looks quite shut, but it is a sudden fall to this share of the usual opening.
BLINK_SHARE = 0.45


class _History:
    def __init__(self, aim: Callable[[Face, float], Look | None] | None) -> None:
        self.rotation, self.position, self.gaze = Smoother(0.08), Smoother(0.08), Smoother(0.12)
        self.handed_over = HandOver()
        self.contact, self.opening = ContactLatch(), Envelope()
        self.aim = aim
        self.slips_px = np.zeros((2, 2))
        self.seen_s = 0.0


class Measurer:
    def __init__(self, settings: Settings) -> None:
        self._read_eyes = EyeReader(
            settings.model, settings.profile.gaze_offset_deg if settings.profile else None, settings.device
        )
        self._settings = settings
        self._histories: dict[int, _History] = {}

    def __call__(
        self, picture: Picture, meshes: dict[int, Mesh], camera: Camera, time_s: float | None, measured: dict[int, Pose]
    ) -> tuple[Face, ...]:
        """A `time_s` of None is a photo, which owes nothing to any other picture. `measured` poses come from depth."""
        has_past = time_s is not None and self._settings.smooth
        now_s = time_s if has_past and time_s else 0.0
        self._histories = {i: h for i, h in self._histories.items() if has_past and 0 <= now_s - h.seen_s <= MEMORY_S}
        for face_id in meshes.keys() - self._histories.keys():
            self._histories[face_id] = _History(self._settings.aimer())

        def finished(face_id: int) -> Face:
            face = self._face(picture, face_id, meshes[face_id], measured.get(face_id), camera, now_s)
            aim = self._histories[face_id].aim
            return replace(face, look=aim(face, now_s)) if aim else face

        return tuple(each(finished, list(meshes)))

    def forget(self) -> None:
        """Start a new video, whose ids are other people's."""
        self._histories.clear()

    def _face(
        self, picture: Picture, face_id: int, mesh: Mesh, measured: Pose | None, camera: Camera, time_s: float
    ) -> Face:
        history = self._histories[face_id]
        history.seen_s = time_s
        pose = fit_pose(mesh.points_px, camera)
        if measured:
            (turn, position_m), shake = measured, MEASURED_JITTER
        else:
            position_m, shake = pose.position_m, ROUGH_JITTER if mesh.rough else 1
            turn = history.handed_over(mesh.true_turn(pose.view_from_head), bool(mesh.rough), time_s)
        view_from_head = history.rotation(turn, time_s, shake * ROTATION_JITTER)
        position_m = history.position(position_m, time_s, shake * POSITION_JITTER * position_m[2])
        head = Head(*euler_deg(view_from_head), _triple(position_m))

        eyes = (
            Reading(Status.HEAD_ONLY)
            if mesh.rough
            else self._read_eyes(picture, mesh.points_px, pose.view_from_head, history.slips_px)
        )
        if eyes.status is not Status.HEAD_ONLY:
            opening = max(each or 0 for each in eyes.each_eye_open)
            if history.opening.share(opening, time_s) < BLINK_SHARE:
                eyes = Reading(Status.BLINK, eyes.each_eye_open)
        seen = (
            face_id,
            eyes.status,
            mesh.box.intersection(picture.box),
            head,
            mesh.points_px[:, :2].astype(np.float32),
        )
        if eyes.gaze_deg is None or eyes.cues is None:
            history.contact.skip()
            return Face(*seen, eyes.each_eye_open)
        sd_deg = sqrt(eyes.cues.sd_deg @ eyes.cues.sd_deg / 2)
        gaze_deg = history.gaze(eyes.gaze_deg, time_s, GAZE_JITTER * sd_deg)
        yaw_deg, pitch_deg = gaze_deg.tolist()
        gaze = Gaze(yaw_deg, pitch_deg, sd_deg, _triple(camera_from_view(position_m) @ direction(yaw_deg, pitch_deg)))
        score = contact_score(gaze_deg, eyes.cues.sd_deg)
        return Face(*seen, eyes.each_eye_open, gaze, score, history.contact(score, time_s), cues=eyes.cues)


def _triple(vector: Floats) -> tuple[float, float, float]:
    x, y, z = vector.tolist()
    return x, y, z
