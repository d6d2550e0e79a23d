"""The tables of facts, which are derived from `marks.meta` so that filters need not scan it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import orjson

from ..metadata.fields import fold, leaves
from ..metadata.values import LONG, VERSION, Value, facts
from . import columns, prose
from .database import FIELDS, read_fields

# A row has one bit for each of so many consecutive keys, so a common value takes few rows.
BLOCK = 32

_SCHEMA = (
    FIELDS,
    "DROP TABLE IF EXISTS facts",
    "CREATE TABLE facts (field INTEGER, kind INTEGER, value, block INTEGER, bits INTEGER, "
    "PRIMARY KEY (field, kind, value, block)) WITHOUT ROWID",
    *columns.SCHEMA,
    *prose.DROP,
    "DROP VIEW IF EXISTS facts_version",
    f"CREATE VIEW facts_version AS SELECT {VERSION}",
)
_MOST_PENDING = 10_000  # marks
_ROW = "field = ?1 AND kind = ?2 AND value = ?3 AND block = ?4"


def create_facts(connection: sqlite3.Connection) -> None:
    """Start with no facts, in the caller's transaction. Fields keep their names."""
    for statement in _SCHEMA:
        connection.execute(statement)


def are_current(connection: sqlite3.Connection) -> bool:
    """False for facts of another version, which `derive` replaces."""
    views = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'facts_version'")
    return bool(views.fetchall()) and connection.execute(
        "SELECT * FROM facts_version"
    ).fetchall() == [(VERSION,)]


def folded_texts(meta: dict[str, Any], fields: Collection[str]) -> list[str]:
    return [fold(str(value)) for field, value in leaves(meta) if field in fields]


@dataclass
class _Pending:
    """What is still to be stored, or still to be removed."""

    keys: set[int] = field(default_factory=set)
    rows: list[columns.Row] = field(default_factory=list)
    texts: dict[tuple[int, int], list[str]] = field(default_factory=dict)

    def in_blocks(self) -> list[tuple[int, int, Value, int, int]]:
        blocks: dict[tuple[int, int, Value, int], int] = defaultdict(int)
        for number, kind, value, key in self.rows:
            blocks[number, kind, value, key // BLOCK] |= 1 << key % BLOCK
        return [(*block, bits) for block, bits in blocks.items()]


class FactWriter:
    """Make it inside a transaction, in which it replaces facts of another version.

    Changes are gathered, and filters see them after `flush`.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._fields = read_fields(connection)
        self._added, self._removed = _Pending(), _Pending()
        if not are_current(connection):
            self.start_again()

    def start_again(self) -> None:
        create_facts(self._connection)
        self.derive(self._connection)

    def insert(self, key: int, packed: bytes | None) -> None:
        """`packed` is the mark's metadata as it is stored."""
        self._note(self._added, key, packed)

    def delete(self, key: int, packed: bytes | None) -> None:
        if key in self._added.keys:
            self.flush()
        self._note(self._removed, key, packed)

    def derive(self, index: sqlite3.Connection, only: Collection[str] | None = None) -> None:
        """Store the facts of every mark in `index`, or those of some fields."""
        for key, packed in index.execute("SELECT key, meta FROM marks WHERE meta IS NOT NULL"):
            self._note(self._added, key, packed, only)
        self.flush()

    def flush(self) -> None:
        execute, removed, added = self._connection.executemany, self._removed, self._added
        rows = removed.in_blocks()
        execute(f"DELETE FROM facts WHERE {_ROW} AND bits = ?5", rows)
        execute(f"UPDATE facts SET bits = bits & ~?5 WHERE {_ROW}", rows)
        execute(
            "INSERT INTO facts VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (field, kind, value, block) DO UPDATE SET bits = bits | excluded.bits",
            added.in_blocks(),
        )
        columns.change(self._connection, removed.rows, added.rows)
        prose.change(self._connection, removed.texts, added.texts)
        for pending in (removed, added):
            for held in (pending.keys, pending.rows, pending.texts):
                held.clear()

    def _note(
        self, pending: _Pending, key: int, packed: bytes | None, only: Collection[str] | None = None
    ) -> None:
        if not packed:
            return
        meta = orjson.loads(packed)
        pending.keys.add(key)
        for name, found in facts(meta, only).items():
            if found:
                number = self._number(name)
                pending.rows += [(number, int(kind), value, key) for kind, value in found]
                if LONG in found:
                    pending.texts[number, key] = folded_texts(meta, (name,))
        if len(pending.keys) >= _MOST_PENDING:
            self.flush()

    def _number(self, name: str) -> int:
        if name not in self._fields:
            added = self._connection.execute("INSERT INTO fields (name) VALUES (?)", (name,))
            self._fields[name] = added.lastrowid or 0
        return self._fields[name]
