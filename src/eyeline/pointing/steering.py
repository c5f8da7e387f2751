"""From one face to the cursor's next place, by head, by gaze, or by both."""

from math import exp, inf
from typing import Literal, TypeAlias

from eyeline.pointing.monitors import Monitors, Screen, looked_at
from eyeline.pointing.steady import Fixation, Leash
from eyeline.records import Face

Mode: TypeAlias = Literal["head", "gaze", "both"]

# The turns of the head that cross the main monitor, and at most the whole desktop.
MAIN_DEG, DESKTOP_DEG = 36.0, (70.0, 40.0)
FINE_GAIN = 0.6
# As shares of the main monitor's width: how far the eyes must go before the cursor follows them.
JUMP = {"head": inf, "gaze": 0.05, "both": 0.11}
# A head held just past an edge shifts its range that way. One that is further off is looking at something else.
PUSH_DEG, PUSH_S = 6.0, 1.5


class Steering:
    def __init__(
        self, mode: Mode, monitors: Monitors, screens: dict[str, Screen], speed: float, mirrored: bool
    ) -> None:
        self._mode, self._monitors, self._screens, self._right = mode, monitors, screens, 1 if mirrored else -1
        width_px, extent = monitors.main.size.real, monitors.extent
        whole = max(width_px / MAIN_DEG, extent.real / DESKTOP_DEG[0], extent.imag / DESKTOP_DEG[1])
        self._px_per_deg = speed * (whole if mode == "head" else FINE_GAIN * width_px / MAIN_DEG)
        self._jump_px = JUMP[mode] * width_px
        self._fixation = Fixation(self._jump_px)
        self.is_away = False
        self.anchor()

    def anchor(self) -> None:
        """Let the head's next pose stand for wherever the cursor is."""
        self._leash, self._spill, self._last_s = Leash(), 0j, -inf

    def interrupt(self) -> None:
        self._fixation.interrupt()

    def steer(self, cursor: complex, face: Face, time_s: float) -> complex:
        elapsed_s, self._last_s = time_s - self._last_s, time_s
        if self._mode != "head":
            look = looked_at(face.look, self._screens)
            self.is_away = look is None
            if look is None:
                self.anchor()
                return cursor
            if self._fixation.add(look, time_s) and (point := self._fixation.point) is not None:
                self.anchor()  # the head turns along with the eyes, and that is not aiming
                return self._monitors.holding(point).nearest(point)
            if self._mode == "gaze":
                return cursor
        step_deg = self._leash.pull(complex(self._right * face.head.yaw_deg, -face.head.pitch_deg), time_s)
        cursor, self._spill = self._monitors.moved(cursor, self._spill + step_deg * self._px_per_deg)
        self.is_away = abs(self._spill) > PUSH_DEG * self._px_per_deg
        if not self.is_away:
            self._spill *= exp(-elapsed_s / PUSH_S)
        return cursor
