"""The one place where a network runs. Each thread that calls one gets a copy of its own, when it first does."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from eyeline.arrays import Floats, Pixels
from eyeline.errors import InputError

CPU = "cpu"
MODELS = Path(__file__).with_name("models")
# Like `map`, but it may share the items among threads.
Each = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
_Run = Callable[[dict[str, Floats]], list[Floats]]
# Two threads that muted at once could restore each other's silence for good.
_MUTING = threading.Lock()


@cache
def _swallow_greeting() -> None:
    """LiteRT greets on standard error when it loads its first model, whatever its log level."""
    with _muted_stderr():
        Interpreter(model_content=(MODELS / "face_detection_short_range.tflite").read_bytes()).allocate_tensors()


@contextmanager
def _muted_stderr() -> Iterator[None]:
    with _MUTING, open(os.devnull, "wb") as null, open(os.dup(2), "wb") as kept:  # noqa: PTH123
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept.fileno(), 2)


class LiteNetwork(threading.local):
    """One of MediaPipe's networks: a square RGB crop in, arrays out."""

    def __init__(self, name: str, side_px: int, device: str, black: float = 0.0) -> None:
        """`black` is the input value of a black pixel; that of a white one is 1."""
        self.size_px = (side_px, side_px)
        self._path, self._device, self._black = MODELS / f"{name}.tflite", device, black

    def __call__(self, rgb: Pixels) -> list[Floats]:
        values = cv2.addWeighted(rgb, (1 - self._black) / 255, rgb, 0, self._black, dtype=cv2.CV_32F)
        return [output[0] for output in self._run({"": np.asarray(values, np.float32)[None]})]

    @cached_property
    def _run(self) -> _Run:
        if self._device != CPU:
            return _accelerated(self._device, self._path, {}, None)
        _swallow_greeting()
        interpreter = Interpreter(model_content=self._path.read_bytes(), num_threads=1)
        interpreter.allocate_tensors()
        (entry,), exits = (
            [each["index"] for each in ends]
            for ends in (interpreter.get_input_details(), interpreter.get_output_details())
        )

        def run(inputs: dict[str, Floats]) -> list[Floats]:
            interpreter.set_tensor(entry, inputs[""])
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in exits]

        return run


class OnnxNetwork(threading.local):
    """One of our own networks, or a user's in its place."""

    def __init__(
        self,
        path: Path,
        shapes: dict[str, tuple[int, ...]],
        outputs: Sequence[str],
        device: str,
        extras: Sequence[str] = (),
    ) -> None:
        """It gives the `outputs`, and then those of the `extras` that it has."""
        self._path, self._shapes, self._outputs, self._device, self._extras = path, shapes, outputs, device, extras

    def __call__(self, **inputs: Floats | Pixels) -> list[Floats]:
        return self._run(
            {name: values.astype(np.float32).reshape(self._shapes[name]) for name, values in inputs.items()}
        )

    def check(self) -> None:
        """Load it now, so that a file that will not do is refused before any work."""
        _ = self._run

    @cached_property
    def _run(self) -> _Run:
        def run(inputs: dict[str, Floats]) -> list[Floats]:
            for name, values in inputs.items():
                network.setInput(values, name)
            return [np.asarray(output, np.float32) for output in network.forward(outputs)]

        try:
            with _muted_stderr():
                network = cv2.dnn.readNetFromONNX(np.fromfile(self._path, np.uint8))
                outputs = [
                    *self._outputs,
                    *(name for name in self._extras if name in network.getUnconnectedOutLayersNames()),
                ]
                run({name: np.zeros(shape, np.float32) for name, shape in self._shapes.items()})
        except OSError as error:
            raise InputError(self._path, error.strerror or str(error)) from error
        except cv2.error as error:
            ends = f"from {', '.join(self._shapes)} to {', '.join(self._outputs)}"
            raise InputError(self._path, f"not an ONNX network {ends}") from error
        return run if self._device == CPU else _accelerated(self._device, self._path, self._shapes, outputs)


def check_device(device: str) -> None:
    if device != CPU:
        from eyeline import accelerators  # the default never waits for them

        accelerators.check(device)


def _accelerated(device: str, path: Path, shapes: dict[str, tuple[int, ...]], outputs: Sequence[str] | None) -> _Run:
    from eyeline import accelerators

    return accelerators.open_network(device, path, shapes, outputs)
