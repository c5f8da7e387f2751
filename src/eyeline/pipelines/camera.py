"""Live correction: a webcam in, a virtual camera out."""

import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from math import inf
from typing import Unpack

from eyeline.arrays import Pixels
from eyeline.correction.gate import FADE_S
from eyeline.correction.plan import Faces
from eyeline.errors import InputError, warn
from eyeline.files import AnyPath
from eyeline.media.frame import Frame
from eyeline.media.source import Device, Files, locate, open_file
from eyeline.media.video import Video
from eyeline.media.virtual_camera import virtual_camera as open_virtual_camera
from eyeline.pipelines.clock import Clock
from eyeline.pipelines.corrector import Corrector
from eyeline.pipelines.settings import Options

Sink = Callable[[Pixels], object]


def camera(
    source: AnyPath | int = 0,
    *,
    sink: Sink | None = None,
    virtual_camera: str | None = None,
    show: bool = False,
    strength: float = 1.0,
    reading: bool = False,
    faces: Faces = "main",
    paused: threading.Event | None = None,
    stop: threading.Event | None = None,
    on_problem: Callable[[InputError], object] = warn,
    **options: Unpack[Options],
) -> None:
    """Correct a camera, a stream or a video until it ends or `stop` is set.

    Each RGB frame goes to `sink`, by default the virtual camera. While `paused` is set it goes unchanged.
    """
    located, paused, stop = locate(source), paused or threading.Event(), stop or threading.Event()
    corrector = Corrector(strength=strength, reading=reading, faces=faces, **options)
    has_failed, last_s = False, -inf
    with ExitStack() as stack:
        send = sink or stack.enter_context(open_virtual_camera(virtual_camera))
        if show:
            from eyeline.display.window import Preview  # with Pillow, slow to import

            preview = stack.enter_context(Preview("eyeline", stop.set, on_space=lambda: toggle(paused)))
        frames = located.frames(inf, stop) if isinstance(located, Device) else played(located, stop)
        for frame in stack.enter_context(closing(frames)):
            step = min(abs(frame.time_s - last_s) / (2 * FADE_S), 1)
            corrector.strength += ((0 if paused.is_set() else strength) - corrector.strength) * step
            last_s = frame.time_s
            try:
                rgb = corrector.update(frame.picture, frame.time_s)
            except Exception as error:  # noqa: BLE001  A call must go on, whatever went wrong with one frame.
                rgb = frame.picture.rgb()
                if not has_failed:
                    on_problem(InputError(frame.source, f"frame {frame.index} was sent uncorrected: {error!r}"))
                has_failed = True
            send(rgb)
            if show:
                preview.show(rgb, f"eyeline: correction is {'off' if paused.is_set() else 'on'} (space switches it)")


def toggle(event: threading.Event) -> None:
    event.clear() if event.is_set() else event.set()


def played(files: Files, stop: threading.Event) -> Generator[Frame]:
    """A video's frames, each no sooner than it is due."""
    video = None if files.is_folder else open_file(files.root)
    if not isinstance(video, Video):
        raise InputError(files.name, "is not a camera, a stream or a video")
    clock = Clock(files, stop, paces=True)
    with video:
        for frame in video.frames():
            clock.tick(frame)
            if stop.is_set():
                return
            yield frame
