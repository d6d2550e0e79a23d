"""Dates as spreadsheets spell them, turned into ISO 8601 so that filters can compare them."""

import re
from datetime import datetime
from functools import lru_cache

_SPELLINGS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip
# The year has four digits: 26.01.21 is a design code.
_DATE_LIKE = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\w{1,9}[-/. ]\w{1,9},?[-/. ]\d{4}")


@lru_cache(maxsize=100_000)
def readings(text: str) -> dict[str, str]:
    """The ISO date that each fitting spelling makes of the text."""
    found = {}
    for spelling in _SPELLINGS:
        try:
            found[spelling] = datetime.strptime(text, spelling).date().isoformat()
        except ValueError:
            continue
    return found


class DateColumn:
    """Learns from a whole column whether its 01/02/2024 has the day or the month first."""

    def __init__(self) -> None:
        self._proven: set[str] = set()
        self._doubtful: dict[frozenset[str], str] = {}
        self._dates = self._others = 0

    def observe(self, text: str) -> None:
        found = readings(text) if _DATE_LIKE.fullmatch(text) else {}
        if not found:
            self._others += 1
            return
        self._dates += 1
        if len(found) == 1:
            self._proven.update(found)
        elif len(set(found.values())) > 1:
            self._doubtful.setdefault(frozenset(found), text)

    @property
    def holds_dates(self) -> bool:
        return self._dates > self._others

    def ambiguous(self) -> str | None:
        """A value that the column leaves open, if there is one."""
        return next((text for text in self._doubtful.values() if self.iso(text) == text), None)

    def iso(self, text: str) -> str:
        """The date in ISO form, or the text unchanged where it has no single reading."""
        found = readings(text) if _DATE_LIKE.fullmatch(text) else {}
        dates = set(found.values())
        if len(dates) > 1:
            dates = {date for spelling, date in found.items() if spelling in self._proven}
        return dates.pop() if len(dates) == 1 else text
