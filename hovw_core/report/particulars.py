"""What a searcher wants to know of a mark, whatever its register calls the fields."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..metadata.codes import classes
from ..metadata.fields import Role, are_synonyms, fold, leaves, role_of
from ..metadata.names import FILE_COLUMNS
from ..search.formats import plain

_NAMES = {
    "wording": "wording",
    "serial": r"(serial|application|app)_?(number|no\.?|num)|serial",
    "owner": r"(current_)?(owner|applicant|proprietor|holder|registrant)s?([_.]names?)?",
    "status": "((current|mark|legal)_)?status",
    "goods": "goods(_(and|&)_services|[_/]services)?|services|specification",
    "published": r"published(_for_opposition)?(_on|_date)?|(publication|opposition_start)_?date"
    "|date_(published|of_publication)",
}
_SHORTEST_READ = 3  # less is often no lettering at all, such as two eyes
UNDATED = "undated"
_LEADING = ("serial", "owner", "status", "classes", "filed", "published")


@dataclass
class Particulars:
    heading: str  # the wording, or else the serial number, the file's name or the id
    wording: str
    leading: dict[str, str]  # by label
    goods: str
    others: dict[str, str]
    link: str | None = None  # to the office's record


@lru_cache(maxsize=1024)
def meaning_of(field: str) -> str | None:
    """Such as "owner" for `applicant_name`."""
    if role_of(field) is Role.CLASSES:
        return "classes"
    if are_synonyms(field, "filed"):
        return "filed"
    return next((name for name, names in _NAMES.items() if re.fullmatch(names, field)), None)


def fields_by_meaning(fields: Iterable[str]) -> dict[str, str]:
    """Of several fields with one meaning, the one that is named for it, or else the first."""
    ordered = sorted(fields, key=lambda field: field != meaning_of(field))
    return {meaning: field for field in reversed(ordered) if (meaning := meaning_of(field))}


def texts_of(meta: Mapping[str, Any]) -> dict[str, str]:
    """Each field that has a value, as text."""
    values: dict[str, list[Any]] = {}
    for field, value in leaves(meta):
        values.setdefault(field, []).append(value)
    return {field: text for field, own in values.items() if (text := plain(own).strip())}


def particulars(
    mark_id: str, meta: Mapping[str, Any], link: str | None = None, read: str = ""
) -> Particulars:
    """`read` is what was read from the mark's picture."""
    texts = texts_of(meta)
    known = {meaning: texts.pop(field) for meaning, field in fields_by_meaning(texts).items()}
    if re.fullmatch(r"[\d;,\s]+", known.get("classes", "")):
        known["classes"] = ", ".join(map(str, classes(fold(known["classes"])))) or known["classes"]
    wording, serial = known.get("wording", ""), known.get("serial")
    others = {
        field.replace("_", " ").capitalize(): text
        for field, text in texts.items()
        if not (field in FILE_COLUMNS and mark_id.endswith(text))
    }
    name = short_name(mark_id)
    as_read = f"{read} (as read)" if len(read) >= _SHORTEST_READ else ""
    heading = wording or as_read or (f"No. {serial}" if serial else name)
    leading = {meaning.capitalize(): known[meaning] for meaning in _LEADING if meaning in known}
    if not serial and name != heading:
        leading = {"Id": name} | leading
    elif serial != mark_id != heading:
        others["Id"] = mark_id
    return Particulars(heading, wording, leading, known.get("goods", ""), others, link)


def short_name(mark_id: str) -> str:
    """A file's name without its folders. An id such as 97/123456 stays whole."""
    name = mark_id.rpartition("/")[2]
    return name if re.search(r"\.[a-zA-Z]\w{1,4}$", name) else mark_id


def publication(meta: Mapping[str, Any]) -> str:
    """The day on which the mark is published for opposition, or UNDATED if its status says so."""
    texts = texts_of(meta)
    known = {meaning: texts[field] for meaning, field in fields_by_meaning(texts).items()}
    status = fold(known.get("status", ""))
    says_so = re.search(r"\bpublished\b", status) and not re.search(r"\b(not|to be)\b", status)
    return known.get("published") or (UNDATED if says_so else "")
