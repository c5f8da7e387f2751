"""A table of photos, with the direction that each one's light comes from."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.files import printable
from eyeline.geometry.angles import camera_from_view, direction
from eyeline.tables.reader import read_table

MAX_LIGHTS = 200
_ANGLES, _VECTOR = ["yaw_deg", "pitch_deg"], ["x", "y", "z"]


class Lights(NamedTuple):
    name: str
    files: list[Path]
    lamps: Floats  # toward each lamp, and as long as it is strong
    in_view: bool  # whether they are measured from the line to the lens, and not from the camera's axis
    dark: Path | None  # a photo with every lamp off

    @classmethod
    def read(cls, path: Path, folder: Path) -> Self:
        name = printable(path)
        table = read_table(path, {"file": str}, dict.fromkeys([*_ANGLES, *_VECTOR, "strength"], float))
        if not (columns := next((each for each in (_ANGLES, _VECTOR) if set(each) <= set(table)), None)):
            raise InputError(name, "needs the columns yaw_deg and pitch_deg, or x, y and z")
        if len(table) > MAX_LIGHTS:
            raise InputError(name, f"past the limit of {MAX_LIGHTS} lights")
        has_strengths = "strength" in table and table["strength"].notna().any()
        strengths = table["strength"].to_numpy(float) if has_strengths else np.ones(len(table))
        values, is_on = table[columns].to_numpy(float), strengths != 0
        is_aimed = np.isfinite(values).all(axis=1) & (values.any(axis=1) | (columns is _ANGLES))
        faults = {
            "names no file": table["file"].isna(),
            "names a file for the second time": table["file"].duplicated(),
            "needs a strength of 0 or more": ~(np.isfinite(strengths) & (strengths >= 0)),
            "has no direction": is_on & ~is_aimed,
            "is a second photo with the lamps off": (~is_on).cumsum() > 1,
        }
        for cause, is_faulty in faults.items():
            if is_faulty.any():
                raise InputError(name, f"line {table.index[is_faulty][0]}: {cause}")
        if not is_on.any():
            raise InputError(name, "has no rows with a light")

        if columns is _ANGLES:
            toward = np.array([direction(*angles_deg) for angles_deg in values[is_on]])
        else:
            toward = values[is_on] / np.linalg.norm(values[is_on], axis=1, keepdims=True)
            # Lamps stand before the face. If that is +z, this is the field's usual frame, with y up.
            toward *= (1, -1, -1) if toward[:, 2].sum() > 0 else 1
        files = np.array([folder / file.replace("\\", "/") for file in table["file"]])
        lamps = toward * (strengths[is_on] / strengths[is_on].mean())[:, None]
        return cls(name, list(files[is_on]), lamps, columns is _ANGLES, next(iter(files[~is_on]), None))

    @property
    def differ(self) -> bool:
        toward = self.lamps / np.linalg.norm(self.lamps, axis=1, keepdims=True)
        return bool((toward @ toward.T).min() < np.cos(np.radians(2)))

    def in_camera(self, eyes_m: Floats) -> Floats:
        return self.lamps @ camera_from_view(eyes_m).T if self.in_view else self.lamps
