"""Facts once more, packed by runs of keys, for the conditions that must look at most of them.

A wide range of dates, or a part of an owner's name, would take a row a mark from the table of
facts. Here numpy scans thousands at a time.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from ..metadata.values import Kind, Value
from .database import RepairableError, checksum
from .selection import Keys

Row = tuple[int, int, Value, int]  # field, kind, value, key

SCHEMA = (
    "DROP TABLE IF EXISTS columns",
    "CREATE TABLE columns (field INTEGER, kind INTEGER, of_text INTEGER, run INTEGER, "
    "checksum INTEGER, places BLOB, data BLOB, UNIQUE (field, kind, of_text, run))",
)
# Folded text has no line breaks, so one ends each value.
END = "\n"
EXACT = 2**53  # Numbers are kept as doubles, which round the integers from here on.

_RUN = 8192
_CONTENT = "checksum, places, data"


def change(connection: sqlite3.Connection, removed: Iterable[Row], added: Iterable[Row]) -> None:
    """A mark that is in `removed` loses all its facts of that field and kind."""
    going, coming = _by_column(removed), _by_column(added)
    which = "field = ? AND kind = ? AND of_text = ? AND run = ?"
    for column in sorted(going.keys() | coming.keys()):
        old = connection.execute(f"SELECT {_CONTENT} FROM columns WHERE {which}", column).fetchone()
        stored, data = _checked(*old) if old else (b"", b"")
        places, of_text = np.frombuffer(stored, "<u2"), column[2]
        if column in going:
            kept = ~np.isin(places, going[column][0])
            places = places[kept]
            if of_text:
                data = _packed([*compress(data.decode().split(END), kept)], of_text)
            else:
                data = np.frombuffer(data, "<f8")[kept].tobytes()
        more, values = coming[column]
        stored = places.tobytes() + np.array(more, "<u2").tobytes()
        data += _packed(values, of_text)
        row = *column, checksum(stored) ^ checksum(data), stored, data
        connection.execute("REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def verify(connection: sqlite3.Connection) -> None:
    for row in connection.execute(f"SELECT {_CONTENT} FROM columns"):
        _checked(*row)


class Columns:
    """Those of some fields. Each search gives the keys that it finds, a run at a time."""

    def __init__(self, connection: sqlite3.Connection, fields: Sequence[int]) -> None:
        self._connection = connection
        self._source = f"columns WHERE field IN ({','.join(map(str, fields))})"

    def holders(self) -> Iterator[Keys]:
        return (keys for keys, _ in self._runs("1"))

    def between(self, kind: Kind, low: float, high: float, closed: bool) -> Iterator[Keys]:
        less = np.less_equal if closed else np.less
        for keys, data in self._runs(f"kind = {kind:d} AND of_text = 0"):
            numbers = np.frombuffer(data, "<f8")
            yield keys.compress(less(low, numbers) & less(numbers, high))

    def containing(self, kind: Kind, text: str) -> Iterator[Keys]:
        """`text` may close with END, to be found only at the end of a value."""
        wanted = text.encode()
        for keys, data in self._runs(f"kind = {kind:d} AND of_text = 1"):
            letters = np.frombuffer(data, np.uint8)
            room = max(len(data) - len(wanted) + 1, 0)
            # Both ends first, which leaves few places to try.
            ends = (letters[:room] == wanted[0]) & (letters[len(data) - room :] == wanted[-1])
            starts = np.flatnonzero(ends)
            for step, letter in enumerate(wanted[1:-1], 1):
                if not len(starts):
                    break
                starts = starts.compress(letters[step:].take(starts) == letter)
            if len(starts):
                yield keys[np.flatnonzero(letters == ord(END)).searchsorted(starts)]

    def _runs(self, clause: str) -> Iterator[tuple[Keys, bytes]]:
        query = f"SELECT run, {_CONTENT} FROM {self._source} AND {clause}"
        for run, *content in self._connection.execute(query):
            places, data = _checked(*content)
            yield np.frombuffer(places, "<u2") + np.int64(run * _RUN), data


def _checked(expected: int, places: bytes, data: bytes) -> tuple[bytes, bytes]:
    if not (type(places) is type(data) is bytes and checksum(places) ^ checksum(data) == expected):
        raise RepairableError("what filters look up has changed")
    return places, data


def _by_column(
    rows: Iterable[Row],
) -> dict[tuple[int, int, bool, int], tuple[list[int], list[Value]]]:
    columns: dict[Any, tuple[list[int], list[Value]]] = defaultdict(lambda: ([], []))
    for field, kind, value, key in rows:
        places, values = columns[field, kind, isinstance(value, str), key // _RUN]
        places.append(key % _RUN)
        values.append(value)
    return columns


def _packed(values: Sequence[Any], of_text: bool) -> bytes:
    return END.join([*values, ""]).encode() if of_text else np.array(values, "<f8").tobytes()
