"""Metadata broken into (field, value, key) rows, which filters look up instead of scanning."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..metadata.tables import column_name

field_name = lru_cache(maxsize=1024)(column_name)

Value = str | int | float

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_LIST_OF_CODES = re.compile(r"[0-9.]+([,; |]+[0-9.]+)+")


def fold(text: str) -> str:
    """Text without the differences that a searcher does not mean: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def stored(text: str) -> Value:
    """Whole numbers sort as numbers; a leading zero makes a code, which stays text."""
    return int(text) if _INTEGER.fullmatch(text) else text


def leaves(meta: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of each field, out of its list; nested fields are named like `owner.city`."""
    for name, content in meta.items():
        field = prefix + field_name(name)
        for value in content if isinstance(content, list) else [content]:
            if isinstance(value, dict):
                yield from leaves(value, f"{field}.")
            elif value is not None:
                yield field, value


def facts(meta: dict[str, Any]) -> Iterator[tuple[str, Value]]:
    """The leaves as filters compare them. A cell such as "9, 42" or "a; b" counts as a list."""
    for field, value in leaves(meta):
        if isinstance(value, float):
            yield field, value
        elif text := fold(str(value)):
            codes = _LIST_OF_CODES.fullmatch(text)
            pieces = re.split("[,; |]+" if codes else " ?[;|] ?", text)
            yield from ((field, stored(piece)) for piece in pieces if piece)
            if len(pieces) > 1 and not codes:
                yield field, text


def read_fields(connection: sqlite3.Connection) -> dict[str, int]:
    return dict(connection.execute("SELECT name, field FROM fields ORDER BY name"))


class FactWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._fields = read_fields(connection)

    def insert(self, key: int, meta: dict[str, Any]) -> None:
        self._connection.executemany(
            "INSERT OR IGNORE INTO facts VALUES (?, ?, ?)", self._rows(key, meta)
        )

    def delete(self, key: int, meta: dict[str, Any]) -> None:
        self._connection.executemany(
            "DELETE FROM facts WHERE field = ? AND value = ? AND key = ?", self._rows(key, meta)
        )

    def _rows(self, key: int, meta: dict[str, Any]) -> list[tuple[int, Value, int]]:
        return [(self._number(field), value, key) for field, value in facts(meta)]

    def _number(self, name: str) -> int:
        if name not in self._fields:
            (self._fields[name],) = self._connection.execute(
                "INSERT INTO fields (name) VALUES (?) RETURNING field", (name,)
            ).fetchall()[0]
        return self._fields[name]
