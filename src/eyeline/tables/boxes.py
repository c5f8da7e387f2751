"""Boxes from the user's own detector, by file and frame."""

from collections import defaultdict
from pathlib import PurePosixPath

import pandas as pd

from eyeline.errors import InputError
from eyeline.files import AnyPath
from eyeline.geometry.planar import Box
from eyeline.tables.reader import given_table
from eyeline.tables.writers import Columns

CORNERS: Columns = dict.fromkeys(Box._fields, float)
KEYS: Columns = {"source": str, "file": str, "frame": int}


class Boxes:
    def __init__(self, table: pd.DataFrame | AnyPath) -> None:
        self.name, rows = given_table(table, CORNERS, KEYS, "the boxes")
        rows = rows.rename(columns={} if "source" in rows else {"file": "source"}).dropna(
            subset=list(CORNERS), how="all"
        )
        self._has_frames = "frame" in rows
        rows = rows.assign(**{key: blank for key, blank in (("source", ""), ("frame", 0)) if key not in rows})
        is_box = (rows["x0_px"] < rows["x1_px"]) & (rows["y0_px"] < rows["y1_px"]) & rows.notna().all(axis=1)
        if not is_box.all():
            raise InputError(
                self.name, f"line {is_box.idxmin()}: a box is left, top, right, bottom, with no cell empty"
            )
        self._boxes = defaultdict[tuple[str, ...], dict[int, list[Box]]](dict)
        for source, frame, *corners in rows[["source", "frame", *CORNERS]].itertuples(index=False):
            self._boxes[_parts(source)].setdefault(frame, []).append(Box(*corners))
        # The table may name a file from a folder above ours, or below.
        self._by_name = defaultdict[str, list[tuple[str, ...]]](list)
        for parts in self._boxes:
            self._by_name[parts[-1] if parts else ""].append(parts)

    def of(self, source: str, is_video: bool) -> dict[int, list[Box]]:
        """By frame."""
        if is_video and not self._has_frames:
            raise InputError(self.name, f"needs a `frame` column for the video {source}")
        own = _parts(source)
        named = [parts for parts in self._by_name.get(own[-1], ()) if parts[-len(own) :] == own[-len(parts) :]]
        return self._boxes.get(max(named, key=len, default=()), {})

    def check(self, sources: list[str]) -> None:
        """A table that fits none of the sources would give no faces, and no sign of why."""
        if () in self._boxes and len(sources) > 1:
            raise InputError(self.name, "needs a `source` column, to say which file each box is in")
        if self._boxes and not any(self.of(source, False) for source in sources):
            raise InputError(self.name, f"names none of the files, such as {sources[0]}")


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in PurePosixPath(name.replace("\\", "/")).parts if part != "..")
