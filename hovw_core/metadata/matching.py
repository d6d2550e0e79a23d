"""Which of a field's values meet a condition, and what the searcher should hear about it."""

import re
from collections.abc import Callable
from functools import cached_property

from ..errors import OptionError
from . import codes, dates
from .conditions import Condition
from .fields import Role, role_of
from .lookups import Among, Between, Like, StoredField
from .scales import Classes, Dates, DesignCodes, Numbers, Scale, Span, Text
from .values import Kind, Value, number, pieces

_SAMPLE = 200  # distinct values of each kind, by which a field's type is told
_NEIGHBOURS = 1000  # on each side, among which the nearest spellings are sought
_FEW_VALUES = 30  # a field with no more is a list of choices, such as a status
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
        self._field = condition.fields[0]
        self._role = role_of(self._field)
        self.notices: list[str] = []
        self._sample = {kind: stored.values(kind, limit=_SAMPLE) for kind in Kind}
        self._scale = self._usual_scale()
        texts = len(self._sample[Kind.TEXT]) + _SAMPLE * len(self._sample[Kind.LONG])
        typed = 0 if isinstance(self._scale, Text) else len(self._sample[self._scale.kind])
        self._is_named = self._role in (Role.DATE, Role.CLASSES, Role.DESIGN_CODES)
        self._mostly_text = (
            len(self._sample[Kind.TEXT]) > typed if self._is_named else texts >= typed
        )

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

    def _usual_scale(self) -> Scale:
        """By the field's name if any value bears it out, else by most of its values."""
        numbers = Classes() if self._role is Role.CLASSES else Numbers()
        scales: list[Scale] = [Dates(self._field), DesignCodes(), numbers]
        roles = (Role.DATE, Role.DESIGN_CODES, Role.CLASSES)
        named = scales[roles.index(self._role)] if self._role in roles else None
        if named and (self._sample[named.kind] or not any(self._sample.values())):
            return named
        if isinstance(named, Dates) and any(float(n) > 9999 for n in self._sample[Kind.NUMBER]):
            return named  # dates in some unknown form, and not to be compared with a year
        usual = max(scales, key=lambda scale: len(self._sample[scale.kind]))
        return usual if self._sample[usual.kind] else Text()

    def _is_substring(self, operand: str) -> bool:
        """Part of a serial number means something, but class 25 does not contain class 5."""
        if self._sample[Kind.TEXT] and not re.search("[0-9]", operand):
            return True
        if type(self._scale) is Numbers and not self._mostly_text:
            return float(self._ends()[-1]) >= 1000
        return self._mostly_text and not (self._is_named and self._span(operand))

    def _containing(self, operand: str) -> None:
        if self._like(f"*{_literal(operand, '[?*')}*", _WRITTEN):
            return
        items = self._items(operand)
        if len(items) > 1 and set(items) <= set(self._sample[Kind.TEXT]):
            self._any_of(operand)
        elif len(items) > 1:
            either = ",".join(f"*{item}*" for item in items)
            self.notices.append(f'no mark contains "{operand}"; for any of them, write ={either}')
        else:
            self._absent(operand, f'contains "{operand}"')

    def _any_of(self, operand: str) -> None:
        items = self._items(operand)
        if not items:
            raise self._nonsense(operand)
        if items == [operand] or not self._stored.take(Among(Kind.TEXT, [operand])):
            for item in items:
                self._one(item)

    def _items(self, operand: str) -> list[str]:
        """The alternatives in a value."""
        if operand[0] in "[{" and operand[-1] in "]}":
            operand = ",".join(pieces(operand))
        if isinstance(self._scale, Dates):
            operand = _DAY_BEFORE_YEAR.sub(r"\1 ", operand).replace("  ", " ")
        elif not self._mostly_text and self._scale.kind is not Kind.TEXT:
            if type(self._scale) is Numbers and number(operand) is not None:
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
            if not self._within(self._scale, span) and not any(written):
                self._absent_value(item, span)
        elif any(written):
            return
        elif ".." in item and item != "..":
            low, high = (end.strip() for end in item.split("..", 1))
            self._range(low, high)
        elif dashed and not self._mostly_text:
            self._range(dashed[1], dashed[2])
        elif self._mostly_text and not (self._role is Role.DATE and item[0].isdigit()):
            self._absent(item, f'has "{item}"')
        else:
            raise self._nonsense(item)

    def _span(self, text: str) -> Span | None:
        return None if isinstance(self._scale, Text) else self._scale.span(text)

    def _pattern(self, item: str) -> None:
        glob = _literal(item, "[?")
        if isinstance(self._scale, Dates) and not self._mostly_text:
            start = item.rstrip("*-/.")
            if not start:
                self._stored.take_all()
            elif self._span(start):
                self._one(start)
            else:
                raise self._nonsense(item)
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
            self._absent(item.replace("*", ""), f'fits "{item}"')

    def _like(self, glob: str, kinds: tuple[Kind, ...]) -> bool:
        if len(glob) > _LONGEST_PATTERN:
            raise OptionError(f"a pattern is over the limit of {_LONGEST_PATTERN:,} characters")
        found = [self._stored.take(Like(kind, glob)) for kind in kinds]
        return any(found)

    def _range(self, low: str, high: str, closed: bool = True) -> None:
        """An end that is empty is open."""
        scale, ends = self._scale, [end for end in (low, high) if end]
        for end in ends:
            # Compared letter by letter, 2020 would come before "21 feb" and 100 before 20.
            is_words = self._mostly_text and number(end) is None and not dates.period(end)
            is_words = is_words and not dates.readings(end, expected=False)
            is_year = isinstance(scale, DesignCodes) and re.fullmatch("[0-9]{4}", end)
            if is_words and not self._span(end):
                scale = Text()
            elif is_year or not self._span(end):
                raise self._nonsense(end)
        first, last = (scale.span(end) if end else None for end in (low, high))
        start = first[not closed] if first else scale.whole.low
        stop = last[closed] if last else scale.whole.high
        if first and last and sorted((start, stop))[0] != start:
            raise OptionError(
                f"{self._condition.text}: the range runs backwards; write {high}..{low}"
            )
        if not self._within(scale, Span(start, stop), closed, ranged=True):
            known = " to ".join(map(scale.show, self._ends(scale)))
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
        if scale.kind is not Kind.TEXT and (ranged or self._is_named or not self._mostly_text):
            for kind in sorted(others):
                if self._sample[kind]:
                    odd = self._sample[kind][0]
                    self._unread(Dates("").show(odd) if kind is Kind.DATE else odd)
                    break
        return found

    def _spelled_dates(self, span: Span, closed: bool) -> bool:
        """Take the dates that were stored as written, such as 2/3/24 and 2019."""
        low, high = float(span.low), float(span.high)
        inside: Callable[[int], bool]
        inside = (lambda day: low <= day <= high) if closed else (lambda day: low < day < high)
        column, taken = self._date_column, dict[Kind, list[Value]]()
        for kind, value in self._spelled:
            days, period = column.days(str(value)), dates.period(str(value))
            verdicts = set(map(inside, days or period or ()))
            if verdicts == {True}:
                taken.setdefault(kind, []).append(value)
            elif days and len(verdicts) > 1:
                raise OptionError(
                    f'in field "{self._field}", {value} may have the day or the month first; '
                    "write its dates as YYYY-MM-DD and run hovw-index metadata"
                )
            elif not days and (not period or True in verdicts or period[0] < low < period[1]):
                self._unread(value, "whole dates")
        found = [self._stored.take(Among(kind, values)) for kind, values in taken.items()]
        return any(found)

    @cached_property
    def _spelled(self) -> list[tuple[Kind, Value]]:
        texts = [(Kind.DATE, text) for text in self._stored.values(Kind.DATE, "")]
        return texts + [(Kind.NUMBER, value) for value in self._stored.values(Kind.NUMBER)]

    @cached_property
    def _date_column(self) -> dates.DateColumn:
        column = dates.DateColumn(self._field, expected=True)
        for _, value in self._spelled:
            column.observe(str(value))
        return column

    def _ends(self, scale: Scale | None = None) -> list[Value]:
        kind = (scale or self._scale).kind
        ends = self._sample[kind][:1] + self._stored.values(kind, limit=1, falling=True)
        return [] if kind is Kind.DATE and self._spelled else ends

    def _unread(self, value: Value, what: str = "") -> None:
        if not any(notice.startswith("values such as") for notice in self.notices):
            self.notices.append(
                f'values such as "{value}" are not {what or self._scale.holds}, so their marks '
                f"were {'kept' if self._condition.negated else 'left out'}"
            )

    def _absent_value(self, item: str, span: Span) -> None:
        scale, ends = self._scale, self._ends()
        if self._mostly_text:
            self._absent(item, f'has "{item}"')
            return
        if isinstance(scale, Classes) and not 1 <= float(span.low) <= codes.LAST_NICE_CLASS:
            if all(0 <= float(end) <= codes.LAST_NICE_CLASS or end == 200 for end in ends):
                self._refuse(
                    f"there is no class {item}; they run from 1 to {codes.LAST_NICE_CLASS}"
                )
        elif isinstance(scale, DesignCodes):
            last = codes.LAST_DESIGN_CATEGORY
            if not 1 <= int(str(span.low)[:2]) <= max([last, *(int(str(e)[:2]) for e in ends)]):
                self._refuse(f"there is no design code {item}; they start with 01 to {last}")
        below = self._stored.values(scale.kind, span.low, 1, falling=True)
        nearest = below + self._stored.values(scale.kind, span.low, 1) if ends else []
        self.notices.append(f"no mark has {item}{_hint([*map(scale.show, nearest)])}")

    def _absent(self, text: str, what: str) -> None:
        from rapidfuzz import distance, fuzz, process

        known = [
            str(value)
            for falling in (True, False)
            for value in self._stored.values(Kind.TEXT, text, _NEIGHBOURS, falling)
        ]
        few = len(known) <= _FEW_VALUES
        ranked = process.extract(text, sorted(known), scorer=fuzz.ratio, limit=3)
        nearest = [value for value, score, _ in ranked if few or score >= 60]
        # Nothing in its hits would show that status!=daed leaves nothing out.
        if self._condition.negated and few and text.isalpha() and len(text) > 3:
            for value in known:
                if distance.OSA.distance(text, value) == 1:
                    self._refuse(f'no mark {what}; did you mean "{value}"?')
        self.notices.append(f"no mark {what}{_hint([*map(Text().show, nearest)])}")

    def _refuse(self, cause: str) -> None:
        raise OptionError(f"{self._condition.text}: {cause}")

    def _nonsense(self, text: str) -> OptionError:
        scale, texts = self._scale, self._sample[Kind.TEXT]
        if isinstance(scale, Text):
            example = f' such as "{texts[0]}"' if texts else ""
            return OptionError(
                f'field "{self._field}" holds text{example}, which cannot be compared with {text!r}'
            )
        return OptionError(
            f'field "{self._field}" holds {scale.holds}, and {text!r} is none; try {scale.example}'
        )


def _literal(text: str, special: str) -> str:
    return re.sub(f"[{re.escape(special)}]", r"[\g<0>]", text)


def _hint(nearest: list[str]) -> str:
    return f"; the nearest {'are' if nearest[1:] else 'is'} {', '.join(nearest)}" if nearest else ""
