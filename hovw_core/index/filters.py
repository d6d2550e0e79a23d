"""Conditions on metadata, resolved to the marks that meet them."""

import logging
import re
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ..metadata.conditions import Condition, parse_condition
from ..metadata.fields import fold, leaves
from ..metadata.lookups import Among, Between, Test
from ..metadata.matching import match
from ..metadata.scales import AFTER_ALL_TEXT
from ..metadata.values import Kind, Value, pieces
from .database import as_json
from .facts import BLOCK, FactWriter, are_current, create_facts, read_fields
from .selection import Selection

log = logging.getLogger("hovw")

Mask = NDArray[np.bool_]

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
        keys = np.flatnonzero(mask[after_key + 1 :]) + after_key + 1
        return Selection(keys, self._live.last_key, notices)

    def choices(self, field: str, limit: int) -> list[str]:
        """The first of a field's values that are text, folded."""
        condition = parse_condition(f"{field}!=", read_fields(self._connection))
        facts = self._facts_for([condition])
        stored = _Field(facts, condition.fields, self._connection, self._live.mask)
        return [*map(str, stored.values(Kind.TEXT, limit=limit))]

    def _resolve(self, where: tuple[str, ...]) -> tuple[Mask, tuple[str, ...]]:
        known = read_fields(self._connection)
        conditions = [parse_condition(text, known) for text in where]
        mask, notices = self._live.mask.copy(), list[str]()
        facts = self._facts_for(conditions)
        fields = [(each, _Field(facts, each.fields, self._connection, mask)) for each in conditions]
        # Long text comes last, and is read only for the marks that are still in question.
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


class _Field:
    """A `StoredField`: the facts under one or more names."""

    def __init__(
        self, facts: sqlite3.Connection, names: list[str], index: sqlite3.Connection, wanted: Mask
    ) -> None:
        self._facts, self._names, self._index, self._wanted = facts, names, index, wanted
        self._numbers = [number for name, number in read_fields(facts).items() if name in names]
        self._words = self._no_words()
        self.has_long_text = bool(self.values(Kind.LONG))

    @property
    def taken(self) -> Mask:
        return self._unpacked(self._words)

    def values(
        self, kind: Kind, start: Value | None = None, limit: int = -1, falling: bool = False
    ) -> list[Value]:
        # Hops from one value to the next, over the rows of the marks that share it.
        edge, beyond = ("max", "<") if falling else ("min", ">")
        step = f"SELECT {edge}(value) FROM facts WHERE field = ?1 AND kind = ?2 AND value {beyond}"
        query = (
            f"WITH RECURSIVE hop(at) AS ({step}= ?3 UNION ALL "
            f"SELECT ({step} at) FROM hop WHERE at IS NOT NULL LIMIT ?4) "
            "SELECT at FROM hop WHERE at IS NOT NULL"
        )
        if start is None:
            start = AFTER_ALL_TEXT if falling else -np.inf
        found = {
            value
            for field in self._numbers
            for (value,) in self._facts.execute(query, (field, int(kind), start, limit))
        }
        ordered = sorted(found, key=lambda value: (isinstance(value, str), value), reverse=falling)
        return ordered if limit < 0 else ordered[:limit]

    def take(self, test: Test) -> bool:
        clause, parameters = _clause(test)
        found = self._gather(self._words, f"kind = {test.kind:d} AND {clause}", *parameters)
        if test.kind is Kind.TEXT and self.has_long_text:
            found |= self._take_long_text(test)
        return found

    def take_all(self) -> None:
        self._gather(self._words, "1")

    def _take_long_text(self, test: Test) -> bool:
        words = self._no_words()
        self._gather(words, f"kind = {Kind.LONG:d}")
        holders = self._unpacked(words)
        passes, clue = _predicate(test), _clue(test)
        keys = [
            key
            for key, packed in self._metadata(holders & self._wanted)
            if clue in packed.lower() or not packed.isascii()
            if any(map(passes, self._texts(orjson.loads(packed))))
        ]
        blocks, bits = np.divmod(np.array(keys, np.int64), BLOCK)
        np.bitwise_or.at(self._words, blocks, (1 << bits).astype(self._words.dtype))
        # Marks that were not read may have it. A value that is taken whole is not tried as a list.
        return bool(keys or (not isinstance(test, Among) and (holders & ~self._wanted).any()))

    def _metadata(self, marks: Mask) -> sqlite3.Cursor:
        return self._index.execute(
            "SELECT marks.key, meta FROM json_each(?) AS wanted "
            "CROSS JOIN marks ON marks.key = wanted.value",
            (as_json(np.flatnonzero(marks)),),
        )

    def _texts(self, meta: dict[str, Any]) -> Iterator[str]:
        for name, value in leaves(meta):
            if name in self._names:
                yield (text := fold(str(value)))
                yield from pieces(text)

    def _gather(self, words: NDArray[np.uint32], clause: str, *parameters: Value) -> bool:
        """Set the bits of the rows that pass. As one string they come several times faster."""
        (text,) = self._facts.execute(
            f"SELECT group_concat(block << {BLOCK} | bits) FROM facts "
            f"WHERE field IN ({','.join(map(str, self._numbers))}) AND {clause}",
            parameters,
        ).fetchone()
        rows = np.fromstring(text or "", np.int64, sep=",")
        np.bitwise_or.at(words, rows >> BLOCK, rows.astype(words.dtype))
        return bool(text)

    def _no_words(self) -> NDArray[np.uint32]:
        return np.zeros(len(self._wanted) // BLOCK + 1, "<u4")

    def _unpacked(self, words: NDArray[np.uint32]) -> Mask:
        bits = np.unpackbits(words.view(np.uint8), count=len(self._wanted), bitorder="little")
        return bits.view(np.bool_)


def _clause(test: Test) -> tuple[str, Sequence[Value]]:
    if isinstance(test, Between):
        less = "<=" if test.closed else "<"
        return f"? {less} value AND value {less} ?", test.span
    if isinstance(test, Among):
        return "value IN (SELECT value FROM json_each(?))", [as_json(test.values)]
    start = re.split(r"[*\[]", test.glob)[0]
    if start and test.kind is not Kind.NUMBER:
        return "value BETWEEN ? AND ? AND value GLOB ?", [start, start + AFTER_ALL_TEXT, test.glob]
    return "value GLOB ?", [test.glob]


def _predicate(test: Test) -> Callable[[str], bool]:
    """`_clause` for text that is not in the table."""
    if isinstance(test, Between):
        low, high = map(str, test.span)
        return lambda text: low < text < high or (test.closed and text in (low, high))
    if isinstance(test, Among):
        return test.values.__contains__
    return lambda text: fnmatchcase(text, test.glob)


def _clue(test: Test) -> bytes:
    """A word that plain ASCII metadata must have in order to pass, which is quick to look for."""
    if isinstance(test, Between) or (isinstance(test, Among) and len(test.values) != 1):
        return b""
    text = str(*test.values) if isinstance(test, Among) else test.glob
    return max(re.findall(b"[a-z0-9]+", text.encode()), key=len, default=b"")
