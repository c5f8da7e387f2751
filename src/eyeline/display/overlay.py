"""Draw each face's box, id, head axes and gaze on its frame."""

from collections.abc import Iterable

import cv2
import numpy as np

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.angles import direction
from eyeline.geometry.landmarks import NOSE_TIP, eye_centres
from eyeline.records import Face, Status

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which stay distinct under colour blindness.
GREEN, YELLOW, VERMILION, SKY = (0, 200, 140), (240, 228, 66), (230, 94, 0), (86, 180, 233)
WHITE, GREY, INK = (245, 245, 245), (160, 160, 160), (20, 20, 20)
_SHIFT = 4  # bits of sub-pixel position, so that lines glide


def annotate(rgb: Pixels, faces: Iterable[Face]) -> Pixels:
    """Draw on `rgb` in place, and return it."""
    for face in faces:
        size_px = face.box.side_px
        weight = max(round(min(size_px / 110, max(rgb.shape) / 500)), 1)
        colour = GREEN if face.contact else WHITE if face.gaze else GREY
        cv2.rectangle(rgb, _fixed(face.box[:2]), _fixed(face.box[2:]), colour, weight, cv2.LINE_AA, _SHIFT)
        note = "contact" if face.contact else "" if face.status is Status.OK else face.status.replace("_", " ")
        text = f"{face.id} {note}".strip() if size_px > 70 else str(face.id)
        label(rgb, text, face.box[:2], colour, round(np.clip(size_px / 9, 11, max(max(rgb.shape) / 45, 11))))

        # Angles count from the line to the lens, so what points at the lens is drawn with no length.
        axes = face.head.view_from_head.T * [[0.6], [-0.6], [-1]]
        nose_px = face.landmarks_px[NOSE_TIP]
        for axis, tint in zip(axes, (VERMILION, GREEN, SKY), strict=True):
            cv2.line(
                rgb, _fixed(nose_px), _fixed(nose_px + 0.3 * size_px * axis[:2]), tint, weight, cv2.LINE_AA, _SHIFT
            )
        if face.gaze:
            reach_px = 0.9 * size_px * direction(face.gaze.yaw_deg, face.gaze.pitch_deg)[:2]
            for eye_px in eye_centres(face.landmarks_px):
                cv2.arrowedLine(
                    rgb, _fixed(eye_px), _fixed(eye_px + reach_px), YELLOW, weight, cv2.LINE_AA, _SHIFT, 0.2
                )
    return rgb


def label(rgb: Pixels, text: str, corner_px: tuple[float, float], colour: Colour, height_px: int) -> None:
    """A tag that stands on `corner_px`, kept inside the picture."""
    font, pad = cv2.FontFace("sans"), height_px // 4
    width_px = cv2.getTextSize((0, 0), text, (0, 0), font, height_px)[2] + 2 * pad
    x = round(max(min(corner_px[0], rgb.shape[1] - width_px), 0))
    y = round(max(corner_px[1], height_px + pad))
    cv2.rectangle(rgb, (x, y - height_px - pad), (x + width_px, y), colour, cv2.FILLED)
    cv2.putText(rgb, text, (x + pad, y - pad), INK, font, height_px)


def _fixed(point_px: Floats | tuple[float, float]) -> tuple[int, int]:
    return round((point_px[0] - 0.5) * 2**_SHIFT), round((point_px[1] - 0.5) * 2**_SHIFT)
