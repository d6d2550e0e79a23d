"""The tables of facts, which are derived from `marks.meta` so that filters need not scan it."""

import sqlite3
from collections.abc import Collection
from typing import Any

import orjson

from ..metadata.values import VERSION, Value, facts

# A row has one bit for each of so many consecutive keys, so a common value takes few rows.
BLOCK = 32

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS fields (field INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)",
    "DROP TABLE IF EXISTS facts",
    "CREATE TABLE facts (field INTEGER, kind INTEGER, value, block INTEGER, bits INTEGER, "
    "PRIMARY KEY (field, kind, value, block)) WITHOUT ROWID",
    "DROP VIEW IF EXISTS facts_version",
    f"CREATE VIEW facts_version AS SELECT {VERSION}",
)
_ROW = "field = ?1 AND kind = ?2 AND value = ?3 AND block = ?4"


def create_facts(connection: sqlite3.Connection) -> None:
    """Start with no facts, in the caller's transaction. Fields keep their names."""
    for statement in _SCHEMA:
        connection.execute(statement)


def read_fields(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT name, field FROM fields ORDER BY name"))


def are_current(connection: sqlite3.Connection) -> bool:
    """False for facts of another version, which `derive` replaces."""
    views = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'facts_version'")
    return bool(views.fetchall()) and connection.execute(
        "SELECT * FROM facts_version"
    ).fetchall() == [(VERSION,)]


class FactWriter:
    """Make it inside a transaction, in which it replaces facts of another version."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._fields = read_fields(connection)
        if not are_current(connection):
            create_facts(connection)
            self.derive(connection)

    def insert(self, key: int, meta: dict[str, Any]) -> None:
        # As it will be read back: Python's dates are text by then, and its tuples lists.
        self._insert(key, orjson.loads(orjson.dumps(meta)))

    def delete(self, key: int, meta: dict[str, Any]) -> None:
        if rows := self._rows(key, meta):
            execute = self._connection.executemany
            execute(f"DELETE FROM facts WHERE {_ROW} AND bits = ?5", rows)
            execute(f"UPDATE facts SET bits = bits & ~?5 WHERE {_ROW}", rows)

    def derive(self, index: sqlite3.Connection, only: Collection[str] | None = None) -> None:
        """Store the facts of every mark in `index`, or those of some fields."""
        for key, packed in index.execute("SELECT key, meta FROM marks WHERE meta IS NOT NULL"):
            self._insert(key, orjson.loads(packed), only)

    def _insert(self, key: int, meta: dict[str, Any], only: Collection[str] | None = None) -> None:
        self._connection.executemany(
            "INSERT INTO facts VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (field, kind, value, block) DO UPDATE SET bits = bits | excluded.bits",
            self._rows(key, meta, only),
        )

    def _rows(
        self, key: int, meta: dict[str, Any], only: Collection[str] | None = None
    ) -> list[tuple[int, int, Value, int, int]]:
        block, bit = key // BLOCK, 1 << key % BLOCK
        return [
            (self._number(field), int(kind), value, block, bit)
            for field, found in facts(meta, only).items()
            for kind, value in found
        ]

    def _number(self, name: str) -> int:
        if name not in self._fields:
            added = self._connection.execute("INSERT INTO fields (name) VALUES (?)", (name,))
            self._fields[name] = added.lastrowid or 0
        return self._fields[name]
