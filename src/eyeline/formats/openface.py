"""OpenFace's table, in and out. Its angles count from the optical axis, and ours from the line to the lens."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.formats.export import Export, picked
from eyeline.geometry.angles import all_angles_deg
from eyeline.tables.sheet import Sheet

HEAD = ["head_yaw_deg", "head_pitch_deg", "head_roll_deg"]
POSITION = ["head_x_m", "head_y_m", "head_z_m"]
GAZE = ["gaze_x", "gaze_y", "gaze_z"]
THEIR_POSITION = ["pose_Tx", "pose_Ty", "pose_Tz"]
THEIR_HEAD = ["pose_Rx", "pose_Ry", "pose_Rz"]
_THEIR_GAZES = [[f"gaze_{eye}_{axis}" for axis in "xyz"] for eye in (0, 1)]
_THEIR_ANGLES = ["gaze_angle_x", "gaze_angle_y"]
# The eyes' corners in 3D, among the eye's landmarks and among the face's. Only their capitals tell them from 2D.
_CORNERS = [
    [[f"{prefix}{axis}_{index}" for axis in "XYZ"] for index in indices]
    for prefix, indices in (("eye_lmk_", (8, 14, 36, 42)), ("", (36, 39, 42, 45)))
]
_SIGNS = np.array([-1, -1, 1])  # of our yaw, pitch and roll as turns about y, x and z


def read(sheet: Sheet) -> Export:
    corners = next((names for names in _CORNERS if {*np.ravel(names)} <= {*sheet.header}), [])
    units = [name for name in sheet.header if re.fullmatch("au[0-9]+_[rc]", name.lower())]
    names = ["frame", "face_id", "face", "timestamp", "confidence", "success", *THEIR_POSITION, *THEIR_HEAD]
    names += [*_THEIR_GAZES[0], *_THEIR_GAZES[1], *_THEIR_ANGLES, *units, "source"]
    places = {name: sheet.names.index(name.lower()) for name in names if name.lower() in sheet.names}
    places |= {name: sheet.header.index(name) for corner in corners for name in corner}
    theirs, notes = picked(sheet, places, dict.fromkeys([*names, *places], float) | {"source": str})
    if theirs.empty:
        raise InputError(sheet.source, "holds no frames")
    if (theirs[["frame", "face_id", "face"]].fillna(0) % 1).any(axis=None):
        raise InputError(sheet.source, "its frames and faces should be whole numbers")
    is_found = (theirs.success != 0).to_numpy()

    def found(names: list[str]) -> Floats:
        return np.where(is_found[:, None], theirs[names].to_numpy(float), np.nan)

    # Their position lies about 3 cm under the eyes, which would tilt the line to the lens.
    position_m = np.mean([found(names) for names in corners or [THEIR_POSITION]], axis=0) / 1000
    position_m[~(position_m[:, 2] > 0)] = np.nan
    gaze = _unit(found(_THEIR_GAZES[0]) + found(_THEIR_GAZES[1]))
    gaze = np.where(np.isnan(gaze), _unit(np.c_[np.tan(found(_THEIR_ANGLES)), -np.ones(len(gaze))]), gaze)
    if "gaze_0_x" in places:
        gaze[~found(_THEIR_GAZES[0]).any(axis=1)] = np.nan

    view_from_camera = _camera_from_view(position_m).transpose(0, 2, 1)
    head_deg = _euler(view_from_camera @ _matrices(found(THEIR_HEAD), "XYZ"), "YXZ") * _SIGNS
    gaze_deg = all_angles_deg((view_from_camera @ gaze[..., None])[..., 0])
    is_photo = "frame" not in places and "timestamp" not in places
    table = pd.DataFrame(
        {
            "source": theirs.source.fillna(Path(sheet.source).stem),
            "frame": 0 if is_photo else (theirs.frame - 1).astype("Int64"),
            "time_s": 0.0 if is_photo else theirs.timestamp,
            "face_id": theirs.face_id.fillna(theirs.face).fillna(0).astype("Int64").where(is_found),
            "status": np.select([~is_found, np.isnan(gaze[:, 0])], ["no_face", "head_only"], "ok"),
        }
    )
    table[HEAD], table[POSITION] = np.degrees(head_deg).round(3) + 0, position_m.round(5) + 0
    table[["gaze_yaw_deg", "gaze_pitch_deg"]], table[GAZE] = gaze_deg.round(3) + 0, gaze.round(6) + 0
    others = [name for name in ("confidence", *units) if name in places]
    table[[name.lower() for name in others]] = found(others)
    return Export(table.reset_index(drop=True), notes=notes)


def from_track(track: pd.DataFrame, source: str = "the table") -> pd.DataFrame:
    """A track table in OpenFace's columns and conventions."""
    if not {*HEAD, *POSITION} <= {*track}:
        raise InputError(source, "has no head poses, which are what an OpenFace table holds")
    ours = track.reindex(columns=["frame", "face_id", "time_s", "confidence", *GAZE]).astype(float)
    position_m, gaze = track[POSITION].to_numpy(float), ours[GAZE].to_numpy()
    view_from_head = _matrices(np.radians(track[HEAD].to_numpy(float)) * _SIGNS, "YXZ")
    head_rad = _euler(_camera_from_view(position_m) @ view_from_head, "XYZ")
    success = np.isfinite(head_rad[:, 0]).astype(int)
    table = pd.DataFrame(
        {
            "frame": (ours.frame + 1).astype("Int64"),
            "face_id": ours.face_id.fillna(0).astype(int),
            "timestamp": ours.time_s,
            "confidence": ours.confidence.fillna(pd.Series(success, ours.index)),
            "success": success,
        }
    )
    table[_THEIR_GAZES[0]] = table[_THEIR_GAZES[1]] = gaze
    table[_THEIR_ANGLES] = np.arctan2(gaze[:, :2], -gaze[:, 2:]).round(5) + 0
    table[THEIR_POSITION], table[THEIR_HEAD] = (1000 * position_m).round(2) + 0, head_rad.round(5) + 0
    if "source" in track and track.source.nunique() > 1:
        table["source"] = track.source
    return table


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.nan))


def _camera_from_view(points: Floats) -> Floats:
    """`geometry.angles.camera_from_view`, for many points at once."""
    x, y, z = _unit(points).T
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]]).transpose(2, 0, 1)


def _matrices(angles_rad: Floats, axes: str) -> Floats:
    """SciPy refuses NaN, so here and below the rows that hold it are passed by."""
    matrices, known = np.full((len(angles_rad), 3, 3), np.nan), np.isfinite(angles_rad).all(axis=1)
    if known.any():
        matrices[known] = Rotation.from_euler(axes, angles_rad[known]).as_matrix()
    return matrices


def _euler(matrices: Floats, axes: str) -> Floats:
    angles_rad, known = np.full((len(matrices), 3), np.nan), np.isfinite(matrices).all(axis=(1, 2))
    if known.any():
        angles_rad[known] = Rotation.from_matrix(matrices[known]).as_euler(axes)
    return angles_rad
