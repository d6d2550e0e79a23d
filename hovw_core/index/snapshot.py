"""One consistent view of an index: what rankers, reports and exports read."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from ..errors import HovwError
from ..records.schema import Record
from .database import State, as_json, read_segments, select_keys
from .entries import Entry, Lanes, Vectors, lanes_of, to_record, unit_rows
from .facts import read_fields
from .filters import Filters
from .folder import FORMAT
from .selection import Keys, Selection

if TYPE_CHECKING:
    from .segments import SegmentFile

AnyKeys = Keys | Sequence[int]

EXACT_MARKS = 5000  # the vectors of so few allowed marks are gathered and all compared
_KEPT_SELECTIONS = 8


def load_model(preset: str, data: bytes) -> Any:
    if preset == "paper":
        from ..codebook.codebook import Codebook

        return Codebook.from_bytes(data)
    from ..channels.shape.model import Model

    return Model.from_bytes(data)


class Snapshot:
    """Valid inside `Reader.snapshot()`, which hands out the same one until the index changes."""

    def __init__(
        self, connection: sqlite3.Connection, folder: Path, identity: str, state: State
    ) -> None:
        self.connection = connection
        self.folder = folder
        self.identity = identity  # kept by updates, and new after a rebuild
        self.state = state
        self.preset = state.preset
        self.settings = state.settings
        self.count = state.count
        self.generation = state.generation
        self.last_key = state.last_key  # new and replaced marks get higher keys
        self.dimensions = state.dimensions
        self._selections: dict[tuple[tuple[str, ...], int], Selection] = {}

    @property
    def learned(self) -> bool:
        """False for a paper index that still has to learn its words and clusters."""
        rows = self.connection.execute("SELECT 1 FROM blobs WHERE name = 'clusters'")
        return self.preset != "paper" or bool(rows.fetchall())

    def blob(self, name: str) -> bytes:
        row = self.connection.execute("SELECT data FROM blobs WHERE name = ?", (name,)).fetchone()
        if row is None:
            raise HovwError(f"{self.folder}: the build did not finish; run hovw-index build again")
        return bytes(row[0])

    @cached_property
    def model(self) -> Any:
        """The default preset's Model or the paper's Codebook; None while there is none."""
        return self.state.model and load_model(self.preset, self.blob("model"))

    @cached_property
    def live(self) -> Selection:
        mask = np.ones(self.last_key + 1, np.bool_)
        mask[0] = mask[select_keys(self.connection, "removed")] = False
        return Selection(np.flatnonzero(mask), self.last_key)

    def keys(self, allowed: Selection | None = None) -> Keys:
        return (self.live if allowed is None else allowed).keys

    def select(self, where: Sequence[str], after_key: int = 0) -> Selection | None:
        """The marks above `after_key` that meet every condition; None if nothing is asked."""
        if not where and not after_key:
            return None
        where = tuple(where)
        if (where, after_key) not in self._selections:
            selection = self._filters.meeting(where, after_key)
            if len(self._selections) == _KEPT_SELECTIONS:
                del self._selections[next(iter(self._selections))]
            self._selections[where, after_key] = selection
        return self._selections[where, after_key]

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.connection, self.live)

    @cached_property
    def segment_files(self) -> dict[str, list["SegmentFile"]]:
        lanes = read_segments(self.connection)
        if not lanes:
            return {}
        from .segments import SegmentFile

        return {lane: [SegmentFile(self.folder, row) for row in lanes[lane]] for lane in lanes}

    def nearest(
        self, lane: str, vectors: Vectors, k: int, allowed: Selection | None = None
    ) -> tuple[Vectors, Keys]:
        """For each unit vector, the `k` highest inner products in a lane and their marks' keys.

        Both are (len(vectors), k), best first, padded with -inf and -1. A mark with several
        vectors may appear several times.
        """
        from .segments import best_rows, joined

        queries = np.ascontiguousarray(vectors, np.float32)
        files = self.segment_files.get(lane, [])
        inverted = any(file.segment.trained for file in files)
        if allowed is not None and len(allowed) <= EXACT_MARKS and inverted:
            if lane not in allowed.lanes:
                pieces = [
                    piece for file in files if file.share(allowed) for piece in file.rows(allowed)
                ]
                allowed.lanes[lane] = joined([(queries[:0], allowed.keys[:0]), *pieces])
            rows, keys = allowed.lanes[lane]
            return best_rows(queries @ rows.T, keys, k)
        if allowed is None and self.count < self.last_key:
            allowed = self.live
        found = [file.search(queries, k, allowed) for file in files]
        if len(found) == 1 and found[0][0].shape[1] == k:
            return found[0]
        found.append((queries[:, :0], np.empty((len(queries), 0), np.int64)))
        scores, owners = zip(*found, strict=True)
        return best_rows(np.hstack(scores), np.hstack(owners), k)

    def lanes(self, keys: Keys) -> Lanes:
        """Each lane's vectors for these marks, and their keys, from the database itself."""
        lanes = lanes_of(self.entries(keys, thumbnails=False), self.preset, self.model)
        return {lane: (rows, keys[owners]) for lane, (rows, owners) in lanes.items()}

    def _rows(self, columns: str, table: str, keys: AnyKeys) -> sqlite3.Cursor:
        """One row for each key, in order."""
        return self.connection.execute(
            f"SELECT {columns} FROM json_each(?) AS wanted LEFT JOIN {table} AS t "
            "ON t.key = wanted.value",
            (as_json(keys),),
        )

    def signatures(self, keys: AnyKeys) -> list[bytes]:
        return [signature for (signature,) in self._rows("signature", "signatures", keys)]

    def ids(self, keys: AnyKeys) -> list[str]:
        return [mark_id for (mark_id,) in self._rows("t.id", "marks", keys)]

    def key_of(self, mark_id: str) -> int | None:
        row = self.connection.execute("SELECT key FROM marks WHERE id = ?", (mark_id,)).fetchone()
        return row[0] if row else None

    def marks(self, keys: AnyKeys) -> list[dict[str, Any]]:
        """Each mark's key, id, meta, and fields such as source, size, crop and notes."""
        rows = self._rows("t.key, t.id, fields, meta", "marks", keys)
        return [
            {**orjson.loads(fields), "key": key, "id": mark_id, "meta": orjson.loads(meta or "{}")}
            for key, mark_id, fields, meta in rows
        ]

    def thumbnail(self, key: int) -> bytes | None:
        """A JPEG of the mark's `crop`."""
        jpeg: bytes | None = self._rows("jpeg", "thumbnails", [key]).fetchone()[0]
        return jpeg

    def vectors(self, name: str, keys: AnyKeys) -> list[Vectors]:
        """Each mark's (n, d) unit vectors of that name; n is 0 where it has none."""
        rows = self.connection.execute(
            "SELECT data FROM json_each(?) AS wanted "
            "LEFT JOIN vectors AS t ON t.key = wanted.value AND name = ?",
            (as_json(keys), name),
        )
        blobs = [data or b"" for (data,) in rows]
        dimension = self.dimensions[name]
        unit = unit_rows(np.frombuffer(b"".join(blobs), "<f4").reshape(-1, dimension))
        ends = np.cumsum([0, *map(len, blobs)]) // (4 * dimension)
        return [unit[start:stop] for start, stop in pairwise(ends.tolist())]

    def entries(self, keys: AnyKeys, thumbnails: bool = True) -> list[Entry]:
        vectors: dict[int, dict[str, Vectors]] = {int(key): {} for key in keys}
        for key, name, flat, data in self.connection.execute(
            "SELECT key, name, flat, data FROM vectors "
            "WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key, name",
            (as_json(vectors),),
        ):
            shape = (-1,) if flat else (-1, self.dimensions[name])
            vectors[key][name] = np.frombuffer(data, "<f4").reshape(shape)
        rows = self._rows("t.key, t.id, fields, meta", "marks", keys).fetchall()
        return [
            Entry(
                mark_id,
                fields,
                meta and orjson.loads(meta),
                self.thumbnail(key) if thumbnails else None,
                signature,
                vectors[key],
            )
            for (key, mark_id, fields, meta), signature in zip(
                rows, self.signatures(keys), strict=True
            )
        ]

    def records(self, keys: AnyKeys, thumbnails: bool = False) -> list[Record]:
        """The marks as records that can be searched for, or added to another index."""
        return [to_record(entry, self.preset) for entry in self.entries(keys, thumbnails)]

    def export(self, where: Sequence[str] = ()) -> Iterator[Record]:
        for keys in in_batches(self.keys(self.select(where))):
            yield from self.records(keys, thumbnails=True)

    def fields(self) -> list[str]:
        """The metadata fields that filters may name."""
        return list(read_fields(self.connection))

    def failures(self) -> list[tuple[str, str]]:
        """The id and error message of each input that could not be read."""
        return self.connection.execute("SELECT id, message FROM failures ORDER BY id").fetchall()

    def info(self) -> dict[str, Any]:
        segments = [row for rows in read_segments(self.connection).values() for row in rows]
        (failures,) = self.connection.execute("SELECT count(*) FROM failures").fetchone()
        pages, page_size = self.connection.execute(
            "SELECT * FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        return {
            "marks": self.count,
            "failures": failures,
            "complete": self.state.complete,
            "changed": self.state.changed,
            "format": FORMAT,
            "preset": self.preset,
            "model": self.state.model,
            "settings": self.settings,
            "fields": self.fields(),
            "vectors": self.dimensions,
            "identity": self.identity,
            "last_key": self.last_key,
            "segments": len(segments),
            "bytes": pages * page_size + sum(segment.bytes for segment in segments),
        }


def in_batches(keys: Keys, size: int = 1000) -> Iterator[Keys]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
