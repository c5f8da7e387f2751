"""A table of photos with two angles for each, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.faces.search import Search
from eyeline.photo import read_photo
from eyeline.picture import Picture

Angles = tuple[float, float]


def read_labels(path: Path, columns: tuple[str, str]) -> dict[Path, Angles]:
    """Each photo's angles. Its name, in the column `file`, is relative to the table."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text; save it as CSV UTF-8") from error
    names = ("file", *columns)
    for start, line in enumerate(lines):
        for separator in ",;\t|":
            header = [
                re.sub(r"[\s-]+", "_", cell.strip().lower())
                for cell in next(csv.reader([line], delimiter=separator), [])
            ]
            if set(names) <= set(header):
                rows = csv.DictReader(
                    lines[start + 1 :], header, restval="", delimiter=separator, skipinitialspace=True
                )
                filled = (row for row in rows if any(row[name].strip() for name in names))
                return dict(_entry(path, start + 1 + rows.line_num, row, names) for row in filled)
    raise InputError(path, f"has no header with the columns {', '.join(names)}")


def _entry(table: Path, line: int, row: dict[Any, Any], names: tuple[str, ...]) -> tuple[Path, Angles]:
    if any(row.get(None, ())):
        raise InputError(table, f"line {line}: has more cells than the header; put decimal commas in quotes")
    name, *cells = (row[name].strip() for name in names)
    photo = table.parent / name.replace("\\", "/")
    if not photo.is_file():
        raise InputError(table, f"line {line}: there is no photo {name!r}")
    try:
        # An angle has no thousands, so a comma can only be a decimal one.
        yaw_deg, pitch_deg = (
            float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").rstrip("°")) for cell in cells
        )
    except ValueError as error:
        raise InputError(table, f"line {line}: {' and '.join(map(repr, cells))} should be two angles") from error
    if not (abs(yaw_deg) <= 90 and abs(pitch_deg) <= 90):
        raise InputError(table, f"line {line}: angles lie between -90 and 90 degrees")
    return photo, (yaw_deg, pitch_deg)


def labelled_faces(labels: dict[Path, Angles]) -> Iterator[tuple[Angles, Picture, Floats]]:
    """The label, picture and mesh of each photo's largest face."""
    search = Search()
    for path, angles in tqdm(labels.items(), "finding faces", disable=None):
        photo = read_photo(path)
        if photo is None:
            raise InputError(path, "is not a photo")
        if face := search.in_photo(photo.picture).get(0):
            yield angles, photo.picture, face.points_px
