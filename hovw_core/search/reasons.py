"""A hit in plain words, for the terminal, CSV, reports and the search page alike."""

from collections.abc import Mapping
from typing import Any

from .options import DUPLICATE_DISTANCE

CLOSE_CHANCE = 1e-4
FITTING = 0.8  # the distance from a description under which a mark is said to fit it

# As a part of the mark that was found, and of the query.
_PARTS = {
    "whole": ("this mark", "yours"),
    "silhouette": ("this mark's silhouette", "the silhouette of yours"),
    "inside": ("the device inside this mark's frame", "the device inside yours"),
    "group": ("part of this mark", "part of yours"),
    "colour": ("a coloured part of this mark", "a coloured part of yours"),
    "initial": ("this mark's initial", "the initial of yours"),
}
_WORDS = {
    "same": "both have {1}",
    "joined or split": "{} is {} spaced differently",
    "swapped": "{} is {} in another order",
    "written out": "{} is {} written another way",
    "one letter apart": "{} is one letter from {}",
    "sounds alike": "{} sounds like {}",
    "contains": "{} is found in {}",
    "contained": "{} contains {}",
    "same start": "{} starts like {}",
    "same ending": "{} ends like {}",
    "spelled alike": "{} is spelled much like {}",
    "same shapes": "the lettering has similar shapes",
}
_LEAST_TURN = 5  # degrees
_SOME_CHANCE = 2e-3
_LONGEST_QUOTE = 60

GRADES = {
    "near copy": "the same or almost the same in look or, without a picture, in name",
    "close": f"at most 1 in {1 / CLOSE_CHANCE:,.0f} unrelated marks comes as close",
    "some likeness": f"at most 1 in {1 / _SOME_CHANCE:,.0f} unrelated marks comes as close",
    "remote": "no closer than many unrelated marks",
}


def reason(hit: Mapping[str, Any]) -> str:
    """Such as "part of this mark resembles yours, mirrored; “SANAFOR” sounds like “ZANAPHOR”".

    Empty for a hit that says nothing of why.
    """
    fits = hit.get("scores", {}).get("description", 0) < FITTING
    only_deep = hit.get("by") == ["deep"]
    grounds = {
        "shape": ", ".join(filter(None, _match_in_words(hit.get("match")))),
        "wording": _wording_in_words(hit.get("wording")),
        "deep": f"alike in general appearance{', to the neural network alone' * only_deep}",
        "description": "fits the description" if fits else "only loosely fits the description",
    }
    owners = {"query_page": "your file", "page": "this mark's file"}
    pages = [f"page {hit[name]} of {owner}" for name, owner in owners.items() if hit.get(name)]
    why = "; ".join(filter(None, (grounds.get(str(name)) for name in hit.get("by", ["shape"]))))
    return ", ".join(filter(None, [why, *pages]))


def news(hit: Mapping[str, Any]) -> str:
    """What a watch says of a mark's publication."""
    if not hit.get("published"):
        return ""
    day = "" if hit["published"] is True else f" on {hit['published']}"
    return f"{'reported before; now ' * bool(hit.get('repeated'))}published for opposition{day}"


def shortened(text: str, longest: int = _LONGEST_QUOTE) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1].rstrip() + "…"


def shows_shape(hit: Mapping[str, Any]) -> bool:
    """Whether the parts in the hit's `match` are a reason for it, and so worth outlining."""
    return "shape" in hit.get("by", ["shape"])


def _wording_in_words(wording: Mapping[str, Any] | None) -> str:
    if not wording:
        return ""
    told = ", and ".join(map(_words_in_words, wording["matches"]))
    sides = {"query_source": "your picture", "source": "this mark's picture"}
    read = [owner for name, owner in sides.items() if wording.get(name) == "read"]
    source = f" (as read from {read[0] if len(read) == 1 else 'both pictures'})" if read else ""
    return told + source if told else ""


def _words_in_words(match: Mapping[str, str]) -> str:
    ours, theirs, how = match["query"], match["mark"], match["how"]
    if how == "contains" and sum(map(str.isalnum, ours)) > sum(map(str.isalnum, theirs)):
        how = "contained"
    return _WORDS.get(how, "{} is like {}").format(f"“{shortened(ours)}”", f"“{shortened(theirs)}”")


def _match_in_words(match: Mapping[str, Any] | None) -> list[str]:
    if not match:
        return []
    changes = {"reversed": "with light and dark swapped", "mirrored": "mirrored"}
    return [
        _parts(match),
        *(words for change, words in changes.items() if match.get(change)),
        _turn(match.get("rotation") or 0),
        "stretched or slanted" if match.get("skewed") else "",
    ]


def likeness(hit: Mapping[str, Any]) -> str:
    """One of four grades. Empty without a `chance`, as bare distances have no common scale."""
    if hit.get("chance") is None:
        return ""
    if hit.get("grade") in tuple(GRADES):
        return str(hit["grade"])
    # One name under two unlike pictures is close, but no copy.
    look = hit["scores"].get("shape", 0) if "by" in hit and "scores" in hit else 0
    if max(hit["distance"], look) < DUPLICATE_DISTANCE:
        return "near copy"
    if hit["chance"] <= CLOSE_CHANCE:
        return "close"
    return "some likeness" if hit["chance"] <= _SOME_CHANCE else "remote"


def odds(hit: Mapping[str, Any]) -> str:
    """The `chance`, such as "1 in 12,000"."""
    if not hit.get("chance"):
        return ""
    return f"1 in {float(format(1 / max(hit['chance'], 1e-12), '.2g')):,.0f}"


def _parts(match: Mapping[str, Any]) -> str:
    if match.get("channel") == "tree":
        return "similar pieces, arranged differently"
    theirs, ours = (match[n] if match.get(n) in _PARTS else "whole" for n in ("part", "query_part"))
    by_outline = match.get("channel") == "outline"
    if theirs == ours and ours in ("whole", "silhouette"):
        return f"similar {'outline' if by_outline or ours != 'whole' else 'overall shape'}"
    return f"{_PARTS[theirs][0]} resembles {_PARTS[ours][1]}{' in outline' * by_outline}"


def _turn(clockwise: float) -> str:
    degrees = (round(clockwise) + 180) % 360 - 180
    if abs(degrees) < _LEAST_TURN:
        return ""
    sense = "" if degrees == -180 else " clockwise" if degrees > 0 else " anticlockwise"
    return f"turned {abs(degrees)} degrees{sense}"
