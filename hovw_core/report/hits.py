"""Checking hits that come back from a file or a browser."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import BadRecordError
from ..records.jsonl import dumps
from . import RISKS

_LARGEST = 1e9


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST


def is_box(value: Any) -> bool:
    """x, y, width and height."""
    sound = isinstance(value, list | tuple) and len(value) == 4 and all(map(is_number, value))
    return sound and min(value[2:]) >= 1


def _of(kind: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kind)


def _texts(*names: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(type(value.get(n)) is str for n in names)


def _counts(*names: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(is_number(value.get(n)) for n in names)


def _is_moment(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d", value))


_COUNTS = {"searched": ("marks", "of"), "run": ("queries", "failed", "hits")}
_REQUIRED = ("query", "id", "rank", "distance")
_HIT = {
    **dict.fromkeys(("query", "id", "digest", "query_digest", "note"), _of(str)),
    "risk": lambda value: value in ("", *RISKS),
    "searched_at": _is_moment,
    **dict.fromkeys(("page", "query_page"), _of(int)),
    **dict.fromkeys(("rank", "distance", "chance"), is_number),
    **dict.fromkeys(("match", "meta", "settings", "query_meta", "query_source"), _of(dict)),
    **{name: _counts(*counts) for name, counts in _COUNTS.items()},
    **dict.fromkeys(("query_notes", "query_read", "by"), _of(list)),
    "scores": lambda value: isinstance(value, dict) and all(map(is_number, value.values())),
    "wording": lambda value: (
        isinstance(value, dict)
        and isinstance(value.get("matches"), list)
        and all(map(_texts("query", "mark", "how"), value["matches"]))
    ),
    "query_thumbnail": lambda value: (
        isinstance(value, dict) and isinstance(value.get("jpeg"), str) and is_box(value.get("crop"))
    ),
}
_MATCH = {
    **dict.fromkeys(("channel", "part", "query_part"), _of(str)),
    **dict.fromkeys(("box", "query_box"), is_box),
    "rotation": is_number,
}


def is_failure(line: Mapping[str, Any]) -> bool:
    """Whether this is a line of `hovw-search --failures`."""
    return isinstance(line.get("query"), str) and isinstance(line.get("error"), str)


def checked_line(line: Any) -> dict[str, Any]:
    """A hit or, with no `id`, what hits would say about a search of which none is reported."""
    is_search = isinstance(line, dict) and "searched" in line and not line.keys() & {"id", "rank"}
    return checked_hit(line, ["query"] if is_search else _REQUIRED)


def checked_hit(hit: Any, required: Sequence[str] = _REQUIRED) -> dict[str, Any]:
    """The hit without its null fields."""
    for name in required:
        if not isinstance(hit, dict) or hit.get(name) is None:
            raise BadRecordError(f'not a hit (no field "{name}"); give the output of hovw-search')
    for fields, tests in ((hit, _HIT), (hit.get("match") or {}, _MATCH)):
        for name, test in tests.items():
            if fields.get(name) is not None and not test(fields[name]):
                raise BadRecordError(f'field "{name}" is not as hovw-search writes it')
    if not isinstance((hit.get("searched") or {}).get("channels", []), list):
        raise BadRecordError('field "searched" is not as hovw-search writes it')
    dumps(hit)  # refuses nesting too deep to print
    checked = {name: value for name, value in hit.items() if value is not None}
    for name in _COUNTS.keys() & checked.keys():  # A data frame may have made floats of them.
        checked[name] = checked[name] | {each: int(checked[name][each]) for each in _COUNTS[name]}
    return checked
