"""One table, made ready for measuring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyeline.measures.canvas import NONE, Canvas, canvases_for, region_numbers, regions_at
from eyeline.measures.fixations import LONGEST_INTERVAL_S, fixations_on, nearest_labels
from eyeline.measures.samples import frames_of, people_of, says
from eyeline.records import Status
from eyeline.scene import Scene
from eyeline.tables.writers import Columns, Name

REQUIRED: Columns = {"time_s": float}
OPTIONAL: Columns = {
    **dict.fromkeys(("source", "status", "aim", "facing"), str),
    **dict.fromkeys(("frame", "face_id"), int),
    **dict.fromkeys(("gaze_yaw_deg", "gaze_pitch_deg", "gaze_sd_deg", "screen_x_px", "screen_y_px"), float),
    **dict.fromkeys(("surface_x_m", "surface_y_m", "region_probability"), float),
    **dict.fromkeys(("surface", "region", "person"), Name),
    "contact": bool,
}
WHO = ["recording", "source", "face_id"]
_KEPT = "person frame time_s weight_s gaze_yaw_deg gaze_pitch_deg gaze_sd_deg contact region_probability".split()


@dataclass(eq=False)
class Recording:
    """`samples` has a row a face a frame, by `person` and time. Its numbers are rows of the other members."""

    name: str
    samples: pd.DataFrame
    people: pd.DataFrame
    clips: pd.DataFrame
    canvases: list[Canvas]
    regions: pd.DataFrame
    has_faces: bool  # it was tracked from pictures, and not by a tracker that follows one person
    started_at: datetime | None = None  # the time of day at `clock_s`
    clock_s: float = 0.0
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        name: str,
        scene: Scene | None = None,
        screen_px: tuple[int, int] | None = None,
        is_redrawn: bool = False,
    ) -> "Recording":
        """With `is_redrawn`, the scene's regions replace those that the table names."""
        rows, clips = frames_of(table, name)
        samples, people = people_of(rows)
        canvases, placed = canvases_for(samples, name, scene, screen_px, is_redrawn)
        if is_redrawn:
            samples = samples.drop(columns=["region", "region_probability"], errors="ignore")
        regions, placed["region"] = _regions(canvases, placed, samples.get("region"))
        ready = samples.reindex(columns=_KEPT).astype({"contact": "float64"}).join(placed)
        ready["blinking"], ready["by_head"] = says(samples, "status", Status.BLINK), says(samples, "aim", "head")
        aimed = ready["x"].notna() | says(samples, "aim", "eyes", "head")
        ready["measured"] = aimed if canvases else ready["contact"].notna() | ready["gaze_yaw_deg"].notna()
        is_quick = clips["interval_s"].to_numpy()[samples["clip"]] < LONGEST_INTERVAL_S + 1e-6
        ready["by_eyes"] = aimed & ~ready["by_head"] & is_quick  # it could be part of a fixation
        if "facing" in samples:
            held = samples[["person", "facing"]].value_counts().reset_index().drop_duplicates("person")
            people["facing"] = held.set_index("person")["facing"].str.lower()
        people["source"] = clips["source"].array[people["clip"]]
        return cls(name, ready, people.assign(recording=name), clips, canvases, regions, "status" in table)

    @cached_property
    def fixations(self) -> pd.DataFrame:
        table = fixations_on(self.canvases, self.samples, self.spans)
        if len(table) and len(self.regions) and not any(each.areas for each in self.canvases):
            return table.assign(region=nearest_labels(table, self.samples))
        return table.assign(region=regions_at(table, self.canvases, self.regions))

    @cached_property
    def spans(self) -> list[slice]:
        """Each person's rows of `samples`."""
        edges = np.searchsorted(self.samples["person"], np.arange(len(self.people) + 1))
        return [slice(start, end) for start, end in pairwise(edges)]

    def places(self) -> pd.DataFrame:
        """Each region's `surface` and `region`, by name."""
        surfaces = [self.canvases[index].name for index in self.regions["canvas"]]
        return pd.DataFrame({"surface": surfaces, "region": self.regions["region"]}, dtype="string")

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with names in place of its numbers for `person`, `canvas` and `region`."""
        parts = [self.people[WHO].reindex(table["person"])]
        if "canvas" in table:
            surfaces = pd.DataFrame({"surface": [each.name for each in self.canvases]}, dtype="string")
            parts.append(surfaces.reindex(table["canvas"]))
        if "region" in table:
            parts.append(self.regions[["region"]].astype("string").reindex(table["region"]))
        parts.append(table.drop(columns=["person", "canvas", "region"], errors="ignore"))
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _regions(
    canvases: list[Canvas], placed: pd.DataFrame, labels: pd.Series | None
) -> tuple[pd.DataFrame, NDArray[Any]]:
    """The regions that are drawn or that the table names, and each sample's. The table's own word comes first."""
    drawn = [(index, region) for index, canvas in enumerate(canvases) for region in canvas.areas]
    labelled = pd.DataFrame({"canvas": placed["canvas"], "region": labels}).dropna().drop_duplicates()
    others = sorted({(index, region) for index, region in labelled.to_numpy() if index != NONE} - set(drawn))
    regions = pd.DataFrame(drawn + others, columns=["canvas", "region"])
    if labels is None or labelled.empty:
        return regions, regions_at(placed, canvases, regions)
    return regions, region_numbers(placed["canvas"].to_numpy(), labels, regions)


def stacked(measure: Callable[[Recording], pd.DataFrame], recordings: Sequence[Recording]) -> pd.DataFrame:
    return pd.concat([measure(recording) for recording in recordings], ignore_index=True)
