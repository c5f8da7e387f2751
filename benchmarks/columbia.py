"""The Columbia gaze set (Smith, Yin, Feiner and Nayar, 2013), as pictures that the product can read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd

import eyeline
from benchmarks.report import tracked
from eyeline.arrays import Floats, Pixels
from eyeline.picture import Picture

Change = Callable[[Pixels], Pixels]

TRUTH = ["gaze_h_deg", "gaze_v_deg"]
# Model-labelled, from a look at each person's frontal photo.
GLASSES = {1, 10, 11, 17, 22, 23, 25, 26, 34, 37, 39, 41, 43, 46, 50, 55}
DARK_SKIN = {7, 11, 39, 42, 45, 53}


def labels(data: Path, half: str = "all") -> pd.DataFrame:
    """Choices between versions are made on the odd-numbered people, and figures reported on the even."""
    table = pd.read_csv(data / "columbia/labels.csv")
    table["path"] = [data / "columbia" / name for name in table.file]
    keep = {"all": table.subject > 0, "odd": table.subject % 2 == 1, "even": table.subject % 2 == 0}[half]
    return table[keep].reset_index(drop=True)


def canvas(path: Path) -> Pixels:
    """The set holds bands from brow to nose. Each is pasted on grey, like a face covered below the nose."""
    band, grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.full((640, 640), 128, np.uint8)
    grey[220 : 220 + band.shape[0], 170 : 170 + band.shape[1]] = band
    return grey


@contextmanager
def folder_of(table: pd.DataFrame, change: Change = np.asarray) -> Iterator[Path]:
    """A folder with a picture for each row, named by its position."""
    with TemporaryDirectory() as scratch:
        for index, path in enumerate(table.path):
            cv2.imwrite(f"{scratch}/{index}.png", change(canvas(path)))
        yield Path(scratch)


def measured(table: pd.DataFrame, change: Change = np.asarray, *options: object) -> pd.DataFrame:
    """The labels, beside the row of the largest face that `eyeline track` finds in each picture."""
    with folder_of(table, change) as folder:
        rows = tracked(folder, *options).drop_duplicates("source")
    return table.reset_index(drop=True).join(rows.reset_index(drop=True).drop(columns="head_yaw_deg"))


def meshes(table: pd.DataFrame, change: Change = np.asarray) -> Iterator[tuple[int, Picture, Floats]]:
    """For peers that need landmarks: the position, picture and mesh of each row in which a face is found."""
    with folder_of(table, change) as folder:
        for frame, observation in eyeline.track(folder).frames():
            if observation.faces:
                yield int(Path(frame.source).stem), frame.picture, observation.faces[0].landmarks_px
