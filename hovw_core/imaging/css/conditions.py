"""@media and @supports, as a current browser answers them in a square window with a light theme."""

import operator
from collections.abc import Callable
from itertools import groupby

from .colours import Palette
from .tokens import Token, Tokens, amount, function, keyword, significant, split, written
from .values import COLOURS, computed

WINDOW_SIDE = 1024

_SETTINGS = {
    **dict.fromkeys(("prefers-contrast", "prefers-reduced-motion"), "no-preference"),
    **dict.fromkeys(("prefers-reduced-transparency", "prefers-reduced-data"), "no-preference"),
    **dict.fromkeys(("forced-colors", "inverted-colors", "scripting"), "none"),
    **dict.fromkeys(("hover", "any-hover"), "hover"),
    **dict.fromkeys(("pointer", "any-pointer"), "fine"),
    **{"prefers-color-scheme": "light", "color-gamut": "srgb", "dynamic-range": "standard"},
    **{"orientation": "portrait", "update": "fast", "display-mode": "browser"},
}
_MEASURES = {
    **dict.fromkeys(("width", "height", "device-width", "device-height"), WINDOW_SIDE),
    **dict.fromkeys(("aspect-ratio", "resolution", "device-pixel-ratio"), 1),
    **{"color": 8, "monochrome": 0, "grid": 0},
}
_FACTORS = {"em": 16, "dpi": 1 / 96, "dpcm": 2.54 / 96}
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}


def media_holds(queries: Tokens) -> bool:
    return any(_holds(query, _feature) for query in split(queries))


def is_supported(condition: Tokens) -> bool:
    return _holds(significant(condition), _declaration)


def _holds(tokens: Tokens, test: Callable[[Tokens], bool]) -> bool:
    words = [keyword(token) for token in tokens]
    if words[:1] == ["not"]:
        return not _holds(tokens[1:], test)
    terms = (token for token in tokens if keyword(token) not in ("and", "or", "only"))
    return (any if "or" in words else all)(_term(token, test) for token in terms)


def _term(token: Token, test: Callable[[Tokens], bool]) -> bool:
    if token.type != "() block":
        return keyword(token) in ("all", "screen") or function(token) == "selector"
    inner = significant(token.content)
    if inner and (inner[0].type == "() block" or keyword(inner[0]) == "not"):
        return _holds(inner, test)
    return bool(inner) and test(inner)


def _declaration(tokens: Tokens) -> bool:
    name = keyword(tokens[0])
    if name in (*COLOURS, "background", "background-color"):
        text = written(tokens[2:])
        return "var(" in text or computed("fill", text, Palette()) is not None
    return tokens[1:2] == [":"] and not name.startswith(("-moz-", "-ms-", "-o-"))


def _feature(tokens: Tokens) -> bool:
    name = keyword(tokens[0]).removeprefix("-webkit-")
    if len(tokens) == 1:
        return _SETTINGS.get(name, _MEASURES.get(name)) not in (None, 0, "none", "no-preference")
    if name in _SETTINGS:
        return keyword(tokens[-1]) == _SETTINGS[name]
    try:
        if tokens[1] == ":":
            compare = {"min-": operator.ge, "max-": operator.le}.get(name[:4], operator.eq)
            measure = _MEASURES[name.removeprefix("min-").removeprefix("max-")]
            return bool(compare(measure, _measure(tokens[2:])))
        runs = [list(run) for _, run in groupby(tokens, lambda token: token in ("<", ">", "="))]
        sides = list(map(_measure, runs[::2]))
        signs = (_COMPARISONS["".join(token.value for token in run)] for run in runs[1::2])
        return all(compare(*sides[n : n + 2]) for n, compare in enumerate(signs))
    except (LookupError, TypeError, ZeroDivisionError):
        return False


def _measure(tokens: Tokens) -> float:
    """A feature's value, a length or a ratio."""
    numbers = [value * _FACTORS.get(unit, 1) for value, unit in filter(None, map(amount, tokens))]
    if not numbers:
        return _MEASURES[keyword(tokens[0])]
    return numbers[0] / numbers[1] if numbers[1:] else numbers[0]
