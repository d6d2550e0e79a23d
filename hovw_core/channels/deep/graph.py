"""Transformer layers as an ONNX graph, in 32-bit floats or with 8-bit products.

Tokens are (pictures, tokens, width) throughout.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ..protocol import Floats

HEAD_WIDTH = 64

_RUNTIME = "com.microsoft"  # the operators that ONNX Runtime adds to the standard
_OPSETS = {"": 21, _RUNTIME: 1}
_EPSILON = 1e-6
_SMOOTHING = 0.75  # how much of a feature's spread moves from the tokens into the weights

Value = str | NDArray[Any]  # a node's output, or a constant


class Affine(NamedTuple):
    """A linear layer, whose weight is (outputs, inputs), or a layer norm."""

    weight: Floats
    bias: Floats


class Layer(NamedTuple):
    first_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    mixed: Affine
    second_norm: Affine
    widened: Affine
    narrowed: Affine


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, op: str, *inputs: Value, **attributes: Any) -> str:
        return self.several(1, op, *inputs, **attributes)[0]

    def several(self, count: int, op: str, *inputs: Value, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{op}{len(self._nodes)}.{number}" for number in range(count)]
        self._nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs

    def to_bytes(self, inputs: Mapping[str, int], outputs: Sequence[str]) -> bytes:
        """`inputs` gives the width of each one's tokens."""
        given = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None, width])
            for name, width in inputs.items()
        ]
        wanted = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "hovw", given, wanted, self._constants)
        opsets = [helper.make_opsetid(*each) for each in _OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return bytes(model.SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


class Steps:
    """Adds a transformer's steps to a graph, in floats."""

    def __init__(self, graph: Graph, gelu: str = "tanh") -> None:
        self.add, self._gelu = graph, gelu
        self.normed: list[str] = []  # the outputs whose spread `EightBitSteps` must know

    def layers(self, tokens: str, layers: Iterable[Layer]) -> str:
        for layer in layers:
            heads = len(layer.query.bias) // HEAD_WIDTH
            three = zip(layer.query, layer.key, layer.value, strict=True)
            found = self.normed_linear(tokens, layer.first_norm, Affine(*map(np.concat, three)))
            parts = self.add.several(3, "Split", found, axis=2, num_outputs=3)
            attended = self.add("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)
            tokens = self.add("Add", tokens, self.linear(attended, layer.mixed))
            tokens = self.fed_forward(tokens, layer.second_norm, layer.widened, layer.narrowed)
        return tokens

    def fed_forward(self, tokens: str, norm: Affine, widened: Affine, narrowed: Affine) -> str:
        wide = self.add("Gelu", self.normed_linear(tokens, norm, widened), approximate=self._gelu)
        return self.add("Add", tokens, self.narrowing(wide, narrowed))

    def norm(self, tokens: str, norm: Affine) -> str:
        return self.add("LayerNormalization", tokens, *norm, epsilon=_EPSILON)

    def linear(self, tokens: str, layer: Affine) -> str:
        return self.add("Add", self.add("MatMul", tokens, layer.weight.T), layer.bias)

    def normed_linear(self, tokens: str, norm: Affine, layer: Affine) -> str:
        self.normed.append(self.norm(tokens, norm))
        return self.linear(self.normed[-1], layer)

    def narrowing(self, wide: str, layer: Affine) -> str:
        return self.linear(wide, layer)


class EightBitSteps(Steps):
    """Products of 8-bit numbers. A few features and tokens are a hundred times the usual size, and
    would leave no levels for the rest, so both are evened out first.

    `usual` is (layer norms, 2, width): the mean and spread of each norm's output on real marks.
    """

    def __init__(self, graph: Graph, usual: Floats) -> None:
        super().__init__(graph)
        self._usual = iter(usual)

    def linear(self, tokens: str, layer: Affine) -> str:
        levels, steps = in_eight_bits(layer.weight)
        inputs = tokens, levels.T, steps, np.zeros(len(steps), np.int8), layer.bias
        return self.add("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME)

    def normed_linear(self, tokens: str, norm: Affine, layer: Affine) -> str:
        mean, spread = next(self._usual)
        reach = np.linalg.norm(layer.weight, axis=0)
        scale = (spread + _EPSILON) ** _SMOOTHING / (reach + _EPSILON) ** (1 - _SMOOTHING)
        evened = self.norm(tokens, Affine(norm.weight / scale, (norm.bias - mean) / scale))
        return self.linear(evened, Affine(layer.weight * scale, layer.bias + layer.weight @ mean))

    def narrowing(self, wide: str, layer: Affine) -> str:
        add = self.add
        peaks = add("Max", add("ReduceMax", wide, np.array([2])), np.ones(1, np.float32))
        unbiased = layer._replace(bias=np.zeros_like(layer.bias))
        found = self.linear(add("Mul", wide, add("Reciprocal", peaks)), unbiased)
        return add("Add", add("Mul", found, peaks), layer.bias)


def in_eight_bits(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each row's levels and step. Without VNNI a processor adds two neighbouring products in 16
    bits. No two neighbouring levels add up to over 128, so every processor gets the same sums."""
    pairs = np.abs(weight[:, ::2] + weight[:, 1::2])
    steps = np.maximum(np.abs(weight).max(axis=1), pairs.max(axis=1)) / 127 + np.float32(1e-12)
    return np.rint(weight / steps[:, None]).astype(np.int8), steps
