"""Cameras and streams: always the newest frame, and a new connection when one is lost."""

import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from queue import Empty, Queue

import av

from eyeline.errors import InputError
from eyeline.media.frame import Frame
from eyeline.media.video import Video

_DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
# Most webcams reach 720p at 30 frames/s only as MJPEG. The last mode is whatever the camera offers.
_720P = {"video_size": "1280x720", "framerate": "30"}
_MODES: tuple[dict[str, str], ...] = ({**_720P, "input_format": "mjpeg"}, _720P, {"framerate": "30"}, {})
_TIMEOUT_S, _RETRY_S, _POLL_S = 5.0, 0.25, 0.1
_TICK_S = Fraction(1, 90_000)


def list_cameras() -> dict[int, av.DeviceInfo]:
    """By number. On Linux that is the N of /dev/videoN, as in other programs."""
    try:
        devices = av.enumerate_input_devices(_DRIVER)
    except (av.FFmpegError, ValueError):
        return {}
    cameras = [device for device in devices if "video" in device.media_types or not device.media_types]
    if _DRIVER != "v4l2":
        return dict(enumerate(cameras))
    return {int(match[1]): camera for camera in cameras if (match := re.fullmatch(r"/dev/video(\d+)", camera.name))}


def open_camera(number: int) -> Video:
    name, cameras = f"camera {number}", list_cameras()
    # Not every FFmpeg can list a Mac's cameras, but each opens one by its number.
    if _DRIVER == "avfoundation":
        device = f"{number}:none"
    elif number in cameras:
        device = f"video={cameras[number].name}" if _DRIVER == "dshow" else cameras[number].name
    else:
        raise InputError(name, "not found; `eyeline doctor` lists the cameras")
    for mode in _MODES[:-1]:
        with suppress(InputError):
            return Video(device, name, format=_DRIVER, options=mode)
    return Video(device, name, format=_DRIVER, options=_MODES[-1])


def open_stream(url: str, name: str) -> Video:
    # By default FFmpeg studies a stream for five seconds first, and those frames would all be late.
    options = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp"}
    return Video(url, name, timeout=_TIMEOUT_S, options=options)


def live_frames(
    first: Video, reopen: Callable[[], Video], reconnect_s: float, stop: threading.Event, backlog: int = 1
) -> Iterator[Frame]:
    """Frames until `stop` is set. The newest `backlog` wait; older ones are dropped, and leave gaps in the index."""
    newest: Queue[Frame] = Queue()
    done = threading.Event()

    def receive() -> None:
        for frame in _reconnecting(first, reopen, reconnect_s, done):
            if newest.qsize() >= backlog:
                with suppress(Empty):
                    newest.get_nowait()
            newest.put(frame)

    receiver = threading.Thread(target=receive, name="eyeline-live", daemon=True)
    receiver.start()
    try:
        while not stop.is_set():
            try:
                yield newest.get(timeout=_POLL_S)
            except Empty:
                if not receiver.is_alive() and newest.empty():
                    raise InputError(first.name, f"ended, and did not come back in {reconnect_s:g} s") from None
    finally:
        done.set()
        receiver.join(1)


def _reconnecting(
    video: Video | None, reopen: Callable[[], Video], reconnect_s: float, done: threading.Event
) -> Iterator[Frame]:
    """Frames on one clock: from zero, as the source counts, with the wall's time across each break."""
    index, time_s, arrived_s = 0, 0.0, time.monotonic()
    while True:
        with suppress(InputError), video or reopen() as connected:
            offset_s = None
            for frame in connected.frames():
                if offset_s is None or frame.time_s + offset_s < time_s:
                    offset_s = (time_s + time.monotonic() - arrived_s if index else 0) - frame.time_s
                time_s, arrived_s = frame.time_s + offset_s, time.monotonic()
                yield replace(frame, index=index, ticks=round(time_s / _TICK_S), tick_s=_TICK_S, duration_ticks=0)
                index += 1
                if done.is_set():
                    return
        video = None
        if time.monotonic() - arrived_s >= reconnect_s or done.wait(_RETRY_S):
            return
