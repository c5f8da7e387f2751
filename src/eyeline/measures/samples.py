"""Put any gaze table in order: whose each sample is, and how much time it stands for."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyeline.arrays import Flags
from eyeline.errors import InputError
from eyeline.records import Status

# A wait of more than this many usual intervals is a gap in the data, and is credited to nobody.
GAP_INTERVALS = 4
# Trackers' clocks stumble by a sample or two. A longer step back is another trial.
MAX_STUMBLE_S = 1.0


def frames_of(table: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table's rows with `clip` (its source's number) and `weight_s`, and a row for each clip.

    A photo has no length, so its weight is empty.
    """
    table = table[np.isfinite(table["time_s"])]
    if table.empty:
        raise InputError(name, "has no rows with a time")
    clip, sources = (
        pd.factorize(table["source"], use_na_sentinel=False)
        if "source" in table
        else (np.zeros(len(table), int), [None])
    )
    table = table.assign(clip=clip).drop(columns="source", errors="ignore")
    if "frame" not in table:
        _refuse_restarts(table, name)
    table = table.iloc[np.lexsort((table["time_s"], clip))]
    is_new = changes(table["clip"].to_numpy(), table["time_s"].to_numpy())
    frames = table.loc[is_new, ["clip", "time_s"]].reset_index(drop=True)
    wait_s = -frames.groupby("clip")["time_s"].diff(-1)
    usual_s = wait_s.groupby(frames["clip"]).transform("median")
    frames = frames.assign(wait_s=wait_s, weight_s=wait_s.where(wait_s <= GAP_INTERVALS * usual_s, usual_s))
    clips = frames.groupby("clip").agg(
        start_s=("time_s", "first"),
        end_s=("time_s", "last"),
        frames=("time_s", "size"),
        interval_s=("wait_s", "median"),
        longest_wait_s=("wait_s", "max"),
        recorded_s=("weight_s", "sum"),
    )
    clips["end_s"] += clips["interval_s"].fillna(0)
    clips["source"] = pd.array(sources, "string")
    frame = np.cumsum(is_new) - 1
    return table.assign(frame=frame, weight_s=frames["weight_s"].to_numpy()[frame]), clips


def people_of(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that have a face, by `person` and then by time, and a row for each person."""
    rows = rows[~says(rows, "status", Status.NO_FACE)]
    if "face_id" in rows and rows["face_id"].notna().any():
        rows = _recognised(rows[rows["face_id"].notna()])
    else:
        rows = rows.assign(face_id=0)
    person = rows.groupby(["clip", "face_id"]).ngroup().to_numpy()
    samples = rows.assign(person=person).iloc[np.argsort(person, kind="stable")]
    samples = samples[changes(samples["person"].to_numpy(), samples["frame"].to_numpy())].reset_index(drop=True)
    each = samples.groupby("person")
    people = each.agg(clip=("clip", "first"), face_id=("face_id", "first"), first_s=("time_s", "first"))
    people = people.assign(last_s=each["time_s"].last(), present_s=each["weight_s"].sum(min_count=1))
    if "identity" in samples:
        people["identity"] = each["identity"].first()
    return samples.drop(columns=["face_id", "identity"], errors="ignore"), people


def _recognised(rows: pd.DataFrame) -> pd.DataFrame:
    """The table's `person` becomes `identity`, and each one's tracks in a clip take the id of their first."""
    if "person" not in rows or rows["person"].isna().all():
        return rows
    track = [rows["clip"], rows["face_id"]]
    numbers = pd.Series(pd.factorize(rows["person"])[0] + 1, rows.index)  # a user's own table may have names
    identity = numbers.mask(numbers == 0).groupby(track).ffill().groupby(track).bfill()
    # Filling must not make one person of two faces in a frame.
    is_doubled = pd.concat([rows["frame"], identity], axis=1).duplicated(keep=False) & (numbers == 0)
    identity = identity.mask(is_doubled)
    face_id = rows["face_id"].groupby([rows["clip"], identity]).transform("first").fillna(rows["face_id"])
    # A track that passed from one person to another would give both one id, so the later one gets a new one.
    turn = identity.fillna(0).groupby([rows["clip"], face_id]).rank(method="dense") - 1
    return rows.assign(identity=identity, face_id=(face_id + turn * (face_id.max() + 1)).astype("Int64"))


def says(rows: pd.DataFrame, column: str, *words: str) -> Flags:
    """Which rows have one of the words there, in any case."""
    return rows[column].str.lower().isin(words).to_numpy() if column in rows else np.zeros(len(rows), bool)


def changes(*columns: NDArray[Any]) -> Flags:
    """Which rows start a run of equal rows.

    >>> changes(np.array([4, 4, 7, 4])).tolist()
    [True, False, True, True]
    """
    changed = np.ones(len(columns[0]), bool)
    changed[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return changed


def _refuse_restarts(table: pd.DataFrame, name: str) -> None:
    """Sorting would weave trials that each start at 0 into one."""
    steps_s = table.groupby([key for key in ("clip", "face_id") if key in table])["time_s"].diff()
    if (back := steps_s < -MAX_STUMBLE_S).any():
        advice = "sort the rows by time, or name each person or trial in a column `source`"
        raise InputError(name, f"line {back.idxmax()}: `time_s` goes back; {advice}")
