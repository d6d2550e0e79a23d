"""The published networks as ONNX graphs, made from their weights alone."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from ..protocol import Floats
from .graph import HEAD_WIDTH, Affine, EightBitSteps, Graph, Layer, Steps
from .sources import Weights

_DEPTH = 12
_SIGLIP_LAYER = (
    "layer_norm1",
    *(f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")),
    "layer_norm2",
    "mlp.fc1",
    "mlp.fc2",
)
_DINOV2_LAYER = (
    "norm1",
    *(f"attention.attention.{name}" for name in ("query", "key", "value")),
    "attention.output.dense",
    "norm2",
    "mlp.fc1",
    "mlp.fc2",
)
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def siglip_vision(
    weights: Weights, across: int, usual: Floats | None, measuring: bool = False
) -> bytes:
    """From the `patches` of one square picture, `across` to a side, to its pooled output and its
    patch tokens. With `usual` the layers work in 8 bits; `measuring` adds what that is made of."""
    graph = Graph()
    floats = Steps(graph)
    steps = Steps(graph) if usual is None else EightBitSteps(graph, usual)
    patches = _from_grey(_affine(weights, "vision_model.embeddings.patch_embedding"), 0.5, 0.5)
    positions = _resized(weights["vision_model.embeddings.position_embedding.weight"], across)
    tokens = graph("Add", floats.linear("patches", patches), positions)
    tokens = steps.layers(tokens, _layers(weights, "vision_model.encoder.layers", _SIGLIP_LAYER))
    tokens = floats.norm(tokens, _affine(weights, "vision_model.post_layernorm"))
    outputs = [_pooled(floats, tokens, weights), tokens, *(steps.normed if measuring else ())]
    return graph.to_bytes({"patches": patches.weight.shape[1]}, outputs)


def siglip_text(weights: Weights) -> bytes:
    """From the embeddings of a text's 64 `tokens`, to its vector."""
    graph = Graph()
    steps, positions = Steps(graph), weights["text_model.embeddings.position_embedding.weight"]
    layers = _layers(weights, "text_model.encoder.layers", _SIGLIP_LAYER)
    tokens = steps.layers(graph("Add", "tokens", positions), layers)
    last = graph("Gather", tokens, np.array([len(positions) - 1]), axis=1)
    last = steps.norm(last, _affine(weights, "text_model.final_layer_norm"))
    vector = steps.linear(last, _affine(weights, "text_model.head"))
    return graph.to_bytes({"tokens": positions.shape[1]}, [vector])


def dinov2(weights: Weights, across: int) -> bytes:
    """From the `patches` of one square picture, `across` to a side, to its class token and then
    its patch tokens."""
    graph = Graph()
    steps = Steps(graph, gelu="none")
    projection = _affine(weights, "embeddings.patch_embeddings.projection")
    patches = _from_grey(projection, _IMAGENET_MEAN, _IMAGENET_SPREAD)
    own, learned = np.split(weights["embeddings.position_embeddings"], [1], axis=1)
    tokens = graph("Add", steps.linear("patches", patches), _resized(learned[0], across))
    tokens = graph("Concat", weights["embeddings.cls_token"] + own, tokens, axis=1)
    layers = _layers(weights, "encoder.layer", _DINOV2_LAYER)
    tokens = steps.layers(tokens, (_scaled(each, weights, n) for n, each in enumerate(layers)))
    tokens = steps.norm(tokens, _affine(weights, "layernorm"))
    return graph.to_bytes({"patches": patches.weight.shape[1]}, [tokens])


def _affine(weights: Weights, name: str) -> Affine:
    return Affine(weights[f"{name}.weight"], weights[f"{name}.bias"])


def _layers(weights: Weights, prefix: str, names: tuple[str, ...]) -> Iterator[Layer]:
    for number in range(_DEPTH):
        yield Layer(*(_affine(weights, f"{prefix}.{number}.{name}") for name in names))


def _resized(positions: Floats, across: int) -> Floats:
    """The (tokens, width) embeddings of a square's positions, for another number of patches."""
    side = round(len(positions) ** 0.5)
    planes = positions.T.reshape(-1, side, side)
    resized = [cv2.resize(each, (across, across), interpolation=cv2.INTER_CUBIC) for each in planes]
    return np.array(resized, np.float32).reshape(len(planes), -1).T


def _from_grey(projection: Affine, mean: float | Floats, spread: float | Floats) -> Affine:
    """A projection of normalised (3, side, side) patches, as one of plain grey levels."""
    weight = projection.weight / spread
    bias = projection.bias - (weight * mean).sum(axis=(1, 2, 3))
    return Affine(weight.sum(axis=1).reshape(len(weight), -1), bias)


def _scaled(layer: Layer, weights: Weights, number: int) -> Layer:
    """With DINOv2's scale after each half of a layer folded into the step before it."""
    scaled: Mapping[str, Affine] = {
        field: Affine(step.weight * scale[:, None], step.bias * scale)
        for half, field, step in ((1, "mixed", layer.mixed), (2, "narrowed", layer.narrowed))
        for scale in [weights[f"encoder.layer.{number}.layer_scale{half}.lambda1"]]
    }
    return layer._replace(**scaled)


def _pooled(steps: Steps, tokens: str, weights: Weights) -> str:
    """Attention with one fixed query. So the keys' projection folds into that query, and the
    values' is applied to each head's mean instead of to every token."""
    add, head = steps.add, "vision_model.head"
    query, key, value = np.split(weights[f"{head}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(weights[f"{head}.attention.in_proj_bias"], 3)
    asked = (query @ weights[f"{head}.probe"].ravel() + query_bias) / HEAD_WIDTH**0.5
    by_head = -1, HEAD_WIDTH, len(asked)
    scores = add("MatMul", tokens, (asked[:, None] * key).reshape(by_head).sum(axis=1).T)
    means = add("MatMul", add("Transpose", add("Softmax", scores, axis=1), perm=[0, 2, 1]), tokens)
    means = add("Transpose", means, perm=[1, 0, 2])
    values = add("MatMul", means, value.reshape(by_head).swapaxes(1, 2))
    joined = add("Add", add("Reshape", values, np.array([1, 1, -1])), value_bias)
    mixed = steps.linear(joined, _affine(weights, f"{head}.attention.out_proj"))
    rest = (_affine(weights, f"{head}.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2"))
    return steps.fed_forward(mixed, *rest)
