"""A flat thing that was looked at, and where each sample fell on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eyeline.arrays import Flags, Floats
from eyeline.errors import InputError
from eyeline.scene import Scene, Surface

SCREEN_PX = ["screen_x_px", "screen_y_px"]
SURFACE_M = ["surface_x_m", "surface_y_m"]
NONE = -1  # in the columns `canvas` and `region`


@dataclass(frozen=True, eq=False)
class Canvas:
    """A scene's surface, in metres, or a screen of which only the pixels are known."""

    name: str
    size: tuple[float, float]
    unit: Literal["m", "px"]
    areas: Mapping[str, Floats] = field(default_factory=dict)
    surface: Surface | None = None
    is_estimated: bool = False  # nothing stated its size, so that is the reach of the gaze

    @classmethod
    def of(cls, surface: Surface) -> "Canvas":
        return cls(surface.name, surface.size_m, "m", surface.areas, surface)

    def holds(self, points: Floats) -> Flags:
        inside = np.isfinite(points) if self.is_estimated else (points >= 0) & (points <= self.size)
        return np.asarray(inside.all(axis=1))

    @property
    def likeness(self) -> object:
        """Equal for canvases that are one thing in different recordings."""
        if self.surface:
            return self.surface.model_dump_json(include={"size_m", "grid", "regions", "picture"})
        return self.unit if self.is_estimated else self.size


def canvases_for(
    samples: pd.DataFrame, name: str, scene: Scene | None, screen_px: tuple[int, int] | None, is_redrawn: bool
) -> tuple[list[Canvas], pd.DataFrame]:
    """What the samples can be placed on, and for each its `canvas`, `x` and `y`."""
    filled = {column for column in samples if samples[column].notna().any()}
    named = list(samples["surface"].dropna().unique()) if filled >= {"surface", *SURFACE_M} else []
    known = [Canvas.of(surface) for surface in scene.surfaces] if scene else []
    screens = {index: each for index, each in enumerate(scene.surfaces if scene else ()) if each.pixels}
    # Pixels are all that other trackers give, and they outlive a screen that was measured or named again.
    if filled >= set(SCREEN_PX) and len(named) <= 1:
        points_px = samples[SCREEN_PX].to_numpy()
        is_lost = (points_px == 0).all(axis=1) | (points_px == -1).all(axis=1)  # as some trackers spell it
        points_px = np.where(is_lost[:, None], np.nan, points_px)
        if screens and (not named or (is_redrawn and len(known) == 1)):
            return known, _on_screens(points_px, screens, screen_px)
        if not known and (screen_px or not named):
            screen = Canvas(
                named[0] if named else "screen", screen_px or _reach(points_px), "px", is_estimated=not screen_px
            )
            return [screen], _placed(np.where(screen.holds(points_px), 0, NONE), points_px)
        if not named:
            raise InputError(name, "has points in a screen's pixels, but no surface in the scene has `pixels`")
    if named or (known and "aim" in filled):
        points_m = samples.reindex(columns=SURFACE_M).to_numpy()
        labels = samples.reindex(columns=["surface"])["surface"]
        known = known or [Canvas(each, _reach(points_m[labels.isin([each])]), "m", is_estimated=True) for each in named]
        names = pd.Index([each.name for each in known])
        if lacking := [each for each in named if each not in names]:
            raise InputError(name, f"has points on the surface {lacking[0]!r}, which the scene does not have")
        return known, _placed(names.get_indexer(pd.Index(labels)), points_m)
    if is_redrawn and "gaze_yaw_deg" in filled:
        raise InputError(name, "has no points on a surface; track the recording again with --scene or --profile")
    return known, _placed(np.full(len(samples), NONE), np.full((len(samples), 2), np.nan))


def regions_at(placed: pd.DataFrame, canvases: Sequence[Canvas], regions: pd.DataFrame) -> NDArray[Any]:
    """For each row's `canvas`, `x` and `y`, the number of its row in `regions`."""
    names = np.full(len(placed), None, object)
    for index, canvas in enumerate(canvases):
        if canvas.surface and canvas.areas:
            on = placed["canvas"].to_numpy() == index
            names[on] = canvas.surface.region_at(placed[["x", "y"]].to_numpy()[on])
    return region_numbers(placed["canvas"].to_numpy(), pd.Series(names, dtype=object), regions)


def region_numbers(canvas: NDArray[Any], names: pd.Series, regions: pd.DataFrame) -> NDArray[Any]:
    """Two surfaces may each have a region of the same name."""
    numbers = np.full(len(canvas), NONE)
    for index, own in regions.groupby("canvas"):
        on = canvas == index
        numbers[on] = np.append(own.index, NONE)[pd.Index(own["region"], dtype=object).get_indexer(pd.Index(names[on]))]
    return numbers


def _on_screens(points_px: Floats, screens: dict[int, Surface], screen_px: tuple[int, int] | None) -> pd.DataFrame:
    """The pixels are the desktop's. A point that is on no screen is given from the first one."""
    canvas, points_m = np.full(len(points_px), NONE), np.empty_like(points_px)
    for order, (index, screen) in enumerate(screens.items()):
        size_px = screen_px if screen_px and len(screens) == 1 else screen.pixels
        shares = (points_px - (screen.desktop_px or (0, 0))) / np.array(size_px)
        on = ((shares >= 0) & (shares < 1)).all(axis=1) & (canvas == NONE)
        canvas[on] = index
        points_m = np.where(on[:, None] | (order == 0), shares * screen.size_m, points_m)
    return _placed(canvas, points_m)


def _placed(canvas: NDArray[Any], points: Floats) -> pd.DataFrame:
    points = np.where(np.isfinite(points).all(axis=1, keepdims=True), points, np.nan)
    return pd.DataFrame({"canvas": canvas, "x": points[:, 0], "y": points[:, 1]})


def _reach(points: Floats) -> tuple[float, float]:
    """A size that shows all but stray points, and is not a sliver."""
    points = points[np.isfinite(points).all(axis=1)]
    size = np.abs(np.percentile(points, 99.5, axis=0)) * 1.1 if len(points) else np.ones(2)
    width, height = np.maximum(size, size.max() / 3 or 1)
    return float(width), float(height)
