"""One table, made ready for measuring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np
import pandas as pd

from eyeline.events.detect import detect
from eyeline.measures.canvas import NONE, Canvas, canvases_for, region_numbers, regions_at
from eyeline.measures.samples import frames_of, people_of
from eyeline.records import Status
from eyeline.scene import Scene
from eyeline.tables.writers import Columns, Name

REQUIRED: Columns = {"time_s": float}
OPTIONAL: Columns = {
    **dict.fromkeys(("source", "status", "aim"), str),
    **dict.fromkeys(("frame", "face_id"), int),
    **dict.fromkeys(("gaze_yaw_deg", "gaze_pitch_deg", "gaze_sd_deg", "screen_x_px", "screen_y_px"), float),
    **dict.fromkeys(("surface_x_m", "surface_y_m", "region_probability"), float),
    **dict.fromkeys(("surface", "region"), Name),
    "contact": bool,
}
WHO = ["recording", "source", "face_id"]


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
        table = table.assign(**{column: table[column].str.lower() for column in ("status", "aim") if column in table})
        rows, clips = frames_of(table, name)
        samples, people = people_of(rows)
        canvases, placed = canvases_for(samples, name, scene, screen_px, is_redrawn)
        labels = (
            samples["region"] if "region" in samples and not is_redrawn else pd.Series(None, samples.index, "string")
        )
        drawn = [(index, region) for index, canvas in enumerate(canvases) for region in canvas.areas]
        labelled = pd.DataFrame({"canvas": placed["canvas"], "region": labels}).dropna().drop_duplicates()
        others = sorted({(index, region) for index, region in labelled.to_numpy() if index != NONE} - set(drawn))
        regions = pd.DataFrame(drawn + others, columns=["canvas", "region"])
        placed["region"] = (
            region_numbers(placed["canvas"].to_numpy(), labels, regions)
            if len(labelled)
            else regions_at(placed, canvases, regions)
        )
        flag = lambda column, word: samples[column].isin([word]) if column in samples else False  # noqa: E731
        kept = ["person", "frame", "time_s", "weight_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_sd_deg", "contact"]
        ready = samples.reindex(columns=kept).astype({"contact": "float64"}).join(placed)
        ready = ready.assign(
            blinking=flag("status", Status.BLINK.value),
            by_head=flag("aim", "head"),
            region_probability=np.nan if is_redrawn else samples.get("region_probability", np.nan),
        )
        aimed = ready["x"].notna() | ready["by_head"] | flag("aim", "eyes")
        ready["measured"] = aimed if canvases else ready["contact"].notna() | ready["gaze_yaw_deg"].notna()
        people["source"] = clips["source"].array[people["clip"]]
        return cls(name, ready, people.assign(recording=name), clips, canvases, regions, "status" in table)

    @cached_property
    def fixations(self) -> pd.DataFrame:
        """Those on a canvas, by person and time. The head's direction has none."""
        samples, found = self.samples, []
        time_s, canvas, points = (
            samples["time_s"].to_numpy(),
            samples["canvas"].to_numpy(),
            samples[["x", "y"]].to_numpy(),
        )
        by_eyes, blinking = (
            (samples["weight_s"].notna() & ~samples["by_head"]).to_numpy(),
            samples["blinking"].to_numpy(),
        )
        for person, own in enumerate(self.spans):
            for index in np.unique(canvas[own][by_eyes[own] & (canvas[own] != NONE)]):
                # Points beside the first screen are kept, so that a fixation at its edge is not cut to pieces.
                usable = by_eyes[own] & ((canvas[own] == index) | ((canvas[own] == NONE) & (index == 0)))
                events = detect(time_s[own], np.where(usable[:, None], points[own], np.nan), blinking=blinking[own])
                rows = events[["start_s", "end_s", "duration_s", "x", "y"]].to_numpy()[events["kind"] == "fixation"]
                rows = rows[self.canvases[index].holds(rows[:, 3:])]
                found.append(np.column_stack([np.tile([person, index], (len(rows), 1)), rows]))
        columns = ["person", "canvas", "start_s", "end_s", "duration_s", "x", "y"]
        table = pd.DataFrame(np.vstack([np.empty((0, 7)), *found]), columns=columns).astype(
            {"person": int, "canvas": int}
        )
        table = table.sort_values(["person", "start_s"], ignore_index=True)
        table["region"] = regions_at(table, self.canvases, self.regions)
        if not any(each.areas for each in self.canvases) and len(self.regions) and len(table):
            # Without the regions' shapes, the table's own label for the middle sample has to serve.
            middles = table.assign(time_s=(table["start_s"] + table["end_s"]) / 2).reset_index().sort_values("time_s")
            labels = samples.loc[samples["measured"], ["person", "time_s", "region"]].sort_values("time_s")
            nearest = pd.merge_asof(middles.drop(columns="region"), labels, "time_s", by="person", direction="nearest")
            table["region"] = nearest.set_index("index")["region"]
        return table

    @cached_property
    def spans(self) -> list[slice]:
        """Each person's rows of `samples`."""
        edges = np.searchsorted(self.samples["person"], np.arange(len(self.people) + 1))
        return [slice(start, end) for start, end in zip(edges[:-1], edges[1:], strict=True)]  # noqa: RUF007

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


def stacked(measure: Callable[[Recording], pd.DataFrame], recordings: Sequence[Recording]) -> pd.DataFrame:
    return pd.concat([measure(recording) for recording in recordings], ignore_index=True)
