"""Weigh LBP's and HOG's blocks by real fixations, and identify ORL's faces.

python -m benchmarks.study DATA
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.report import data_argument
from eyeline.arrays import Floats
from eyeline.pipelines.study import weighted
from eyeline.reports.study import verdict
from eyeline.studies import blocks
from eyeline.studies.stimuli import EYES_PX, SIZE_PX

# The exports come without their pictures, so the face is assumed: the middle of the eyes at the picture's centre.
# The others move and scale it, to show how much that assumption matters. Each is a drop and the eyes' distance, in px.
ASSUMED = (0, 120)
OTHERS = {"eyes 30 px higher": (-30, 120), "eyes 30 px lower": (30, 120), "smaller": (0, 100), "larger": (0, 150)}


def read_fixations(folder: Path) -> pd.DataFrame:
    """Tobii's own fixations, from the picture's centre. Each file holds one face, and all its viewers."""
    table = pd.concat(pd.read_csv(path).assign(face=path.stem) for path in sorted(folder.glob("*.csv")))
    table = table.dropna(subset=["FixationIndex", "FixationPointX(MCSpx)"])
    table = table.drop_duplicates(["face", "ParticipantName", "FixationIndex"])
    return table.assign(
        participant=table.ParticipantName,
        gender=table.ParticipantGender.map({"M": "male", "F": "female"}),
        duration_s=table.GazeEventDuration / 1000,
        x_px=table["FixationPointX(MCSpx)"] - table.MediaWidth / 2,
        y_px=table["FixationPointY(MCSpx)"] - table.MediaHeight / 2,
    )[["participant", "gender", "face", "duration_s", "x_px", "y_px"]]


def on_face(fixations: pd.DataFrame, drop_px: float, eyes_apart_px: float) -> pd.DataFrame:
    scale = np.ptp(EYES_PX[:, 0]) / eyes_apart_px
    shares = ((fixations[["x_px", "y_px"]].to_numpy() - (0, drop_px)) * scale + EYES_PX.mean(axis=0)) / SIZE_PX
    return fixations.assign(block=blocks.block_of(*shares.T))[((shares >= 0) & (shares < 1)).all(axis=1)]


def fixated(fixations: pd.DataFrame) -> Floats:
    return blocks.tally(fixations).fixated.to_numpy(float)


@click.command()
@data_argument
def main(data: Path) -> None:
    found = read_fixations(data / "trackers" / "tobii-faces")
    kept = on_face(found, *ASSUMED)
    print(f"{found.face.nunique()} faces; viewers: {found.groupby('gender').participant.nunique().to_dict()}")
    print(f"{len(found)} fixations, {len(kept)} on the face. Viewers who fixated each block, %:")
    print((100 * fixated(kept)).round().reshape(blocks.SIDE, -1))
    groups = {"all": fixated(kept), **{str(gender): fixated(own) for gender, own in kept.groupby("gender")}}
    groups |= {name: fixated(on_face(found, *place)) for name, place in OTHERS.items()}
    table = weighted(data / "orl", groups)
    print(verdict(table))
    table.iloc[:, 4:] *= 100
    print(table.round(1).astype(object).fillna("").to_markdown(index=False))


if __name__ == "__main__":
    main()
