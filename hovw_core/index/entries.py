"""A mark as the index keeps it, and as a record."""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from ..channels.registry import AnyChannel
from ..presets import Preset
from ..records.jsonl import dumps
from ..records.schema import VERSION, Record, picture_of

Channels = Mapping[str, AnyChannel]
Meta = dict[str, Any]

_APART = {"hovw", "id", "stage", "preset", "meta", "thumbnail", "vectors", "layers", "pages"}


class Page(NamedTuple):
    fields: bytes  # JSON: source, size, crop, notes, and whatever the user added
    picture: bytes | None  # a JPEG of the crop
    descriptors: dict[str, bytes]  # by channel; any may be missing


class Entry(NamedTuple):
    id: str
    meta: Meta | None
    pages: tuple[Page, ...]  # only a PDF or a TIFF has more than one

    @property
    def descriptors(self) -> list[dict[str, bytes]]:
        return [page.descriptors for page in self.pages]


def to_page(record: Record, descriptors: dict[str, bytes], channels: Channels) -> Page:
    apart = _APART.union(*(channel.record_fields for channel in channels.values()))
    fields = {name: record[name] for name in sorted(record.keys() - apart)}
    return Page(dumps(fields), picture_of(record), descriptors)


def to_record(entry: Entry, preset: Preset, channels: Channels) -> Record:
    """The record that can be searched for, or added to another index."""
    record, *pages = (_page_record(entry.id, page, preset, channels) for page in entry.pages)
    if entry.meta:
        record["meta"] = entry.meta
    return record | {"pages": pages} if pages else record


def _page_record(mark_id: str, page: Page, preset: Preset, channels: Channels) -> Record:
    record: Record = {"hovw": VERSION, "id": mark_id, **orjson.loads(page.fields)}
    vectors: Record = {}
    for name in sorted(page.descriptors):
        fields = channels[name].fields(page.descriptors[name])
        vectors |= fields.pop("vectors", {})
        record |= fields
    if "stage" in record:
        record["preset"] = preset.name
    if page.picture:
        record["thumbnail"] = base64.b64encode(page.picture).decode()
    return record | {"vectors": vectors} if vectors else record
