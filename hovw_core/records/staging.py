"""Moving a record on by one stage."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

from .schema import STAGES, Record

Stage = TypeVar("Stage", bound=Callable[..., Record])

# What each stage after binarising adds, under either preset.
STAGE_FIELDS = {
    "shapes": ("canvas", "shapes", "parts", "layer_shapes"),
    "features": ("features",),
    "words": ("words", "codebook", "centres", "spacing", "nodes", "signature"),
    "tree": ("tree",),
    "cluster": ("cluster", "clusters"),
}
DESCRIBING_FIELDS = tuple(name for names in STAGE_FIELDS.values() for name in names)

_LATER_FIELDS = {
    stage: frozenset(name for later in STAGES[position + 1 :] for name in STAGE_FIELDS[later])
    for position, stage in enumerate(STAGES)
}


def at_stage(record: Record, stage: str, added: Mapping[str, Any], *dropped: str) -> Record:
    """A new record at `stage`. If it had gone further before, those fields are stale and go."""
    gone = _LATER_FIELDS[stage].union(dropped)
    kept = {name: value for name, value in record.items() if name not in gone}
    return {**kept, **added, "stage": stage}


def each_page(stage: Stage) -> Stage:
    """Make a stage work on a record's further `pages` too, and pass a mark with no picture on.

    The keyword argument `known`, where stages share their work, is the first page's.
    """

    @wraps(stage)
    def run(record: Record, *arguments: Any, **named: Any) -> Record:
        if "stage" not in record:
            return record
        done = stage(record, *arguments, **named)
        if "pages" not in record:
            return done
        named.pop("known", None)
        if all(page["stage"] == record["stage"] for page in record["pages"]):
            return done | {"pages": [stage(p, *arguments, **named) for p in record["pages"]]}
        note = "only one page is compared: a stage of your own left `pages` behind"
        others = {name: value for name, value in done.items() if name != "pages"}
        return others | {"notes": [*done.get("notes", ()), note]}

    return cast(Stage, run)
