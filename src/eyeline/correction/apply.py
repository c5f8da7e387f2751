"""Apply a warp to stored pixels at their full resolution and depth. Nothing outside its window changes."""

from math import ceil, floor

import cv2
import numpy as np

from eyeline.correction.flow import Warp
from eyeline.geometry.planar import Box, transform
from eyeline.picture import Plane, resample


def apply(warps: list[Warp], planes: list[Plane]) -> None:
    for plane in planes:
        for warp in warps:
            _apply(warp, plane)


def _apply(warp: Warp, plane: Plane) -> None:
    height, width = warp.field.shape[:2]
    part_from_field = plane.from_image @ warp.window.image_from_crop((width, height))
    box = Box.around(transform(part_from_field, np.array([(0, 0), (width, 0), (0, height), (width, height)])))
    x0, y0 = max(floor(box.x0_px), 0), max(floor(box.y0_px), 0)
    part = plane.pixels[y0 : max(ceil(box.y1_px), 0), x0 : max(ceil(box.x1_px), 0)]
    if not part.size:
        return
    part_from_field[:2, 2] -= x0, y0
    in_part_px = np.eye(3, dtype=np.float32)
    in_part_px[:2, :2] = part_from_field[:2, :2]
    field = resample(warp.field @ in_part_px.T, np.linalg.inv(part_from_field), part.shape[1::-1])
    rows, columns = np.indices(part.shape[:2], np.float32)
    moved = cv2.remap(
        part.astype(np.float32),
        field[..., 0] + columns,
        field[..., 1] + rows,
        cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if plane.black is not None:
        gain = np.exp(field[..., 2:] if part.ndim == 3 else field[..., 2])
        moved = (moved - plane.black) * gain + plane.black
    part[:] = np.clip(np.rint(moved), 0, plane.white)
