"""A table of photos with two angles for each, as people and spreadsheets save it."""

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from eyeline.arrays import Floats
from eyeline.errors import InputError
from eyeline.faces.search import Search
from eyeline.photo import require_photo
from eyeline.picture import Picture
from eyeline.tables.reader import read_table

Angles = tuple[float, float]


def read_labels(path: Path, columns: tuple[str, str]) -> dict[Path, Angles]:
    """Each photo's angles. Its name, in the column `file`, is relative to the table."""
    labels = {}
    for line, name, yaw_deg, pitch_deg in read_table(path, {"file": str, **dict.fromkeys(columns, float)}).itertuples():
        photo = path.parent / str(name).replace("\\", "/")
        if not photo.is_file():
            raise InputError(path, f"line {line}: there is no photo {name!r}")
        if not (abs(yaw_deg) <= 90 and abs(pitch_deg) <= 90):
            raise InputError(path, f"line {line}: should have two angles between -90 and 90 degrees")
        labels[photo] = yaw_deg, pitch_deg
    return labels


def labelled_faces(labels: dict[Path, Angles]) -> Iterator[tuple[Angles, Picture, Floats]]:
    """The label, picture and mesh of each photo's largest face."""
    search = Search(takes_rough=False)
    for path, angles in tqdm(labels.items(), "finding faces", disable=None):
        photo = require_photo(path)
        if face := search.in_photo(photo.picture).get(0):
            yield angles, photo.picture, face.points_px
