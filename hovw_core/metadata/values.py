"""Metadata as typed facts, which filters look up.

A value's facts depend only on it and on its field's name. So the order in which marks arrive does
not matter, and the facts of a mark that goes can be found again. A change to what they are, or to
how they are stored, needs a new `VERSION`.
"""

import re
from collections.abc import Collection, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any

from . import codes, dates
from .fields import Role, fold, leaves, role_of

VERSION = 4
LONG_TEXT = 120  # characters in one field of one mark

Value = str | int | float


class Kind(IntEnum):
    TEXT = 0
    NUMBER = 1  # classes too
    DATE = 2  # a day as YYYYMMDD; or text, where it takes the whole field to read it
    CODE = 3  # a design code such as "26.01.21"
    SPELLING = 4  # the text of a fact above that does not show it, such as "007"
    LONG = 5  # no value: the text is too long to be one


Fact = tuple[Kind, Value]

LONG: Fact = Kind.LONG, ""
# Most values are one of these, and need none of the slower tests.
_PLAIN = re.compile(
    r"(?P<number>(?!(18|19|20)[0-9]{6}$)[1-9][0-9]{0,17})|(?!ic|cl|int|nice|ncl)[a-z][^;|:]*[a-z.]"
)
_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]+)?(e[-+][0-9]{2})?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[1-9][0-9]{2}|,000){1,5}(\.[0-9]+)?")
# In an amount, or with its thousands marked. Elsewhere 9,25 is a list.
_DECIMAL_COMMA = re.compile(r"-?([0-9]{1,3}([. ][0-9]{3})+|[0-9]+),[0-9]{1,2}")
_LIST_OF_NUMBERS = re.compile(r"[0-9.]+([,; |]+[0-9.]+)+")
_PRINTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([0-9.]+)""")
_DESIGN_CODE = re.compile(r"[0-9]{1,2}(\.[0-9]{1,2}){2}")


def facts(meta: Mapping[str, Any], only: Collection[str] | None = None) -> dict[str, list[Fact]]:
    """The facts of each field, or of `only` some, for metadata as JSON gives it."""
    found: dict[str, list[Fact]] = {}
    lengths: dict[str, int] = {}
    for field, value in leaves(meta):
        if only is None or field in only:
            text = str(value)
            lengths[field] = length = lengths.get(field, 0) + len(text)
            read = _short_facts if length <= LONG_TEXT else _long_facts
            found.setdefault(field, []).extend(read(field, text))
    return found


@lru_cache(maxsize=50_000)
def _short_facts(field: str, text: str) -> list[Fact]:
    role = role_of(field)
    return _long_facts(field, text) if role is Role.PROSE else _facts(role, fold(text))


def _long_facts(field: str, text: str) -> list[Fact]:
    role = role_of(field)
    if role is Role.PROSE:
        return [LONG] if text.strip() else []
    return [*{LONG if fact[0] is Kind.TEXT else fact for fact in _facts(role, fold(text))}]


def pieces(text: str) -> list[str]:
    """The values in a folded cell: "9, 42", "a; b" and "['a', 'b']" are lists."""
    if (printed := _printed_list(text)) is not None:
        return printed
    if _LIST_OF_NUMBERS.fullmatch(text) and not _THOUSANDS.fullmatch(text):
        return re.split("[,; |]+", text)
    return [piece for part in re.split("[;|]", text) if (piece := part.strip())]


def number(text: str) -> int | float | None:
    if _THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    if not _NUMBER.fullmatch(text):
        return None
    if text.lstrip("+-").isdigit():
        return int(text)
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _facts(role: Role | None, text: str) -> list[Fact]:
    if (role is None or role is Role.IDENTIFIER) and (plain := _PLAIN.fullmatch(text)):
        return [(Kind.NUMBER, int(text))] if plain["number"] else [(Kind.TEXT, text)]
    if role is Role.CLASSES or role is Role.DESIGN_CODES:
        printed = _printed_list(text)
        cells = [text] if printed is None else printed
        return [fact for cell in cells for fact in _listed_facts(role, cell)]
    if role is not Role.IDENTIFIER and (day := _date_facts(role, text)):
        return day
    if _DECIMAL_COMMA.fullmatch(text) and (role is Role.AMOUNT or re.search("[. ].*,", text)):
        text = re.sub("[. ]", "", text).replace(",", ".")
    parts = pieces(text)
    found = [fact for part in parts for fact in _piece_facts(role, part)]
    is_joined = len(parts) > 1 and any(kind is Kind.TEXT for kind, _ in found)
    return [*found, (Kind.TEXT, text)] if is_joined else found


def _printed_list(text: str) -> list[str] | None:
    """The items of a list as Python, JSON or PostgreSQL prints it."""
    if text[:1] + text[-1:] not in ("[]", "()", "{}"):
        return None
    if _PRINTED_ITEM.sub("", text[1:-1]).strip(", "):
        return None
    items = ("".join(groups).strip() for groups in _PRINTED_ITEM.findall(text))
    return [item for item in items if item]


def _listed_facts(role: Role, text: str) -> list[Fact]:
    def coded(text: str) -> list[Fact]:
        if role is Role.CLASSES:
            return [(Kind.NUMBER, value) for value in codes.classes(text)]
        return [(Kind.CODE, code) for code in codes.design_codes(text)]

    if found := coded(text):
        return found
    # Perhaps only some are codes, as in "9, A". Otherwise the field holds labels of the user's.
    parts = [part.strip() for part in re.split("[,;|]", text)]
    if any(map(coded, parts)):
        return [fact for part in parts if part for fact in coded(part) or [(Kind.TEXT, part)]]
    # Such as 9.25, which a spreadsheet made of "9,25", and which must not pass for a class.
    return _facts(None, text) if number(text) is None else [(Kind.TEXT, text)]


def _piece_facts(role: Role | None, text: str) -> list[Fact]:
    if role is not Role.IDENTIFIER and (day := _date_facts(role, text)):
        return day
    if (value := number(text)) is not None:
        return [(Kind.NUMBER, value)] + [(Kind.SPELLING, text)] * (str(value) != text)
    if role is None and _DESIGN_CODE.fullmatch(text):
        return [(Kind.CODE, codes.design_code(text) or text), (Kind.SPELLING, text)]
    if role is None and text.startswith(("ic", "cl", "int", "nice")):
        bare = codes.without_class_labels(text)
        if bare != text and not re.search("[a-z]", bare) and (listed := codes.classes(text)):
            return [*((Kind.NUMBER, value) for value in listed), (Kind.SPELLING, text)]
    return [(Kind.TEXT, text)]


def _date_facts(role: Role | None, text: str) -> list[Fact]:
    expected = role is Role.DATE
    if dates.may_be_date(text) and dates.readings(text, expected):
        fact = Kind.DATE, dates.certain_day(text, expected) or dates.without_time(text)
        return [fact] if expected else [fact, (Kind.SPELLING, text)]
    return [(Kind.DATE, text)] if expected and dates.period(text) else []
