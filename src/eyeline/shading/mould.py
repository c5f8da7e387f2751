"""Shape from shading: mould the fitted face until it shades as one photo does.

The fitted face gives the light. Skin is taken to change its albedo only slowly, so what is left is relief.
"""

import cv2
import numpy as np

from eyeline.arrays import Floats
from eyeline.shading.integrate import Evidence, integrate, weighed
from eyeline.shading.lamps import CLIPPED
from eyeline.shading.relief import Relief

# The outlines of the eyes, brows, lips and nostrils, which are dark for other reasons than their slope.
FEATURES = (
    [33, 160, 158, 133, 153, 144],
    [263, 387, 385, 362, 380, 373],
    [70, 63, 105, 66, 107, 55, 65, 52, 53, 46],
    [300, 293, 334, 296, 336, 285, 295, 282, 283, 276],
    [61, 39, 37, 267, 269, 291, 405, 17, 181],
    [64, 98, 2, 327, 294, 19],
)
FEATURE_MARGIN_MM = 3.0
ALBEDO_MM, SPECK_MM = 20.0, 0.8  # broader changes of brightness are albedo, and so are finer ones
SHADING_SD, HUE_SD = 0.06, 0.12  # as shares of the skin's brightness
REACH_MM = 30.0
ROUNDS = 3


def mould(face: Relief, photo: Floats) -> Relief:
    """From the N×3 linear colours of the face's pixels."""
    skin = _skin(face, photo)
    grey = face.blurred(photo.mean(axis=1), skin + 1e-6, SPECK_MM)
    grey = grey / (np.average(grey, weights=skin + 1e-9) + 1e-9)
    lamp, ambient = _light(face.normals, grey, skin)

    def shading(normals: Floats) -> Floats:
        return ambient + np.maximum(normals @ lamp, 0)

    seen = grey * face.blurred(shading(face.normals), skin, ALBEDO_MM) / (face.blurred(grey, skin, ALBEDO_MM) + 1e-6)
    evidence = Evidence(face.slopes, np.empty(0))
    for _ in range(ROUNDS):
        normals, turns = face.normals_at(evidence.slopes)
        misfit, changes = seen - shading(normals), turns @ lamp
        # What the fitted face is very far from explaining is a cast shadow, hair or a highlight.
        weights = skin * (normals @ lamp > 0) / (SHADING_SD**2 + ((seen - shading(face.normals)) / 2) ** 2)
        weighted = changes * weights[:, None]
        evidence = weighed(face, evidence.slopes, weighted[..., None] * changes[:, None], weighted * misfit[:, None])
    return integrate(face, evidence, REACH_MM)


def features(landmarks_px: Floats, shape: tuple[int, ...], mm_per_px: float) -> Floats:
    """A picture that is 1 on the eyes, brows, lips and nostrils, and fades to 0 around them."""
    outside = np.ones(shape, np.uint8)
    for outline in FEATURES:
        cv2.fillPoly(outside, [landmarks_px[outline, :2].astype(np.int32)], (0,))
    return np.clip(1.5 - cv2.distanceTransform(outside, cv2.DIST_L2, 5) * mm_per_px / FEATURE_MARGIN_MM, 0, 1)


def _skin(face: Relief, photo: Floats) -> Floats:
    """From 0 to 1. Shading leaves hue alone, so another hue is hair, make-up or a blemish."""
    bare = (1 - features(face.landmarks_px, face.mask.shape, face.mm_per_px)[face.mask]) * (photo.max(axis=1) < CLIPPED)
    hue = face.blurred(np.log((photo[:, 0] + 0.005) / (photo[:, 1] + 0.005)), bare + 1e-6, 2 * SPECK_MM)
    return np.asarray(bare / (1 + ((hue - face.blurred(hue, bare, ALBEDO_MM)) / HUE_SD) ** 2) ** 2)


def _light(normals: Floats, grey: Floats, skin: Floats) -> tuple[Floats, float]:
    """One distant lamp and the ambient light, by reweighted least squares."""
    terms, weights = np.column_stack([normals, np.ones(len(grey))]), skin
    for _ in range(6):
        weighted = terms.T * weights
        light = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(4), weighted @ grey)
        terms[:, :3] = normals * (normals @ light[:3] > 0)[:, None]
        weights = skin / (1 + ((grey - terms @ light) / (2 * SHADING_SD)) ** 2)
    return light[:3], float(light[3])
