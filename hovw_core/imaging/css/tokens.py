"""CSS values as tinycss2's tokens: splitting them, var(), and arithmetic."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from ...errors import BadImageError

Token = Any
Tokens = Sequence[Token]

_MAX_EXPANSION = 2**16  # characters: variables that each repeat the last would fill the memory
_UNITS = {
    **{"px": (1, "px"), "pt": (4 / 3, "px"), "pc": (16, "px"), "in": (96, "px"), "rem": (16, "px")},
    **{"cm": (96 / 2.54, "px"), "mm": (96 / 25.4, "px"), "q": (96 / 101.6, "px")},
    **{"turn": (360, "deg"), "grad": (0.9, "deg"), "rad": (180 / math.pi, "deg")},
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "calc": float,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "clamp": lambda least, value, most: max(least, min(value, most)),
}


class Amount(NamedTuple):
    value: float
    unit: str = ""  # "px" for every absolute length, "deg" for every angle

    def __str__(self) -> str:
        return f"{self.value:.9g}{self.unit}"


def undrawable(what: str) -> BadImageError:
    what = " ".join(what.split())[:80]
    return BadImageError(f"the SVG uses {what}, which cannot be drawn; save the picture as PNG")


def written(tokens: Tokens) -> str:
    return str(tinycss2.serialize(tokens)).strip()


@lru_cache(maxsize=1024)
def tokens_of(text: str) -> Tokens:
    return significant(tinycss2.parse_component_value_list(text))


def significant(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if token.type not in ("whitespace", "comment")]


def keyword(token: Token) -> str:
    return token.lower_value if token.type == "ident" else ""


def function(token: Token) -> str:
    return token.lower_name if token.type == "function" else ""


def split(tokens: Tokens, separator: str = ",") -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in significant(tokens):
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def substituted(text: str, variable: Callable[[str], str | None]) -> str | None:
    """`text` with every var() replaced, or None if one has neither a value nor a fallback."""

    def expand(tokens: Tokens) -> str:
        expanded = "".join(map(piece, tokens))
        if len(expanded) > _MAX_EXPANSION:
            raise undrawable(f"a variable of over {_MAX_EXPANSION} characters")
        return expanded

    def piece(token: Token) -> str:
        if function(token) in ("var", "env"):
            comma = token.arguments.index(",") if "," in token.arguments else None
            value = variable(written(significant(token.arguments[:comma])))
            if value is None and comma is None:
                raise LookupError
            return f" {expand(token.arguments[(comma or 0) + 1 :]) if value is None else value} "
        if token.type == "function":
            return f"{token.name}({expand(token.arguments)})"
        return f"({expand(token.content)})" if token.type == "() block" else str(token.serialize())

    if not has_variable(text):
        return text
    try:
        return expand(tinycss2.parse_component_value_list(text)).strip()
    except LookupError:
        return None


def has_variable(text: str) -> bool:
    return "var(" in text.lower() or "env(" in text.lower()


def amount(token: Token, names: Mapping[str, float] | None = None) -> Amount | None:
    """A number, length, angle or percentage, also from calc() and its kin; otherwise None."""
    if token.type in ("number", "percentage"):
        return Amount(token.value, "%" if token.type == "percentage" else "")
    if token.type == "dimension":
        factor, unit = _UNITS.get(token.lower_unit, (1, token.lower_unit))
        return Amount(token.value * factor, unit)
    if names and keyword(token) in names:
        return Amount(names[keyword(token)])
    if function(token) not in _FUNCTIONS:
        return None
    names = {"pi": math.pi, "e": math.e, "infinity": 1e9, **(names or {})}
    try:
        values, units = zip(*(_sum(part, names) for part in split(token.arguments)), strict=True)
        (unit,) = set(units)
        return Amount(_FUNCTIONS[function(token)](*values), unit)
    except (ValueError, TypeError, ZeroDivisionError):
        raise undrawable(token.serialize()) from None


def _sum(tokens: Tokens, names: Mapping[str, float]) -> Amount:
    """ValueError if it is malformed, or mixes units."""
    terms: list[Amount] = []
    for sign, token in zip(
        ["+", *(each.serialize() for each in tokens[1::2])], tokens[::2], strict=True
    ):
        inner = token.type == "() block"
        found = _sum(significant(token.content), names) if inner else amount(token, names)
        if found is None or sign not in ("+", "-", "*", "/"):
            raise ValueError
        if sign in "+-":
            terms.append(Amount(found.value if sign == "+" else -found.value, found.unit))
        elif found.unit and (terms[-1].unit or sign == "/"):
            raise ValueError
        else:
            apply = operator.mul if sign == "*" else operator.truediv
            terms[-1] = Amount(apply(terms[-1].value, found.value), terms[-1].unit or found.unit)
    (unit,) = {term.unit for term in terms}
    return Amount(sum(term.value for term in terms), unit)
