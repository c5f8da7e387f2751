"""The progress bar. It appears only once the work has lasted long enough to need one."""

import sys
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from eyeline.errors import InputError

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")
PATIENCE_S = 1.5
# True for a bar, or a function that is told how much is done, of a total that may not be known.
Shown = bool | Callable[[int, int | None], object]


class JobOptions(TypedDict, total=False):
    """The keywords of any long job."""

    progress: Shown  # a bar on standard error during long work, or a callback
    stop: threading.Event  # set it, from any thread, to end the job early
    on_problem: Callable[[InputError], object]  # told of each bad or truncated file; warns by default


class Progress:
    def __init__(self, shown: Shown) -> None:
        self._shown = shown
        self._bar: tqdm[Any] | None = None
        self.start(None, "frame")

    def start(self, total: int | None, unit: str) -> None:
        self._total, self._unit, self._done, self._start_s = total, unit, 0, time.monotonic()

    def advance(self, steps: int = 1, note: str = "") -> None:
        self._done += steps
        if callable(self._shown):
            self._shown(self._done, self._total)
        elif self._bar is not None:
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(steps)
        elif self._shown and time.monotonic() - self._start_s > PATIENCE_S:
            from tqdm import tqdm  # its import would be felt by short work

            # A log gets a line now and then, not ten a second.
            every_s = 0.1 if sys.stderr.isatty() else 10
            self._bar = tqdm(total=self._total, initial=self._done, unit=self._unit, mininterval=every_s, miniters=0)

    def counted(self, frames: Generator[T], within_file: bool = False) -> Generator[T]:
        with closing(frames):
            for index, frame in enumerate(frames):
                yield frame
                self.advance(0, f"frame {index}") if within_file else self.advance()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
