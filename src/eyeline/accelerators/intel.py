"""Intel's GPUs and NPUs, through OpenVINO, which reads both kinds of file."""

import sys
from functools import cache
from typing import Any

import numpy as np

from eyeline.accelerators.runtime import AbsentError, Compiled, Network, Source
from eyeline.extras import need

# Left alone, a GPU would compute in f16, and a recent CPU in bf16.
_F32: dict[str, object] = {"INFERENCE_PRECISION_HINT": "f32"}
_SETTINGS = {
    "GPU": _F32,
    "NPU": {},  # it has no f32
    "CPU": _F32 | {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False},  # our own threads share the cores
}


@cache
def core() -> Any:
    # OpenVINO reports its import to a server unless this module is missing. Its own switch writes to the home folder.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return need("openvino", "openvino").Core()


class OpenVino:
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def probe(self) -> None:
        if not any(name.startswith(self._kind) for name in core().available_devices):  # two are GPU.0 and GPU.1
            raise AbsentError(f"OpenVINO finds no {self._kind}, or no driver for it")

    def compile(self, source: Source) -> Compiled:
        model = core().read_model(source.path if source.lite else source.content)
        if not source.lite:
            model.reshape({name: list(shape) for name, shape in source.shapes})  # an NPU takes only fixed shapes
        compiled = core().compile_model(model, self._kind, _SETTINGS[self._kind])
        outputs = source.chosen([name for output in compiled.outputs for name in sorted(output.names)])

        def network() -> Network:
            request = compiled.create_infer_request()
            ports = {name: request.get_tensor(name) for name, _ in source.shapes} or {"": request.get_input_tensor()}

            def run(inputs: dict[str, Any]) -> list[Any]:
                for name, values in inputs.items():
                    ports[name].data[...] = values.reshape(ports[name].data.shape)
                request.infer(share_outputs=True)
                return [np.array(request.get_tensor(name).data, np.float32) for name in outputs]

            return run

        return network
