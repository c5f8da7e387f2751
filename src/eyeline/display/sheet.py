"""A contact sheet: captioned thumbnails in a grid."""

from collections.abc import Iterable, Sequence
from math import ceil

import cv2
import numpy as np

from eyeline.arrays import Pixels
from eyeline.display.overlay import GREEN, INK, VERMILION, WHITE
from eyeline.geometry.planar import Window
from eyeline.picture import Picture
from eyeline.records import Face

CELL_PX, CAPTION_PX, GUTTER_PX, COLUMNS = (320, 240), 26, 12, 5


def thumbnail(picture: Picture, faces: Iterable[Face]) -> Pixels:
    """The whole picture in one cell, with a green box on each face that looks and a red one on the rest."""
    width, height = picture.size_px
    window = Window(width / 2, height / 2, max(width, height * CELL_PX[0] / CELL_PX[1]))
    cell = picture.crop_rgb(window, CELL_PX)
    for face in faces:
        corners = (np.reshape(face.box, (2, 2)) - window[:2]) * CELL_PX[0] / window.width_px + np.divide(CELL_PX, 2)
        start, end = corners.round().astype(int).tolist()
        cv2.rectangle(cell, start, end, GREEN if face.contact else VERMILION, 2)
    return cell


def contact_sheet(cells: Sequence[tuple[Pixels, str]]) -> Pixels:
    columns = min(max(len(cells), 1), COLUMNS)
    step_x, step_y = CELL_PX[0] + GUTTER_PX, CELL_PX[1] + CAPTION_PX + GUTTER_PX
    sheet = np.full((ceil(len(cells) / columns) * step_y + GUTTER_PX, columns * step_x + GUTTER_PX, 3), INK, np.uint8)
    for index, (cell, caption) in enumerate(cells):
        x, y = GUTTER_PX + index % columns * step_x, GUTTER_PX + index // columns * step_y
        strip = np.full((CAPTION_PX, CELL_PX[0], 3), INK, np.uint8)
        cv2.putText(strip, caption, (0, 19), WHITE, cv2.FontFace("uni"), 14)
        sheet[y : y + step_y - GUTTER_PX, x : x + CELL_PX[0]] = np.vstack([cell, strip])
    return sheet
