"""For each type of field with an order, the stored values that a typed one stands for."""

import math
import re
from typing import NamedTuple, Protocol

from ..errors import OptionError
from . import codes, dates
from .values import Kind, Value, number

AFTER_ALL_TEXT = "\U0010ffff"


class Span(NamedTuple):
    """The values from `low` to `high`, both included."""

    low: Value
    high: Value


class Scale(Protocol):
    kind: Kind
    holds: str  # as in "the field holds dates"
    example: str
    whole: Span

    def span(self, text: str) -> Span | None:
        """None if the text is no value of this type."""

    def show(self, value: Value) -> str: ...


class Text:
    kind, holds, example, whole = Kind.TEXT, "text", "a..c", Span("", AFTER_ALL_TEXT)

    def span(self, text: str) -> Span | None:
        return Span(text, text)

    def show(self, value: Value) -> str:
        return f'"{value}"'


class Numbers:
    kind, holds, example, whole = Kind.NUMBER, "numbers", "42", Span(-math.inf, math.inf)

    def span(self, text: str) -> Span | None:
        is_design_code = re.fullmatch(r"[0-9]{2}(\.[0-9]{2}){2}", text)
        value = number(text.replace(".", "") if is_design_code else text)
        return None if value is None else Span(value, value)

    def show(self, value: Value) -> str:
        return str(value)


class Classes(Numbers):
    holds, example = "classes", "9,35..42"

    def span(self, text: str) -> Span | None:
        value = number(text)
        return Span(value, value) if isinstance(value, int) else None


class DesignCodes:
    kind, holds, example, whole = Kind.CODE, "design codes", "26.01.21 or 26.01", Text.whole

    def span(self, text: str) -> Span | None:
        code = codes.design_code(text)
        return Span(code, code + AFTER_ALL_TEXT) if code else None

    def show(self, value: Value) -> str:
        return str(value)


class Dates:
    kind, holds, example, whole = Kind.DATE, "dates", "2024-01-31", Numbers.whole

    def __init__(self, field: str) -> None:
        self._column = dates.DateColumn(field, expected=True)

    def span(self, text: str) -> Span | None:
        if period := dates.period(text):
            return Span(*period)
        # Too few or too many digits are a slip, not a count; and filters know no time of day.
        days = (
            []
            if re.fullmatch(r"-?([0-9]{5}|[0-9]{9,})(\.[0-9]+)?|.*:.*", text)
            else self._column.days(text)
        )
        if len(days) > 1:
            either = " or ".join(map(dates.iso, days))
            raise OptionError(f"{text} may be {either}; write the date in that form")
        return Span(days[0], days[0]) if days else None

    def show(self, value: Value) -> str:
        return dates.iso(value) if isinstance(value, int) else str(value)
