"""A hit in plain words, for the terminal, CSV, reports and the search page alike."""

from collections.abc import Mapping
from typing import Any

from .options import DUPLICATE_DISTANCE

CLOSE_CHANCE = 1e-4

_PARTS = {
    "initial": "initial of {}",
    "silhouette": "silhouette of {}",
    "inside": "device inside a frame in {}",
    "group": "one element of {}",
    "colour": "one colour of {}",
}
_WORDS = {
    "same": "same wording, {1}",
    "joined or split": "{} is {}, joined or split",
    "swapped": "{} is {} in another order",
    "written out": "{} is {} written another way",
    "one letter apart": "{} is one letter from {}",
    "sounds alike": "{} sounds like {}",
    "contains": "one of {} and {} contains the other",
    "same start": "{} starts like {}",
    "same ending": "{} ends like {}",
    "spelled alike": "{} is spelled much like {}",
    "same shapes": "lettering of like shapes",
}
_LEAST_TURN = 5  # degrees
_SOME_CHANCE = 2e-3


def reason(hit: Mapping[str, Any]) -> str:
    """Such as "device inside a frame in the query, reversed; “SANAFOR” sounds like “ZANAPHOR”".

    Empty for a hit that says nothing of why.
    """
    grounds = {
        "shape": ", ".join(filter(None, _match_in_words(hit.get("match")))),
        "wording": _wording_in_words(hit.get("wording")),
    }
    owners = {"query_page": "the query", "page": "this mark"}
    pages = [f"page {hit[name]} of {owner}" for name, owner in owners.items() if hit.get(name)]
    why = "; ".join(filter(None, (grounds.get(str(name)) for name in hit.get("by", ["shape"]))))
    return ", ".join(filter(None, [why, *pages]))


def shows_shape(hit: Mapping[str, Any]) -> bool:
    """Whether the parts in the hit's `match` are a reason for it, and so worth outlining."""
    return "shape" in hit.get("by", ["shape"])


def _wording_in_words(wording: Mapping[str, Any] | None) -> str:
    if not wording:
        return ""
    told = ", and ".join(
        _WORDS.get(match["how"], "{} and {}").format(f"“{match['query']}”", f"“{match['mark']}”")
        for match in wording["matches"]
    )
    sides = {"query_source": "the query", "source": "this mark"}
    read = [owner for name, owner in sides.items() if wording.get(name) == "read"]
    source = f" (as read from {read[0] if len(read) == 1 else 'the pictures'})" if read else ""
    return told + source if told else ""


def _match_in_words(match: Mapping[str, Any] | None) -> list[str]:
    if not match:
        return []
    if match.get("channel") == "tree":
        words = ["similar pieces, rearranged"]
    else:
        words = [_parts(match.get("query_part"), match.get("part"))]
    if match.get("channel") == "outline":
        words.append("by outline")
    words += [change for change in ("reversed", "mirrored") if match.get(change)]
    words.append(_turn(match.get("rotation") or 0))
    if match.get("skewed"):
        words.append("stretched or slanted")
    return words


def likeness(hit: Mapping[str, Any]) -> str:
    """One of four grades. Empty without a `chance`, as bare distances have no common scale."""
    if hit.get("chance") is None:
        return ""
    if hit["distance"] < DUPLICATE_DISTANCE:
        return "near copy"
    if hit["chance"] <= CLOSE_CHANCE:
        return "close"
    return "some likeness" if hit["chance"] <= _SOME_CHANCE else "remote"


def odds(hit: Mapping[str, Any]) -> str:
    """The `chance`, such as "1 in 12,000"."""
    if not hit.get("chance"):
        return ""
    return f"1 in {float(format(1 / max(hit['chance'], 1e-12), '.2g')):,.0f}"


def _parts(ours: str | None, theirs: str | None) -> str:
    owners = {"both": ours} if ours == theirs else {"the query": ours, "this mark": theirs}
    named = [_PARTS[kind].format(owner) for owner, kind in owners.items() if kind in _PARTS]
    return " against ".join(named) or "whole mark"


def _turn(clockwise: float) -> str:
    degrees = (round(clockwise) + 180) % 360 - 180
    if abs(degrees) < _LEAST_TURN:
        return ""
    sense = "" if degrees == -180 else " clockwise" if degrees > 0 else " anticlockwise"
    return f"turned {abs(degrees)} degrees{sense}"
