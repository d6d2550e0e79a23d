"""How new metadata meets what is stored. A register's case file comes in dated, whole versions."""

import re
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
    contents = orjson.dumps(facts, option=orjson.OPT_SORT_KEYS).decode()
    return f"{''.join(day.rjust(10) for day in days)}{len(facts):3}{contents}"


def _day(meta: Meta, name: str) -> str:
    found = _DAY.match(str(meta.get(name)))
    return found[0] if found else ""
