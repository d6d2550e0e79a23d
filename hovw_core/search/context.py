"""What every hit of a search says about the search itself, so that a report need not guess."""

from dataclasses import fields
from typing import Any

from ..index.snapshot import Snapshot
from .options import SearchOptions


def search_context(snapshot: Snapshot, options: SearchOptions) -> dict[str, Any]:
    """A hit's `settings` and `searched`. Indexes of the same marks give the same, so no date."""
    allowed = snapshot.select(options.where, options.after_key)
    searched: dict[str, Any]
    searched = {"marks": snapshot.count if allowed is None else len(allowed), "of": snapshot.count}
    if allowed is not None and allowed.notices:
        searched["notices"] = list(allowed.notices)
    if not snapshot.state.complete:
        searched["unfinished"] = True
    return {"settings": _settings(options), "searched": searched}


def _settings(options: SearchOptions) -> dict[str, Any]:
    """`k`, and the options that are not at their defaults."""
    values = ((field, getattr(options, field.name)) for field in fields(options))
    return {"k": options.k or "all"} | {
        field.name: value for field, value in values if value != field.default and field.name != "k"
    }
