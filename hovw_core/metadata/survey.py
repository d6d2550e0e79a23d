"""What a field holds, as its name and a sample of its values tell."""

from functools import cached_property

from . import dates
from .fields import Role, role_of
from .lookups import StoredField
from .scales import Classes, Dates, DesignCodes, Numbers, Scale, Text
from .values import Kind, Value

_SAMPLE = 200  # distinct values of each kind


class Survey:
    def __init__(self, name: str, stored: StoredField) -> None:
        self.name, self.stored = name, stored
        self.role = role_of(name)
        self.sample = {kind: stored.values(kind, limit=_SAMPLE) for kind in Kind}
        self.scale = self._usual_scale()
        texts = len(self.sample[Kind.TEXT]) + _SAMPLE * len(self.sample[Kind.LONG])
        typed = 0 if isinstance(self.scale, Text) else len(self.sample[self.scale.kind])
        self.is_named = self.role in (Role.DATE, Role.CLASSES, Role.DESIGN_CODES)
        self.mostly_text = len(self.sample[Kind.TEXT]) > typed if self.is_named else texts >= typed

    @cached_property
    def spelled(self) -> list[tuple[Kind, Value]]:
        texts = [(Kind.DATE, text) for text in self.stored.values(Kind.DATE, "")]
        return texts + [(Kind.NUMBER, value) for value in self.stored.values(Kind.NUMBER)]

    @cached_property
    def date_column(self) -> dates.DateColumn:
        column = dates.DateColumn(self.name, expected=True)
        for _, value in self.spelled:
            column.observe(str(value))
        return column

    def ends(self, scale: Scale | None = None) -> list[Value]:
        kind = (scale or self.scale).kind
        ends = self.sample[kind][:1] + self.stored.values(kind, limit=1, falling=True)
        return [] if kind is Kind.DATE and self.spelled else ends

    def _usual_scale(self) -> Scale:
        """By the field's name if any value bears it out, else by most of its values."""
        numbers = Classes() if self.role is Role.CLASSES else Numbers()
        scales: list[Scale] = [Dates(self.name), DesignCodes(), numbers]
        roles = (Role.DATE, Role.DESIGN_CODES, Role.CLASSES)
        named = scales[roles.index(self.role)] if self.role in roles else None
        if named and (self.sample[named.kind] or not any(self.sample.values())):
            return named
        if isinstance(named, Dates) and any(float(n) > 9999 for n in self.sample[Kind.NUMBER]):
            return named  # dates in some unknown form, and not to be compared with a year
        usual = max(scales, key=lambda scale: len(self.sample[scale.kind]))
        return usual if self.sample[usual.kind] else Text()
