"""Moving a record on by one stage."""

from collections.abc import Mapping
from typing import Any

from .schema import STAGES, Record

# What each stage after binarising adds, under either preset.
STAGE_FIELDS = {
    "shapes": ("canvas", "shapes", "parts", "layer_shapes"),
    "features": ("features",),
    "words": ("words", "codebook", "centres", "spacing", "nodes", "signature"),
    "tree": ("tree",),
    "cluster": ("cluster", "clusters"),
}

_LATER_FIELDS = {
    stage: frozenset(name for later in STAGES[position + 1 :] for name in STAGE_FIELDS[later])
    for position, stage in enumerate(STAGES)
}


def at_stage(record: Record, stage: str, added: Mapping[str, Any], *dropped: str) -> Record:
    """A new record at `stage`. If it had gone further before, those fields are stale and go."""
    gone = _LATER_FIELDS[stage].union(dropped)
    kept = {name: value for name, value in record.items() if name not in gone}
    return {**kept, **added, "stage": stage}
