"""Put another tracker's samples on the study's clock, by finding the participant's looks at the dots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eyeline.arrays import Floats
from eyeline.studies.participants import Dots

STEP_S = 0.01
LATENCY_S = 0.22  # from a dot's jump until the eyes land on it, for most adults
NEAR_SHARE = 0.08  # of the screen's diagonal
# Each dot's time, on average, must be spent near it for at least this share.
LEAST_MATCH = 0.6
UNIX_FROM_S, LONGEST_LOSS_S = 1e9, 0.25


class Recording(NamedTuple):
    time_s: Floats  # in order
    points_px: Floats  # NaN where the eyes were lost
    screen_px: tuple[int, int] | None = None

    @property
    def is_unix(self) -> bool:
        return bool(self.time_s[0] > UNIX_FROM_S)

    def on(self, screen_px: tuple[int, int]) -> Floats:
        """The points in a browser's pixels, which differ from a tracker's where the system scales the screen."""
        return np.asarray(self.points_px * np.divide(screen_px, self.screen_px or screen_px))


def aligned(recordings: Sequence[Recording], dots: Dots) -> Recording | None:
    """The recording that holds the looks at these dots, in Unix time."""
    matches = [(*_match(recording, dots), recording) for recording in recordings]
    match, shift_s, best = max(matches, key=lambda found: found[0])
    return best._replace(time_s=best.time_s + shift_s) if match >= LEAST_MATCH else None


def _match(recording: Recording, dots: Dots) -> tuple[float, float]:
    """How well the best shift of the clock fits, and that shift."""
    time_s, points_px = recording.time_s, recording.on(dots.screen_px)
    first_s, last_s = dots.showings[0].onset_s, dots.showings[-1].offset_s
    # Each sample stands until the next, and a dot's share is then a difference of running sums.
    lasts_s = np.diff(time_s).clip(max=LONGEST_LOSS_S)
    starts_s = np.unique((time_s / STEP_S).round()[:, None] + np.arange(_steps_between(lasts_s))) * STEP_S
    near_s = np.zeros(len(starts_s))
    for showing in dots.showings:
        centre_px = np.reshape(showing.boxes_px, (2, 2)).mean(axis=0)
        is_near = np.hypot(*(points_px[:-1] - centre_px).T) < NEAR_SHARE * np.hypot(*dots.screen_px)
        running_s = np.r_[0, np.cumsum(is_near * lasts_s)]
        near_s += np.interp(starts_s + (showing.offset_s - first_s), time_s, running_s)
        near_s -= np.interp(starts_s + (showing.onset_s - first_s), time_s, running_s)
    best = near_s.argmax()
    return near_s[best] / (last_s - first_s), first_s + LATENCY_S - starts_s[best]


def _steps_between(lasts_s: Floats) -> int:
    return max(int(np.ceil(np.median(lasts_s) / STEP_S)), 1)
