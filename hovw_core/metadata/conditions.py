"""The parts of a condition on metadata, such as `classes=9,35..42`."""

import difflib
import re
from collections.abc import Collection
from typing import NamedTuple

from ..errors import OptionError
from .fields import are_synonyms, fold
from .tables import column_name

_CONDITION = re.compile(r"([^=!<>~]+)(==|!=|<>|<=|>=|!~|=|<|>|~)(.*)", re.DOTALL)
_SPELLED_OTHERWISE = {"==": "=", "<>": "!="}


class Condition(NamedTuple):
    text: str
    fields: list[str]  # the one that it names, and any that mean the same
    operator: str  # =, ~, <, <=, > or >=
    operand: str  # folded; if empty, the condition asks whether there is any value
    negated: bool


def parse_condition(text: str, known: Collection[str]) -> Condition:
    """A condition on one of the `known` fields."""
    parsed = _CONDITION.fullmatch(text)
    if not parsed or re.search("[\0\ud800-\udfff]", text):
        raise OptionError(
            f"cannot read the condition {text!r}; write it like classes=9,42 or 'filed>=2020'"
        )
    operator, operand = _SPELLED_OTHERWISE.get(parsed[2], parsed[2]), fold(parsed[3])
    negated, operator = operator.startswith("!"), operator.removeprefix("!")
    if not operand and operator != "=":
        raise OptionError(f"the condition {text!r} lacks a value")
    fields = _fields(column_name(parsed[1]), known)
    return Condition(text.strip(), fields, operator, operand, negated if operand else not negated)


def _fields(name: str, known: Collection[str]) -> list[str]:
    if found := [field for field in known if are_synonyms(name, field)]:
        return sorted(found, key=lambda field: field != name)
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}? " if close else ""
    listed = f"the fields are {', '.join(known)}" if known else "it has no metadata"
    raise OptionError(f'no field "{name}" in the index; {hint}{listed}')
