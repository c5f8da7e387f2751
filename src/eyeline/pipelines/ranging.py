"""Join the faces of the colour picture with the heads that are tracked in depth."""

from dataclasses import replace
from math import isclose

import numpy as np

from eyeline.arrays import Floats
from eyeline.depth.fit import fit_face
from eyeline.depth.start import Sighting
from eyeline.depth.stereo import Stereo
from eyeline.depth.tracker import HybridTracker
from eyeline.depth.view import DepthMap, Shot
from eyeline.errors import EyelineError, InputError
from eyeline.faces.follower import MEMORY_S
from eyeline.faces.mesh import Mesh
from eyeline.faces.rough import CROP_MM, PIVOT_MM, Rough
from eyeline.geometry.angles import camera_from_view, euler_deg
from eyeline.geometry.camera import Camera
from eyeline.geometry.motion import Rig, motion, moved
from eyeline.geometry.planar import Window
from eyeline.head import Pose, fit_pose
from eyeline.media.frame import Frame
from eyeline.picture import ArrayPicture, Picture
from eyeline.records import Face, Head

MAX_DEPTH_M = 60  # sensors mark a hole with zero, or with their largest number


def depth_shot(picture: Picture, depth_m: Floats, camera: Camera) -> Shot:
    depth_m, (width_px, height_px) = np.asarray(depth_m), picture.size_px
    if depth_m.ndim != 2 or not depth_m.size or depth_m.dtype.kind != "f":
        raise EyelineError(f"depth is height × width floats, in metres, not {depth_m.shape} of {depth_m.dtype}")
    if not isclose(depth_m.shape[1] * height_px, depth_m.shape[0] * width_px, rel_tol=0.01):
        raise EyelineError(f"the depths are not the shape of the {width_px}×{height_px} image")
    known_m = np.where((depth_m > 0) & (depth_m < MAX_DEPTH_M), depth_m, np.nan).astype(np.float32, copy=False)
    return Shot(picture, DepthMap(known_m, picture.size_px), camera)


def head_from_depth(depth_m: Floats, camera: Camera) -> Head | None:
    """The pose of the clearest face in one depth map, without colour. Depths are in metres, with 0 or NaN in holes."""
    blank = ArrayPicture(np.zeros(np.shape(depth_m), np.uint8))
    shot = depth_shot(blank, depth_m, camera.resized(blank.size_px))
    assert isinstance(shot.ranger, DepthMap)
    if (camera_from_head := fit_face(shot, shot.ranger.depth_m)) is None:
        return None
    view_from_head, position_m = _pose(camera_from_head)
    return Head(*euler_deg(view_from_head), tuple(position_m.tolist()))


def sighting(mesh: Mesh, camera: Camera) -> Sighting:
    view_from_head, position_m = fit_pose(mesh.points_px, camera)
    return Sighting(mesh.points_px, motion(camera_from_view(position_m) @ view_from_head, position_m), bool(mesh.rough))


class Ranging:
    """The heads of one recording."""

    def __init__(self, rig: Rig | None = None) -> None:
        self._rig = rig
        self.trackers: dict[int, HybridTracker] = {}
        self.shot: Shot | None = None
        self._seen_s: dict[int, float] = {}
        self.unmeasured: dict[int, list[list[int]]] = {}  # for each face, the first and last frame of each such run
        self._measured = 0

    def of_frame(
        self, frame: Frame, meshes: dict[int, Mesh], camera: Camera
    ) -> tuple[dict[int, Mesh], dict[int, Pose]]:
        if self._rig and frame.right:
            shot: Shot | None = Shot(frame.picture, Stereo(self._rig, frame.picture, frame.right), camera)
        else:
            shot = None if frame.depth_m is None else depth_shot(frame.picture, frame.depth_m, camera)
        meshes, poses = self(shot, meshes, frame.time_s)
        self._measured += len(poses)
        for face_id in sorted(meshes.keys() - poses.keys()):
            runs = self.unmeasured.setdefault(face_id, [])
            first = runs.pop()[0] if runs and runs[-1][1] == frame.index - 1 else frame.index
            runs.append([first, frame.index])
        return meshes, poses

    @staticmethod
    def marked(faces: tuple[Face, ...], poses: dict[int, Pose]) -> tuple[Face, ...]:
        """So that a distance guessed from a face's size is not taken for a measured one."""
        return tuple(f if f.id in poses else replace(f, head=replace(f.head, lacks_depth=True)) for f in faces)

    def problems(self, name: str) -> list[InputError]:
        """A wrong unit or calibration shows as depths that no face could have."""
        if self._measured or not self.unmeasured:
            return []
        advice = "check the calibration, and which camera is the left" if self._rig else "check --depth-scale"
        return [InputError(name, f"no face had depths that suit its size, so there are no positions; {advice}")]

    def __call__(
        self, shot: Shot | None, meshes: dict[int, Mesh], time_s: float | None
    ) -> tuple[dict[int, Mesh], dict[int, Pose]]:
        """The faces, with any that only depth still follows, and the poses of those that could be measured."""
        self.shot, now_s = shot, time_s or 0.0
        self._seen_s = {i: s for i, s in self._seen_s.items() if time_s is not None and 0 <= now_s - s <= MEMORY_S}
        self.trackers = {i: tracker for i, tracker in self.trackers.items() if i in self._seen_s}
        self._seen_s |= dict.fromkeys(meshes, now_s)
        if shot is None:
            return meshes, {}
        meshes, poses = dict(meshes), {}
        for face_id in sorted(self._seen_s):
            mesh, tracker = meshes.get(face_id), self.trackers.setdefault(face_id, HybridTracker())
            camera_from_head = tracker.update(shot, now_s, sighting(mesh, shot.camera) if mesh else None)
            if camera_from_head is None:
                continue
            pose = _pose(camera_from_head)
            if not mesh:
                mesh = _stand_in(shot, camera_from_head, pose, tracker.colour_shift_px)
                if any(map(mesh.is_same_face, meshes.values())):  # it was found again, under a new id
                    del self._seen_s[face_id]
                    continue
            meshes[face_id], poses[face_id] = mesh, pose
        return dict(sorted(meshes.items())), poses


def _pose(camera_from_head: Floats) -> Pose:
    position_m = camera_from_head[:3, 3]
    return Pose(camera_from_view(position_m).T @ camera_from_head[:3, :3], position_m)


def _stand_in(shot: Shot, camera_from_head: Floats, pose: Pose, colour_shift_px: Floats) -> Mesh:
    """The mean face in this pose, for a head whose face the colour picture has lost."""
    pivot_m = moved(camera_from_head, PIVOT_MM / 1000)
    x_px, y_px = (shot.camera.project(pivot_m[None])[0] + colour_shift_px).tolist()
    window = Window(x_px, y_px, shot.camera.fx_px * CROP_MM / 1000 / float(pivot_m[2]))
    return Mesh.of(Rough(pose.view_from_head, 0, 0, window), shot.picture)
