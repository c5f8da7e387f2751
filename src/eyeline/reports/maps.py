"""Heat maps and scan paths, over a picture and its regions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from markupsafe import Markup
from PIL import Image

from eyeline.arrays import Floats, Pixels
from eyeline.errors import EyelineError
from eyeline.photo import data_url
from eyeline.reports.page import piece

UNITS = 1000  # along a drawing's longer side
PICTURE_PX = 1280
HEAT_PX = 320
MAX_OUTLINES, MAX_LABELS = 400, 64
# Light to dark, so that it reads in grey too. The stylesheet's `.ramp` has the same stops.
_RAMP = np.array([[255, 235, 120, 0], [255, 200, 60, 150], [246, 128, 36, 195], [214, 48, 49, 215], [122, 12, 66, 228]])


class Stimulus(NamedTuple):
    """A picture that was shown on a screen."""

    rgb: Pixels
    box_px: tuple[float, float, float, float] | None = None  # left, top, right, bottom

    @property
    def size_px(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def box_on(self, screen_px: tuple[float, float]) -> Floats:
        """Its top left and its size, as shares of the screen."""
        if self.box_px:
            corner_px, size_px = np.array(self.box_px[:2]), np.subtract(self.box_px[2:], self.box_px[:2])
            if size_px.min() <= 0:
                raise EyelineError("the stimulus's box is left, top, right, bottom, with right and bottom the larger")
        else:
            size_px = np.multiply(self.size_px, np.divide(screen_px, self.size_px).min())
            corner_px = (screen_px - size_px) / 2
        return np.asarray(np.divide([corner_px, size_px], screen_px))


@dataclass
class Board:
    """What maps are drawn on. Its picture and outlines go into the page once, however many maps use them."""

    key: str  # different for each board of a page
    size: tuple[float, float]  # in the points' unit
    picture: Pixels | None = None
    picture_box: Floats | None = None  # top left and size, as shares of the board; by default all of it
    areas: Mapping[str, Floats] = field(default_factory=dict)
    rings: Mapping[str, float] = field(default_factory=dict)  # names and radii of circles round the centre

    @property
    def _scale(self) -> float:
        return UNITS / max(self.size)

    def definition(self) -> Markup:
        picture, extent = None, np.multiply(self.size, self._scale)
        if self.picture is not None:
            image = Image.fromarray(self.picture)
            image.thumbnail((PICTURE_PX, PICTURE_PX))
            box = np.array([[0, 0], [1, 1]]) if self.picture_box is None else self.picture_box
            picture = data_url(image, "JPEG", quality=80), *(box * extent).round(1).ravel()
        outlines = "".join(f"M{self._spelt(area)}z" for area in list(self.areas.values())[:MAX_OUTLINES])
        radii = [radius * self._scale for radius in self.rings.values()]
        return piece("board", key=self.key, extent=extent.round(1), picture=picture, outlines=outlines, radii=radii)

    def heat_map(self, points: Floats, weights: Floats, blur: float, caption: str, is_small: bool = False) -> Markup:
        """`blur` is the standard deviation of each point's spot, in the points' unit."""
        density = heat(points, weights, self.size, blur, HEAT_PX // (1 + is_small))
        image = Image.fromarray(np.rint(density / (density.max() or 1) * 63).astype(np.uint8))
        levels = [np.interp(np.linspace(0, 1, 64) ** 0.7, np.linspace(0, 1, len(_RAMP)), band) for band in _RAMP.T]
        image.putpalette(np.column_stack(levels).astype(np.uint8).tobytes(), "RGBA")
        return self._map(caption, heat=data_url(image, "PNG"), labels=[] if is_small else self._labels())

    def scan_path(self, points: Floats, durations_s: Floats, caption: str) -> Markup:
        """Numbered fixations, each with an area that grows with its duration."""
        radii = np.clip(38 * np.sqrt(durations_s), 16, 48).round()
        stops = list(zip(*(points * self._scale).round().T, radii, durations_s, strict=True))
        return self._map(caption, path=self._spelt(points), stops=stops)

    def _map(self, caption: str, **layers: object) -> Markup:
        return piece(
            "map", key=self.key, extent=np.multiply(self.size, self._scale).round(1), caption=caption, **layers
        )

    def _labels(self) -> list[tuple[str, float, float, float]]:
        """Each one's left, top and greatest width, as shares of the board."""
        areas = self.areas.items() if len(self.areas) <= MAX_LABELS else ()
        boxes = {name: np.array([area.min(axis=0).clip(0), np.ptp(area, axis=0)]) / self.size for name, area in areas}
        named = [(name, left, top, width) for name, ((left, top), (width, _)) in boxes.items()]
        return named + [(name, 0.5 + radius / self.size[0], 0.5, 0.2) for name, radius in self.rings.items()]

    def _spelt(self, points: Floats) -> str:
        return " ".join(f"{x:.0f},{y:.0f}" for x, y in points * self._scale)


def heat(points: Floats, weights: Floats, size: tuple[float, float], blur: float, longer_px: int = HEAT_PX) -> Floats:
    """The points' weight in each cell of a grid over the board, blurred."""
    columns, rows = np.maximum(np.rint(np.divide(size, max(size)) * longer_px), 1).astype(int)
    shares = points / size
    inside = ((shares >= 0) & (shares < 1)).all(axis=1)
    column, row = (shares[inside] * (columns, rows)).astype(int).T
    totals = np.bincount(row * columns + column, weights[inside], rows * columns).reshape(rows, columns).astype(float)
    return np.asarray(
        cv2.GaussianBlur(totals, (0, 0), blur / max(size) * longer_px, borderType=cv2.BORDER_REFLECT), float
    )
