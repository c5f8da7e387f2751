"""What a scene holds: the camera's mount, surfaces, and regions on them."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import Field, StringConstraints, model_validator

from eyeline.arrays import Floats, Pixels
from eyeline.documents import Record
from eyeline.geometry.plate import Plate, facing

MAX_REGIONS, MAX_CORNERS, MAX_CELLS_A_SIDE, MAX_LENGTH_M = 2000, 1000, 100, 200
BACKDROP_PX = 1400
_METRES = {"cm": 0.01, "mm": 0.001, "in": 0.0254}

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Metres = Annotated[float, Field(ge=-MAX_LENGTH_M, le=MAX_LENGTH_M)]
Length = Annotated[float, Field(ge=0.001, le=MAX_LENGTH_M)]
Angle = Annotated[float, Field(ge=-360, le=360)]
Cells = Annotated[int, Field(ge=1, le=MAX_CELLS_A_SIDE)]
PixelCount = Annotated[int, Field(ge=1, le=100_000)]
Point = tuple[float, float]
Outline = Annotated[list[Point], Field(min_length=3, max_length=MAX_CORNERS)]


class Part(Record):
    @classmethod
    def respelt(cls, key: str, value: Any) -> tuple[str, Any]:
        """Tape measures also read in centimetres, millimetres and inches."""
        key, value = super().respelt(key, value)
        stem, _, unit = key.replace("center", "centre").rpartition("_")
        if unit in _METRES:
            try:
                return f"{stem}_m", (np.array(value, float) * _METRES[unit]).tolist()
            except (TypeError, ValueError):
                raise ValueError(f"`{key}` should hold numbers") from None
        return key.replace("center", "centre"), value.lower() if key == "kind" and isinstance(value, str) else value


class Placed(Part):
    """Something that faces the viewer, until it is turned to their right, tilted up, or rolled clockwise."""

    turn_deg: Angle = 0
    tilt_deg: Angle = 0
    roll_deg: Angle = 0

    @property
    def scene_from_own(self) -> Floats:
        return facing(self.turn_deg, self.tilt_deg, self.roll_deg)


class Mount(Placed):
    position_m: tuple[Metres, Metres, Metres]
    fov_deg: Annotated[float, Field(gt=0, lt=180)] | None = None
    mirrored: bool = False

    @property
    def camera_from_scene(self) -> Floats:
        """The camera looks back at the viewer, so its right is their left."""
        turn: Floats = np.diag([1 if self.mirrored else -1, 1, -1]) @ self.scene_from_own.T
        return turn


class Region(Part):
    """From the surface's top left, x to the right and y down. A box is left, top, right, bottom."""

    name: Label
    box_m: tuple[float, float, float, float] | None = None
    box_px: tuple[float, float, float, float] | None = None
    polygon_m: Outline | None = None
    polygon_px: Outline | None = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if sum(shape is not None for shape in (self.box_m, self.box_px, self.polygon_m, self.polygon_px)) != 1:
            raise ValueError("needs one of `box_m`, `box_px`, `polygon_m` and `polygon_px`")
        if (box := self.box_m or self.box_px) and not (box[0] < box[2] and box[1] < box[3]):
            raise ValueError(f"`box_{self.unit}` is left, top, right, bottom, with right and bottom the larger")
        if not shapely.Polygon(self.outline).is_valid:
            raise ValueError(f"`polygon_{self.unit}` crosses itself or has no area; list its corners in order")
        return self

    @property
    def unit(self) -> str:
        return "px" if self.box_px or self.polygon_px else "m"

    @property
    def outline(self) -> Floats:
        box = self.box_m or self.box_px
        return _corners(*box) if box else np.array(self.polygon_m or self.polygon_px)


class Surface(Placed):
    name: Label
    kind: Literal["screen", "shelf", "poster"] = "poster"
    size_m: tuple[Length, Length]
    centre_m: tuple[Metres, Metres, Metres]
    pixels: tuple[PixelCount, PixelCount] | None = None
    desktop_px: tuple[int, int] | None = None  # where its top left lies among several monitors
    grid: tuple[Cells, Cells] | None = None  # columns, rows
    regions: Annotated[tuple[Region, ...], Field(alias="region", max_length=MAX_REGIONS)] = ()
    picture: Path | None = None
    picture_corners_px: tuple[Point, Point, Point, Point] | None = None  # in that photo, clockwise from the top left

    @model_validator(mode="after")
    def _regions_fit(self) -> Self:
        if not self.pixels and (self.kind == "screen" or any(region.unit == "px" for region in self.regions)):
            raise ValueError("`pixels` is missing, which a screen and a region in pixels need")
        refuse_twins([region.name for region in self.regions] + self._cell_names, "regions")
        for number, region in enumerate(self.regions, 1):
            outline = self._outline_m(region) / self.size_m
            if outline.min() < -0.05 or outline.max() > 1.05:
                raise ValueError(f"`region` {number}, {region.name!r}, lies beyond the surface; check its unit")
        return self

    def plate(self, mount: Mount) -> Plate:
        """The surface in the camera's frame."""
        turn = mount.camera_from_scene
        centre_m = turn @ np.subtract(self.centre_m, mount.position_m)
        return Plate.around(centre_m, turn @ self.scene_from_own, self.size_m)

    @cached_property
    def areas(self) -> dict[str, Floats]:
        """The outline in metres of each named region, and then of each cell."""
        areas = {region.name: self._outline_m(region) for region in self.regions}
        columns, rows = self.grid or (1, 1)
        for index, name in enumerate(self._cell_names):
            row, column = divmod(index, columns)
            areas[name] = _corners(column, row, column + 1, row + 1) * self.size_m / (columns, rows)
        return areas

    def region_at(self, points_m: Floats) -> NDArray[np.object_]:
        """For N×2 points, the first named region that holds each, or else its cell, or None."""
        names, shares = np.full(len(points_m), None), points_m / self.size_m
        if self.grid:
            inside = ((shares >= 0) & (shares < 1)).all(axis=1)
            column, row = (shares[inside] * self.grid).astype(int).T
            names[inside] = self._cell_array[row * self.grid[0] + column]
        known_m = points_m[np.isfinite(points_m).all(axis=1)] if self.regions else points_m[:0]
        if len(known_m):
            for index in sorted(self._shapes.query(shapely.box(*known_m.min(0), *known_m.max(0))), reverse=True):
                names[shapely.intersects_xy(self._shapes.geometries[index], points_m)] = self.regions[index].name
        return names

    def backdrop(self) -> Pixels | None:
        """Its picture as RGB, seen square on."""
        if not self.picture:
            return None
        from eyeline.scene.backdrop import rectified

        size_px = np.maximum(np.rint(np.divide(self.size_m, max(self.size_m)) * BACKDROP_PX), 1)
        return rectified(self.picture, self.picture_corners_px, (int(size_px[0]), int(size_px[1])))

    @cached_property
    def _cell_names(self) -> list[str]:
        """As in a spreadsheet: A1 is at the top left."""
        columns, rows = self.grid or (0, 0)
        letters = [(chr(64 + column // 26) if column > 25 else "") + chr(65 + column % 26) for column in range(columns)]
        return [f"{letter}{row + 1}" for row in range(rows) for letter in letters]

    @cached_property
    def _cell_array(self) -> NDArray[np.object_]:
        return np.array(self._cell_names, object)

    @cached_property
    def _shapes(self) -> Any:
        return shapely.STRtree([shapely.Polygon(self.areas[region.name]) for region in self.regions])

    def _outline_m(self, region: Region) -> Floats:
        return region.outline * (np.divide(self.size_m, self.pixels or 1) if region.unit == "px" else 1)


def refuse_twins(names: list[str], what: str) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"two {what} have the `name` {name!r}")


def _corners(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)
