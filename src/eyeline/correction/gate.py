"""How far to turn one person's eyes: fully near the lens, not at all in a real look away or a blink."""

from dataclasses import dataclass
from math import hypot, inf
from typing import Self

import numpy as np

from eyeline.arrays import Floats
from eyeline.records import Face
from eyeline.smoothing import Envelope, Smoother, ramp, settled

# Eyes this close to the lens already meet it, as far as anyone can tell.
AT_LENS_DEG = (2.5, 6.0)
# The network was not trained beyond these turns of the head.
HEAD_TURN_DEG = (32.0, 45.0)
# The lids' opening, as it is and as a share of what it has lately been, between a blink and none.
OPEN, OPEN_SHARE = (0.26, 0.42), (0.5, 0.75)
FADE_S, BLINK_S = 0.12, 0.35


@dataclass(frozen=True)
class Range:
    """The gazes that are corrected in full. The correction fades out over a margin beyond them."""

    yaw_deg: tuple[float, float] = (-12.0, 12.0)
    pitch_deg: tuple[float, float] = (-15.0, 8.0)
    margin_deg: tuple[float, float] = (8.0, 10.0)

    def including(self, gaze_deg: tuple[float, float], slack_deg: float = 5.0) -> Self:
        yaw, pitch = (
            (min(low, at - slack_deg), max(high, at + slack_deg))
            for (low, high), at in zip((self.yaw_deg, self.pitch_deg), gaze_deg, strict=True)
        )
        return type(self)(yaw, pitch, self.margin_deg)

    def share(self, gaze_deg: Floats) -> float:
        """
        >>> [Range().share(np.array(gaze)) for gaze in [(12, -15), (0, -20), (0, -25), (20, 0)]]
        [1.0, 0.5, 0.0, 0.0]
        """
        low, high = np.transpose([self.yaw_deg, self.pitch_deg])
        beyond_deg = np.maximum(low - gaze_deg, gaze_deg - high)
        return float(ramp(beyond_deg, np.array(self.margin_deg), 0).prod())


# A script is wider and taller than a partner's face.
READING_RANGE = Range((-20.0, 20.0), (-22.0, 12.0))


class Gate:
    """One face's correction through time."""

    def __init__(self, limits: Range, reading: bool, fade_in: bool) -> None:
        self._limits, self._reading, self._fade_in = limits, reading, fade_in
        self._steady, self._opening = Smoother(0.5), Envelope()
        self._gaze_deg: Floats = np.zeros(2)
        self._share = 0.0
        self._last_s = self._open_s = -inf

    def __call__(self, face: Face, time_s: float) -> Floats:
        """The yaw and pitch to add to this face's gaze."""
        elapsed_s, self._last_s = max(time_s - self._last_s, 0), time_s
        if elapsed_s == inf and self._fade_in:
            elapsed_s = 0
        lids = self._lids(face, time_s)
        # Through a blink the gaze is misread, so all is held as it was, for when the lids open again.
        if lids > 0.9:
            self._open_s = time_s
        if lids > 0.9 or time_s - self._open_s > BLINK_S:
            self._share += (self._wanted(face, time_s) - self._share) * settled(elapsed_s, FADE_S)
        return -self._gaze_deg * (self._share * lids)

    def _lids(self, face: Face, time_s: float) -> float:
        """1 for open eyes, and 0 if either is shut or covered."""
        left, right = face.each_eye_open
        if left is None or right is None:
            return 0.0
        opening = min(left, right)
        return ramp(opening, *OPEN) * ramp(self._opening.share(opening, time_s), *OPEN_SHARE)

    def _wanted(self, face: Face, time_s: float) -> float:
        if face.gaze is None or None in face.each_eye_open:
            return 0.0
        gaze_deg: Floats = np.array([face.gaze.yaw_deg, face.gaze.pitch_deg])
        if not self._reading:
            # Only the lasting offset is taken away. The small darts of the eyes are what makes them alive.
            gaze_deg = self._steady(gaze_deg, time_s, jitter=1.5)
        share = self._limits.share(gaze_deg)
        # As the eyes leave, the correction fades from what it was; it does not first grow to chase them.
        if share >= self._share * 0.5:
            self._gaze_deg = gaze_deg * (1 if self._reading else ramp(hypot(*gaze_deg), *AT_LENS_DEG))
        return share * ramp(face.head.turn_deg, *HEAD_TURN_DEG[::-1])
