"""What the benchmarks share: their arguments, running the real command, and printing."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from eyeline.arrays import Floats
from eyeline.geometry.angles import directions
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


def cost(*command: object) -> dict[str, float]:
    """What one process takes. Its peak memory starts at that of the process that calls this."""
    start_s = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"failed: {command}")
    return {
        "wall s": time.perf_counter() - start_s,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "peak MB": usage.ru_maxrss / 1024,
    }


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
    a, b = (directions(np.asarray(each, float)) for each in (a_deg, b_deg))
    return np.degrees(np.arccos((a * b).sum(axis=1).clip(-1, 1)))


def show(title: str, rows: dict[object, dict[str, float]], digits: int = 2) -> None:
    print(f"\n### {title}\n\n{pd.DataFrame(rows).T.round(digits).to_markdown()}", flush=True)
