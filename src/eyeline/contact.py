"""Eye contact: how probable it is that a measured gaze is really on the lens."""

from collections.abc import Sequence
from math import exp, log

import numpy as np

from eyeline.arrays import Floats
from eyeline.records import Face

# Before the eyes are read: the share of faces that look at the lens, and how far the others stray.
PRIOR = 0.25
ELSEWHERE_SD_DEG = 15.0
# People who look at a camera, or at the device around it, miss the lens by about this much.
AIM_SD_DEG = 1.0
# A few people's large offsets in pitch widen its spread. Allowing for them all would take the commonest
# miss, a look at the screen below the lens, for contact.
CORE = (1.0, 0.8)

THRESHOLD = 0.5
# In video, contact is let go at a lower score than it is taken, and a change must last.
RELEASE = 0.35
DEBOUNCE_S = 0.1
MEMORY_S = 0.6  # nothing carries over a gap that is longer than a blink

# A face this much smaller than the largest is a passer-by in the background.
BYSTANDER_SHARE = 0.4
# Below this, eyes look half shut in a photo.
WIDE_AWAKE = 0.55


def contact_score(gaze_deg: Floats, sd_deg: Floats) -> float:
    """Bayes' rule between two normal laws for the measured yaw and pitch: on the lens, or elsewhere."""
    at_lens, elsewhere = (CORE * sd_deg) ** 2 + AIM_SD_DEG**2, sd_deg**2 + ELSEWHERE_SD_DEG**2
    evidence = (np.log(elsewhere / at_lens) + gaze_deg**2 * (1 / elsewhere - 1 / at_lens)).sum() / 2
    odds = exp(float(evidence) + log(PRIOR / (1 - PRIOR)))
    return odds / (1 + odds)


class ContactLatch:
    """Turns one face's scores into a yes or no that does not flicker."""

    def __init__(self) -> None:
        self._contact = False
        self._last_s = -np.inf
        self._differs_since_s: float | None = None

    def skip(self) -> None:
        """Note a frame without a score. The half-shut frames on each side of a blink must not add up."""
        self._differs_since_s = None

    def __call__(self, score: float, time_s: float) -> bool:
        if time_s - self._last_s > MEMORY_S:
            self._contact = score >= THRESHOLD
        self._last_s = time_s
        if (score >= (RELEASE if self._contact else THRESHOLD)) == self._contact:
            self._differs_since_s = None
        elif self._differs_since_s is None:
            self._differs_since_s = time_s
        elif time_s - self._differs_since_s >= DEBOUNCE_S - 1e-3:
            self._contact, self._differs_since_s = not self._contact, None
        return self._contact


def subjects(faces: Sequence[Face]) -> list[Face]:
    """The faces that a picture is of."""
    largest_px = max((face.box.side_px for face in faces), default=0)
    return [face for face in faces if face.box.side_px >= BYSTANDER_SHARE * largest_px]


def photo_score(faces: Sequence[Face]) -> float:
    """How surely the least sure of these faces looks at the lens with open eyes. Unread eyes count as 0."""
    return min(((f.contact_score or 0) * min(_least_open(f) / WIDE_AWAKE, 1) for f in faces), default=0)


def _least_open(face: Face) -> float:
    return min((each for each in face.each_eye_open if each is not None), default=0)
