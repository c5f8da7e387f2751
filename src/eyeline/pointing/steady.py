"""Turn a trembling head and restless eyes into a cursor that stands still."""

from collections import deque
from math import inf
from statistics import median

from eyeline.smoothing import settled

SETTLE_S = 0.07
# The leash is short while the head moves, for a quick answer, and is let out at rest.
SHORT_DEG, LONG_DEG, LET_OUT_S = 0.15, 0.7, 0.35
# Looks elsewhere count once they have lasted this long, and their place is refined for a little longer.
CONFIRM_S, REFINE_S = 0.1, 0.45


class Leash:
    """A point that the head drags behind it. Unlike a filter's output, it does not move at all within its slack."""

    def __init__(self) -> None:
        self._mean: complex | None = None
        self._held, self._slack_deg, self._last_s = 0j, LONG_DEG, -inf

    def pull(self, head_deg: complex, time_s: float) -> complex:
        """How far the point moves."""
        elapsed_s, self._last_s = time_s - self._last_s, time_s
        if self._mean is None:
            self._mean = self._held = head_deg
        self._mean += (head_deg - self._mean) * settled(elapsed_s, SETTLE_S)
        reach = self._mean - self._held
        if (excess_deg := abs(reach) - self._slack_deg) <= 0:
            self._slack_deg += (LONG_DEG - self._slack_deg) * settled(elapsed_s, LET_OUT_S)
            return 0j
        self._slack_deg = max(self._slack_deg - excess_deg / 2, SHORT_DEG)
        step = reach * excess_deg / abs(reach)
        self._held += step
        return step


class Fixation:
    """Where the eyes rest. It is fixed soon after they land, so that they cannot chase the cursor's own error."""

    def __init__(self, radius_px: float) -> None:
        self._radius_px = radius_px
        self.point: complex | None = None
        self._since_s = -inf
        self._looks: list[complex] = []
        self._strays: deque[tuple[float, complex]] = deque()

    def add(self, look: complex, time_s: float) -> bool:
        """Whether the point has changed."""
        if self.point is None or abs(look - self.point) > self._radius_px:
            self._strays.append((time_s, look))
            while abs(self._strays[0][1] - look) > self._radius_px:
                self._strays.popleft()  # the eyes were still on their way
            if time_s - self._strays[0][0] < CONFIRM_S:
                return False
            self._since_s, self._looks = time_s, [stray for _, stray in self._strays]
        elif time_s - self._since_s < REFINE_S:
            self._looks.append(look)
        else:
            self._strays.clear()
            return False
        self._strays.clear()
        self.point = complex(median(at.real for at in self._looks), median(at.imag for at in self._looks))
        return True

    def interrupt(self) -> None:
        """Looks from before a blink do not confirm those after it."""
        self._strays.clear()
