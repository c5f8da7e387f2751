"""Head pose: against AFLW2000's labels, OpenFace's own table, and photos at stated distances.

python -m benchmarks.head DATA
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from benchmarks.report import BOX, data_argument, matched, show, tracked
from eyeline.arrays import Floats
from eyeline.formats.openface import HEAD, THEIR_HEAD, THEIR_POSITION, from_track
from eyeline.geometry.angles import rotation


def aflw_misses_deg(turns: list[Floats], truth_deg: Floats) -> Floats:
    """In that set's own yaw, pitch and roll."""
    x, y, z = Rotation.from_matrix(turns).as_euler("XYZ", degrees=True).T
    return abs((truth_deg - np.c_[y, -x, z] + 180) % 360 - 180)


def aflw2000(folder: Path) -> None:
    labels = pd.read_csv(folder / "labels.csv")
    table = matched(tracked(folder / "images"), [folder / name for name in labels.file], labels[BOX].to_numpy())
    found = table.head_yaw_deg.notna()
    truth = labels.loc[found, ["aflw_yaw_deg", "aflw_pitch_deg", "aflw_roll_deg"]]
    misses = aflw_misses_deg([rotation(*angles) for angles in table.loc[found, HEAD].to_numpy()], truth)
    rows = {}
    for name, part in {"all": slice(None), "odd rows (not used for choices)": slice(1, None, 2)}.items():
        means = misses.reindex(labels.index)[part].mean()
        rows[name] = {"found %": 100 * found[part].mean(), "mean °": means.mean(), **means}
    show("AFLW2000", rows)


def openface(folder: Path) -> None:
    theirs = pd.read_csv(folder / "default.csv", skipinitialspace=True)
    ours = tracked(folder / "default.wmv", "--fov", np.degrees(2 * np.arctan(320 / 500))).drop_duplicates("frame")
    ours, theirs = (table[table.success == 1].set_index("frame") for table in (from_track(ours), theirs))
    both = ours.index.intersection(theirs.index)
    a, b = (np.c_[np.degrees(t.loc[both, THEIR_HEAD]), t.loc[both, THEIR_POSITION]] for t in (ours, theirs))
    rows = {
        name: {"correlation": np.corrcoef(u, v)[0, 1], "mean difference": np.mean(u - v), "its sd": np.std(u - v)}
        for name, u, v in zip(("Rx °", "Ry °", "Rz °", "x mm", "y mm", "z mm"), a.T, b.T, strict=True)
    }
    show(f"Beside OpenFace 2, on {len(both)} frames", rows)


def distances(folder: Path) -> None:
    table = tracked(folder).drop_duplicates("source")
    table = table[table.source.str.contains("distance")]
    show(
        "Distance",
        {Path(r.source).stem: {"cm": 100 * r.head_z_m, "width px": r.x1_px - r.x0_px} for r in table.itertuples()},
        0,
    )


@click.command()
@data_argument
def main(data: Path) -> None:
    aflw2000(data / "aflw2000")
    openface(data / "openface")
    distances(data / "photos")


if __name__ == "__main__":
    main()
