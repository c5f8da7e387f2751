"""Two classic classifiers of coarse head pose, rebuilt from their abstracts. Each takes N×side×side×3 crops."""

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eyeline.arrays import Floats, Pixels

Classes = NDArray[np.intp]  # from -2, a profile to the left, to 2


class Ferns:
    """Each fern is a few comparisons of two pixels, and their answers together index a table of class odds."""

    def __init__(self, crops: Pixels, classes: Classes, count: int = 1500, depth: int = 6) -> None:
        # Pairs of near pixels in one channel, mostly on the face, since the rest is backdrop.
        rng, side = np.random.default_rng(0), len(crops[0])
        places = rng.normal(side / 2, side / 7, (2, 1, count, depth)) + rng.normal(0, side / 12, (2, 2, count, depth))
        rows, columns = places.clip(0, side - 1).astype(int)
        self._pairs = np.ravel_multi_index((rows, columns, rng.integers(3, size=(count, depth))), crops[0].shape)
        # The prior count grows with the class, or the smallest class would win every rare leaf.
        tallies = np.ones((count, 2**depth, 5)) * np.bincount(classes + 2) / 2**depth / 10
        np.add.at(tallies, (np.arange(count), self._leaves(crops), classes[:, None] + 2), 1)
        self._logs = np.log(tallies / tallies.sum(axis=1, keepdims=True))

    def __call__(self, crops: Pixels) -> Classes:
        return self._logs[np.arange(len(self._logs)), self._leaves(crops)].sum(axis=1).argmax(axis=1) - 2

    def _leaves(self, crops: Pixels) -> Classes:
        flat = np.array([cv2.blur(crop, (3, 3)).ravel() for crop in crops])
        return (flat[:, self._pairs[0]] > flat[:, self._pairs[1]]) @ (1 << np.arange(self._pairs.shape[2]))


class Cascade:
    """Three binary SVMs: frontal or turned, left or right, and half or full profile."""

    def __init__(self, crops: Pixels, classes: Classes) -> None:
        self._means = np.array([self._small(crops[classes == each]).mean(axis=0) for each in range(-2, 3)])
        features, turned = self._features(crops), classes != 0
        self._stages = [
            make_pipeline(StandardScaler(), SVC(C=3)).fit(rows, answers)
            for rows, answers in (
                (features, turned),
                (features[turned], classes[turned] > 0),
                (features[turned], abs(classes[turned]) > 1),
            )
        ]

    def __call__(self, crops: Pixels) -> Classes:
        features = self._features(crops)
        is_turned, is_right, is_profile = (stage.predict(features) for stage in self._stages)
        return is_turned * (2 * is_right - 1) * (1 + is_profile)

    def _features(self, crops: Pixels) -> Floats:
        """The similarity distance map (each pixel's largest divergence from a class's mean), and Gabor energies."""
        distances = (self._means * np.log(self._means / self._small(crops)[:, None])).max(axis=(1, 4))
        return np.hstack([distances.reshape(len(crops), -1), [_gabor(crop) for crop in crops]])

    @staticmethod
    def _small(crops: Pixels) -> Floats:
        small = np.array([cv2.resize(crop, (12, 12), interpolation=cv2.INTER_AREA) for crop in crops]) + 8.0
        return small / small.mean(axis=(1, 2, 3), keepdims=True)


_KERNELS = [
    [cv2.getGaborKernel((11, 11), length / 2, turn, length, 1, phase) for phase in (0, np.pi / 2)]
    for length in (4, 8)
    for turn in np.arange(4) * np.pi / 4
]


def _gabor(crop: Pixels) -> Floats:
    grey = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (32, 32), interpolation=cv2.INTER_AREA).astype(np.float32)
    energies = [np.hypot(*(cv2.filter2D(grey, -1, kernel - kernel.mean()) for kernel in pair)) for pair in _KERNELS]
    pooled = np.sqrt([cv2.resize(energy, (8, 8), interpolation=cv2.INTER_AREA) for energy in energies]).ravel()
    return pooled / (pooled.mean() + 1e-6)
