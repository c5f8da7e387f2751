"""Normalise a face as the CSU Face Identification Evaluation System does: aligned, masked and equalised."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eyeline.arrays import Floats, Pixels
from eyeline.picture import resample

# The size and the eyes' places are CSU's, which count from the centre of the first pixel.
SIZE_PX = (130, 150)
EYES_PX = np.array([[30, 45], [100, 45]]) + 0.5
OVAL_CENTRE_PX, OVAL_RADII_PX = (65, 50.5), (64, 100)
SHOWN_SCALE = 3
GROUND = 110  # the grey of the studio's whole screen


def normalised(rgb: Pixels, eyes_px: Floats, scale: int = 1) -> Pixels:
    """The grey face whose eyes, image left first, were at `eyes_px`."""
    # As complex numbers, a similarity is a product and a sum.
    seen, wanted = eyes_px @ (1, 1j), EYES_PX @ (1, 1j) * scale
    turn = (seen[1] - seen[0]) / (wanted[1] - wanted[0])
    shift = seen[0] - turn * wanted[0]
    image_from_face = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])
    size_px = SIZE_PX[0] * scale, SIZE_PX[1] * scale
    face = resample(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), image_from_face, size_px, GROUND)
    inside = oval(scale)
    face[inside] = cv2.equalizeHist(face[inside][None])[0]
    face[~inside] = GROUND
    return face


def oval(scale: int = 1) -> NDArray[np.bool_]:
    x, y = (
        ((np.arange(side * scale) + 0.5) / scale - centre) / radius
        for side, centre, radius in zip(SIZE_PX, OVAL_CENTRE_PX, OVAL_RADII_PX, strict=True)
    )
    return np.asarray(x**2 + y[:, None] ** 2 <= 1)
