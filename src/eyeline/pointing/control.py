"""The pointer as a whole: who has it, when it may move, and when it clicks."""

from collections import deque
from collections.abc import Sequence
from math import inf
from typing import Literal, NamedTuple, TypeAlias

from eyeline.pointing.gestures import Dwell, Gesture, Lids, Tilt
from eyeline.pointing.monitors import Monitors, Screen
from eyeline.pointing.steering import Mode, Steering
from eyeline.pointing.user import User
from eyeline.records import Face

Click: TypeAlias = Literal["blink", "dwell", "none"]
Event: TypeAlias = Literal["found", "lost", "click", "tick", "recentred", "paused", "resumed", "yielded"]

DWELL_S = 1.0
DWELL_RADIUS = 0.013  # of the main monitor's width
LOST_S = 0.4
QUIET_S = 1.5  # without clicks, after the pointer has been out of the user's control
YIELD_S, YIELD_PX = 1.5, 2.0
# Moving lids drag the measured gaze and head with them, just before and after they count as shut.
CLOSING_S, OPENING_S = 0.15, 0.15


class Action(NamedTuple):
    """Move first, and then click if "click" is among the events."""

    move_px: tuple[int, int] | None
    events: tuple[Event, ...]


class Control:
    def __init__(
        self,
        monitors: Monitors,
        screens: dict[str, Screen] | None = None,
        *,
        mode: Mode = "head",
        click: Click = "blink",
        dwell_s: float = DWELL_S,
        speed: float = 1.0,
        mirrored: bool = False,
    ) -> None:
        self._monitors, self._mode, self._click = monitors, mode, click
        self._steering = Steering(mode, monitors, screens or {}, speed, mirrored)
        self._dwell = Dwell(dwell_s, DWELL_RADIUS * monitors.main.size.real)
        self._user, self._lids, self._tilt = User(), Lids(), Tilt()
        self._face_id: int | None = None
        self._cursor = 0j
        self._trail: deque[tuple[float, complex]] = deque(maxlen=64)
        self._known: deque[complex] = deque(maxlen=3)  # a desktop may be slow to report our own moves
        self._seen_s = self._low_s = self._mouse_s = self._quiet_s = -inf
        self._is_found = self.is_paused = False
        self._events: list[Event] = []

    def update(self, faces: Sequence[Face], time_s: float, cursor_px: tuple[float, float]) -> Action:
        """`cursor_px` is where the real cursor is now, which tells whether a mouse has moved it."""
        self._events = []
        self._watch_mouse(complex(*cursor_px), time_s)
        before = _pixel(self._cursor)
        if self._is_found and not 0 <= time_s - self._seen_s <= LOST_S:
            self._is_found = False
            self._events.append("lost")
        if face := self._user.among(faces, time_s):
            self._follow(face, time_s)
        after = _pixel(self._cursor)
        self._known.append(complex(*after))
        return Action(after if after != before else None, tuple(self._events))

    def _watch_mouse(self, real: complex, time_s: float) -> None:
        if any(abs(real - known) <= YIELD_PX for known in self._known):
            return
        if self._known:
            if time_s - self._mouse_s > YIELD_S:
                self._events.append("yielded")
            self._mouse_s = time_s
        self._cursor = real
        self._known.clear()

    def _follow(self, face: Face, time_s: float) -> None:
        has_mouse = time_s - self._mouse_s < YIELD_S
        if not self._is_found:
            self._events.append("found")
            self._lids, self._tilt, self._quiet_s = Lids(), Tilt(), time_s + QUIET_S
            self._steering.interrupt()
            self._trail.clear()
        if face.id != self._face_id and not (self.is_paused or has_mouse):
            self._recentre(self._monitors.main.middle)
        self._is_found, self._face_id, self._seen_s = True, face.id, time_s

        were_low, gesture = self._lids.are_low, self._lids.update(face, time_s)
        if self._tilt.update(face.head.roll_deg, time_s) or gesture == "switch":
            self._pause(not self.is_paused)
        elif gesture == "doze" and not self.is_paused:
            self._pause(True)
        elif gesture == "tick":
            self._events.append("tick")
        if self.is_paused or has_mouse:
            self._quiet_s = time_s + QUIET_S
            self._let_go()
        else:
            self._point(face, time_s, gesture, were_low)

    def _point(self, face: Face, time_s: float, gesture: Gesture | None, were_low: bool) -> None:
        if self._lids.are_low:
            self._low_s = time_s
            self._steering.interrupt()
        if time_s - self._low_s > OPENING_S:
            self._cursor = self._steering.steer(self._cursor, face, time_s)
            self._trail.append((time_s, self._cursor))
        may_click = time_s >= self._quiet_s and not self._steering.is_away
        if gesture == "recentre":
            self._recentre(self._monitors.holding(self._cursor).middle)
            self._events.append("recentred")
            self._quiet_s = time_s + QUIET_S
        elif gesture == "blink" and self._click == "blink" and may_click:
            earlier = (at for at_s, at in reversed(self._trail) if at_s <= self._trail[-1][0] - CLOSING_S)
            self._cursor = next(earlier, self._cursor)
            self._events.append("click")
        elif not may_click or gesture:
            self._dwell.disarm()
        elif self._click == "dwell" and not (were_low or self._lids.are_low):
            self._events += ["click"] * self._dwell.update(self._cursor, time_s)

    def _pause(self, is_paused: bool) -> None:
        self.is_paused = is_paused
        self._events.append("paused" if is_paused else "resumed")

    def _recentre(self, middle: complex) -> None:
        if self._mode != "gaze":
            self._cursor = middle
        self._let_go()

    def _let_go(self) -> None:
        self._steering.anchor()
        self._dwell.disarm()
        self._trail.clear()


def _pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)
