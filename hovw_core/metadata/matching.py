"""Which of a field's values meet a condition."""

import re
from collections.abc import Callable

from ..errors import OptionError
from . import codes, dates
from .conditions import Condition
from .fields import Role
from .lookups import Among, Between, Like, StoredField
from .notices import Notices
from .scales import Dates, DesignCodes, Numbers, Scale, Span, Text
from .survey import Survey
from .values import Kind, Value, number, pieces

_LONGEST_PATTERN = 1000
_WRITTEN: tuple[Kind, ...] = (Kind.TEXT, Kind.SPELLING, Kind.NUMBER)
# A comma before one of these is part of a name.
_ALTERNATIVES = re.compile(
    r";|,(?! ?(inc|incorporated|ltd|limited|llc|l\.l\.c|llp|lp|l\.p|corp|plc|s\.a|s\.l|n\.a|jr)"
    r"\.?($|[,;*]))"
)
_DAY_BEFORE_YEAR = re.compile(r"([a-z]{3}\.? [0-9]{1,2}(?:st|nd|rd|th)?),(?= ?[0-9]{4})")


def match(condition: Condition, stored: StoredField) -> list[str]:
    """Take the marks that have what the condition names, negated or not, and give its notices."""
    matcher = _Matcher(condition, stored)
    matcher.run()
    return [f"{condition.text}: {notice}" for notice in dict.fromkeys(matcher.notices)]


class _Matcher:
    def __init__(self, condition: Condition, stored: StoredField) -> None:
        self._condition, self._stored = condition, stored
        self._field = Survey(condition.fields[0], stored)
        self.notices = Notices(condition, self._field)

    def run(self) -> None:
        operator, operand = self._condition.operator, self._condition.operand
        if not operand:
            self._stored.take_all()
        elif operator[0] in "<>":
            low, high = ("", operand) if operator[0] == "<" else (operand, "")
            self._range(low, high, closed=operator.endswith("="))
        elif operator == "~" and self._is_substring(operand):
            self._containing(operand)
        else:
            self._any_of(operand)

    def _is_substring(self, operand: str) -> bool:
        """Part of a serial number means something, but class 25 does not contain class 5."""
        if self._field.sample[Kind.TEXT] and not re.search("[0-9]", operand):
            return True
        if type(self._field.scale) is Numbers and not self._field.mostly_text:
            return float(self._field.ends()[-1]) >= 1000
        return self._field.mostly_text and not (self._field.is_named and self._span(operand))

    def _containing(self, operand: str) -> None:
        if self._like(f"*{_literal(operand, '[?*')}*", _WRITTEN):
            return
        items = self._items(operand)
        if len(items) > 1 and set(items) <= set(self._field.sample[Kind.TEXT]):
            self._any_of(operand)
        elif len(items) > 1:
            either = ",".join(f"*{item}*" for item in items)
            self.notices.append(f'no mark contains "{operand}"; for any of them, write ={either}')
        else:
            self.notices.absent(operand, f'contains "{operand}"')

    def _any_of(self, operand: str) -> None:
        items = self._items(operand)
        if not items:
            raise self.notices.nonsense(operand)
        if items == [operand] or not self._stored.take(Among(Kind.TEXT, [operand])):
            for item in items:
                self._one(item)

    def _items(self, operand: str) -> list[str]:
        """The alternatives in a value."""
        if operand[0] in "[{" and operand[-1] in "]}":
            operand = ",".join(pieces(operand))
        if isinstance(self._field.scale, Dates):
            operand = _DAY_BEFORE_YEAR.sub(r"\1 ", operand).replace("  ", " ")
        elif not self._field.mostly_text and self._field.scale.kind is not Kind.TEXT:
            if type(self._field.scale) is Numbers and number(operand) is not None:
                return [operand]
            operand = re.sub(r" ?(\.\.|-) ?", r"\1", codes.without_class_labels(operand))
            operand = re.sub(r"(?<=[0-9*])( and |[ /|&]+)(?=[0-9])", ",", operand)
        return [item for part in _ALTERNATIVES.split(operand)[::3] if (item := part.strip())]

    def _one(self, item: str) -> None:
        if "*" in item:
            self._pattern(item)
            return
        written = [self._stored.take(Among(kind, [item])) for kind in (Kind.TEXT, Kind.SPELLING)]
        dashed = re.fullmatch("([0-9]+) ?[-\u2013] ?([0-9]+)", item)
        if span := self._span(item):
            if not self._within(self._field.scale, span) and not any(written):
                self.notices.absent_value(item, span)
        elif any(written):
            return
        elif ".." in item and item != "..":
            low, high = (end.strip() for end in item.split("..", 1))
            self._range(low, high)
        elif dashed and not self._field.mostly_text:
            self._range(dashed[1], dashed[2])
        elif self._field.mostly_text and not (self._field.role is Role.DATE and item[0].isdigit()):
            self.notices.absent(item, f'has "{item}"')
        else:
            raise self.notices.nonsense(item)

    def _span(self, text: str) -> Span | None:
        return None if isinstance(self._field.scale, Text) else self._field.scale.span(text)

    def _pattern(self, item: str) -> None:
        glob = _literal(item, "[?")
        if isinstance(self._field.scale, Dates) and not self._field.mostly_text:
            start = item.rstrip("*-/.")
            if not start:
                self._stored.take_all()
            elif self._span(start):
                self._one(start)
            else:
                raise self.notices.nonsense(item)
            return
        globs = {(glob, _WRITTEN)}
        if re.fullmatch(r"[0-9]+\*", item):  # 2601* is 26.01*
            globs.add((".".join(re.findall("..?", item[:-1])) + "*", (Kind.CODE,)))
        elif re.fullmatch(r"[0-9.*]+", item):
            padded = re.sub(r"(?<![0-9])([0-9])(?=\.)", r"0\1", item)
            globs |= {(padded, (Kind.CODE,)), (padded.removesuffix(".*"), (Kind.CODE,))}
            if re.fullmatch(r"([0-9]{2}\.)+([0-9]{2})?\*", item):
                globs.add((item.replace(".", ""), _WRITTEN))
        found = [self._like(*each) for each in globs]
        if not any(found):
            self.notices.absent(item.replace("*", ""), f'fits "{item}"')

    def _like(self, glob: str, kinds: tuple[Kind, ...]) -> bool:
        if len(glob) > _LONGEST_PATTERN:
            raise OptionError(f"a pattern is over the limit of {_LONGEST_PATTERN:,} characters")
        found = [self._stored.take(Like(kind, glob)) for kind in kinds]
        return any(found)

    def _range(self, low: str, high: str, closed: bool = True) -> None:
        """An end that is empty is open."""
        scale, ends = self._field.scale, [end for end in (low, high) if end]
        for end in ends:
            # Compared letter by letter, 2020 would come before "21 feb" and 100 before 20.
            is_words = self._field.mostly_text and number(end) is None and not dates.period(end)
            is_words = is_words and not dates.readings(end, expected=False)
            is_year = isinstance(scale, DesignCodes) and re.fullmatch("[0-9]{4}", end)
            if is_words and not self._span(end):
                scale = Text()
            elif is_year or not self._span(end):
                raise self.notices.nonsense(end)
        first, last = (scale.span(end) if end else None for end in (low, high))
        start = first[not closed] if first else scale.whole.low
        stop = last[closed] if last else scale.whole.high
        if first and last and sorted((start, stop))[0] != start:
            raise OptionError(
                f"{self._condition.text}: the range runs backwards; write {high}..{low}"
            )
        if not self._within(scale, Span(start, stop), closed, ranged=True):
            known = " to ".join(map(scale.show, self._field.ends(scale)))
            self.notices.append(
                "no mark is in that range" + f"; they run from {known}" * bool(known)
            )

    def _within(self, scale: Scale, span: Span, closed: bool = True, ranged: bool = False) -> bool:
        found = self._stored.take(Between(scale.kind, span, closed))
        others = {Kind.TEXT, Kind.NUMBER, Kind.DATE, Kind.CODE} - {scale.kind}
        if scale.kind is Kind.DATE:
            found |= self._spelled_dates(span, closed)
            others.remove(Kind.NUMBER)
        elif type(scale) is Numbers:  # such as 20240131, which passed for a day
            found |= self._stored.take(Between(Kind.DATE, span, closed))
            others.remove(Kind.DATE)
        if scale.kind is not Kind.TEXT and (
            ranged or self._field.is_named or not self._field.mostly_text
        ):
            for kind in sorted(others):
                if self._field.sample[kind]:
                    odd = self._field.sample[kind][0]
                    self.notices.unread(Dates("").show(odd) if kind is Kind.DATE else odd)
                    break
        return found

    def _spelled_dates(self, span: Span, closed: bool) -> bool:
        """Take the dates that were stored as written, such as 2/3/24 and 2019."""
        low, high = float(span.low), float(span.high)
        inside: Callable[[int], bool]
        inside = (lambda day: low <= day <= high) if closed else (lambda day: low < day < high)
        column, taken = self._field.date_column, dict[Kind, list[Value]]()
        for kind, value in self._field.spelled:
            days, period = column.days(str(value)), dates.period(str(value))
            verdicts = set(map(inside, days or period or ()))
            if verdicts == {True}:
                taken.setdefault(kind, []).append(value)
            elif days and len(verdicts) > 1:
                raise OptionError(
                    f'in field "{self._field.name}", {value} may have the day or the month first; '
                    "write its dates as YYYY-MM-DD and run hovw-index metadata"
                )
            elif not days and (not period or True in verdicts or period[0] < low < period[1]):
                self.notices.unread(value, "whole dates")
        found = [self._stored.take(Among(kind, values)) for kind, values in taken.items()]
        return any(found)


def _literal(text: str, special: str) -> str:
    return re.sub(f"[{re.escape(special)}]", r"[\g<0>]", text)
