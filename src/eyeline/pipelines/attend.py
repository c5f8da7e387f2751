"""Say what each head attends to, from its direction, its motion, and where the likely targets are."""

from pathlib import Path

import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.files import AnyPath, protect
from eyeline.measures.context import attention, toward_deg, walking_deg
from eyeline.tables.reader import given_table
from eyeline.tables.writers import STDOUT, Columns, Name, write_frame

POSITION, PLACE = ["head_x_m", "head_y_m", "head_z_m"], ["x_m", "y_m", "z_m"]
HEADS: Columns = {"time_s": float, "face_id": int, "head_yaw_deg": float, **dict.fromkeys(POSITION, float)}
# How well a yaw is read, by the size of its face.
SIDES_PX, SDS_DEG = (7, 10, 15, 30), (30.0, 18.0, 10.0, 6.0)
MAX_TARGETS = 200
WAYS = ["their way", "elsewhere"]


def attend(
    table: pd.DataFrame | AnyPath, targets: pd.DataFrame | AnyPath, output: AnyPath | None = None
) -> pd.DataFrame:
    """For each row of a track table: its `target`, that target's probability, and the yaw in the light of them.

    `targets` has `name,x_m,y_m,z_m` in the camera's frame, and `time_s` for one that moves.
    """
    if output and output != STDOUT:
        protect([each for each in (table, targets) if not isinstance(each, pd.DataFrame)], [Path(output)])
    _, heads = given_table(table, HEADS, {"source": str, "frame": int, "y0_px": float, "y1_px": float})
    name, places = given_table(targets, {"name": Name, **dict.fromkeys(PLACE, float)}, {"time_s": float}, "the targets")
    # A moving target may have rows in which it was lost. Any other gap would quietly drop a target.
    is_placed = places[PLACE].notna().all(axis=1)
    if (is_gap := ~places["name"].isin(places["name"][is_placed].dropna())).any():
        raise InputError(name, f"line {is_gap.idxmax()}: a target needs a name, `x_m`, `y_m` and `z_m`")
    heads, places = heads.dropna(subset=list(HEADS)).reset_index(drop=True), places.dropna(subset=PLACE)
    if not 0 < places["name"].nunique() <= MAX_TARGETS:
        raise InputError(name, f"should name 1 to {MAX_TARGETS} targets")

    time_s, positions_m = heads["time_s"].to_numpy(), heads[POSITION].to_numpy()
    paths = {str(target): _path_m(rows, time_s, name) for target, rows in places.groupby("name", sort=False)}
    targets_deg = np.column_stack([toward_deg(positions_m, path_m - positions_m) for path_m in paths.values()])
    motion_deg = np.full(len(heads), np.nan)
    for _, rows in heads.sort_values("time_s").groupby([key for key in ("source", "face_id") if key in heads]):
        motion_deg[rows.index] = walking_deg(time_s[rows.index], positions_m[rows.index])
    top_px, bottom_px = heads.reindex(columns=["y0_px", "y1_px"]).to_numpy(float).T
    sd_deg = np.interp(np.nan_to_num(bottom_px - top_px, nan=SIDES_PX[-1]), SIDES_PX, SDS_DEG)
    found = attention(heads["head_yaw_deg"].to_numpy(), sd_deg, targets_deg, motion_deg)
    result = heads.drop(columns=[*POSITION, "y0_px", "y1_px"], errors="ignore").assign(
        context_yaw_deg=found.yaw_deg.round(2),
        target=np.array([*paths, *WAYS])[found.probabilities.argmax(axis=1)],
        target_probability=found.probabilities.max(axis=1).round(3),
    )
    if output:
        write_frame(result, output)
    return result


def _path_m(rows: pd.DataFrame, time_s: Floats, source: str) -> Floats:
    """A target's place at each time. One that moves is nowhere before its first row and after its last."""
    if len(rows) == 1:
        return np.tile(rows[PLACE].to_numpy(), (len(time_s), 1))
    if "time_s" not in rows or rows["time_s"].isna().any():
        raise InputError(source, f"{rows['name'].iloc[0]!r} has several rows, so each needs a `time_s`")
    rows = rows.sort_values("time_s")
    return np.column_stack([np.interp(time_s, rows["time_s"], rows[axis], np.nan, np.nan) for axis in PLACE])
