"""Conditions on metadata, resolved to the marks that meet them."""

import logging
import sqlite3
import weakref
from collections.abc import Sequence
from functools import cached_property

from ..metadata.conditions import Condition, parse_condition
from ..metadata.matching import match
from ..metadata.values import Kind
from .database import read_fields
from .facts import FactWriter, are_current, create_facts
from .field import Field
from .selection import Mask, Selection

log = logging.getLogger("hovw")

_KEPT_RESULTS = 32


class Filters:
    """The filters of one unchanging view of an index, whose marks are `live`."""

    def __init__(self, connection: sqlite3.Connection, live: Selection) -> None:
        self._connection, self._live = connection, live
        self._results: dict[tuple[str, ...], tuple[Mask, tuple[str, ...]]] = {}
        self._derived: set[str] = set()

    def meeting(self, where: Sequence[str], after_key: int = 0) -> Selection:
        """The marks above `after_key` that meet every condition. New notices are logged."""
        where = tuple(where)
        if where not in self._results:
            if len(self._results) == _KEPT_RESULTS:
                del self._results[next(iter(self._results))]
            self._results[where] = self._resolve(where)
            for notice in self._results[where][1]:
                log.warning("%s", notice)
        mask, notices = self._results[where]
        later = mask.copy()
        later[: after_key + 1] = False
        return Selection.of(later, notices)

    def choices(self, field: str, limit: int) -> list[str]:
        """The first of a field's values that are text, folded."""
        condition = parse_condition(f"{field}!=", read_fields(self._connection))
        facts = self._facts_for([condition])
        stored = Field(facts, condition.fields, self._connection, self._live.mask)
        return [*map(str, stored.values(Kind.TEXT, limit=limit))]

    def _resolve(self, where: tuple[str, ...]) -> tuple[Mask, tuple[str, ...]]:
        known = read_fields(self._connection)
        conditions = [parse_condition(text, known) for text in where]
        mask, notices = self._live.mask.copy(), list[str]()
        facts = self._facts_for(conditions)
        fields = [(each, Field(facts, each.fields, self._connection, mask)) for each in conditions]
        # Long text comes last: where it must be read, it is read only for marks still in question.
        for condition, field in sorted(fields, key=lambda pair: pair[1].has_long_text):
            notices += match(condition, field)
            mask &= ~field.taken if condition.negated else field.taken
        if where and len(self._live) and not notices and not mask.any():
            notices.append(f"no mark meets {' and '.join(where)}")
        return mask, tuple(notices)

    def _facts_for(self, conditions: list[Condition]) -> sqlite3.Connection:
        """The index itself or, if its facts are of another version, a temporary copy of them."""
        if not conditions or are_current(self._connection):
            return self._connection
        if missing := {field for each in conditions for field in each.fields} - self._derived:
            with self._temporary:
                FactWriter(self._temporary).derive(self._connection, missing)
            self._derived |= missing
        return self._temporary

    @cached_property
    def _temporary(self) -> sqlite3.Connection:
        # Not TEMP tables, which a reader's rollback would drop after every search.
        connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, connection.close)
        create_facts(connection)
        return connection
