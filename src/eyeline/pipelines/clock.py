"""Tie a source's own times to the wall clock."""

import threading
import time
from datetime import datetime, timedelta
from math import inf

from eyeline.media.created import created_at
from eyeline.media.frame import Frame
from eyeline.media.source import Device, Files


class Clock:
    """With `paces`, a recording is held back to its own speed, as a live receiver expects."""

    def __init__(self, source: Files | Device, stop: threading.Event, paces: bool) -> None:
        self._source, self._stop, self._paces = source, stop, paces
        self._last: Frame | None = None
        self._zero_s = inf  # the monotonic clock at `time_s` = 0
        self._started_at: datetime | None = None

    def tick(self, frame: Frame) -> float:
        """Note that a frame's results are ready, and say how many seconds ago it was due."""
        is_first = self._last is None or self._last.source != frame.source
        self._last, zero_s = frame, time.monotonic() - frame.time_s
        is_live = isinstance(self._source, Device) and not frame.duration_ticks  # a recording's frames have one
        # No live frame comes before its time, so the one that was least delayed tells the most.
        if is_first or (is_live and zero_s < self._zero_s):
            self._zero_s = zero_s
            if is_live:
                self._started_at = datetime.now().astimezone() - timedelta(seconds=frame.time_s)
        if self._paces:
            self._stop.wait(max(self._zero_s - zero_s, 0))
        return max(time.monotonic() - frame.time_s - self._zero_s, 0)

    @property
    def started_at(self) -> datetime | None:
        """When `time_s` was 0. A folder has no one such time."""
        if isinstance(self._source, Files) and not self._source.is_folder and self._last and self._last.tick_s:
            return created_at(self._source.root)
        return self._started_at
