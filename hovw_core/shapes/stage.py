"""The shapes stage: a mask in, its objects and holes out."""

from typing import Any

from ..errors import BadImageError, BadRecordError
from ..params import ShapeParams
from ..records.runs import decode_layer
from ..records.schema import Record, require_stage
from ..records.staging import at_stage
from .borders import trace


def extract_shapes(record: Record, params: ShapeParams) -> Record:
    """Replace `layers` by the `shapes` of the ink. A busy picture keeps its largest."""
    require_stage(record, "binarize", "layers")
    layers = record["layers"]
    if not (isinstance(layers, list) and layers):
        raise BadRecordError('field "layers" must list at least the ink; run hovw-binarize again')
    mask = decode_layer(layers[0])
    shapes, left_out = trace(mask, params.min_area, params.max_shapes)
    if not shapes:
        raise BadImageError("the mask has no ink")
    added: dict[str, Any] = {"canvas": [mask.shape[1], mask.shape[0]], "shapes": shapes}
    if left_out:
        note = f"busy picture: kept the {len(shapes)} largest of {len(shapes) + left_out:,} shapes"
        added["notes"] = [*record.get("notes", ()), note]
    return at_stage(record, "shapes", added, "layers")
