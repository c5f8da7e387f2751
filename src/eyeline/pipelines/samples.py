"""A table of photos or clips, with the point that each one looks at."""

from pathlib import Path
from typing import Any

import pandas as pd

from eyeline.errors import InputError
from eyeline.files import printable
from eyeline.surfaces.calibrator import Mark
from eyeline.surfaces.routine import region_mark
from eyeline.surfaces.stage import Stage
from eyeline.tables.reader import read_table
from eyeline.tables.writers import Name

# A target may lie this far beyond its screen, as a share of it. Further out, the screen's size is wrong.
OVERHANG = 0.15


def read_samples(path: Path, stage: Stage) -> dict[Path, Mark]:
    table = read_table(path, {"file": str}, {"x_px": float, "y_px": float, "region": Name, "surface": Name})
    if "region" not in table and not {"x_px", "y_px"} <= set(table):
        raise InputError(printable(path), "needs the columns x_px and y_px, or region")
    samples: dict[Path, Mark] = {}
    for line, row in table.to_dict("index").items():
        cells = {str(name): value for name, value in row.items() if pd.notna(value)}
        try:
            if "file" not in cells:
                raise ValueError("names no file")
            mark, file = _mark(cells, stage), path.parent / cells["file"].replace("\\", "/")
            if samples.setdefault(file, mark) != mark:
                raise ValueError(f"{cells['file']} already has another target")
        except ValueError as error:
            raise InputError(printable(path), f"line {line}: {error}") from error
    if not samples:
        raise InputError(printable(path), "has no rows")
    return samples


def _mark(cells: dict[str, Any], stage: Stage) -> Mark:
    surfaces = [target.surface for target in stage.targets]
    if "surface" not in cells and len(surfaces) > 1:
        raise ValueError("names no surface, and the scene has several")
    names = [surface.name for surface in surfaces]
    index = names.index(_among(cells.get("surface", names[0]), names, "surface"))
    if "region" in cells:
        return region_mark(stage, index, _among(cells["region"], list(surfaces[index].areas), "region"))
    if not {"x_px", "y_px"} <= cells.keys():
        raise ValueError("has no target")
    if not (pixels := stage.pixels(index)):
        raise ValueError(f"{names[index]} has no `pixels`, so its targets are regions")
    share = (cells["x_px"] / pixels[0], cells["y_px"] / pixels[1])
    if not all(-OVERHANG <= each <= 1 + OVERHANG for each in share):
        raise ValueError(f"({cells['x_px']:g}, {cells['y_px']:g}) lies beyond a screen of {pixels[0]}×{pixels[1]}")
    return Mark(index, share)


def _among(typed: str, names: list[str], what: str) -> str:
    for name in [name for name in names if name == typed] + [name for name in names if name.lower() == typed.lower()]:
        return name
    raise ValueError(f"the scene has no {what} {typed!r}")
