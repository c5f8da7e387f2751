"""The one place where a network runs. Each instance belongs to one thread at a time."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from eyeline.arrays import Floats, Pixels
from eyeline.errors import InputError

MODELS = Path(__file__).with_name("models")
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


class LiteNetwork:
    """One of MediaPipe's networks: a square RGB crop in, arrays out."""

    def __init__(self, name: str, black: float = 0.0) -> None:
        """`black` is the input value of a black pixel; that of a white one is 1."""
        _swallow_greeting()
        self._interpreter = Interpreter(model_content=(MODELS / f"{name}.tflite").read_bytes(), num_threads=1)
        self._interpreter.allocate_tensors()
        (described,) = self._interpreter.get_input_details()
        self.size_px = (int(described["shape"][2]), int(described["shape"][1]))
        self._input = self._interpreter.tensor(described["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._black = black

    def __call__(self, rgb: Pixels) -> list[Floats]:
        cv2.addWeighted(rgb, (1 - self._black) / 255, rgb, 0, self._black, self._input()[0], cv2.CV_32F)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


class OnnxNetwork:
    """One of our own networks, or a user's in its place."""

    def __init__(
        self, path: Path, shapes: dict[str, tuple[int, ...]], outputs: Sequence[str], extras: Sequence[str] = ()
    ) -> None:
        """It gives the `outputs`, and then those of the `extras` that it has."""
        self._shapes = shapes
        try:
            with _muted_stderr():
                self._network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
                offered = self._network.getUnconnectedOutLayersNames()
                self._outputs = [*outputs, *(name for name in extras if name in offered)]
                self(**{name: np.zeros(shape) for name, shape in shapes.items()})
        except OSError as error:
            raise InputError(path, error.strerror or str(error)) from error
        except cv2.error as error:
            raise InputError(path, f"not an ONNX network from {', '.join(shapes)} to {', '.join(outputs)}") from error

    def __call__(self, **inputs: Floats | Pixels) -> list[Floats]:
        for name, values in inputs.items():
            self._network.setInput(values.astype(np.float32).reshape(self._shapes[name]), name)
        return [np.asarray(output, np.float32) for output in self._network.forward(self._outputs)]
