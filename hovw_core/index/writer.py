"""Changing an index. Each commit is whole or absent, whenever the process dies."""

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import orjson

from ..errors import HovwError
from ..runtime.threads import one_blas_thread
from . import database
from .entries import Entry, Vectors, checksum, lanes_of
from .facts import FactWriter
from .folder import REPAIR, damaged, database_path, remove_other_segments
from .selection import Keys
from .snapshot import Snapshot, in_batches

if TYPE_CHECKING:
    from .compaction import SegmentWriter

COMMIT_MARKS = 2000
COMMIT_SECONDS = 2.0
_LANE_BATCH = 32  # marks whose lane vectors are derived at once


class Stored(NamedTuple):
    key: int
    checksum: int
    fields: bytes
    meta: bytes | None


class Writer:
    """Use it as a context manager, under the folder's lock. What is not committed is undone."""

    def __init__(self, folder: Path, identity: str) -> None:
        self.folder = folder
        self.identity = identity
        self.counts: Counter[str] = Counter()
        self.connection = database.connect(database_path(folder, identity), write=True)
        self.state = database.read_state(self.connection)
        self._rows: dict[str, list[tuple[Vectors, Keys]]] = defaultdict(list)
        self._without_lanes: list[Entry] = []  # the last marks to be inserted
        self._remove_unlisted_files()
        self._begin()
        self._facts = FactWriter(self.connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # What was committed is safe even if this fails, and the next writer tidies up.
        with suppress(sqlite3.Error, OSError, HovwError):
            self.connection.rollback()
            self._remove_unlisted_files()
            database.close_writer(self.connection, database_path(self.folder, self.identity))
        self.connection.close()

    def view(self) -> Snapshot:
        """The index as it stands now, for use until the next change."""
        return Snapshot(self.connection, self.folder, self.identity, self.state)

    def require_segment_files(self) -> None:
        for file, size in self.connection.execute("SELECT file, bytes FROM segments").fetchall():
            path = self.folder / file
            if not path.exists() or path.stat().st_size != size:
                raise damaged(self.folder, f"{file} is missing or cut off", REPAIR)

    def find(self, mark_id: str) -> Stored | None:
        row = self.connection.execute(
            "SELECT key, checksum, fields, meta FROM marks WHERE id = ?", (mark_id,)
        ).fetchone()
        return Stored(*row) if row else None

    def insert(self, entry: Entry) -> int:
        """Store a mark whose id is free, and give its key."""
        self.state.last_key += 1
        self.state.count += 1
        key, execute = self.state.last_key, self.connection.execute
        execute(
            "INSERT INTO marks VALUES (?, ?, ?, ?, ?)",
            (key, entry.id, checksum(entry), entry.fields, _packed(entry.meta)),
        )
        execute("INSERT INTO signatures VALUES (?, ?)", (key, entry.signature))
        if entry.thumbnail:
            execute("INSERT INTO thumbnails VALUES (?, ?)", (key, entry.thumbnail))
        for name, rows in entry.vectors.items():
            self.state.dimensions[name] = rows.shape[-1]
            data = rows.astype("<f4").tobytes()
            execute("INSERT INTO vectors VALUES (?, ?, ?, ?)", (key, name, rows.ndim == 1, data))
        if entry.meta:
            self._facts.insert(key, entry.meta)
        self._without_lanes.append(entry)
        if len(self._without_lanes) == _LANE_BATCH:
            self._derive_lanes()
        return key

    def delete(self, mark_id: str) -> bool:
        stored = self.find(mark_id)
        if stored is None:
            return False
        self._facts.delete(stored.key, orjson.loads(stored.meta or "{}"))
        for table in ("marks", "signatures", "thumbnails", "vectors"):
            self.connection.execute(f"DELETE FROM {table} WHERE key = ?", (stored.key,))
        self.connection.execute("INSERT INTO removed VALUES (?)", (stored.key,))
        self.state.count -= 1
        return True

    def set_meta(self, stored: Stored, meta: dict[str, Any] | None) -> bool:
        """Whether the mark's metadata changed. Its key stays, since it looks the same."""
        packed = _packed(meta)
        if packed == stored.meta:
            return False
        self._facts.delete(stored.key, orjson.loads(stored.meta or "{}"))
        self._facts.insert(stored.key, meta or {})
        self.connection.execute("UPDATE marks SET meta = ? WHERE key = ?", (packed, stored.key))
        return True

    def set_appearance(self, stored: Stored, entry: Entry) -> None:
        """Refresh the source and thumbnail of a mark that searches still see as the same."""
        if entry.fields != stored.fields:
            execute = self.connection.execute
            execute("UPDATE marks SET fields = ? WHERE key = ?", (entry.fields, stored.key))
            if entry.thumbnail:
                execute("REPLACE INTO thumbnails VALUES (?, ?)", (stored.key, entry.thumbnail))

    def set_signature(self, key: int, entry: Entry) -> None:
        """Replace a signature that feeds no lane."""
        execute = self.connection.execute
        execute("UPDATE signatures SET signature = ? WHERE key = ?", (entry.signature, key))
        execute("UPDATE marks SET checksum = ? WHERE key = ?", (checksum(entry), key))

    def set_blob(self, name: str, data: bytes) -> None:
        self.connection.execute("REPLACE INTO blobs VALUES (?, ?)", (name, data))

    def note_failure(self, mark_id: str, message: str) -> None:
        self.connection.execute("REPLACE INTO failures VALUES (?, ?)", (mark_id, message))

    def clear_failures(self, ids: Iterable[str]) -> int:
        rows = [(mark_id,) for mark_id in ids]
        return self.connection.executemany("DELETE FROM failures WHERE id = ?", rows).rowcount

    def commit_when_due(self) -> None:
        if (
            self.state.last_key - self._committed_key >= COMMIT_MARKS
            or time.monotonic() - self._began >= COMMIT_SECONDS
        ):
            self.commit()
            self.compact(busy=True)

    def commit(self) -> None:
        """The segment files reach the disk first, so that the database never lists a lost one."""
        self._derive_lanes()
        for lane, rows in self._rows.items():
            self._segments().append(lane, rows, self._committed_key + 1, self.state.last_key)
        self._rows.clear()
        if (self.connection.total_changes, orjson.dumps(self.state)) != self._unchanged:
            self.state.generation += 1
            self.state.changed = database.now()
            self.connection.execute("UPDATE state SET json = ?", (orjson.dumps(self.state),))
        self.connection.execute("COMMIT")
        self._begin()

    def compact(self, busy: bool = False) -> None:
        """Merge the segments that are due. Call it after a commit."""
        lanes = database.read_segments(self.connection)
        if not lanes:
            return
        from .compaction import due_at_rest, due_while_busy

        view = self.view()
        for segments in lanes.values():
            if due := due_while_busy(segments) if busy else due_at_rest(segments, view.live):
                self._segments().merge(due, view.live)
                self.commit()
                self._remove_unlisted_files()

    def derive_segments(self) -> None:
        """Make every faiss file anew from the database."""
        view = self.view()
        self.connection.execute("DELETE FROM segments")
        for keys in in_batches(view.keys(), 20_000):
            for lane, rows in view.lanes(keys).items():
                self._segments().append(lane, [rows], int(keys[0]), int(keys[-1]), len(keys))
        self.commit()
        self.compact()

    def _derive_lanes(self) -> None:
        if not self._without_lanes:
            return
        entries, self._without_lanes = self._without_lanes, []
        with one_blas_thread():
            lanes = lanes_of(entries, self.state.preset, self._lane_model)
        for lane, (vectors, owners) in lanes.items():
            self._rows[lane].append((vectors, self.state.last_key + 1 - len(entries) + owners))

    @cached_property
    def _lane_model(self) -> Any:
        return self.view().model if self.state.preset == "default" else None

    def _begin(self) -> None:
        self.connection.execute("BEGIN IMMEDIATE")
        self._began = time.monotonic()
        self._committed_key = self.state.last_key
        self._unchanged = self.connection.total_changes, orjson.dumps(self.state)

    def _segments(self) -> "SegmentWriter":
        from .compaction import SegmentWriter

        return SegmentWriter(self.connection, self.folder, self.identity)

    def _remove_unlisted_files(self) -> None:
        listed = {file for (file,) in self.connection.execute("SELECT file FROM segments")}
        remove_other_segments(self.folder, self.identity, listed)


def _packed(meta: dict[str, Any] | None) -> bytes | None:
    return orjson.dumps(meta, option=orjson.OPT_SORT_KEYS) if meta else None
