"""The detector of Smith, Yin, Feiner and Nayar's "Gaze Locking" (2013), as a baseline."""

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from eyeline.arrays import Floats
from eyeline.geometry.landmarks import EYE_CORNERS
from eyeline.geometry.planar import Window
from eyeline.picture import Picture

EYE_PX = (48, 36)
_MASK = cv2.ellipse(np.zeros(EYE_PX[::-1], np.uint8), (24, 17), (21, 11), 0, 0, 360, 1, cv2.FILLED) > 0


def features(picture: Picture, points_px: Floats) -> Floats:
    """The pixels of both eyes, each rectified on its corners and masked by an ellipse."""
    eyes = []
    for a, b in points_px[EYE_CORNERS, :2].reshape(2, 2, 2):
        eye = picture.crop_grey(Window.levelled((a + b) / 2, 1.2 * np.linalg.norm(b - a), b - a), EYE_PX)[_MASK]
        eyes.append((eye - eye.mean()) / (eye.std() + 1))
    return np.concatenate(eyes)


class GazeLocking:
    """A projection that separates the gaze directions, then a binary classifier."""

    def __init__(self, samples: Floats, directions: Floats, contact: Floats) -> None:
        self._project = make_pipeline(PCA(200, random_state=0), LinearDiscriminantAnalysis(n_components=6))
        self._classify = SVC(class_weight="balanced").fit(self._project.fit_transform(samples, directions), contact)

    def scores(self, samples: Floats) -> Floats:
        return self._classify.decision_function(self._project.transform(samples))
