"""Conditions on metadata, such as `class=9,35..42`, resolved to the marks that meet them."""

import difflib
import math
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..metadata.dates import DateColumn, readings
from .database import as_json, select_keys
from .facts import Value, field_name, fold, read_fields, stored
from .selection import Keys

_CONDITION = re.compile(r"([^=!<>~]+)(==|!=|<=|>=|!~|=|<|>|~)(.*)", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ISO_DAY = re.compile(r"([12][0-9]{3})-([01][0-9])-([0-3][0-9])([t ].*)?")
_COMPACT_DAY = re.compile(r"(1[789]|2[01])[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%b %Y", "%B %Y")


def meeting(connection: sqlite3.Connection, condition: str, last_key: int) -> NDArray[np.bool_]:
    """True at the key of each mark that meets the condition."""
    parsed = _CONDITION.fullmatch(condition)
    if not parsed:
        raise OptionError(
            f"cannot read the condition {condition!r}; write it like class=9,42 or 'filed>=2020'"
        )
    field, operator, operand = _Field(connection, parsed[1]), parsed[2], fold(parsed[3])
    negate = operator.startswith("!")
    if not operand:
        if operator not in ("=", "==", "!="):
            raise OptionError(f"the condition {condition!r} lacks a value")
        found, negate = [field.select("1")], not negate
    elif operator.endswith("~"):
        found = [field.select("instr(value, ?)", operand)]
    elif operator[0] in "<>":
        low, high = (None, operand) if operator[0] == "<" else (operand, None)
        found = [field.between(low, high, closed=operator.endswith("="))]
    else:
        found = list(field.any_of(operand))
    mask = np.zeros(last_key + 1, np.bool_)
    for keys in found:
        mask[keys] = True
    return ~mask if negate else mask


def _day_span(text: str) -> tuple[int, int] | None:
    """The first and last day, as YYYYMMDD, of a typed day, month or year."""
    if re.fullmatch("[0-9]{4}", text):
        return int(text) * 10_000, int(text) * 10_000 + 9999
    if _COMPACT_DAY.fullmatch(text):
        return int(text), int(text)
    for spelling in _MONTHS:
        with suppress(ValueError):
            month = int(datetime.strptime(text, spelling).strftime("%Y%m")) * 100
            return month, month + 99
    days = sorted(set(readings(text).values()))
    if len(days) > 1:
        raise OptionError(f"{text} may be {days[0]} or {days[1]}; write the date in that form")
    return (int(days[0].replace("-", "")),) * 2 if days else None


def _spellings(text: str) -> set[Value]:
    """The stored values that a typed one stands for: 9 is 009, and 26.01.21 is 260121."""
    texts = {text}
    if re.fullmatch(r"[0-9]{2}(\.[0-9]{2}){2}|([0-9]{2}\.)+([0-9]{2})?\*", text):
        texts.add(text.replace(".", ""))
    elif re.fullmatch(r"[0-9]{6}|[0-9]{4}\*", text):
        texts.add(".".join((text[:2], text[2:4], text[4:])))
    if re.fullmatch("[0-9]+", text):
        texts |= {(text.lstrip("0") or "0").zfill(width) for width in range(13)} | {f"{text}.0"}
    numbers = {float(text)} if _NUMBER.fullmatch(text) and "." in text else set()
    return {stored(spelling) for spelling in texts} | numbers


class _Field:
    def __init__(self, connection: sqlite3.Connection, typed: str) -> None:
        fields = read_fields(connection)
        self.connection = connection
        self.name = field_name(typed)
        if self.name not in fields:
            close = difflib.get_close_matches(self.name, fields, 1)
            hint = f"did you mean {close[0]}? " if close else ""
            known = f"the fields are {', '.join(fields)}" if fields else "it has no metadata"
            raise OptionError(f'no field "{self.name}" in the index; {hint}{known}')
        self.number = fields[self.name]

    def select(self, test: str, *parameters: Any) -> Keys:
        source = f"facts WHERE field = ? AND {test}"
        return select_keys(self.connection, source, self.number, *parameters)

    def among(self, values: Any) -> Keys:
        return self.select("value IN (SELECT value FROM json_each(?))", as_json(values))

    def any_of(self, operand: str) -> Iterator[Keys]:
        """Commas part alternatives, unless they belong to a name or a date."""
        whole = self.among([operand])
        if len(whole) and not self._holds_dates:
            yield whole
        if "," in operand and (len(whole) or all(map(readings, operand.split("..")))):
            yield self._equal(operand)
        else:
            yield from (self._equal(item.strip()) for item in operand.split(","))

    def _equal(self, item: str) -> Keys:
        if "*" in item:
            patterns = [re.sub(r"[\[?]", r"[\g<0>]", str(text)) for text in _spellings(item)]
            return np.concatenate([self.select("value GLOB ?", glob) for glob in patterns])
        if self._holds_dates and _day_span(item):
            return self.between(item, item)
        exact = self.among(_spellings(item))
        if len(exact):
            return exact
        if ".." in item:
            low, high = (end.strip() or None for end in item.split("..", 1))
            return self.between(low, high)
        dashed = re.fullmatch("([0-9]+) ?- ?([0-9]+)", item)
        if dashed and int(dashed[1]) < int(dashed[2]):
            return self.between(dashed[1], dashed[2])
        if self._holds_dates and item[:1].isdigit():
            raise self._no_date(item)
        return exact

    def between(self, low: str | None, high: str | None, closed: bool = True) -> Keys:
        """Compares days if the field holds dates, else numbers if the ends are, else text."""
        less = "<=" if closed else "<"
        test = f"? {less} value AND value {less} ?"
        if self._holds_dates:
            start = self._day(low)[not closed] if low else 10_000_000
            stop = self._day(high)[closed] if high else 30_000_000
            return self._numbers(max(start, 10_000_000), stop, test, closed, self._text_days())
        if all(end is None or _NUMBER.fullmatch(end) for end in (low, high)):
            numbers = {
                text: float(text) for text in self._texts("-", ":") if _NUMBER.fullmatch(text)
            }
            ends = float(low or -math.inf), float(high or math.inf)
            return self._numbers(*ends, test, closed, numbers)
        if not any(True for _ in self._texts("")):
            raise OptionError(f'field "{self.name}" holds numbers, so compare it with numbers')
        return self.select(test, low or "", high or "\U0010ffff")

    def _numbers(
        self, low: float, high: float, test: str, closed: bool, spelled: dict[str, Any]
    ) -> Keys:
        """The keys in a range, whether their value is stored as a number or `spelled` as text."""
        texts = [
            text
            for text, number in spelled.items()
            if low < number < high or (closed and number in (low, high))
        ]
        return np.concatenate([self.select(test, low, high), self.among(texts)])

    def _texts(self, after: str, before: str = "\U0010ffff") -> Iterator[str]:
        """The distinct text values, found by hopping through the table's own order."""
        next_value = "SELECT min(value) FROM facts WHERE field = :field AND value >"
        rows = self.connection.execute(
            f"WITH RECURSIVE hop(text) AS ({next_value} :after UNION ALL "
            f"SELECT ({next_value} text) FROM hop WHERE text < :before) "
            "SELECT text FROM hop WHERE text < :before",
            {"field": self.number, "after": after, "before": before},
        )
        try:
            yield from (text for (text,) in rows)
        finally:
            rows.close()

    @cached_property
    def _holds_dates(self) -> bool:
        (largest,) = self.connection.execute(
            "SELECT max(value) FROM facts WHERE field = ? AND value < ''", (self.number,)
        ).fetchone()
        sample = list(islice(self._texts(""), 20))
        dates = sum(bool(_ISO_DAY.fullmatch(text) or readings(text)) for text in sample)
        return bool(_COMPACT_DAY.fullmatch(str(largest))) or (0 < dates >= len(sample) / 3)

    def _text_days(self) -> dict[str, int]:
        texts = list(self._texts(""))
        column = DateColumn()
        for text in texts:
            if not _ISO_DAY.fullmatch(text):
                column.observe(text)
        if example := column.ambiguous():
            raise OptionError(
                f'in field "{self.name}", {example} may have the day or the month first; '
                "write its dates as YYYY-MM-DD and run hovw-index metadata"
            )
        days = {t: _ISO_DAY.fullmatch(t) or _ISO_DAY.fullmatch(column.iso(t)) for t in texts}
        return {text: int(day[1] + day[2] + day[3]) for text, day in days.items() if day}

    def _day(self, text: str) -> tuple[int, int]:
        if span := _day_span(text):
            return span
        raise self._no_date(text)

    def _no_date(self, text: str) -> OptionError:
        return OptionError(f'field "{self.name}" holds dates, and {text!r} is none; try 2024-01-31')
