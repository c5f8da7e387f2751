"""A Lab Streaming Layer stream, with one sample for each row of the track table."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from eyeline.errors import EyelineError
from eyeline.extras import need
from eyeline.outlets.lsl_scope import scoped_outlet
from eyeline.records import Observation, Status
from eyeline.tables.track import COLUMNS, rows
from eyeline.version import __version__

NAME = "eyeline"
# Each channel's label, with its type and unit in the words of XDF's conventions for gaze where they have any.
CHANNELS = {
    "time_s": ("Time", "seconds"),
    "frame": ("FrameNumber", "integer"),
    "face_id": ("FaceId", "integer"),
    "status": ("Status", "integer"),
    "screen_x_px": ("ScreenX", "pixels"),
    "screen_y_px": ("ScreenY", "pixels"),
    **{f"gaze_{axis}": (f"Direction{axis.upper()}", "normalized") for axis in "xyz"},
    **{f"gaze_{angle}_deg": (f"Gaze{angle.title()}", "degrees") for angle in ("yaw", "pitch", "sd")},
    **{f"head_{axis}_m": (f"Position{axis.upper()}", "meters") for axis in "xyz"},
    **{f"head_{angle}_deg": (f"Head{angle.title()}", "degrees") for angle in ("yaw", "pitch", "roll")},
    "eye_open": ("Openness", "normalized"),
    "contact_score": ("ContactScore", "normalized"),
    "contact": ("Contact", "integer"),
}
STATUS_CODES = {Status.OK: 0, Status.BLINK: 1, Status.HEAD_ONLY: 2, Status.NO_FACE: 3}
# liblsl sends from a thread of its own, and drops what is still queued when the outlet closes.
_DRAIN_S = 0.3


@contextmanager
def lsl_outlet(name: str = NAME) -> Iterator[Callable[[Observation, float], None]]:
    """Give a function that sends an observation, stamped with the time `age_s` ago at which its frame was taken."""
    if not name.strip() or not name.isprintable():
        raise EyelineError(f"{name!r} cannot name an LSL stream")
    pylsl = need("pylsl", "lsl")

    def describe() -> object:
        # The rate is irregular, since faces come and go. The id lets a recorder carry on after a restart.
        info = pylsl.StreamInfo(name, "Gaze", len(CHANNELS), pylsl.IRREGULAR_RATE, "double64", f"eyeline:{name}")
        channels = info.desc().append_child("channels")
        for label, (kind, unit) in CHANNELS.items():
            channel = channels.append_child("channel")
            for key, value in {"label": label, "eye": "both", "type": kind, "unit": unit}.items():
                channel.append_child_value(key, value)
        acquisition = info.desc().append_child("acquisition")
        acquisition.append_child_value("model", "eyeline").append_child_value("version", __version__)
        return info

    outlet = scoped_outlet(pylsl, describe)

    def send(observation: Observation, age_s: float) -> None:
        taken_s = pylsl.local_clock() - age_s
        for row in rows(observation):
            cells = dict(zip(COLUMNS, row, strict=True))
            cells["status"] = STATUS_CODES[Status(str(cells["status"]))]
            outlet.push_sample([math.nan if cells[label] is None else cells[label] for label in CHANNELS], taken_s)

    try:
        yield send
    finally:
        if outlet.have_consumers():
            time.sleep(_DRAIN_S)
        outlet = None  # pylsl closes an outlet only when it is collected
