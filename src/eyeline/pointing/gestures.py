"""What the user asks for without hands: by shutting the eyes, tilting the head, or holding the cursor still."""

from bisect import bisect
from collections import deque
from math import hypot, inf
from typing import Literal, TypeAlias

from eyeline.records import Face, Head, Status

Gesture: TypeAlias = Literal["tick", "blink", "recentre", "switch", "doze"]

# Eyes that open after each of these times mean the next thing. An ordinary blink is over within 0.4 s.
RUNGS_S = (0.6, 1.8, 3.2, 7.0)
MEANINGS: tuple[Gesture | None, ...] = (None, "blink", "recentre", "switch", None)
# Lids also sink in a laugh or a look at the keyboard, but then they do not meet, or the head moves too.
SHUT, SHUT_SHARE, STILL_DEG = 0.2, 0.6, 5.0
FLICKER_S = 0.1
TILT_DEG, TILT_S, UPRIGHT_S = 20.0, 1.2, 20.0
# A dwell needs a move of two of its radii within this time, which a head that slowly sinks does not make.
MOVE_S = 1.0


class Lids:
    def __init__(self) -> None:
        self._start: tuple[float, Head] | None = None
        self._last_s, self._rung, self._frames, self._shut_frames = -inf, 0, 0, 0
        self._has_seen_open = self._has_moved = False

    @property
    def are_low(self) -> bool:
        return self._start is not None

    def update(self, face: Face, time_s: float) -> Gesture | None:
        """A `tick` marks each rung, for a user who cannot see the screen just then."""
        if face.status is not Status.BLINK:
            if self._start and time_s - self._last_s < FLICKER_S:
                return None
            is_meant = self._start and self._is_meant and face.status is Status.OK
            self._start, self._has_seen_open = None, face.status is Status.OK
            return MEANINGS[self._rung] if is_meant else None
        if not self._start:
            self._start, self._rung, self._frames, self._shut_frames = (time_s, face.head), 0, 0, 0
            self._has_moved = False
        since_s, head = self._start
        self._last_s = time_s
        self._frames += 1
        self._shut_frames += (face.eye_open or 0) < SHUT
        self._has_moved |= hypot(face.head.yaw_deg - head.yaw_deg, face.head.pitch_deg - head.pitch_deg) > STILL_DEG
        before, self._rung = self._rung, bisect(RUNGS_S, time_s - since_s)
        if self._rung == before or not self._is_meant:
            return None
        return "doze" if self._rung == len(RUNGS_S) else "tick"

    @property
    def _is_meant(self) -> bool:
        return self._has_seen_open and not self._has_moved and self._shut_frames >= SHUT_SHARE * self._frames


class Tilt:
    """An ear held toward a shoulder. It serves those whose eyes cannot be read."""

    def __init__(self) -> None:
        self._upright: tuple[float, float] | None = None
        self._since_s, self._is_spent = inf, False

    def update(self, roll_deg: float, time_s: float) -> bool:
        upright_deg, last_s = self._upright or (roll_deg, time_s)
        lean_deg = roll_deg - upright_deg
        self._upright = upright_deg + lean_deg * min((time_s - last_s) / UPRIGHT_S, 1), time_s
        self._since_s = min(self._since_s, time_s) if abs(lean_deg) > TILT_DEG else inf
        self._is_spent &= abs(lean_deg) > TILT_DEG / 2
        if self._is_spent or time_s - self._since_s < TILT_S:
            return False
        self._is_spent = True
        return True


class Dwell:
    """One click for each move that ends in a rest."""

    def __init__(self, dwell_s: float, radius_px: float) -> None:
        self._dwell_s, self._radius_px = dwell_s, radius_px
        self._trail: deque[tuple[float, complex]] = deque()
        self._rest: tuple[float, complex] | None = None  # None until a move arms it

    def disarm(self) -> None:
        self._trail.clear()
        self._rest = None

    def update(self, point: complex, time_s: float) -> bool:
        self._trail.append((time_s, point))
        while time_s - self._trail[0][0] > MOVE_S:
            self._trail.popleft()
        if self._rest is None:
            if any(abs(point - earlier) > 2 * self._radius_px for _, earlier in self._trail):
                self._rest = time_s, point
        elif abs(point - self._rest[1]) > self._radius_px:
            self._rest = time_s, point
        elif time_s - self._rest[0] >= self._dwell_s:
            self.disarm()
            return True
        return False
