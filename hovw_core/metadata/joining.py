"""The user's table of facts about marks, joined to records by id or file name."""

import os
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Self

import orjson

from ..errors import HovwError
from ..records.schema import Record
from . import names
from .dates import DateColumn
from .fields import Role, role_of
from .tables import BadTableError, Row, read_table

_EXAMPLES = 5
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32000;
CREATE TABLE rows (line INTEGER PRIMARY KEY, name BLOB, folded BLOB, id BLOB, fields BLOB);
"""


class Metadata:
    """A table held in a temporary database, so that memory does not grow with its rows.

    A row is joined by its file column where it has one, else by its id; either may be a path,
    the end of a path, a file name, or a file name without its suffix. It cannot be pickled:
    attach in the process that loaded it.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self._database = sqlite3.connect("", check_same_thread=False)
        self._working_folder = Path.cwd().as_posix()
        self._dates: dict[str, DateColumn] = {}
        self._uses = bytearray()  # by line: images joined, counted up to 2
        self._nameless = _Tally()
        self._repeated = _Tally()
        self._bare = _Tally()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        table = cls(path)
        try:
            table._store()
        except sqlite3.Error as error:
            raise HovwError(f"{path}: cannot hold the table in a temporary file: {error}") from None
        return table

    def find(self, mark_id: str, *other_names: str) -> Row | None:
        """The row for a mark, which from then on counts as used."""
        wanted = [
            _encode(spelling)
            for name in (mark_id, *other_names)
            for spelling in names.spellings(name, self._working_folder)
        ]
        folded = [_fold(name) for name in wanted]
        exact_id = _encode(names.tidy(mark_id))
        found = self._database.execute(
            "SELECT line, name, folded, id, fields FROM rows "
            f"WHERE id = ? OR folded IN ({','.join('?' * len(folded))})",
            [exact_id, *folded],
        ).fetchall()
        if not found:
            self._bare.add(mark_id)
            return None
        line, *_, fields = min(
            found,
            key=lambda row: (
                folded.index(row[2]) if row[2] in folded else len(folded),
                row[1] not in wanted,  # letter case decides only between equals
                -row[0],
            ),
        )
        self._uses[line] = min(self._uses[line] + 1, 2)
        row: Row = orjson.loads(fields)
        for column, dates in self._dates.items():
            if isinstance(row.get(column), str):
                row[column] = dates.iso(row[column])
        return row

    def attach(self, record: Record) -> Record:
        """The record with its row laid over `meta`; unchanged if the table does not list it."""
        source = record.get("source")
        file = (source.get("member") or source.get("path")) if isinstance(source, dict) else None
        others = [file] if isinstance(file, str) and file != record["id"] else []
        row = self.find(record["id"], *others)
        return record if row is None else {**record, "meta": {**(record.get("meta") or {}), **row}}

    def unused(self) -> Iterator[tuple[int, str]]:
        """The line and name of each row that no image has matched so far."""
        return self._rows_used(0)

    def warnings(self) -> list[str]:
        """What the user should hear once the run is over, one line for each kind of trouble."""
        unused, shared = _Tally(), _Tally()
        for tally, uses in ((unused, 0), (shared, 2)):
            for line, name in self._rows_used(uses):
                tally.add(f"{name} (line {line})")
        troubles = {
            "rows that match no image": unused,
            "rows that match several images": shared,
            "rows with no id or file name": self._nameless,
            "duplicate ids, of which the last row counts": self._repeated,
            "images without a row": self._bare,
        }
        found = [f"{self.path}: {what}: {tally}" for what, tally in troubles.items() if tally.count]
        return found + [
            f'{self.path}: column "{column}" is kept as text, since {example} may have the day or '
            "the month first; write its dates as YYYY-MM-DD"
            for column, dates in self._dates.items()
            if (example := dates.ambiguous())
        ]

    def close(self) -> None:
        self._database.close()

    def _rows_used(self, times: int) -> Iterator[tuple[int, str]]:
        for line, name in self._database.execute("SELECT line, name FROM rows"):
            if self._uses[line] == times:
                yield line, _decode(name)

    def _store(self) -> None:
        database = self._database
        database.executescript(_SCHEMA)
        database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", self._read())
        last_line = database.execute("SELECT max(line) FROM rows").fetchone()[0]
        if last_line is None:
            raise BadTableError(
                f"{self.path}: no row has a value under {', '.join(names.KEY_COLUMNS)}"
            )
        database.execute("CREATE INDEX by_name ON rows (folded, name)")
        database.execute("CREATE INDEX by_id ON rows (id) WHERE id IS NOT NULL")
        repeated = database.execute(
            "SELECT folded, name, min(line), max(line) FROM rows "
            "GROUP BY folded, name HAVING count(*) > 1"
        )
        database.execute("CREATE TABLE superseded (folded, name, last)")
        for folded, name, first, last in repeated:
            self._repeated.add(f"{_decode(name)} (lines {first} and {last})")
            database.execute("INSERT INTO superseded VALUES (?, ?, ?)", (folded, name, last))
        database.execute(
            "DELETE FROM rows WHERE line IN "
            "(SELECT line FROM superseded JOIN rows USING (folded, name) WHERE line < last)"
        )
        self._uses = bytearray(last_line + 1)
        self._dates = {name: dates for name, dates in self._dates.items() if dates.holds_dates}

    def _read(self) -> Iterator[tuple[int, bytes, bytes, bytes | None, bytes]]:
        folder = names.folder_of(self.path)
        for line, row in read_table(self.path, names.KEY_COLUMNS):
            cell, mark_id = names.row_name(row), names.row_name(row, names.ID_COLUMNS)
            if cell is None:
                self._nameless.add(f"line {line}")
                continue
            for column, value in row.items():
                if isinstance(value, str) and _may_hold_dates(column):
                    if column not in self._dates:
                        self._dates[column] = DateColumn(column)
                    self._dates[column].observe(value)
            name = _encode(names.table_name(cell, folder))
            # Beside a file column an id must match whole: id 2 is no claim on 2.png.
            whole_id = _encode(names.tidy(mark_id)) if mark_id and mark_id != cell else None
            yield line, name, _fold(name), whole_id, orjson.dumps(row, option=orjson.OPT_SORT_KEYS)


class _Tally:
    """A count with its first few examples."""

    def __init__(self) -> None:
        self.count = 0
        self._examples: list[str] = []

    def add(self, example: str) -> None:
        self.count += 1
        if self.count <= _EXAMPLES:
            self._examples.append(example)

    def __str__(self) -> str:
        more = ", ..." if self.count > _EXAMPLES else ""
        return f"{self.count:,}: {', '.join(self._examples)}{more}"


@lru_cache(maxsize=1024)
def _may_hold_dates(column: str) -> bool:
    return column not in names.KEY_COLUMNS and role_of(column) in (Role.DATE, None)


# Names are stored as bytes because SQLite refuses the text of a file name that is not UTF-8.
def _encode(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _decode(name: bytes) -> str:
    return name.decode(errors="surrogatepass")


def _fold(name: bytes) -> bytes:
    return name.lower() if name.isascii() else _encode(_decode(name).casefold())
