"""The fields of a mark's metadata, and what their names say about them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from .tables import column_name


class Role(Enum):
    DATE = auto()
    CLASSES = auto()
    DESIGN_CODES = auto()
    AMOUNT = auto()
    IDENTIFIER = auto()  # never a date, however it looks
    PROSE = auto()  # as a rule too long to keep twice


_EVENTS = (
    "filed|applied|lodged|registered|granted|published|renewed|abandoned|cancell?ed|expire[sd]"
    "|expiry|expiration|renewal_due|deadline|created|updated|first_use"
)
# The first that fits counts.
_ROLES = {
    Role.DATE: rf"(^|_)(dates?|dated|dt|fecha)($|_)|(^|_)({_EVENTS})(_on|_at)?$"
    r"|(?<!candi)(?<!man)(?<!vali)date$|datum$|(anmelde|eintragungs)tag$",
    Role.DESIGN_CODES: r"vienna|(design|figurative|image)_?(search_?)?codes?$|^codes$",
    Role.CLASSES: r"(^|_)(nice|ncl|ic|cl|class(es?|i|ifications?)?|clases?|klassen?)"
    r"(_(numbers?|nos?|codes?))?$|(nice|intl?|international|nizza)(class(es)?|klassen?)$",
    Role.IDENTIFIER: r"(^|_)(id|serial|number|no|registration|file|filename|path|wording)$",
    Role.AMOUNT: r"(^|_)(fees?|price|costs?|amount|value|score|rate|weight)($|_)",
    Role.PROSE: r"(^|_)(goods|services|description)($|_)",
}
_SYNONYMS = (
    r"((nice|international|intl?)_?)?class(es)?(_(numbers?|nos?))?"
    r"|nice(_classifications?|_codes?)?|ncl|ic",
    r"design_?(search_?)?codes?",
    r"vienna(_?(codes?|class(es)?|classifications?))?",
    r"filed(_on)?|(filing|filed|application)_?date|date_(filed|of_filing)",
    r"registered(_on)?|registration_?date|date_(registered|of_registration)",
)
_ACCENTS = re.compile("[\u0300-\u036f]")


@lru_cache(maxsize=1024)
def role_of(field: str) -> Role | None:
    words = _words(field)
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, words)), None)


def are_synonyms(field: str, other: str) -> bool:
    """Whether two names, such as `class` and `nice_classes`, mean the same."""
    return field == other or any(
        re.fullmatch(names, _words(field)) and re.fullmatch(names, _words(other))
        for names in _SYNONYMS
    )


def fold(text: str) -> str:
    """Text without the differences that a searcher does not mean: case, accents and spacing."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
        text = unicodedata.normalize("NFC", bare).replace("\u2019", "'")
    return " ".join(text.casefold().split())


def leaves(meta: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of each field, out of its list; nested fields are named like `owner.city`."""
    for name, content in meta.items():
        field = prefix + column_name(name)
        if isinstance(content, str):
            yield field, content
            continue
        for value in content if isinstance(content, list) else [content]:
            if isinstance(value, dict):
                yield from leaves(value, f"{field}.")
            elif isinstance(value, list):
                yield from leaves({name: value}, prefix)
            elif value is not None:
                yield field, value


def _words(field: str) -> str:
    """`int._class(es)` as `int_classes`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\((e?s)\)", r"\1", fold(field))).strip("_")
