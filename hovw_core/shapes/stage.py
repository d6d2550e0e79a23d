"""The shapes stage: a mask in, its objects and holes out."""

from collections.abc import Iterator
from typing import Any

from ..errors import BadImageError, BadRecordError
from ..params import ShapeParams
from ..presets import PRESETS
from ..records.runs import decode_layer
from ..records.schema import Record, require_stage
from ..records.staging import at_stage, each_page
from .borders import trace
from .closure import Mask, implied_layers
from .layer import Layer, Layers
from .parts import part_fields

MAX_LAYERS = 8


@each_page
def extract_shapes(record: Record, params: ShapeParams, *, known: Layers | None = None) -> Record:
    """Replace `layers` by the ink's `shapes` and, under the default preset, the mark's `parts`.

    A busy picture keeps its largest shapes. The layers that were traced are added to `known`.
    """
    require_stage(record, "binarize", "layers")
    layers = record["layers"]
    if not (isinstance(layers, list) and layers):
        raise BadRecordError('field "layers" must list at least the ink; run hovw-binarize again')
    mask = decode_layer(layers[0])
    shapes, left_out = trace(mask, params.min_area, params.max_shapes)
    if not shapes:
        raise BadImageError("the mask has no ink")
    added: dict[str, Any] = {"canvas": [mask.shape[1], mask.shape[0]], "shapes": shapes}
    if PRESETS[record["preset"]].finds_parts:
        traced = [Layer("ink", shapes), *_other_layers(mask, shapes, layers[1:], params)]
        added |= part_fields(traced)
        if known is not None:
            known |= {layer.name: layer for layer in traced}
    if left_out:
        note = f"busy picture: kept the {len(shapes)} largest of {len(shapes) + left_out:,} shapes"
        added["notes"] = [*record.get("notes", ()), note]
    return at_stage(record, "shapes", added, "layers")


def _other_layers(
    ink: Mask, shapes: list[dict[str, Any]], entries: list[Any], params: ShapeParams
) -> Iterator[Layer]:
    if len(entries) >= MAX_LAYERS:
        raise BadRecordError(f"a record may have at most {MAX_LAYERS} layers")
    masks = dict(implied_layers(ink, shapes))
    for entry in entries:
        mask, name = decode_layer(entry), entry.get("name")
        if mask.shape != ink.shape or not isinstance(name, str) or name in ("ink", *masks):
            raise BadRecordError("each layer needs a name of its own, and the size of the ink")
        masks[name] = mask
    for name, mask in masks.items():
        if traced := trace(mask, params.min_area, params.max_shapes)[0]:
            yield Layer(name, traced)
