"""Fit the surfaces' poses, and then a person's gaze errors, to looks at known points.

What the poses leave of a look's miss is taken for a linear function of its cues, under a normal prior: a Gaussian
process. Fitted with the poses, it would shrink each screen to a dot and cancel the gaze, since then nothing misses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import radians
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares

from eyeline.arrays import Flags, Floats, Indices
from eyeline.geometry.angles import all_angles_deg
from eyeline.geometry.plate import Plate

# The prior on what each cue adds, in degrees: a constant, gains on the gaze, leaks from the head, and features.
OFFSET_SD_DEG, GAIN_SD, LEAK_SD, FEATURES_SD_DEG = 5.0, 0.3, 0.12, 12.0
# What no fit can remove: noise in each frame, and the miss that all the looks at one target share.
FRAME_SD_DEG, TARGET_SD_DEG = 1.2, 0.7
UNAIDED_TARGET_SD_DEG = 2.0  # the same before the cues have helped
# However many looks a target has, they count as this many. More would teach the fit to cancel jitter, and gaze with it.
MAX_LOOKS_A_TARGET = 5
MIN_TARGETS_FOR_POSE, MAX_FOLDS = 4, 15
STRAY_SDS, MAX_STRAY_SHARE = 4.0, 0.35


class Doubt(NamedTuple):
    """How far a surface may be from where it is thought to be."""

    shift_m: tuple[float, float, float]
    turn_deg: float
    log_size: float
    log_aspect: float
    log_prior: float = 0.0
    is_mirrored: bool = False

    @property
    def sds(self) -> Floats:
        return np.array([*self.shift_m, *[radians(self.turn_deg)] * 3, self.log_size, self.log_aspect])


@dataclass(frozen=True)
class Looks:
    """N looks. Their angles are those of the face once it is levelled."""

    gaze_deg: Floats  # as it is read before this fit
    cues: Floats
    origin_m: Floats
    level_from_camera: Floats
    plate: Indices
    share: Floats  # the target, from (0, 0) at the plate's top left to (1, 1)
    target: Indices  # looks at one showing of a target have one number

    def __getitem__(self, rows: Flags) -> "Looks":
        return Looks(*(column[rows] for column in vars(self).values()))

    def misses_deg(self, plates: Sequence[Plate]) -> Floats:
        """The true gaze less the one that was read."""
        points_m = np.empty_like(self.origin_m)
        for index, plate in enumerate(plates):
            rows = self.plate == index
            points_m[rows] = plate.lift(self.share[rows] * plate.size_m)
        return all_angles_deg(np.einsum("nij,nj->ni", self.level_from_camera, points_m - self.origin_m)) - self.gaze_deg


class Fit(NamedTuple):
    plates: list[Plate]
    doubt: Doubt  # the likeliest
    looks: Looks  # without the stray ones
    held_out_deg: Floats  # each look's error under a fit that never saw its target; NaN with one target


def fit(looks: Looks, plates: Sequence[Plate], doubts: Sequence[Doubt], freedom: float) -> Fit:
    """The likeliest fit, with stray looks dropped worst first. `freedom` scales the prior on the weights."""
    least = len(looks.target) * (1 - MAX_STRAY_SHARE)
    # Settled once, so that a pose is still fitted when a target has been dropped or held out.
    free = [i for i in range(len(plates)) if len(set(looks.target[looks.plate == i])) >= MIN_TARGETS_FOR_POSE]
    while True:
        doubt, (posed, _) = max(((d, _posed(looks, plates, free, d)) for d in doubts), key=lambda each: each[1][1])
        surprise = _surprise(looks, posed, freedom)
        # The median length of a pair of standard normals is 1.18.
        limit = max(STRAY_SDS * max(float(np.median(surprise)) / 1.18, 0.8), 0.8 * float(surprise.max()))
        kept = looks[surprise <= limit]
        if not least <= len(kept.target) < len(looks.target) or len(set(kept.target)) < 3:
            return Fit(posed, doubt, looks, _held_out_deg(looks, plates, free, doubt, freedom))
        looks = kept


def weights(looks: Looks, plates: Sequence[Plate], cue_count: int, freedom: float) -> Floats:
    """What a constant and each of the first `cue_count` cues add to the gaze."""
    cues, sds = looks.cues[:, :cue_count], _prior_sds(looks, freedom)[: cue_count + 1]
    design = _design(cues)
    solved = np.linalg.solve(_covariance(looks, design * sds), looks.misses_deg(plates))
    result: Floats = sds[:, None] ** 2 * design.T @ solved
    result[0] -= cues.mean(axis=0) @ result[1:]
    return result


def _posed(looks: Looks, plates: Sequence[Plate], free: list[int], doubt: Doubt) -> tuple[list[Plate], float]:
    """The plates that best suit the gaze as it was read, but for an offset, and the log of the evidence for them."""
    if not free:
        return list(plates), doubt.log_prior
    design = _design(looks.cues[:, 2:4]) * (OFFSET_SD_DEG, LEAK_SD, LEAK_SD)
    whiten = np.linalg.inv(np.linalg.cholesky(_covariance(looks, design, UNAIDED_TARGET_SD_DEG)))

    def moved(steps: Floats) -> list[Plate]:
        changes = dict(zip(free, steps.reshape(-1, 8) * doubt.sds, strict=True))
        return [
            _moved(plate, changes[i], doubt.is_mirrored) if i in changes else plate for i, plate in enumerate(plates)
        ]

    def residuals(steps: Floats) -> Floats:
        return np.concatenate([(whiten @ looks.misses_deg(moved(steps))).ravel(), steps])

    found = least_squares(residuals, np.zeros(8 * len(free)), ftol=1e-6, max_nfev=40)
    return moved(found.x), doubt.log_prior - found.cost - np.linalg.slogdet(found.jac.T @ found.jac)[1] / 2


def _surprise(looks: Looks, plates: Sequence[Plate], freedom: float) -> Floats:
    """How many standard deviations each look lies from what the other targets' looks predict."""
    design = _design(looks.cues) * _prior_sds(looks, freedom)
    precision = np.linalg.inv(_covariance(looks, design, max_looks=np.inf))
    pulls, surprise = precision @ looks.misses_deg(plates), np.empty(len(precision))
    for target in set(looks.target):
        rows = looks.target == target
        spread = np.linalg.inv(precision[np.ix_(rows, rows)])
        surprise[rows] = np.hypot(*(spread @ pulls[rows]).T) / np.sqrt(spread.diagonal())
    return surprise


def _held_out_deg(looks: Looks, plates: Sequence[Plate], free: list[int], doubt: Doubt, freedom: float) -> Floats:
    errors_deg = np.full_like(looks.gaze_deg, np.nan)
    folds = np.unique(looks.target, return_inverse=True)[1] % MAX_FOLDS
    for fold in set(folds) if folds.any() else ():
        seen, unseen = looks[folds != fold], looks[folds == fold]
        refitted = _posed(seen, plates, free, doubt)[0]
        found = weights(seen, refitted, looks.cues.shape[1], freedom)
        errors_deg[folds == fold] = unseen.misses_deg(refitted) - found[0] - unseen.cues @ found[1:]
    return errors_deg


def _moved(plate: Plate, change: Floats, is_mirrored: bool) -> Plate:
    """A screen of another size still has its camera at its edge, so a plate grows about the lens."""
    growth = np.exp(change[6] + np.array([change[7], -change[7], 0]))
    axes = plate.axes @ cv2.Rodrigues(change[3:6])[0]
    if is_mirrored:
        axes = axes * [[-1], [1], [1]]
    corner_m = axes @ (plate.corner_m @ plate.axes * growth + change[:3])
    return Plate(corner_m, axes, (float(plate.size_m[0] * growth[0]), float(plate.size_m[1] * growth[1])))


def _design(cues: Floats) -> Floats:
    return np.column_stack([np.ones(len(cues)), cues - cues.mean(axis=0)])


def _prior_sds(looks: Looks, freedom: float) -> Floats:
    features = looks.cues[:, 4:]
    feature_sd = FEATURES_SD_DEG / max(float(np.linalg.norm(features.mean(axis=0))), 1e-6)
    sds: Floats = np.array([OFFSET_SD_DEG, GAIN_SD, GAIN_SD, LEAK_SD, LEAK_SD, *[feature_sd] * features.shape[1]])
    if len(set(looks.target)) < MIN_TARGETS_FOR_POSE:
        # Among looks at one target, any slope that cancels the gaze would fit. A few give the offset, and all of it.
        return np.pad([20 * OFFSET_SD_DEG], (0, len(sds) - 1))
    return sds * freedom


def _covariance(
    looks: Looks, scaled_design: Floats, target_sd_deg: float = TARGET_SD_DEG, max_looks: float = MAX_LOOKS_A_TARGET
) -> Floats:
    is_shared = looks.target[:, None] == looks.target
    own = FRAME_SD_DEG**2 * np.maximum(is_shared.sum(axis=1) / max_looks, 1)
    covariance: Floats = scaled_design @ scaled_design.T + target_sd_deg**2 * is_shared + np.diag(own)
    return covariance
