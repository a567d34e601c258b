"""A small builder for ONNX graphs that use onnxruntime's fused operators."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from voicelab.modelserver.conversion.checkpoint import Weights

# The name of a value in the graph ("" skips an optional input), or a constant.
Operand = str | NDArray[Any]
RUNTIME_DOMAIN = "com.microsoft"


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="model")

    def input(self, name: str, dtype: type[np.generic], shape: list[int | str]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, value: str) -> None:
        """Give the result of a node a public name. Nothing else may read that result."""
        for node in self._graph.node:
            node.output[:] = [name if output == value else output for output in node.output]
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operator: str, *operands: Operand, outputs: int, domain: str = "", **attributes: Any) -> list[str]:
        inputs = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        names = [f"{operator}{len(self._graph.node)}.{index}" for index in range(outputs)]
        self._graph.node.append(helper.make_node(operator, inputs, names, domain=domain, **attributes))
        return names

    def standard(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.node(operator, *operands, outputs=1, **attributes)[0]

    def fused(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self.node(operator, *operands, outputs=1, domain=RUNTIME_DOMAIN, **attributes)[0]

    def positions(self, value: str, start: int, stop: int) -> str:
        """A slice along the sequence of a (batch, sequence, width) value."""
        return self.standard("Slice", value, integers(start), integers(stop), integers(1))

    def integer_linear(self, value: str, weight: Weights, bias: Weights | None = None) -> str:
        """`value @ weight.T + bias` in 8-bit integers, with one scale for all of `value`."""
        # Seven bits: AVX2 adds pairs of products in 16 bits, which full-range weights would saturate.
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 64
        rounded = np.rint(weight.T / scales).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", value, rounded, scales, "", "" if bias is None else bias)

    def save(self, path: Path) -> None:
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        # Weights in a file of their own are mapped into memory rather than parsed and copied.
        onnx.save_model(model, path, save_as_external_data=True, location=f"{path.name}.data")
