"""Changing an index. Each commit is whole or absent, whenever the process dies."""

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import orjson

from ..channels.vectors import PREFIX, dimensions_of
from ..errors import HovwError
from ..runtime.threads import one_blas_thread
from . import database
from .compaction import SegmentWriter, due_at_rest, due_while_busy
from .database import mark_checksum
from .entries import Channels, Entry, Meta, Page
from .facts import FactWriter
from .folder import REPAIR, damaged, database_path, remove_other_segments
from .segments import Rows
from .snapshot import Snapshot, in_batches

COMMIT_MARKS = 2000
COMMIT_SECONDS = 2.0
_LANE_BATCH = 64  # marks whose rows in the lanes are derived at once


class Stored(NamedTuple):
    key: int
    id: str
    fields: bytes
    meta: bytes | None


class Writer:
    """Use it as a context manager, under the folder's lock. What is not committed is undone."""

    def __init__(self, folder: Path, identity: str) -> None:
        self.folder = folder
        self.identity = identity
        self.counts: Counter[str] = Counter()
        self.connection = database.connect(database_path(folder, identity), write=True)
        self.migrated = database.format_of(self.connection) == 1
        if self.migrated:
            from .format1 import migrate

            migrate(self.connection, folder, identity)
        self.state = database.read_state(self.connection)
        self._rows: dict[str, list[Rows]] = defaultdict(list)
        self._without_lanes: list[tuple[int, Entry]] = []  # the last marks to be inserted
        self._channels: Channels = {}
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
        """The index as it stands now, for use until the next change. Filter after a commit."""
        return Snapshot(self.connection, self.folder, self.identity, self.state)

    def require_segment_files(self) -> None:
        for file, size in self.connection.execute("SELECT file, bytes FROM segments").fetchall():
            path = self.folder / file
            if not path.exists() or path.stat().st_size != size:
                raise damaged(self.folder, f"{file} is missing or cut off", REPAIR)

    def find(self, mark_id: str) -> Stored | None:
        row = self.connection.execute(
            "SELECT key, id, fields, meta FROM marks WHERE id = ?", (mark_id,)
        ).fetchone()
        return Stored(*row) if row else None

    def insert(self, entry: Entry) -> int:
        """Store a mark whose id is free, and give its key."""
        self.state.last_key += 1
        self.state.count += 1
        key = self.state.last_key
        row = entry.id, entry.pages[0].fields, _packed(entry.meta)
        self.connection.execute(
            "INSERT INTO marks (key, checksum, id, fields, meta) VALUES (?, ?, ?, ?, ?)",
            (key, mark_checksum(*row), *row),
        )
        self._store_pages(key, entry.pages, [key])
        self._facts.insert(key, row[2])
        self._without_lanes.append((key, entry))
        if len(self._without_lanes) == _LANE_BATCH:
            self._derive_lanes()
        return key

    def delete(self, mark_id: str) -> bool:
        stored = self.find(mark_id)
        if stored is None:
            return False
        self._facts.delete(stored.key, stored.meta)
        slots = [(slot,) for slot in self._slots(stored.key)]
        for table in (
            "marks",
            "pages",
            "thumbnails",
            *map(self.state.table_of, self.state.channels),
        ):
            self.connection.executemany(f"DELETE FROM {table} WHERE key = ?", slots)
        self.connection.execute("INSERT INTO removed VALUES (?)", (stored.key,))
        self.state.count -= 1
        return True

    def set_meta(self, stored: Stored, meta: Meta | None) -> bool:
        """Whether the mark's metadata changed. Its key stays, since it looks the same."""
        packed = _packed(meta)
        if packed == stored.meta:
            return False
        self._facts.delete(stored.key, stored.meta)
        self._facts.insert(stored.key, packed)
        self._update(stored._replace(meta=packed))
        return True

    def set_pages(self, stored: Stored, pages: Sequence[Page]) -> Stored:
        """Overwrite what these pages have, under the mark's own key. There may be further pages
        than before. If the mark's rows in the lanes change, `derive_segments` must follow."""
        stored = stored._replace(fields=pages[0].fields)
        self._update(stored)
        self._store_pages(stored.key, pages, self._slots(stored.key))
        return stored

    def add_channel(self, name: str, version: int) -> None:
        self.state.channels[name] = version
        database.create_channel(self.connection, self.state.table_of(name))

    def rename_vector(self, old: str, new: str) -> None:
        state, channels = self.state, {PREFIX + old: PREFIX + new}
        state.channels = {channels.get(name, name): each for name, each in state.channels.items()}
        state.dimensions = {new if n == old else n: size for n, size in state.dimensions.items()}
        query = "UPDATE segments SET lane = ? WHERE lane = ?"
        self.connection.execute(query, (PREFIX + new, PREFIX + old))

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
        self._facts.flush()
        self._derive_lanes()
        for lane, rows in self._rows.items():
            self._segments().append(lane, rows, self._committed_key + 1, self.state.last_key)
        self._rows.clear()
        if (self.connection.total_changes, orjson.dumps(self.state)) != self._unchanged:
            self.state.changed = database.now()
            database.write_state(self.connection, self.state)
        self.connection.execute("COMMIT")
        self._begin()

    def compact(self, busy: bool = False) -> None:
        """Merge the segments that are due. Call it after a commit."""
        view = self.view()
        for _, lane in groupby(view.segments(), lambda segment: segment.lane):
            segments = list(lane)
            if due := due_while_busy(segments) if busy else due_at_rest(segments, view.live):
                self._segments().merge(due, view.live)
                self.commit()
                self._remove_unlisted_files()

    def derive_facts(self) -> None:
        self._facts.start_again()

    def derive_segments(self) -> None:
        """Make every segment anew from the database, within the open transaction."""
        view = self.view()
        self.connection.execute("DELETE FROM segments")
        for keys in in_batches(view.keys(), 20_000):
            for some in in_batches(keys):
                self._without_lanes = [*zip(some.tolist(), view.entries(some, False), strict=True)]
                self._derive_lanes()
            for lane, rows in self._rows.items():
                self._segments().append(lane, rows, int(keys[0]), int(keys[-1]), len(keys))
            self._rows.clear()

    def _update(self, mark: Stored) -> None:
        self.connection.execute(
            "UPDATE marks SET checksum = ?, fields = ?, meta = ? WHERE key = ?",
            (mark_checksum(mark.id, mark.fields, mark.meta), mark.fields, mark.meta, mark.key),
        )

    def _slots(self, key: int) -> list[int]:
        query = "SELECT slot FROM pages WHERE key = ? ORDER BY slot DESC"
        return [key, *(slot for (slot,) in self.connection.execute(query, (key,)))]

    def _store_pages(self, key: int, pages: Sequence[Page], slots: list[int]) -> None:
        execute, state = self.connection.execute, self.state
        for number, page in enumerate(pages):
            if number == len(slots):
                slots += execute("SELECT ifnull(min(slot), 0) - 1 FROM pages").fetchone()
            if (slot := slots[number]) != key:
                execute("REPLACE INTO pages VALUES (?, ?, ?)", (slot, key, page.fields))
            if page.picture:
                execute("REPLACE INTO thumbnails VALUES (?, ?)", (slot, page.picture))
            state.dimensions |= dimensions_of(page.descriptors, state.dimensions)
            for name, data in page.descriptors.items():
                if name not in state.channels:  # the user's own vectors
                    self.add_channel(name, 1)
                database.store_descriptor(self.connection, state.table_of(name), slot, data)

    @one_blas_thread()
    def _derive_lanes(self) -> None:
        marks, self._without_lanes = self._without_lanes, []
        if marks and self._channels.keys() != self.state.channels.keys():
            self._channels = self.view().channels
        for name, channel in self._channels.items():
            pages = ((key, described) for key, entry in marks for described in entry.descriptors)
            if having := [(key, described[name]) for key, described in pages if name in described]:
                keys, descriptors = zip(*having, strict=True)
                for lane, (rows, owners) in channel.keys(descriptors).items():
                    self._rows[lane].append((rows, np.array(keys)[owners]))

    def _begin(self) -> None:
        self.connection.execute("BEGIN IMMEDIATE")
        self._began = time.monotonic()
        self._committed_key = self.state.last_key
        self._unchanged = self.connection.total_changes, orjson.dumps(self.state)

    def _segments(self) -> SegmentWriter:
        return SegmentWriter(self.connection, self.folder, self.identity)

    def _remove_unlisted_files(self) -> None:
        listed = {file for (file,) in self.connection.execute("SELECT file FROM segments")}
        remove_other_segments(self.folder, self.identity, listed)


def _packed(meta: Meta | None) -> bytes | None:
    return orjson.dumps(meta, option=orjson.OPT_SORT_KEYS) if meta else None
