"""The one camera that all the studio's tabs share. It runs only while a tab or the virtual camera uses it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from queue import Empty, Queue
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from pydantic import BaseModel, Field

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError
from eyeline.files import AnyPath
from eyeline.media.frame import Frame
from eyeline.media.live import list_cameras
from eyeline.media.source import Device, Files, locate
from eyeline.media.virtual_camera import virtual_camera
from eyeline.picture import ArrayPicture
from eyeline.pipelines.camera import played
from eyeline.pipelines.corrector import Corrector
from eyeline.records import Observation
from eyeline.studio.shared import Named, profile_file

BROWSER = "This browser's camera"
# Going from one page to the next should not restart the camera.
LINGER_S = 1.5
# A camera that has given pictures, and then none for this long, is reported as lost.
STALL_S = 4.0
_STALLED = "the camera has stopped sending pictures; waiting for it"
_TICK_S = Fraction(1, 1000)


class Choices(BaseModel, frozen=True):
    camera: str | None = None
    profile: Named | None = None
    strength: float = Field(default=1.0, ge=0, le=1.5)
    reading: bool = False
    virtual: bool = False


class Moment(NamedTuple):
    frame: Frame
    observation: Observation
    corrected: Pixels


class Activity(Protocol):
    """Something that takes a while and watches the frames, such as a calibration. One runs at a time."""

    state: dict[str, object]

    def update(self, frame: Frame, observation: Observation) -> bool:
        """Whether it goes on."""


class Engine:
    def __init__(self, source: AnyPath | int | None) -> None:
        self._given = None if source is None else locate(source)
        self.choices, self.error, self.rate_hz = Choices(), "", 0.0
        self.latest: Moment | None = None
        self.activity: Activity | None = None
        self.activity_state: dict[str, object] = {}
        self._viewers: set[Callable[[], object]] = set()
        self._sent: Queue[tuple[bytes, float]] = Queue()
        self._lock, self._stop, self._needed_s = threading.RLock(), threading.Event(), 0.0
        self._thread: threading.Thread | None = None
        self._waiting_since_s = inf  # for the next frame

    def cameras(self) -> dict[str, Files | Device | None]:
        given = {self._given.name: self._given} if self._given else {}
        return (
            given | {f"{n}: {c.description or c.name}": locate(n) for n, c in list_cameras().items()} | {BROWSER: None}
        )

    def choose(self, choices: Choices) -> None:
        """Take new choices, and start if anyone is watching."""
        with self._lock:
            cameras = self.cameras()
            camera = choices.camera if choices.camera in cameras else next(iter(cameras))
            if camera != self.choices.camera or self._stop.is_set():
                self.close()
            self.choices, self.error = choices.model_copy(update={"camera": camera}), ""
            if self._viewers and not self._thread:
                self._stop = threading.Event()
                self._thread = threading.Thread(target=self._run, args=[cameras[camera], self._stop], daemon=True)
                self._thread.start()

    def join(self, wake: Callable[[], object]) -> None:
        """`wake` is called, from another thread, whenever there is news."""
        self._viewers.add(wake)
        self.choose(self.choices)

    def leave(self, wake: Callable[[], object]) -> None:
        self._viewers.discard(wake)
        self._needed_s = time.monotonic()
        if not self._viewers:
            self.begin(None)

    def begin(self, activity: Activity | None) -> None:
        self.activity, self.activity_state = activity, activity.state if activity else {}

    def send(self, jpeg: bytes) -> None:
        """Take a frame from the browser's camera, in place of any that is still waiting."""
        with suppress(Empty):
            self._sent.get_nowait()
        self._sent.put((jpeg, time.monotonic()))

    def close(self) -> None:
        with self._lock:
            self._stop.set()
            if self._thread:
                self._thread.join()
            self._thread = None

    def _run(self, source: Files | Device | None, stop: threading.Event) -> None:
        self._waiting_since_s = inf
        threading.Thread(target=self._watch, args=[stop], daemon=True).start()
        try:
            with closing(self._frames(source, stop)) as frames, ExitStack() as outlet:
                self._pump(frames, outlet)
        except Exception as error:
            self.error = str(error) or repr(error)
            if not isinstance(error, EyelineError):
                raise
        finally:
            stop.set()
            self.choices = self.choices.model_copy(update={"virtual": False})
            self._go_dark(self.error or "the camera was changed or stopped")

    def _go_dark(self, cause: str) -> None:
        """A page must not show the last picture as live, nor wait for an activity that gets no frames."""
        self.latest, self.rate_hz = None, 0.0
        if activity := self.activity:
            self.activity, self.activity_state = None, {"kind": activity.state["kind"], "error": cause, "done": True}
        self._wake()

    def _watch(self, stop: threading.Event) -> None:
        while not stop.wait(0.25):
            if self.latest and time.monotonic() - self._waiting_since_s > STALL_S:
                self.error = _STALLED
                self._go_dark(_STALLED)
            if not self._viewers and not self.choices.virtual and time.monotonic() - self._needed_s > LINGER_S:
                stop.set()

    def _pump(self, frames: Generator[Frame], outlet: ExitStack) -> None:
        corrector, made_for, send, times_s = None, None, None, deque[float](maxlen=45)
        for frame in frames:
            choices, self._waiting_since_s = self.choices, inf
            if self.error == _STALLED:
                self.error = ""
            path = profile_file(choices.profile) if choices.profile else None
            wanted = (path, path and path.exists() and path.stat().st_mtime_ns, choices.reading)
            if corrector is None or wanted != made_for:
                corrector, made_for = Corrector(reading=choices.reading, profile=path), wanted
            corrector.strength = choices.strength
            corrected = corrector.update(frame.picture, frame.time_s)
            assert corrector.observation
            try:
                if choices.virtual:
                    send = send or outlet.enter_context(virtual_camera())
                    send(corrected)
            except EyelineError as error:
                self.choices, self.error = choices.model_copy(update={"virtual": False}), str(error)
            if not self.choices.virtual:
                send = outlet.close()  # type: ignore[func-returns-value]
            self._act(frame, corrector.observation)
            times_s.append(time.monotonic())
            self.rate_hz = (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-3)
            self.latest = Moment(frame, corrector.observation, corrected)
            self._waiting_since_s = time.monotonic()
            self._wake()

    def _act(self, frame: Frame, observation: Observation) -> None:
        if activity := self.activity:
            try:
                goes_on, state = activity.update(frame, observation), activity.state
            except EyelineError as error:
                goes_on, state = False, {"kind": activity.state["kind"], "error": str(error)}
            if activity is self.activity:
                self.activity, self.activity_state = activity if goes_on else None, {**state, "done": not goes_on}

    def _wake(self) -> None:
        for wake in list(self._viewers):
            wake()

    def _frames(self, source: Files | Device | None, stop: threading.Event) -> Generator[Frame]:
        if isinstance(source, Device):
            yield from source.frames(inf, stop)
        start_s = time.monotonic()
        while source is None and not stop.is_set():
            with suppress(Empty):
                jpeg, arrived_s = self._sent.get(timeout=0.1)
                if jpeg and (rgb := cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)) is not None:
                    yield Frame(BROWSER, 0, ArrayPicture(rgb), round((arrived_s - start_s) / _TICK_S), _TICK_S)
        # A video plays again and again, on one clock.
        while isinstance(source, Files) and not stop.is_set():
            for frame in played(source, stop):
                yield replace(frame, ticks=round((time.monotonic() - start_s) / _TICK_S), tick_s=_TICK_S)
