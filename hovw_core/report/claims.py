"""What a report states about its search, in words. It states only what is known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..search.formats import plain, read_from_query, wording_of
from ..search.hits import AnyHit
from ..search.reasons import shortened
from .occasion import Occasion
from .particulars import short_name

_INCOMPLETE = "This report is incomplete"
_UNKNOWN = "not recorded"
_LONGEST_WORDING = 300
_SETTINGS = {
    "k": "the {} nearest marks",
    "where": "only marks with {}",
    "describe": "marks that show “{}”",
    "like": "steered towards marks like {}",
    "unlike": "steered away from marks like {}",
    "max_distance": "distance at most {}",
    "max_chance": "chance at most {}",
    "region": "only the dashed region of the picture (x, y, width, height: {})",
    "whole_only": "whole marks only, not their parts",
    "exhaustive": "every mark compared",
    "direct": "each mark ranked by the query alone",
    "expand": "widened to marks that resemble the best hits",
    "channel": "ranked by {} alone",
    "after_key": "only marks added since the last run",
    "ticked": "hits chosen by the searcher",
    "own": "leaving out marks with {}",
    "own_field": "leaving out marks with the query's {}",
}
_OPERATORS = {
    "=": "",
    "!=": "other than ",
    "~": "containing ",
    "!~": "not containing ",
    ">=": "from ",
    "<=": "up to ",
    ">": "above ",
    "<": "below ",
}
_BY_NETWORK = "general appearance, by a neural network"
_CHANNELS = {
    "shape": "shape",
    "wording": "wording, by spelling and sound",
    "paper": "shape",
    "colour": "colour",
    "deep": _BY_NETWORK,
    "vector:deep": _BY_NETWORK,
    "description": "what the pictures show, by a neural network",
}


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def settings_in_words(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        values = value if isinstance(value, list | tuple) else [value]
        texts = [*map(plain, values)]
        if (name, value) == ("k", "all"):
            yield "any number of hits"
        elif (name, value) == ("k", 1):
            yield "the nearest mark"
        elif name in ("where", "own"):
            joint = " and " if name == "where" else " or "
            yield _SETTINGS[name].format(joint.join(map(_condition_in_words, texts)))
        elif name == "describe":
            yield _SETTINGS[name].format(shortened(plain(value), _LONGEST_WORDING))
        elif name != "wording":  # which is shown as the query's
            text = ", ".join(map(short_name, texts))
            yield _SETTINGS[name].format(text) if name in _SETTINGS else f"{name}: {text}"


def _condition_in_words(condition: str) -> str:
    parts = re.fullmatch(r"([^=!<>~]+)([=!<>~]+)(.*)", condition, re.DOTALL)
    if not parts or parts[2] not in _OPERATORS:
        return condition
    field, operator, value = parts[1].strip().replace("_", " "), parts[2], parts[3].strip()
    if not value:
        return f"{'no' if operator == '=' else 'any'} {field}"
    if operator == "=" and re.fullmatch(r"\*[^*,]+\*(,\*[^*,]+\*)*", value):
        operator, value = "~", value.strip("*").replace("*,*", " or ")
    value = re.sub(r"(?<=\d),(?=\d)", ", ", value) if "class" in field else value
    return f"{field} {_OPERATORS[operator]}{value.replace('..', ' to ')}"


def wording_in_words(hit: AnyHit) -> str:
    """The query's wording, and where it comes from."""
    if given := wording_of(hit.get("query_meta")):
        return f"“{shortened(given, _LONGEST_WORDING)}”, as given"
    read = read_from_query(hit)
    return read and f"“{shortened(read, _LONGEST_WORDING)}”, as read from the picture"


def comparison_in_words(hit: AnyHit, has_picture: bool) -> tuple[str, str]:
    """What a search compared, and what it did not. Both are empty if its hits do not say."""
    names = [*map(plain, hit.get("searched", {}).get("channels", ()))]
    if not names:
        return "", ""
    left_out = []
    if "wording" not in names:
        left_out.append("wording" if wording_in_words(hit) else "wording (none was given or read)")
        left_out += ["marks that have no picture"] * (has_picture or "description" in names)
    if not any(name != "wording" for name in names):
        left_out.append(
            "the look of the marks" + ("" if has_picture else " (no picture was given)")
        )
        left_out.append("marks that have no wording")
    elif "colour" not in names:
        left_out.append("colour")
    compared = "; ".join(dict.fromkeys(_CHANNELS.get(name, name) for name in names))
    return compared, "; ".join([*left_out, "the meaning of words"])


def scope_in_words(searched: Mapping[str, Any] | None) -> str:
    """Such as "7 of 12 marks"."""
    if not searched:
        return ""
    size = counted(searched["of"], "mark", "marks")
    return size if searched["marks"] == searched["of"] else f"{searched['marks']:,} of {size}"


def facts(occasion: Occasion, searches: Sequence[Sequence[AnyHit]]) -> dict[str, str]:
    """The head of a report."""
    queries = counted(len(searches) + len(occasion.quiet_queries), "query", "queries")
    hits = counted(sum("id" in hit for search in searches for hit in search), "hit", "hits")
    stated = {
        "Searched": f"{queries}, {hits}",
        "Date of search": _dates(occasion, searches),
        "Index": occasion.index_name,
        "Size when searched": _size(occasion, searches),
    }
    changed = occasion.index["changed"]
    moments = [search[0].get("searched_at", "") for search in searches]
    if changed and (occasion.searched_at or changed[:19] <= min(moments, default="")):
        stated["Last changed"] = minute(changed)
    if occasion.exported_at:
        stated["Exported"] = minute(occasion.exported_at)
    return stated


def cautions(occasion: Occasion, searches: Sequence[Sequence[AnyHit]]) -> Iterator[str]:
    """Why silence in this report may not mean that there is no conflict."""
    yield from occasion.cautions
    scopes = [search[0].get("searched") for search in searches]
    if any(
        scope.get("unfinished") if scope else not occasion.index["complete"] for scope in scopes
    ):
        yield "The build of the index had not finished, so marks were missing from it."
    if unasked := sum(scope["marks"] == 0 for scope in scopes if scope):
        queries = counted(unasked, "query was", "queries were")
        yield f"{queries} compared with no mark: the index is empty, or none meets the filters."
    notices = (scope["notices"] for scope in scopes if scope and "notices" in scope)
    listed = (each for given in notices if isinstance(given, list) for each in given)
    yield from (f"Filter: {notice}" for notice in dict.fromkeys(map(plain, listed)))
    if not all(scopes):
        yield (
            "Some or all of these hits come from an older release or another program. They do not "
            "say whether the search finished, which queries found nothing, how large the index "
            "was, or whether a picture shown here has been replaced since."
        )


def gaps_in_saved(hits: Sequence[AnyHit], named_failures: int) -> Iterator[str]:
    """What a stream of hits leaves out, by the tally on the last hit of each finished run."""
    if not hits:
        yield f"{_INCOMPLETE}. No hits were given: the search failed, or found nothing."
        return
    hits = [hit for hit in hits if "searched" in hit]  # older hits have no tally
    queries, failed, expected = (
        sum(hit["run"][name] for hit in hits if "run" in hit)
        for name in ("queries", "failed", "hits")
    )
    if len(hits) < expected:
        yield f"{_INCOMPLETE}: it shows {len(hits):,} of the {expected:,} hits that were found."
    elif len(hits) > expected:
        yield (
            f"{_INCOMPLETE}: the search did not finish, or only some of its hits were kept. "
            "Queries and hits may be missing."
        )
    elif (empty := queries - failed - sum(hit["rank"] == 1 for hit in hits)) > 0:
        more = counted(empty, "more query", "more queries")
        yield f"{more}, not named in the hits, found nothing."
    if failed > named_failures:
        unread = counted(failed - named_failures, "query", "queries")
        yield f"{_INCOMPLETE}: {unread}, not named in the hits, could not be searched."


def _size(occasion: Occasion, searches: Sequence[Sequence[AnyHit]]) -> str:
    if not all("searched" in search[0] for search in searches):
        return _UNKNOWN
    sizes = [search[0]["searched"]["of"] for search in searches]
    if not sizes:
        if not occasion.searched_at:
            return _UNKNOWN
        sizes = [occasion.index["marks"]]
    largest = counted(max(sizes), "mark", "marks")
    return largest if min(sizes) == max(sizes) else f"{min(sizes):,} to {largest}"


def _dates(occasion: Occasion, searches: Sequence[Sequence[AnyHit]]) -> str:
    moments = {hit.get("searched_at", occasion.searched_at) for hits in searches for hit in hits}
    known = sorted({minute(moment) for moment in moments or [occasion.searched_at] if moment})
    if not known or None in moments:
        return _UNKNOWN
    return " to ".join(dict.fromkeys((known[0], known[-1])))


def minute(moment: object) -> str:
    return str(moment)[:16].replace("T", " ") + " UTC"
