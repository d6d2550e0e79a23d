"""The features stage: a vector for each shape."""

from typing import Any

from ..params import check_shape_count
from ..records.schema import Record, require_stage
from ..records.staging import at_stage, each_page
from ..shapes.borders import read_shapes
from ..shapes.layer import Layers
from .vector import shape_features


@each_page
def extract_features(record: Record, *, known: Layers | None = None) -> Record:
    """Add `features`, one row of 29 for each of the record's shapes."""
    require_stage(record, "shapes", "shapes")
    shapes = known["ink"].shapes if known else read_shapes(record["shapes"])
    check_shape_count(len(shapes.parent))
    added: dict[str, Any] = {"features": shape_features(shapes)}
    return at_stage(record, "features", added)
