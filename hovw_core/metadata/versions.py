"""How new metadata meets what is stored. A register's case file comes in dated, whole versions."""

import re
import zlib
from typing import Any

import orjson

Meta = dict[str, Any]

VERSION_FIELD = "transaction_date"
# What hovw-uspto writes. Whichever of these a later version lacks is no longer true.
CASE_FIELDS = frozenset(
    {
        *("serial", "registration", "kind", "drawing_code", "status", "status_code", "owner"),
        *("wording", "pseudo_mark", "description", "goods", "classes", "design_codes"),
        *("filed", "published", "registered", "abandoned", "cancelled", "status_date"),
        *(VERSION_FIELD, "extracted"),
    }
)

# The first release stored case files undated. They have these fields, and are no older than
# any of these events; a day of publication is announced ahead, so it proves nothing.
_UNDATED_CASE = {"serial", "kind", "status"}
_PAST_EVENTS = ("filed", "registered", "abandoned", "cancelled", "status_date")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_IMAGE_ISSUE = re.compile(r"(?<![a-z])hrs?(\d{6})(?!\d)", re.IGNORECASE)


def laid_over(stored: Meta, given: Meta) -> Meta:
    """`given` over `stored`, field by field, unless both are versions of a case file.

    Then the later one wins whole, and of the other only the user's own fields are kept.
    """
    stored_is_case = _day(stored, VERSION_FIELD) or stored.keys() >= _UNDATED_CASE
    if not (stored_is_case and _day(given, VERSION_FIELD)):
        return stored | given
    earlier, later = sorted((stored, given), key=version_key)
    return {name: value for name, value in earlier.items() if name not in CASE_FIELDS} | later


def version_key(case: Meta) -> str:
    """Sorts a case file's versions by age. The contents settle a tie, never the order of input."""
    changed = _day(case, VERSION_FIELD) or max(_day(case, name) for name in _PAST_EVENTS)
    days = changed, _day(case, "extracted"), _day(case, "status_date"), _day(case, VERSION_FIELD)
    facts = {name: case[name] for name in case.keys() & CASE_FIELDS}
    contents = zlib.crc32(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS))
    return f"{''.join(day.rjust(10) for day in days)}{len(facts):3}{contents:08x}"


def is_plain_words(meta: Meta) -> bool:
    """Typed and standard-character drawings claim no look: their image is the office's own type."""
    return meta.get("drawing_code") in ("1", "4") and bool(meta.get("wording"))


def image_day(path: str) -> str:
    """YYMMDD from the name of a day's images, hrs250102a.zip or hr250102/; otherwise empty."""
    days: list[str] = _IMAGE_ISSUE.findall(path)
    return days[-1] if days else ""


def _day(meta: Meta, name: str) -> str:
    found = _DAY.match(str(meta.get(name)))
    return found[0] if found else ""
