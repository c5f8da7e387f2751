"""A camera's health: a report when its state changes, and one a minute."""

from eyeline.looks.events import Event, Health, State

EVERY_S, LOST_S = 60.0, 3.0
_SOON_S = 5.0  # the frame rate of a camera that has just come should not take a minute to show


class Vitals:
    def __init__(self, camera: str) -> None:
        self._camera = camera
        self._state: State | None = None
        self._since_s, self._due_s, self._frames = 0.0, 0.0, 0
        self.seen_s: float | None = None

    def frame(self, time_s: float) -> list[Event]:
        self.seen_s = time_s
        if self._state in (None, "lost"):
            self._since_s = time_s
            return self._report("reconnected" if self._state else "ok", time_s, _SOON_S)
        self._frames += 1
        return self._report("ok", time_s) if time_s >= self._due_s or time_s < self._since_s else []

    def silence(self, time_s: float) -> list[Event]:
        """No frame has come by this time."""
        if self._state == "lost":
            return self._report("lost", time_s) if time_s >= self._due_s else []
        if time_s - (self.seen_s or 0) < LOST_S:
            return []
        return self._report("lost", self.seen_s or 0)

    def close(self) -> list[Event]:
        return self._report("stopped", max(self.seen_s or 0, self._since_s))

    def _report(self, state: State, time_s: float, next_s: float = EVERY_S) -> list[Event]:
        start_s = min(self._since_s, time_s)
        duration_s = round(time_s - start_s, 6)
        rate = round(self._frames / duration_s, 2) if duration_s else None
        self._state, self._since_s, self._due_s, self._frames = state, time_s, time_s + next_s, 0
        span = start_s, time_s, duration_s
        return [Health("health", self._camera, None, *span, state=state, frames_per_s=rate, last_seen_s=self.seen_s)]
