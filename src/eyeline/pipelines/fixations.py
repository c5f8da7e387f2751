"""Find the fixations, saccades and blinks in a table of gaze samples."""

from pathlib import Path

import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.errors import EyelineError, InputError
from eyeline.events.detect import Method, detect
from eyeline.events.radius import RADIUS
from eyeline.files import AnyPath, protect
from eyeline.tables.reader import given_table
from eyeline.tables.writers import STDOUT, Columns, Name, write_frame

SLOWEST_HZ = 5
# By unit, the best first.
_AXES = {
    "px": ["screen_x_px", "screen_y_px"],
    "m": ["surface_x_m", "surface_y_m"],
    "deg": ["gaze_yaw_deg", "gaze_pitch_deg"],
}
_REQUIRED: Columns = {"time_s": float}
_OPTIONAL: Columns = {
    **{axis: float for axes in _AXES.values() for axis in axes},
    **{"source": str, "face_id": int, "surface": Name, "status": str, "aim": str},
}


def fixations(
    table: AnyPath | pd.DataFrame,
    output: AnyPath | None = None,
    *,
    method: Method = "adaptive",
    radius_px: float | None = None,
    shortest_s: float | None = None,
) -> pd.DataFrame:
    """One row for each fixation, saccade and blink in a track table, or in any tracker's samples.

    The "adaptive" method needs no threshold. "radius" is the classic filter: within `radius_px` (30) for 100 ms.
    `shortest_s` is the least duration of a fixation. `output` is a file to write, or "-" for standard output.
    """
    if radius_px is not None and method != "radius":
        raise EyelineError("only the radius method takes a radius")
    if output and output != STDOUT and not isinstance(table, pd.DataFrame):
        protect([table], [Path(output)])
    name, samples = given_table(table, _REQUIRED, _OPTIONAL)
    unit = _best_unit(samples, name, only="px" if method == "radius" else None)
    samples = _eye_samples(samples, unit)
    keys = [key for key in ("source", "face_id", "surface") if key in samples]
    groups = [group for _, group in samples.groupby(keys, dropna=False, sort=False)] if keys else [samples]
    _check_times([group["time_s"].to_numpy() for group in groups], name)

    def events_of(group: pd.DataFrame) -> pd.DataFrame:
        found = detect(
            group["time_s"],
            group[_AXES[unit]],
            blinking=group.get("blinking"),
            method=method,
            radius=radius_px or RADIUS,
            shortest_s=shortest_s,
        )
        return group[keys].iloc[np.zeros(len(found), int)].reset_index(drop=True).join(found)

    # A folder's photos are a group each, and hold no event.
    events = pd.concat([events_of(group) for group in [each for each in groups if len(each) > 1] or [samples[:0]]])
    if "surface" in keys:
        person = events.groupby(keys[:-1], dropna=False, sort=False).ngroup() if keys[:-1] else 0
        events = events.assign(person=person).sort_values(["person", "start_s"]).drop(columns="person")
    events = events.round(6).round(dict.fromkeys(("x", "y", "amplitude"), 4 if unit == "m" else 2))
    names = dict(zip("xy", _AXES[unit], strict=True), amplitude=f"amplitude_{unit}")
    events = events.rename(columns=names).reset_index(drop=True)
    if output:
        write_frame(events, output)
    return events


def _best_unit(samples: pd.DataFrame, name: str, only: str | None) -> str:
    """Pixels, unless metres cover more because some surfaces are no screens. Angles if there is no point at all."""
    units = [only] if only else list(_AXES)
    filled = {
        unit: int(samples[_AXES[unit]].notna().all(axis=1).sum()) for unit in units if set(_AXES[unit]) <= set(samples)
    }
    if not filled:
        raise InputError(name, f"needs the columns {', or '.join(' and '.join(_AXES[unit]) for unit in units)}")
    if only and not filled[only] and len(samples):
        raise InputError(name, "has no screen points, which the radius method needs")
    return max(filled, key=lambda unit: min(filled[unit], 0.5) if unit == "deg" else filled[unit])


def _eye_samples(samples: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Blank the points that the eyes did not give, and keep each lost row with the surface that was last seen."""
    samples, axes = samples.dropna(subset="time_s"), _AXES[unit]
    is_lost = samples[axes].isna().any(axis=1)
    if unit == "px":  # how trackers spell a loss
        is_lost |= (samples[axes] == 0).all(axis=1) | (samples[axes] == -1).all(axis=1)
    if "aim" in samples and unit != "deg":
        is_lost |= samples["aim"].str.lower().isin(["head"])
    samples = samples.assign(**{axis: samples[axis].mask(is_lost) for axis in axes})
    if "status" in samples:
        status = samples["status"].str.lower()
        seen = set(status.dropna().unique())
        # A tracker that says only `ok` and `lost` does not tell blinks, so they are left to be inferred.
        if "blink" in seen or ("ok" in seen and "lost" not in seen):
            samples = samples.assign(blinking=status.isin(["blink"]))[~status.isin(["no_face"])]
    if "surface" not in samples:
        return samples
    if unit == "deg" or samples["surface"].nunique() < (2 if unit == "px" else 1):
        return samples.drop(columns="surface")
    people = [key for key in ("source", "face_id") if key in samples]
    last = (samples.groupby(people, dropna=False)["surface"] if people else samples["surface"]).ffill()
    return samples.assign(surface=samples["surface"].mask(is_lost, last))


def _check_times(recordings: list[Floats], name: str) -> None:
    steps_s = np.concatenate([[], *(np.diff(np.unique(time_s)) for time_s in recordings)])
    if len(steps_s) > 1 and (rate_hz := 1 / np.median(steps_s)) < SLOWEST_HZ:
        raise InputError(name, f"has {rate_hz:.2g} samples a second, and needs {SLOWEST_HZ}; is `time_s` in seconds?")
    for time_s in recordings:
        # Rows in another order can be sorted. Trials that each start the clock again would be shuffled together.
        trial = np.cumsum(np.diff(time_s, prepend=time_s[:1]) < 0)
        if len(trial) and 0 < trial[-1] < len(trial) / 20:
            switches = np.count_nonzero(np.diff(trial[np.argsort(time_s, kind="stable")]))
            if switches > max(len(trial) / 5, 4 * trial[-1]):
                raise InputError(name, "`time_s` starts again; name each recording in a `source` column")
