"""One consistent view of an index: what rankers, reports and exports read."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from ..channels.protocol import Probe, Setup
from ..channels.registry import channels_for, open_channel
from ..errors import HovwError
from ..presets import PRESETS, VECTORS, Preset
from ..records.schema import Record
from . import lanes, naming
from .database import Segment, State, as_json, checksum, mark_checksum, read_fields, select_keys
from .entries import Channels, Entry, Page, to_record
from .faissfiles import open_segment
from .folder import FORMAT, damaged
from .segments import Scored, SegmentFile
from .selection import Keys, Selection

if TYPE_CHECKING:
    from .filters import Filters

AnyKeys = Keys | Sequence[int]

_KEPT_SELECTIONS = 8


def load_model(preset: Preset, data: bytes) -> Any:
    if preset.learns_words:
        from ..codebook.codebook import Codebook

        return Codebook.from_bytes(data)
    from ..channels.shape.model import Model

    return Model.from_bytes(data)


class Snapshot:
    """Valid inside `Reader.snapshot()`, which hands out the same one until the index changes."""

    format = FORMAT

    def __init__(
        self, connection: sqlite3.Connection, folder: Path, identity: str, state: State
    ) -> None:
        self.connection = connection
        self.folder = folder
        self.identity = identity  # kept by updates, and new after a rebuild
        self.state = state
        self.preset = PRESETS.get(state.preset, VECTORS)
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
        return not self.preset.learns_words or bool(rows.fetchall())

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
    def channels(self) -> Channels:
        return self._open_channels(self.model)

    @property
    def outdated(self) -> dict[str, int]:
        """The channels that an upgrade would add or describe again, at their present versions."""
        wanted, stored = channels_for(self.preset, self.settings), self.state.channels
        return {name: version for name, version in wanted.items() if stored.get(name, 0) < version}

    @cached_property
    def further_pages(self) -> dict[int, list[int]]:
        """Their slots, by the key of each mark that has any."""
        slots: dict[int, list[int]] = {}
        for key, slot in self.connection.execute("SELECT key, slot FROM pages ORDER BY slot DESC"):
            slots.setdefault(key, []).append(slot)
        return slots

    @cached_property
    def live(self) -> Selection:
        mask = np.ones(self.last_key + 1, np.bool_)
        mask[0] = mask[select_keys(self.connection, "removed")] = False
        return Selection.of(mask)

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

    def segments(self) -> list[Segment]:
        rows = self.connection.execute("SELECT * FROM segments ORDER BY lane, first_key")
        return [*map(Segment._make, rows)]

    @cached_property
    def segment_files(self) -> dict[str, list[SegmentFile]]:
        files: dict[str, list[SegmentFile]] = {}
        for segment in self.segments():
            files.setdefault(segment.lane, []).append(self._open(segment))
        return files

    def nearest(self, probe: Probe, allowed: Selection | None = None) -> Scored:
        if allowed is None and self.count < self.last_key:
            allowed = self.live
        return lanes.nearest(self.segment_files.get(probe.lane, []), probe, allowed)

    def descriptors(self, channel: str, slots: AnyKeys) -> list[bytes | None]:
        """Checked. None where a mark lacks the channel."""
        rows = self._rows("t.key, checksum, data", self.state.table_of(channel), slots).fetchall()
        for slot, expected, data in rows:
            if slot is not None and not (type(data) is bytes and checksum(data) == expected):
                raise self._changed(slot)
        return [row[2] for row in rows]

    def ids(self, keys: AnyKeys) -> list[str]:
        return [mark_id for (mark_id,) in self._rows("t.id", "marks", keys)]

    def key_of(self, mark_id: str) -> int | None:
        return naming.key_of(self.connection, mark_id)

    def keys_by_file_name(self, name: str, limit: int) -> list[int]:
        return naming.keys_by_file_name(self.connection, name, limit)

    def marks(self, keys: AnyKeys) -> list[dict[str, Any]]:
        """Each mark's key, id, meta, and its first page's slot and fields, such as source, size,
        crop and notes."""
        return [
            {**orjson.loads(fields), "key": key, "slot": key, "id": mark_id}
            | {"meta": orjson.loads(meta or "{}")}
            for key, mark_id, fields, meta in self._marks(keys)
        ]

    def pages(self, mark: Mapping[str, Any]) -> list[dict[str, Any]]:
        """One of `marks`, as each of its pages shows it."""
        further = self._pages_of([mark["key"]]) if mark["key"] in self.further_pages else ()
        return [
            {**mark},
            *({**mark, **orjson.loads(own), "slot": slot} for _, slot, own in further),
        ]

    def on_page(self, mark: Mapping[str, Any], number: int | None) -> dict[str, Any]:
        """The first page, unless the mark has one of this number in its file."""
        first, *further = self.pages(mark)
        return next((page for page in further if page.get("page") == number), first)

    def thumbnail(self, slot: int) -> bytes | None:
        """A JPEG of a page's `crop`."""
        jpeg: bytes | None = self._rows("jpeg", "thumbnails", [slot]).fetchone()[0]
        return jpeg

    def entries(self, keys: AnyKeys, pictures: bool = True) -> list[Entry]:
        marks = self._marks(keys)
        rows = [(key, key, fields) for key, _, fields, _ in marks] + self._pages_of(keys)
        pages: dict[int, list[Page]] = {}
        described = self._all_descriptors([slot for _, slot, _ in rows])
        for (key, slot, fields), descriptors in zip(rows, described, strict=True):
            picture = self.thumbnail(slot) if pictures else None
            pages.setdefault(key, []).append(Page(fields, picture, descriptors))
        return [
            Entry(mark_id, orjson.loads(meta) if meta else None, tuple(pages[key]))
            for key, mark_id, _, meta in marks
        ]

    def records(self, keys: AnyKeys, thumbnails: bool = False) -> list[Record]:
        channels = self._open_channels(None)  # a descriptor's fields need no model
        return [to_record(e, self.preset, channels) for e in self.entries(keys, thumbnails)]

    def export(self, where: Sequence[str] = ()) -> Iterator[Record]:
        for keys in in_batches(self.keys(self.select(where))):
            yield from self.records(keys, thumbnails=True)

    def fields(self) -> list[str]:
        """The metadata fields that filters may name."""
        return list(read_fields(self.connection))

    def choices(self, field: str, limit: int) -> list[str]:
        return self._filters.choices(field, limit)

    def failures(self) -> list[tuple[str, str]]:
        """The id and error message of each input that could not be read."""
        return self.connection.execute("SELECT id, message FROM failures ORDER BY id").fetchall()

    def info(self) -> dict[str, Any]:
        segments = self.segments()
        (failures,) = self.connection.execute("SELECT count(*) FROM failures").fetchone()
        pages, page_size = self.connection.execute(
            "SELECT * FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        return {
            "marks": self.count,
            "failures": failures,
            "complete": self.state.complete,
            "changed": self.state.changed,
            "format": self.format,
            "preset": self.preset.name,
            "channels": self.state.channels,
            "outdated": list(self.outdated),
            "model": self.state.model,
            "settings": self.settings,
            "fields": self.fields(),
            "vectors": self.dimensions,
            "identity": self.identity,
            "last_key": self.last_key,
            "segments": len(segments),
            "bytes": pages * page_size + sum(segment.bytes for segment in segments),
        }

    @cached_property
    def _filters(self) -> "Filters":
        from .filters import Filters

        return Filters(self.connection, self.live)

    def _open_channels(self, model: Any) -> Channels:
        return {
            name: open_channel(self.preset, Setup(name, version, self.settings, model))
            for name, version in self.state.channels.items()
        }

    def _open(self, segment: Segment) -> SegmentFile:
        return open_segment(self.folder, segment)

    def _rows(self, columns: str, table: str, keys: AnyKeys) -> sqlite3.Cursor:
        """One row for each key, in order."""
        return self.connection.execute(
            f"SELECT {columns} FROM json_each(?) AS wanted LEFT JOIN {table} AS t "
            "ON t.key = wanted.value",
            (as_json(keys),),
        )

    def _marks(self, keys: AnyKeys) -> list[tuple[int, str, bytes, bytes | None]]:
        rows = self._rows("wanted.value, t.id, fields, meta, checksum", "marks", keys).fetchall()
        for key, *stored in rows:
            if not (
                type(stored[0]) is str and type(stored[1]) is bytes and self._is_intact(*stored)
            ):
                raise self._changed(key)
        return [row[:4] for row in rows]

    def _is_intact(self, mark_id: str, fields: bytes, meta: bytes | None, checksum: int) -> bool:
        return mark_checksum(mark_id, fields, meta) == checksum

    def _pages_of(self, keys: AnyKeys) -> list[tuple[int, int, bytes]]:
        """The key, slot and fields of these marks' further pages."""
        return self.connection.execute(
            "SELECT key, slot, fields FROM pages WHERE key IN (SELECT value FROM json_each(?)) "
            "ORDER BY slot DESC",
            (as_json(keys),),
        ).fetchall()

    def _all_descriptors(self, slots: AnyKeys) -> Iterable[dict[str, bytes]]:
        found: list[dict[str, bytes]] = [{} for _ in slots]
        for channel in self.state.channels:
            for described, data in zip(found, self.descriptors(channel, slots), strict=True):
                if data is not None:
                    described[channel] = data
        return found

    def _changed(self, slot: int) -> HovwError:
        (mark_id,) = self.ids([slot])
        named = f'"{mark_id}"' if mark_id else "a mark"
        return damaged(self.folder, f"the data of {named} has changed")


def in_batches(keys: Keys, size: int = 1000) -> Iterator[Keys]:
    return (keys[start : start + size] for start in range(0, len(keys), size))
