"""What the benchmarks share: their arguments, running the real command, and printing."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.geometry.angles import direction
from eyeline.geometry.planar import Box

EYELINE = [sys.executable, "-m", "eyeline"]
BOX = ["x0_px", "y0_px", "x1_px", "y1_px"]
GAZE = ["gaze_yaw_deg", "gaze_pitch_deg"]
EXISTING = click.Path(exists=True, path_type=Path)
data_argument = click.argument("data", type=EXISTING)


def tracked(source: Path, *options: object) -> pd.DataFrame:
    """The table that `eyeline track` writes."""
    with TemporaryDirectory() as scratch:
        table = Path(scratch, "t.parquet")
        subprocess.run([*EYELINE, "track", "-q", source, "-o", table, *map(str, options)], check=True)
        return pd.read_parquet(table)


def matched(table: pd.DataFrame, sources: list[Path], boxes: Floats) -> pd.DataFrame:
    """For each labelled box, the row that overlaps it best, or an empty row."""
    by_source, picks = dict(list(table.dropna(subset="face_id").groupby("source"))), []
    for source, box in zip(sources, boxes, strict=True):
        rows = by_source.get(str(source), table[:0])
        overlaps = {index: Box(*box).iou(Box(*row)) for index, row in rows[BOX].iterrows()}
        picks.append(max(overlaps, key=overlaps.get) if max(overlaps.values(), default=0) > 0.3 else -1)
    return table.reindex(picks).reset_index(drop=True)


def apart_deg(a_deg: Floats, b_deg: Floats) -> Floats:
    """The angles between two lists of (yaw, pitch)."""
    pairs = zip(np.asarray(a_deg, float), np.asarray(b_deg, float), strict=True)
    return np.degrees(np.arccos(np.clip([direction(*a) @ direction(*b) for a, b in pairs], -1, 1)))


def show(title: str, rows: dict[object, dict[str, float]], digits: int = 2) -> None:
    print(f"\n### {title}\n\n{pd.DataFrame(rows).T.round(digits).to_markdown()}", flush=True)
