"""What the searcher should hear about a condition that finds nothing, or makes no sense."""

from ..errors import OptionError
from . import codes
from .conditions import Condition
from .scales import Classes, DesignCodes, Span, Text
from .survey import Survey
from .values import Kind, Value

_NEIGHBOURS = 1000  # on each side, among which the nearest spellings are sought
_FEW_VALUES = 30  # a field with no more is a list of choices, such as a status


class Notices(list[str]):
    def __init__(self, condition: Condition, survey: Survey) -> None:
        self._condition, self._field = condition, survey

    def unread(self, value: Value, what: str = "") -> None:
        if not any(notice.startswith("values such as") for notice in self):
            what = what or self._field.scale.holds
            self.append(
                f'values such as "{value}" are not {what}, so their marks '
                f"were {'kept' if self._condition.negated else 'left out'}"
            )

    def absent_value(self, item: str, span: Span) -> None:
        scale, ends = self._field.scale, self._field.ends()
        if self._field.mostly_text:
            self.absent(item, f'has "{item}"')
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
        below = self._field.stored.values(scale.kind, span.low, 1, falling=True)
        nearest = below + self._field.stored.values(scale.kind, span.low, 1) if ends else []
        self.append(f"no mark has {item}{_hint([*map(scale.show, nearest)])}")

    def absent(self, text: str, what: str) -> None:
        from rapidfuzz import distance, fuzz, process

        known = [
            str(value)
            for falling in (True, False)
            for value in self._field.stored.values(Kind.TEXT, text, _NEIGHBOURS, falling)
        ]
        few = len(known) <= _FEW_VALUES
        ranked = process.extract(text, sorted(known), scorer=fuzz.ratio, limit=3)
        nearest = [value for value, score, _ in ranked if few or score >= 60]
        # Nothing in its hits would show that status!=daed leaves nothing out.
        if self._condition.negated and few and text.isalpha() and len(text) > 3:
            for value in known:
                if distance.OSA.distance(text, value) == 1:
                    self._refuse(f'no mark {what}; did you mean "{value}"?')
        self.append(f"no mark {what}{_hint([*map(Text().show, nearest)])}")

    def _refuse(self, cause: str) -> None:
        raise OptionError(f"{self._condition.text}: {cause}")

    def nonsense(self, text: str) -> OptionError:
        name, scale, texts = self._field.name, self._field.scale, self._field.sample[Kind.TEXT]
        if isinstance(scale, Text):
            example = f' such as "{texts[0]}"' if texts else ""
            return OptionError(
                f'field "{name}" holds text{example}, which cannot be compared with {text!r}'
            )
        return OptionError(
            f'field "{name}" holds {scale.holds}, and {text!r} is none; try {scale.example}'
        )


def _hint(nearest: list[str]) -> str:
    return f"; the nearest {'are' if nearest[1:] else 'is'} {', '.join(nearest)}" if nearest else ""
