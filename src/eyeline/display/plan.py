"""Draw a scene from the front, from above and from the side, so that a slip of the tape measure shows."""

from math import floor, log10, radians, tan

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.display.overlay import INK, VERMILION, Colour
from eyeline.geometry.camera import DEFAULT_FOV_DEG
from eyeline.geometry.plate import Plate
from eyeline.scene import Scene, Surface

PAPER, RULE, FAINT = (255, 255, 255), (232, 232, 232), (130, 130, 130)
BLUE, PALE_BLUE, GREEN, PALE_VERMILION = (0, 114, 178), (226, 239, 248), (0, 140, 100), (250, 200, 165)
# For each view, the scene's directions that run to the right and down the page.
VIEWS = {
    "From the front, as the viewer sees it": ((1, 0, 0), (0, -1, 0)),
    "From above": ((1, 0, 0), (0, 0, 1)),
    "From the viewer's left": ((0, 0, 1), (0, -1, 0)),
}
SIZES_PX, MARGIN_PX = [(960, 960), (600, 480), (600, 480)], 60
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def draw_scene(scene: Scene) -> Pixels:
    plates = [Plate.around(np.array(s.centre_m), s.scene_from_own, s.size_m) for s in scene.surfaces]
    lens_m, outlines_m = np.array(scene.camera.position_m), [p.lift(_UNIT_SQUARE * p.size_m) for p in plates]
    reach_m = 0.45 * np.ptp(np.vstack([lens_m, *outlines_m]), axis=0).max()
    half = tan(radians(min(scene.camera.fov_deg or DEFAULT_FOV_DEG, 130)) / 2)
    edges = np.column_stack([(2 * _UNIT_SQUARE - 1) * (half, half * 9 / 16), -np.ones(4)])
    sight_m = lens_m + reach_m * edges @ scene.camera.scene_from_own.T

    panels: list[Pixels] = []
    for (title, axes), size_px in zip(VIEWS.items(), SIZES_PX, strict=True):
        is_front = not panels
        panel = _Panel(np.array(axes), np.vstack([lens_m, *outlines_m, *([] if is_front else sight_m)]), size_px)
        for corner_m in () if is_front else sight_m:
            panel.outline(np.array([lens_m, corner_m]), PALE_VERMILION)
        for surface, plate, outline_m in zip(scene.surfaces, plates, outlines_m, strict=True):
            panel.outline(outline_m, BLUE, 3, PALE_BLUE)
            if is_front:
                _regions(panel, surface, plate)
                caption = "{}, {:g} × {:g} m".format(surface.name, *surface.size_m)
                panel.text(caption, outline_m[2:].mean(axis=0), BLUE, 18, 22)
            else:
                middle_m = outline_m.mean(axis=0)
                panel.arrow(middle_m, middle_m - 0.4 * reach_m * plate.axes[:, 2], BLUE)
                if len(panels) == 1:
                    panel.text(surface.name, middle_m - 0.4 * reach_m * plate.axes[:, 2], BLUE, 15, 14)
        panel.arrow(lens_m, sight_m.mean(axis=0), VERMILION)
        cv2.circle(panel.rgb, panel.place(lens_m), 7, VERMILION, cv2.FILLED, cv2.LINE_AA)
        panel.text("camera", lens_m, VERMILION, 15, -20)
        cv2.putText(panel.rgb, f"{title}. A square is {panel.step_m:g} m.", (14, 26), INK, cv2.FontFace("sans"), 16)
        panels.append(cv2.rectangle(panel.rgb, (0, 0), size_px, FAINT))
    return np.hstack([panels[0], np.vstack(panels[1:])])


def _regions(panel: "_Panel", surface: Surface, plate: Plate) -> None:
    named = {region.name for region in surface.regions}
    for name, outline in reversed(surface.areas.items()):
        outline_m, colour = plate.lift(outline), GREEN if name in named else FAINT
        panel.outline(outline_m, colour, 2 if name in named else 1)
        if name in named or np.ptp(outline, axis=0).min() * panel.px_per_m > 30:
            panel.text(name, outline_m.mean(axis=0), colour, 17 if name in named else 13, -16 if name in named else 0)


class _Panel:
    """An orthographic view that holds the given points, on squared paper."""

    def __init__(self, axes: Floats, points_m: Floats, size_px: tuple[int, int]) -> None:
        flat_m = points_m @ axes.T
        self._axes, self.rgb = axes, np.full((*size_px[::-1], 3), PAPER, np.uint8)
        self.px_per_m = float(min(np.subtract(size_px, 2 * MARGIN_PX) / np.maximum(np.ptp(flat_m, axis=0), 1e-3)))
        self._origin_px = np.divide(size_px, 2) - (flat_m.min(axis=0) + flat_m.max(axis=0)) / 2 * self.px_per_m
        self.step_m = 10.0 ** floor(log10(200 / self.px_per_m))
        step_px = self.step_m * self.px_per_m
        for axis, length_px in enumerate(size_px):
            lines = np.arange(self._origin_px[axis] % step_px, length_px, step_px).astype(int)
            self.rgb.swapaxes(0, 1 - axis)[lines] = RULE

    def place(self, point_m: Floats) -> tuple[int, int]:
        x, y = np.rint(self._axes @ point_m * self.px_per_m + self._origin_px)
        return int(x), int(y)

    def outline(self, points_m: Floats, colour: Colour, weight: int = 1, fill: Colour | None = None) -> None:
        points_px = np.array([self.place(point_m) for point_m in points_m])
        if fill:
            cv2.fillPoly(self.rgb, [points_px], fill)
        cv2.polylines(self.rgb, [points_px], True, colour, weight, cv2.LINE_AA)

    def arrow(self, from_m: Floats, to_m: Floats, colour: Colour) -> None:
        cv2.arrowedLine(self.rgb, self.place(from_m), self.place(to_m), colour, 2, cv2.LINE_AA, 0, 0.15)

    def text(self, text: str, at_m: Floats, colour: Colour, height_px: int, down_px: int) -> None:
        font, (x, y) = cv2.FontFace("sans"), self.place(at_m)
        width_px = cv2.getTextSize((0, 0), text, (0, 0), font, height_px)[2]
        cv2.putText(self.rgb, text, (x - width_px // 2, y + down_px + height_px // 3), colour, font, height_px)
