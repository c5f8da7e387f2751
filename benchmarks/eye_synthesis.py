"""The method of "Image Transformation of Eye Areas for Synthesizing Eye-contacts in Video Conferencing".

It is trained on each user: a classifier says when they look at the partner, and their own eyes from a
photo at the lens are then pasted in.
"""

import cv2
import numpy as np
from skimage.feature import hog
from sklearn.svm import SVC

from eyeline.arrays import Floats, Pixels
from eyeline.correction.flow import eye_crops, eye_windows
from eyeline.geometry.landmarks import eye_centres
from eyeline.picture import Picture

# Six points around each eye, and the triangles between them.
OUTLINES = ([33, 160, 158, 133, 153, 144], [362, 385, 387, 263, 373, 380])
TRIANGLES = ([0, 1, 5], [1, 2, 5], [2, 4, 5], [2, 3, 4])
GROWTH = (1.25, 1.9)


def features(picture: Picture, points_px: Floats) -> Floats:
    eyes = eye_crops(picture, eye_windows(eye_centres(points_px)))
    return np.concatenate([hog(cv2.equalizeHist(eye), cells_per_block=(2, 2)) for eye in eyes])


class PartnerGate:
    def __init__(self, samples: Floats, at_partner: Floats) -> None:
        self._classify = SVC(kernel="linear", class_weight="balanced").fit(samples, at_partner)

    def __call__(self, samples: Floats) -> Floats:
        return self._classify.predict(samples)


def pasted(image: Pixels, points_px: Floats, reference: Pixels, reference_px: Floats) -> Pixels:
    result = image.astype(np.float32)
    for outline in OUTLINES:
        source, target = (
            np.float32((p[outline] - p[outline].mean(0)) * GROWTH + p[outline].mean(0))
            for p in (reference_px, points_px)
        )
        eye, alpha = result.copy(), np.zeros(image.shape, np.float32)
        for triangle in TRIANGLES:
            inside = cv2.fillConvexPoly(np.zeros(image.shape, np.uint8), np.int32(target[triangle].round()), 1) > 0
            moved = cv2.warpAffine(
                reference, cv2.getAffineTransform(source[triangle], target[triangle]), image.shape[::-1]
            )
            eye[inside], alpha[inside] = moved[inside], 1
        result += (eye - result) * alpha * np.clip(2 * cv2.GaussianBlur(alpha, (0, 0), 2) - 1, 0, 1)
    return result.round().astype(np.uint8)
