"""Check what this computer can do, and say what to do about each thing that it cannot."""

import sys
import time
from typing import NamedTuple

import numpy as np

from eyeline import accelerators
from eyeline.errors import EyelineError
from eyeline.extras import MissingError
from eyeline.media.encoder import video_encoder
from eyeline.media.live import list_cameras
from eyeline.media.virtual_camera import virtual_camera
from eyeline.pipelines.demo import SAMPLE
from eyeline.pipelines.threads import cores
from eyeline.pipelines.track import track

_CAMERA_ADVICE = {
    "darwin": "allow your terminal under System Settings > Privacy & Security > Camera",
    "win32": "allow desktop apps under Settings > Privacy & security > Camera",
}.get(sys.platform, "make sure that you are in the `video` group")


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    advice: str = ""
    essential: bool = False


def doctor() -> list[Check]:
    return [*_tracking(), _devices(), _cameras(), _virtual_camera(), _encoder(), _window()]


def _tracking() -> list[Check]:
    try:
        arrivals_s = [time.perf_counter() for observation in track(SAMPLE) if len(observation.faces) == 2]
        if len(arrivals_s) < 2:
            raise EyelineError("the sample's two faces were not found")
    except (EyelineError, OSError) as error:
        return [Check("models", False, str(error), "install eyeline again", essential=True)]
    rate = (len(arrivals_s) - 1) / (arrivals_s[-1] - arrivals_s[0])
    return [
        Check("models", True, "found both faces in the sample"),
        Check(
            "speed",
            rate >= 30,
            f"{rate:.0f} frames/s with two faces, on {cores()} cores",
            "a live camera will drop frames; close other programs, and plug a laptop in",
        ),
    ]


def _devices() -> Check:
    return Check("devices", True, ", ".join(accelerators.present()))


def _cameras() -> Check:
    found = ", ".join(f"{number}: {camera.description}" for number, camera in sorted(list_cameras().items()))
    return Check("cameras", bool(found), found or "none found", f"plug one in, and {_CAMERA_ADVICE}")


def _virtual_camera() -> Check:
    try:
        with virtual_camera() as send:
            send(np.zeros((720, 1280, 3), np.uint8))
    except MissingError as error:
        return Check("virtual camera", False, error.what, error.advice)
    return Check("virtual camera", True, "ready for `eyeline camera`")


def _encoder() -> Check:
    name = video_encoder()
    return Check("encoder", name != "mpeg4", name, "browsers will not play its videos; use PyAV's own wheel")


def _window() -> Check:
    from eyeline.display.window import Preview  # with Pillow, slow to import

    try:
        with Preview("eyeline", lambda: None):
            return Check("window", True, "--show can open one")
    except EyelineError as error:
        return Check("window", False, str(error), "use --overlay in place of --show")
