"""Run the same networks through another runtime, on an accelerator. The default device, `cpu`, never comes here."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from eyeline.accelerators.intel import OpenVino
from eyeline.accelerators.nvidia import OnnxRuntime
from eyeline.accelerators.runtime import AbsentError, Compiled, Device, Network, Source
from eyeline.errors import EyelineError, InputError
from eyeline.extras import MissingError

DEVICES: dict[str, Device] = {
    "openvino-gpu": OpenVino("GPU"),
    "openvino-npu": OpenVino("NPU"),
    "openvino-cpu": OpenVino("CPU"),
    "cuda": OnnxRuntime("CUDA"),
    "tensorrt": OnnxRuntime("Tensorrt", "CUDA"),
    "onnxruntime-cpu": OnnxRuntime("CPU"),
}
# Threads start together, and each would compile its own copy.
_COMPILING = threading.Lock()


def present() -> list[str]:
    """The devices that this computer has, with the extras that are installed."""
    return ["cpu", *(device for device in DEVICES if not _absence(device))]


def check(device: str) -> None:
    """Raise unless this computer has the device."""
    if device != "cpu" and (cause := _absence(device)):
        raise EyelineError(f"device {device!r} is not here: {cause}. This computer has {', '.join(present())}")


def open_network(device: str, path: Path, shapes: dict[str, tuple[int, ...]], outputs: Sequence[str] | None) -> Network:
    """A network for one thread at a time. All that are opened from one file share its compiled form.

    `shapes` names an ONNX file's inputs, and it gives those of the `outputs` that it has. A .tflite file has no
    `shapes`: it takes its one input under the name "", and gives all its outputs.
    """
    check(device)
    try:
        source = Source(path, path.read_bytes(), tuple(shapes.items()), None if outputs is None else tuple(outputs))
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    with _COMPILING:
        compiled = _compiled(device, source)
    return compiled()


@lru_cache(maxsize=32)
def _compiled(device: str, source: Source) -> Compiled:
    try:
        compiled = DEVICES[device].compile(source)
        if source.shapes:  # a user's network may fail only when it runs
            compiled()({name: np.zeros(shape, np.float32) for name, shape in source.shapes})
    except EyelineError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        cause = str(error).strip().rpartition("\n")[2]  # both runtimes end with the cause
        raise InputError(source.path, f"{device} cannot run it as {source}: {cause}") from error
    return compiled


@lru_cache(maxsize=32)
def _absence(device: str) -> str | None:
    if device not in DEVICES:
        return f"the names are cpu, {', '.join(DEVICES)}"
    try:
        DEVICES[device].probe()
    except (AbsentError, MissingError) as error:
        return str(error)
    return None
