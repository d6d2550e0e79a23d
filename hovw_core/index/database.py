"""The SQLite database, which holds everything that cannot be derived."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest

from ..errors import HovwError
from .folder import FORMAT, REPAIR, damaged, require_format, write_failed
from .selection import Keys

SEGMENTS = """CREATE TABLE segments (
    file TEXT PRIMARY KEY, lane TEXT, first_key INTEGER, last_key INTEGER, marks INTEGER,
    vectors INTEGER, trained INTEGER, bytes INTEGER, pieces BLOB)"""
FIELDS = "CREATE TABLE IF NOT EXISTS fields (field INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)"
# Thumbnails and descriptors are stored by slot: a mark's key, or below 0 for a further page.
PAGES = (
    "CREATE TABLE pages (slot INTEGER PRIMARY KEY, key INTEGER NOT NULL, fields BLOB NOT NULL)",
    "CREATE INDEX pages_by_key ON pages (key)",
)
# Each page wastes about half a signature, which would be a third of the usual 4 KB page.
_SCHEMA = f"""
PRAGMA page_size = 32768;
PRAGMA user_version = {FORMAT};
BEGIN;
CREATE TABLE state (json BLOB NOT NULL);
CREATE TABLE blobs (name TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE marks (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, checksum INTEGER, fields BLOB, meta BLOB);
CREATE TABLE thumbnails (key INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
CREATE TABLE removed (key INTEGER PRIMARY KEY);
CREATE TABLE failures (id TEXT PRIMARY KEY, message TEXT NOT NULL);
{";".join((SEGMENTS, FIELDS, *PAGES))};
"""


ANY_FIELD = "*"


class RepairableError(sqlite3.DatabaseError):
    """Damage to something that can be derived again."""


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class State:
    """The one row that every change rewrites."""

    preset: str
    settings: dict[str, Any]  # fixed by the build
    model: str | None = None  # its hash; a paper index has none until it has learned one
    complete: bool = False  # whether the build has run to its end
    count: int = 0
    last_key: int = 0
    generation: int = 0
    dimensions: dict[str, int] = field(default_factory=dict)  # of the user's vectors
    relearned: list[str] = field(default_factory=list)  # codebooks that the build's inputs had
    changed: str = field(default_factory=now)
    # The oldest version among each channel's descriptors; 0 while some marks were never described.
    channels: dict[str, int] = field(default_factory=dict)
    upgrading: dict[str, int] = field(default_factory=dict)  # to these versions
    upgraded_key: int = 0  # how far that has come
    amended: list[str] = field(default_factory=list)  # fields that hovw-index metadata has set

    def is_amended(self, name: str) -> bool:
        return name in self.amended or ANY_FIELD in self.amended

    def table_of(self, channel: str) -> str:
        """Numbered, as a vector's name may be any text. Channels are only ever appended."""
        return f"channel_{list(self.channels).index(channel)}"


Blob = bytes


class Segment(NamedTuple):
    """A row of the `segments` table."""

    file: str
    lane: str
    first_key: int
    last_key: int
    marks: int  # live in the key range when it was written
    vectors: int
    trained: int  # the segment's size when its lists were learned; 0 if it is flat
    bytes: int
    pieces: Blob  # where each ends, and its checksum

    @property
    def of_vectors(self) -> bool:
        return self.file.endswith(".faiss")


def create(path: Path, state: State, blobs: dict[str, bytes]) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(_SCHEMA)
        connection.execute("INSERT INTO state VALUES (?)", (orjson.dumps(state),))
        connection.executemany("INSERT INTO blobs VALUES (?, ?)", blobs.items())
        for channel in state.channels:
            create_channel(connection, state.table_of(channel))
        connection.execute("COMMIT")
        connection.execute("PRAGMA journal_mode = WAL")


def create_channel(connection: sqlite3.Connection, table: str) -> None:
    connection.execute(
        f"CREATE TABLE {table} (key INTEGER PRIMARY KEY, checksum INTEGER, data BLOB)"
    )


def store_descriptor(connection: sqlite3.Connection, table: str, slot: int, data: bytes) -> None:
    connection.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (slot, checksum(data), data))


def checksum(data: bytes) -> int:
    return xxh3_64_intdigest(data) >> 1  # SQLite's integers are signed


def mark_checksum(mark_id: str, fields: bytes, meta: bytes | None) -> int:
    return checksum(mark_id.encode() + fields + (meta or b""))


def connect(path: Path, write: bool = False) -> sqlite3.Connection:
    mode = "mode=rw" if write else "mode=ro"
    log = path.with_name(path.name + "-wal")
    shared = log.exists() and path.with_name(path.name + "-shm").exists()
    # Writers leave both log files in place, so this is a read-only copy, and nobody writes to it.
    is_copy = not (write or shared or os.access(path.parent, os.W_OK, effective_ids=True))
    if is_copy:
        mode = "mode=ro&vfs=unix-none" if log.exists() else "immutable=1"
    if not path.exists():
        raise damaged(path.parent, f"{path.name} is missing")
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?{mode}",
        uri=True,
        isolation_level=None,
        check_same_thread=False,
        timeout=30,
    )
    try:
        if is_copy:  # the log is then indexed in memory, and not in the missing file
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        require_format(path.parent, format_of(connection))
        if write:
            connection.execute("PRAGMA synchronous = FULL")
            # The log grows while a reader holds a snapshot, and would otherwise stay that large.
            connection.execute(f"PRAGMA journal_size_limit = {256 << 20}")
        else:  # or each of a shortlist's scattered rows costs a copy of its whole page
            connection.execute(f"PRAGMA mmap_size = {1 << 40}")
        connection.execute(f"PRAGMA cache_size = -{(256 if write else 32) * 1024}")
    except BaseException:
        connection.close()
        raise
    return connection


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def close_writer(connection: sqlite3.Connection, path: Path) -> None:
    """Close, leaving the empty log files that a user without write access needs for reading."""
    with closing(connect(path)):  # the last to close deletes them, unless it is read-only
        connection.execute("PRAGMA busy_timeout = 200")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.close()


def read_state(connection: sqlite3.Connection) -> State:
    try:
        return State(**orjson.loads(connection.execute("SELECT json FROM state").fetchone()[0]))
    except (TypeError, ValueError) as error:
        raise sqlite3.DatabaseError("its state cannot be read") from error


def read_fields(connection: sqlite3.Connection) -> dict[str, int]:
    """The number of each metadata field."""
    return dict(connection.execute("SELECT name, field FROM fields ORDER BY name"))


def write_state(connection: sqlite3.Connection, state: State) -> None:
    state.generation += 1
    connection.execute("UPDATE state SET json = ?", (orjson.dumps(state),))


def as_json(values: Iterable[Any]) -> str:
    """Any number of values as one parameter, for `json_each(?)`."""
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    return orjson.dumps(listed).decode()


def select_keys(connection: sqlite3.Connection, source: str, *parameters: Any) -> Keys:
    """The `key` column of `source`; as one string, which is several times faster than as rows."""
    (text,) = connection.execute(f"SELECT group_concat(key) FROM {source}", parameters).fetchone()
    return np.fromstring(text or "", np.int64, sep=",")


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn SQLite's failures into messages that name the index."""
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except RepairableError as error:
        raise damaged(folder, error, REPAIR) from error
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise write_failed(folder, error) from error
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY", "SQLITE_PERM")):
            raise HovwError(f"{folder}: {error}; check the index's permissions") from error
        if re.search("syntax error|no such (function|module)|table: (json|pragma)_", str(error)):
            raise HovwError(
                f"{folder}: this Python's SQLite, {sqlite3.sqlite_version}, cannot read the index "
                f"({error}); hovw needs 3.24 or later, with JSON and FTS5"
            ) from error
        raise damaged(folder, error) from error
