"""What a camera and the mesh do to a canvas, drawn afresh each time that a sample is used."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from eyeline.arrays import Floats, Pixels
from eyeline.gaze.band import BAND_SIZE_PX, band_window
from eyeline.geometry.angles import turned_deg
from eyeline.geometry.planar import transform
from eyeline.picture import ArrayPicture
from training.gaze.samples import Samples

_PAD_PX = 16
_LEVELS = np.linspace(0, 1, 256)
_NOISE = np.random.default_rng(0).standard_normal((600, 600), np.float32)


def augmented(samples: Samples, rng: Generator) -> dict[str, Floats]:
    """A batch: the network's input, and the truth for its outputs."""
    bands, eyes_px, gaze_deg, visible = zip(*(_view(sample, rng) for sample in samples), strict=True)
    columns = {"band": bands, "eyes_px": eyes_px, "gaze_deg": gaze_deg, "visible": visible}
    return {
        name: np.array(column, np.float32)
        for name, column in (columns | {"apertures_mm": samples["apertures_mm"]}).items()
    }


def _view(sample: np.void, rng: Generator) -> tuple[Pixels, Floats, Floats, Floats]:
    grey, corners_px = sample["grey"], sample["corners_px"]
    # Most faces are near. The rest are shrunk, down to eyes 12 px apart.
    zoom = np.exp(-2.1 * rng.random() ** 1.5) if rng.random() < 0.45 else 1.0
    slip_px, lost = rng.normal(0, 1.4, 2) + rng.normal(0, 1.2 + 0.25 / zoom, (4, 2)), rng.random() < 0.02
    # On a covered or turned face the mesh slips further, and now and then it lies on something else.
    if lost or rng.random() < 0.2:
        slip_px += rng.normal(0, (5, 3.5), (2, 2)).repeat(2, axis=0)
        if lost:
            slip_px += rng.normal(0, 12, (2, 2)).repeat(2, axis=0) + np.array([0, rng.uniform(25, 60)])
        grey, corners_px = cv2.copyMakeBorder(grey, *[_PAD_PX] * 4, cv2.BORDER_REFLECT), corners_px + _PAD_PX
    size_px = np.rint(np.multiply(grey.shape[::-1], zoom * rng.uniform(0.96, 1.04, 2))).astype(int)
    scale = size_px / grey.shape[::-1]
    window = band_window((corners_px + (corners_px - corners_px.mean(axis=0)) * rng.normal(0, 0.025) + slip_px) * scale)
    band_from_canvas = np.linalg.inv(window.image_from_crop(BAND_SIZE_PX))
    eyes_px = transform(band_from_canvas, corners_px.reshape(2, 2, 2).mean(axis=1) * scale)
    grey = photographed_by_webcam(grey, size_px, zoom, rng)
    if rng.random() < 0.15:
        # The picture's edge, or something flat, cuts the face off below the eyes.
        grey[int(len(grey) * rng.uniform(0.55, 0.9)) :] = rng.integers(200)
    band = ArrayPicture(grey).crop_grey(window, BAND_SIZE_PX)
    return band, eyes_px, turned_deg(sample["gaze_deg"], -window.turn_rad), sample["visible"] * (not lost)


def photographed_by_webcam(grey: Pixels, size_px: Sequence[int], zoom: float, rng: Generator) -> Pixels:
    if zoom < 0.7:
        grey = cv2.blur(grey, (2 * int(0.5 / zoom + 0.3) + 1,) * 2)
    grey = cv2.resize(grey, size_px)
    if rng.random() < 0.45:
        grey = cv2.GaussianBlur(grey, (5, 5), rng.uniform(0.3, 1.2), sigmaY=rng.uniform(0.3, 1.2))
    elif rng.random() < 0.25:
        grey = cv2.addWeighted(grey, 2, cv2.GaussianBlur(grey, (5, 5), 1.2), -1, 0)

    exposure = rng.uniform(0.15, 0.6) if rng.random() < 0.15 else rng.uniform(0.7, 1.35)
    curve = _LEVELS ** np.exp(rng.normal(0, 0.3)) * exposure + rng.uniform(0, 0.1)
    grey = cv2.LUT(grey, np.minimum(curve * 255, 255).astype(np.uint8))
    top, left = rng.integers(300, size=2)
    noise = _NOISE[top : top + grey.shape[0], left : left + grey.shape[1]]
    grey = cv2.addWeighted(grey, 1, noise, 9 * rng.random() ** 3, 0, dtype=cv2.CV_8U)
    if rng.random() < 0.45:
        encoded = cv2.imencode(".jpg", grey, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))))[1]
        grey = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)
    return grey
