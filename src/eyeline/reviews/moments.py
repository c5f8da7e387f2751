"""A stretch of a video that is worth a look, and how samples become stretches. Times count from the first frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eyeline.arrays import Floats, Indices
from eyeline.geometry.planar import Box
from eyeline.tables.writers import Columns, Name, data_frame

COLUMNS: Columns = {"source": str, "kind": str, "start_s": float, "end_s": float, "value": float, "evidence": Name}
BOX = list(Box._fields)


class Shot(NamedTuple):
    """A frame to show, and the face in it that matters."""

    time_s: float
    caption: str
    box: Box | None = None


class Moment(NamedTuple):
    kind: str
    start_s: float
    end_s: float
    value: float | None  # how far it stands out, in its kind's own unit
    evidence: str
    shots: tuple[Shot, ...]

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


def shot(row: pd.Series, caption: str) -> Shot:
    """From a sample, which may have no face."""
    return Shot(float(row["time_s"]), caption, None if pd.isna(row["x0_px"]) else Box(*row[BOX].tolist()))


def stretches(start_s: Floats, end_s: Floats, flags: ArrayLike, least_s: float, bridge_s: float) -> list[Indices]:
    """The flagged samples of each run that lasts `least_s`. A break under `bridge_s` does not end a run.

    Most of a run must be flagged, so that scattered samples do not add up to one.

    >>> time_s = np.arange(9.0)
    >>> [run.tolist() for run in stretches(time_s, time_s + 1, [1, 1, 0, 1, 0, 0, 0, 1, 0], 2, 1.5)]
    [[0, 1, 3]]
    """
    flagged = np.flatnonzero(np.asarray(flags))
    runs = np.split(flagged, np.flatnonzero(start_s[flagged[1:]] - end_s[flagged[:-1]] >= bridge_s) + 1)
    spans_s = [(run, end_s[run[-1]] - start_s[run[0]]) for run in runs if run.size]
    return [run for run, span_s in spans_s if least_s - 1e-6 <= span_s < 1.7 * (end_s[run] - start_s[run]).sum()]


def moment_table(source: str, moments: Iterable[Moment]) -> pd.DataFrame:
    rows = ((source, m.kind, m.start_s, m.end_s, m.value, m.evidence) for m in moments)
    return data_frame(rows, COLUMNS).round(3)
