"""Turn MediaPipe's .tflite files into ONNX. It knows only the operators and options that those files use.

LiteRT's images are NHWC, and ONNX's are NCHW. Every tensor of four axes is NCHW inside the graph, and NHWC at its ends.
"""

from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

_NCHW, _NHWC = [0, 3, 1, 2], [0, 2, 3, 1]
_OPERATORS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_TYPES = {schema.TensorType.FLOAT32: "<f4", schema.TensorType.FLOAT16: "<f2", schema.TensorType.INT32: "<i4"}
_ACTIVATIONS = {schema.ActivationFunctionType.NONE: None, schema.ActivationFunctionType.RELU: "Relu"}


def to_onnx(content: bytes) -> onnx.ModelProto:
    return _Translation(schema.ModelT.InitFromPackedBuf(content, 0)).model()


class _Translation:
    def __init__(self, lite: Any) -> None:
        self._lite = lite
        (self._graph,) = lite.subgraphs
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        # By LiteRT's index: a constant's array, or the name of what is computed.
        self._values: dict[int, Any] = {
            index: _constant(tensor, data)
            for index, tensor in enumerate(self._graph.tensors)
            if (data := lite.buffers[tensor.buffer].data) is not None and len(data)
        }

    def model(self) -> onnx.ModelProto:
        (image,) = self._graph.inputs
        inputs, outputs = [self._port(image)], [self._port(index) for index in self._graph.outputs]
        self._values[image] = self._node("Transpose", inputs[0].name, perm=_NCHW)
        for operator in self._graph.operators:
            value = self._translate(operator)
            if activation := _ACTIVATIONS[getattr(operator.builtinOptions, "fusedActivationFunction", 0)]:
                value = self._node(activation, value)
            self._values[operator.outputs[0]] = value
        for index, port in zip(self._graph.outputs, outputs, strict=True):
            self._nodes.append(helper.make_node("Identity", [self._channels_last(index)], [port.name]))
        graph = helper.make_graph(self._nodes, "tflite", inputs, outputs, self._weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])

    def _translate(self, operator: Any) -> Any:
        code = self._lite.operatorCodes[operator.opcodeIndex]
        kind = _OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
        x, *rest = (self._values[index] for index in operator.inputs)
        options, before, after = (
            operator.builtinOptions,
            self._shape(operator.inputs[0]),
            self._shape(operator.outputs[0]),
        )
        match kind:
            case "DEQUANTIZE" | "DENSIFY":
                return x  # done as the constant was read
            case "CONV_2D":
                return self._node(
                    "Conv", x, rest[0].transpose(_NCHW), rest[1], **_window(options, rest[0].shape[1:3], before, after)
                )
            case "DEPTHWISE_CONV_2D":
                window = _window(options, rest[0].shape[1:3], before, after)
                return self._node("Conv", x, rest[0].transpose(3, 0, 1, 2), rest[1], group=before[3], **window)
            case "MAX_POOL_2D":
                return self._node(
                    "MaxPool", x, **_window(options, (options.filterHeight, options.filterWidth), before, after)
                )
            case "ADD":
                return self._node("Add", x, *rest)
            case "RELU":
                return self._node("Relu", x)
            case "PRELU":
                return self._node("PRelu", x, rest[0].reshape(1, -1, 1, 1))
            case "PAD":
                return self._node("Pad", x, rest[0][_NCHW].T.ravel())
            case "RESIZE_BILINEAR" if options.halfPixelCenters:
                return self._node("Resize", x, "", "", np.array(after, np.int64)[_NCHW], mode="linear")
            case "DEPTH_TO_SPACE":
                return self._node("DepthToSpace", x, blocksize=options.blockSize)
            case "RESHAPE" if len(after) != 4:
                return self._node("Reshape", self._channels_last(operator.inputs[0]), np.array(after, np.int64))
            case "CONCATENATION" if len(after) != 4:
                return self._node("Concat", x, *rest, axis=options.axis)
        raise NotImplementedError(f"no translation of this {kind}")

    def _node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._weight(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [name := f"{kind}_{len(self._nodes)}"], **attributes))
        return name

    def _weight(self, values: Any) -> str:
        self._weights.append(numpy_helper.from_array(values, name := f"weight_{len(self._weights)}"))
        return name

    def _channels_last(self, index: int) -> str:
        name: str = self._values[index]
        return self._node("Transpose", name, perm=_NHWC) if len(self._shape(index)) == 4 else name

    def _port(self, index: int) -> onnx.ValueInfoProto:
        name = self._graph.tensors[index].name.decode()
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, self._shape(index))

    def _shape(self, index: int) -> list[int]:
        return [int(length) for length in self._graph.tensors[index].shape]


def _constant(tensor: Any, data: Any) -> Any:
    stored = np.frombuffer(data, _TYPES[tensor.type])
    values = stored.astype(np.float32 if stored.dtype.kind == "f" else np.int64)
    if not tensor.sparsity:
        return values.reshape(tensor.shape)
    last = tensor.sparsity.dimMetadata[-1]  # compressed sparse rows, along the last axis
    counts = np.diff(last.arraySegments.values)
    dense = np.zeros((len(counts), tensor.shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(counts)), counts), last.arrayIndices.values] = values
    return dense.reshape(tensor.shape)


def _window(options: Any, kernel: tuple[int, int], before: list[int], after: list[int]) -> dict[str, Any]:
    """A sliding window, with the padding that gives the shape `after`. An odd pixel goes at the end."""
    strides = [options.strideH, options.strideW]
    padding = np.maximum((np.array(after[1:3]) - 1) * strides + kernel - before[1:3], 0)
    return {"kernel_shape": kernel, "strides": strides, "pads": [*(padding // 2), *(padding - padding // 2)]}
