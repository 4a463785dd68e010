"""The network as an ONNX graph on bytes, built from its weights.

Tensors are (1, rows, columns, channels). ONNX's convolution wants channels first, but ONNX Runtime's kernel
wants them last, so it removes every transposition here.
"""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from passerby.detection.convnet.layers import BLOCK, INPUT_STRIDE, INPUTS, STRIDE, Layer
from passerby.detection.convnet.weights import Quantised, Weights

_ZERO = np.uint8(0)


def build_graph(weights: Weights, with_last: bool = True) -> bytes:
    """It takes `maps`, and for each stride N a `maskN` of 255 on a sheet's patches and 0 between them.

    So each patch sees zeros around it, as if it were alone. The `answers` are int32 sums, without their bias;
    or without the last layer, the bytes that it would read.
    """
    graph, values, stride = _Graph(), "maps", INPUT_STRIDE
    results: dict[str, tuple[str, Any]] = {}
    hidden = zip(weights.layers[:-1], weights.quantised, weights.values, weights.input_steps, strict=False)
    for layer, own, stored, input_step in hidden:
        if layer.kernel != (1, 1) and stride > INPUT_STRIDE:
            values = graph.add("Min", values, f"mask{stride}")
        values, stride = (
            graph.convolve(values, layer, own, input_step, stored.steps[0]),
            stride * layer.stride,
        )
        if layer.unfolds:
            values, stride = graph.unfold(values, layer.outputs), stride // 2
        if layer.adds:
            other, step = results[layer.adds]
            terms = values, stored.steps[0], _ZERO, other, step, _ZERO, stored.steps[1], _ZERO
            values = graph.add("QLinearAdd", *terms, domain="com.microsoft")
        results[layer.name] = values, stored.steps[1]
    if with_last:
        graph.add("MatMulInteger", values, weights.quantised[-1].kernel[0, 0], output="answers")
    else:
        graph.add("Identity", values, output="answers")
    depths = {"maps": INPUTS, f"mask{STRIDE}": 1, f"mask{BLOCK}": 1}
    for name, depth in depths.items():
        sides = [{"dim_value": 1}, {}, {}, {"dim_value": depth}]
        graph.body.input.add(
            name=name, type={"tensor_type": {"elem_type": _type(np.uint8), "shape": {"dim": sides}}}
        )
    answer = {"elem_type": _type(np.int32 if with_last else np.uint8)}
    graph.body.output.add(name="answers", type={"tensor_type": answer})
    versions = [{"domain": "", "version": 17}, {"domain": "com.microsoft", "version": 1}]
    return bytes(
        _messages().ModelProto(graph=graph.body, opset_import=versions, ir_version=8).SerializeToString()
    )


@cache
def _messages() -> Any:
    """ONNX's protocol buffers without the package around them, which takes up to a second to import."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def _type(dtype: DTypeLike) -> int:
    return int(
        _messages().TensorProto.DataType.Value(np.dtype(dtype).name.upper().replace("FLOAT32", "FLOAT"))
    )


class _Graph:
    def __init__(self) -> None:
        self.body = _messages().GraphProto(name="passerby")

    def add(
        self, kind: str, *inputs: Any, output: str = "", domain: str = "", **attributes: list[int]
    ) -> str:
        """Inputs are the names of values, or constants. Returns the name of the result."""
        output, names = output or f"value{len(self.body.node)}", list(map(self._named, inputs))
        lists = [{"name": name, "type": "INTS", "ints": ints} for name, ints in attributes.items()]
        self.body.node.add(op_type=kind, domain=domain, input=names, output=[output], attribute=lists)
        return output

    def convolve(self, values: str, layer: Layer, own: Quantised, input_step: float, step: float) -> str:
        """The ReLU comes free, as a byte cannot be negative."""
        (above, below), (left, right) = layer.padding
        planes = self.add("Transpose", values, perm=[0, 3, 1, 2])
        kernel = (
            own.kernel.transpose(3, 2, 0, 1),
            own.scales.astype(np.float32),
            np.zeros(layer.outputs, np.int8),
        )
        terms = planes, np.float32(input_step), _ZERO, *kernel, np.float32(step), _ZERO, own.bias
        sums = self.add("QLinearConv", *terms, strides=[layer.stride] * 2, pads=[above, left, below, right])
        return self.add("Transpose", sums, perm=[0, 2, 3, 1])

    def unfold(self, values: str, depth: int) -> str:
        halves = self.add("Reshape", values, np.array([0, 0, 0, 2, depth // 2]))
        doubled = self.add("Mul", self.add("Shape", values), np.array([1, 2, 2, 0]))
        shape = self.add("Add", doubled, np.array([0, 0, 0, depth // 4]))
        return self.add("Reshape", self.add("Transpose", halves, perm=[0, 1, 3, 2, 4]), shape)

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        name, array = f"constant{len(self.body.initializer)}", np.asarray(value)
        self.body.initializer.add(
            name=name, dims=array.shape, data_type=_type(array.dtype), raw_data=array.tobytes()
        )
        return name
