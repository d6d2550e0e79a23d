"""The facts of one field, and which of an index's tables answers each test on them soonest."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np
import orjson

from ..metadata.lookups import Among, Between, Like, Test
from ..metadata.scales import AFTER_ALL_TEXT
from ..metadata.values import Kind, Value, pieces
from . import prose
from .columns import END, EXACT, Columns
from .database import as_json, read_fields
from .facts import BLOCK, folded_texts
from .selection import Keys, Mask


class Field:
    """A `StoredField`: the facts under one or more names."""

    def __init__(
        self, facts: sqlite3.Connection, names: list[str], index: sqlite3.Connection, wanted: Mask
    ) -> None:
        self._facts, self._names, self._index, self._wanted = facts, names, index, wanted
        self._numbers = [number for name, number in read_fields(facts).items() if name in names]
        self._columns = Columns(facts, self._numbers)
        self.taken = np.zeros_like(wanted)
        self.has_long_text = bool(self.values(Kind.LONG))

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
        if isinstance(test, Between) and (ends := _exact_ends(test)):
            return self._take_keys(self._columns.between(test.kind, *ends, test.closed))
        if isinstance(test, Like) and test.kind is not Kind.NUMBER and (part := _sole_part(test)):
            found = self._take_keys(self._columns.containing(test.kind, part))
        else:
            clause, parameters = _clause(test)
            found = self._take_rows(test.kind, clause, *parameters)
        if test.kind is Kind.TEXT and self.has_long_text:
            found |= self._take_long_text(test)
        return found

    def take_all(self) -> None:
        self._take_keys(self._columns.holders())

    def _take_long_text(self, test: Test) -> bool:
        part = _sole_part(test) if isinstance(test, Like) else ""
        if part and part == part.strip() and (certain := self._containing(part)) is not None:
            return self._take_keys([certain])
        if isinstance(test, Between):
            possible = self._rows(Kind.LONG, "1")
        else:
            possible = np.zeros_like(self.taken)
            for texts in [_parts(test)] if isinstance(test, Like) else zip(test.values):
                possible[self._candidates(" ".join(map(str, texts)).split())] = True
        passes = _predicate(test)
        rows = self._index.execute(
            "SELECT marks.key, meta FROM json_each(?) AS wanted "
            "CROSS JOIN marks ON marks.key = wanted.value",
            (as_json(np.flatnonzero(possible & self._wanted)),),
        )
        keys = [
            key
            for key, packed in rows
            for text in folded_texts(orjson.loads(packed), self._names)
            if passes(text) or any(map(passes, pieces(text)))
        ]
        self.taken[keys] = True
        # Marks that were not read may have it. A value that is taken whole is not tried as a list.
        return bool(keys or (not isinstance(test, Among) and (possible & ~self._wanted).any()))

    def _candidates(self, words: list[str]) -> Keys:
        """The marks whose long text has the longest of these words."""
        found = self._containing(max(words, key=len)) if words else None
        return np.flatnonzero(self._rows(Kind.LONG, "1")) if found is None else found

    def _containing(self, text: str) -> Keys | None:
        found = [prose.containing(self._facts, number, text) for number in self._numbers]
        known = [keys for keys in found if keys is not None]
        return np.concatenate(known) if len(known) == len(found) else None

    def _take_keys(self, runs: Iterable[Keys]) -> bool:
        found = False
        for keys in runs:
            self.taken[keys] = True
            found |= len(keys) > 0
        return found

    def _take_rows(self, kind: Kind, clause: str, *parameters: Value) -> bool:
        found = self._rows(kind, clause, *parameters)
        self.taken |= found
        return bool(found.any())

    def _rows(self, kind: Kind, clause: str, *parameters: Value) -> Mask:
        """The marks of the rows that pass. As one string they come several times faster."""
        (text,) = self._facts.execute(
            f"SELECT group_concat(block << {BLOCK} | bits) FROM facts "
            f"WHERE field IN ({','.join(map(str, self._numbers))}) "
            f"AND kind = {kind:d} AND {clause}",
            parameters,
        ).fetchone()
        rows = np.fromstring(text or "", np.int64, sep=",")
        words = np.zeros(len(self.taken) // BLOCK + 1, "<u4")
        np.bitwise_or.at(words, rows >> BLOCK, rows.astype(words.dtype))
        bits = np.unpackbits(words.view(np.uint8), count=len(self.taken), bitorder="little")
        return bits.view(np.bool_)


def _exact_ends(test: Between) -> tuple[float, float] | None:
    """Of a range of numbers that a column can answer. One value is sooner found in the table."""
    low, high = test.span
    if isinstance(low, str) or isinstance(high, str) or low == high:
        return None
    return None if any(EXACT <= abs(end) < np.inf for end in (low, high)) else (low, high)


def _parts(test: Like) -> list[str]:
    """What stands before, between and after a pattern's stars."""
    return [re.sub(r"\[(.)\]", r"\1", part) for part in re.split(r"(?<!\[)\*", test.glob)]


def _sole_part(test: Like) -> str:
    """Of a pattern such as *part*; of *part, with END after it; and of any other, nothing."""
    match _parts(test):
        case ["", part, ""]:
            return part
        case ["", part] if part:
            return part + END
    return ""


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
