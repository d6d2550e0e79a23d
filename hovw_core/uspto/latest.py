"""The latest version of each record, held in a temporary file so that memory stays flat."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from ..errors import HovwError
from ..records.jsonl import dumps

Fields = dict[str, Any]


class Latest:
    """From (key, version, fields). Versions compare as text; of equal ones the last read wins.

    With `version_of` they come from the fields instead, and only for a key that recurs.
    """

    def __init__(
        self,
        versions: Iterable[tuple[str, str, Fields]],
        version_of: Callable[[Fields], str] | None = None,
    ) -> None:
        self._database = sqlite3.connect("")
        is_later = "excluded.version >= version"
        if version_of:
            self._database.create_function("dated", 1, lambda data: version_of(orjson.loads(data)))
            is_later = "dated(excluded.fields) >= dated(fields)"
        try:
            self._database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
                "CREATE TABLE records (key TEXT PRIMARY KEY, version TEXT, fields BLOB)"
            )
            self._database.executemany(
                "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET "
                "version = excluded.version, fields = excluded.fields "
                f"WHERE {is_later}",
                ((key, version, dumps(fields)) for key, version, fields in versions),
            )
        except sqlite3.Error as error:
            raise HovwError(f"cannot write a temporary file: {error}; see TMPDIR") from None

    def __len__(self) -> int:
        count: int = self._database.execute("SELECT count(*) FROM records").fetchone()[0]
        return count

    def get(self, key: str) -> Fields | None:
        row = self._database.execute("SELECT fields FROM records WHERE key = ?", (key,)).fetchone()
        return None if row is None else dict(orjson.loads(row[0]))

    def by_key(self) -> Iterator[Fields]:
        return self._sorted("key")

    def by_version(self) -> Iterator[Fields]:
        return self._sorted("version, key")

    def _sorted(self, order: str) -> Iterator[Fields]:
        for (fields,) in self._database.execute(f"SELECT fields FROM records ORDER BY {order}"):
            yield orjson.loads(fields)
