"""NVIDIA's GPUs, through ONNX Runtime, which must be kept from falling back to the CPU."""

import io
import os
import warnings
from contextlib import redirect_stdout
from functools import cache
from typing import Any

import numpy as np

from eyeline.accelerators.runtime import AbsentError, Compiled, Source
from eyeline.extras import need

_OPTIONS = {"CUDA": {"use_tf32": "0"}}  # TF32 keeps only 10 of a factor's 23 bits
_FATAL = 4


@cache
def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as it starts, before the call below could act
    runtime = need("onnxruntime", "cuda")
    runtime.disable_telemetry_events()  # Windows ignores the variable
    runtime.set_default_logger_severity(_FATAL)  # what matters is raised
    if "CUDAExecutionProvider" in runtime.get_available_providers():
        os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # TensorRT has no option for it
        with redirect_stdout(io.StringIO()):  # it prints advice, where a table may be going
            runtime.preload_dlls()  # CUDA's libraries, if pip installed them
    return runtime


class OnnxRuntime:
    def __init__(self, *providers: str) -> None:
        """Each of the `providers` gets the operators that those before it left."""
        self._name = providers[0].replace("Tensorrt", "TensorRT")
        self._providers = {f"{name}ExecutionProvider": _OPTIONS.get(name, {}) for name in providers}

    def probe(self) -> None:
        # A build lists its providers whether or not they can start, so only a session tells.
        if not set(self._providers) <= set(_runtime().get_available_providers()):
            raise AbsentError(f"this ONNX Runtime was built without {self._name}; the `cuda` extra has one with it")
        onnx = need("onnx", "cuda")
        model = onnx.parser.parse_model(
            '<ir_version: 8, opset_import: ["": 13]> g (float[1] x) => (float[1] y) {y = Relu(x)}'
        )
        try:
            self._session(model.SerializeToString()).run(None, {"x": np.zeros(1, np.float32)})
        except Exception as error:  # its errors have no narrower base
            raise AbsentError(f"ONNX Runtime cannot start {self._name}: no GPU, driver or libraries") from error

    def compile(self, source: Source) -> Compiled:
        from eyeline.accelerators.tflite import to_onnx  # needs the extra

        content = to_onnx(source.content).SerializeToString() if source.lite else source.content
        try:
            session = self._session(content, whole=self._name != "CPU")
        except _runtime().capi.onnxruntime_pybind11_state.Fail:
            session = self._session(content)
            warnings.warn(f"{source.path}: {self._name} leaves some of its operators to the CPU", stacklevel=1)
        outputs = source.chosen([output.name for output in session.get_outputs()])
        first = session.get_inputs()[0]
        ports = {name: (name, shape) for name, shape in source.shapes} or {"": (first.name, first.shape)}

        def run(inputs: dict[str, Any]) -> list[Any]:
            feed = {
                ports[key][0]: np.asarray(values, np.float32).reshape(ports[key][1]) for key, values in inputs.items()
            }
            return [np.asarray(output, np.float32) for output in session.run(outputs, feed)]

        return lambda: run  # a session can be run from several threads at once

    def _session(self, content: bytes, whole: bool = False) -> Any:
        """With `whole`, it fails if any operator would be left to the CPU."""
        options = _runtime().SessionOptions()
        options.intra_op_num_threads = 1  # our own threads share the cores
        options.log_severity_level = _FATAL
        options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(whole)))
        session = _runtime().InferenceSession(content, options, list(self._providers.items()), enable_fallback=False)
        # A provider whose libraries do not load is dropped with only a line in the log, even so.
        if not set(self._providers) <= set(session.get_providers()):
            raise AbsentError(f"ONNX Runtime cannot start {self._name}")
        return session
