"""Relight a portrait from one side, with the shadows that an average face would cast."""

import cv2
import numpy as np
from scipy.interpolate import griddata

from eyeline.arrays import Floats, Pixels
from eyeline.geometry.landmarks import OUTER_CORNERS, canonical_face

AMBIENT, GAMMA = 0.03, 2.2


def side_lit(image: Pixels, landmarks_px: Floats, azimuth_deg: float) -> Pixels:
    """One point light, level with the face. A negative azimuth is to the image's left."""
    points_m = canonical_face().points_m
    px_per_m = np.ptp(landmarks_px[OUTER_CORNERS, 0]) / np.ptp(points_m[OUTER_CORNERS, 0])
    heights_px, (y, x) = -points_m[:, 2] * px_per_m, np.indices(image.shape[:2])
    relief = griddata(landmarks_px, heights_px, (x, y), fill_value=heights_px.min())
    relief = cv2.GaussianBlur(relief, None, 0.002 * px_per_m)[:, :: 1 if azimuth_deg < 0 else -1]
    sine, cosine = np.sin(np.radians(abs(azimuth_deg))), np.cos(np.radians(azimuth_deg))
    down, across = np.gradient(relief)
    facing = np.maximum(across * sine + cosine, 0) / np.sqrt(1 + down**2 + across**2)
    above_ray = relief + x * cosine / sine
    is_lit = above_ray >= np.maximum.accumulate(above_ray, axis=1) - 0.5
    light = cv2.GaussianBlur(AMBIENT + facing * is_lit, None, 0.001 * px_per_m)[:, :: 1 if azimuth_deg < 0 else -1]
    gain = light ** (1 / GAMMA)
    return np.clip(image * (gain if image.ndim == 2 else gain[..., None]), 0, 255).astype(np.uint8)
