"""Indexes of the first release: read as they are, and migrated before their first change.

Format 1 kept the preset's descriptor in `signatures` and named vectors in `vectors`, with one
checksum for all of a mark's, and one for each whole faiss file. It had no further pages.
"""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from ..channels import vectors
from ..errors import HovwError
from . import database
from .database import ANY_FIELD, Segment, State, as_json
from .faissfiles import open_segment
from .folder import FORMAT, REPAIR, damaged
from .segments import UNSEALED, SegmentFile
from .snapshot import AnyKeys, Snapshot, in_batches

log = logging.getLogger("hovw")


class Format1Snapshot(Snapshot):
    format = 1

    def __init__(
        self, connection: sqlite3.Connection, folder: Path, identity: str, state: State
    ) -> None:
        super().__init__(connection, folder, identity, state)
        names = [self.preset.channel, *(vectors.PREFIX + name for name in state.dimensions)]
        state.channels = dict.fromkeys(filter(None, names), 1)
        state.amended = [ANY_FIELD]  # it did not note which

    @cached_property
    def further_pages(self) -> dict[int, list[int]]:
        return {}

    def descriptors(self, channel: str, slots: AnyKeys) -> list[bytes | None]:
        return [described.get(channel) for described in self._all_descriptors(slots)]

    def segments(self) -> list[Segment]:
        rows = self.connection.execute("SELECT * FROM segments ORDER BY lane, first_key")
        return [Segment._make((*row[:-1], UNSEALED)) for row in rows]

    def _open(self, segment: Segment) -> SegmentFile:
        file = open_segment(self.folder, segment)
        query = "SELECT crc FROM segments WHERE file = ?"
        if (zlib.crc32(file.bytes.data),) != self.connection.execute(
            query, (segment.file,)
        ).fetchone():
            raise damaged(self.folder, f"{segment.file} has changed", REPAIR)
        file.unchecked[:] = False
        return file

    def _pages_of(self, keys: AnyKeys) -> list[tuple[int, int, bytes]]:
        return []

    def _is_intact(self, mark_id: str, fields: bytes, meta: bytes | None, checksum: int) -> bool:
        return True

    def _all_descriptors(self, slots: AnyKeys) -> Iterator[dict[str, bytes]]:
        keys = np.asarray(slots).tolist()
        named: dict[int, list[tuple[str, bool, bytes]]] = {key: [] for key in keys}
        for key, name, flat, data in self.connection.execute(
            "SELECT key, name, flat, data FROM vectors "
            "WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key, name",
            (as_json(keys if self.dimensions else ()),),
        ):
            named[key].append((name, flat, data))
        rows = self._rows("signature", "signatures", keys), self._rows("checksum", "marks", keys)
        for key, (signature,), (checksum,) in zip(keys, *rows, strict=True):
            digest = hashlib.sha256(signature or b"")
            for name, _, data in named[key]:
                digest.update(name.encode() + data)
            if int.from_bytes(digest.digest()[:8]) >> 1 != checksum:
                raise self._changed(key)
            found = {self.preset.channel: signature} if self.preset.channel else {}
            for name, flat, data in named[key]:
                shape: Sequence[int] = (-1,) if flat else (-1, self.dimensions[name])
                numbers = np.frombuffer(data, "<f4").reshape(shape)
                found[vectors.PREFIX + name] = vectors.pack(numbers)
            yield found


def migrate(connection: sqlite3.Connection, folder: Path, identity: str) -> None:
    """Bring the layout to the present format, in one transaction. No mark is described again."""
    execute = connection.execute
    execute("BEGIN IMMEDIATE")
    old = Format1Snapshot(connection, folder, identity, database.read_state(connection))
    log.info("%s: moving the index to format %d, which earlier releases refuse", folder, FORMAT)
    state, segments = old.state, []
    for segment in old.segments():
        # A damaged file stays unsealed, so that it is still found out and can be repaired.
        with suppress(OSError, HovwError):
            segment = segment._replace(pieces=old._open(segment).seal())
        segments.append(segment)
    for name in state.channels:
        database.create_channel(connection, state.table_of(name))
    for keys in in_batches(old.keys()):
        described = list(old._all_descriptors(keys))
        for key, descriptors in zip(keys.tolist(), described, strict=True):
            for name, data in descriptors.items():
                database.store_descriptor(connection, state.table_of(name), key, data)
        for table in ("signatures", "vectors"):  # now, so that the next rows reuse their room
            execute(f"DELETE FROM {table} WHERE key <= ?", (int(keys[-1]),))
    connection.create_function("mark_checksum", 3, database.mark_checksum)
    execute("UPDATE marks SET checksum = mark_checksum(id, fields, meta)")
    for table in ("signatures", "vectors", "segments"):
        execute(f"DROP TABLE {table}")
    for statement in (database.SEGMENTS, *database.PAGES):
        execute(statement)
    connection.executemany("INSERT INTO segments VALUES (?,?,?,?,?,?,?,?,?)", segments)
    database.write_state(connection, state)
    execute(f"PRAGMA user_version = {FORMAT}")
    execute("COMMIT")
