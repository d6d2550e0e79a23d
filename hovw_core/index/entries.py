"""A record as the index keeps it, and back."""

import base64
import binascii
import hashlib
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..records.jsonl import dumps
from ..records.schema import VERSION, Record
from ..records.staging import STAGE_FIELDS
from .selection import Keys

Vectors = NDArray[np.float32]
Lanes = dict[str, tuple[Vectors, Keys]]  # unit vectors, and the position of each one's mark

VECTORS_ONLY = "vectors"  # the preset of records that carry nothing but an id and vectors
VECTOR_LANE = "vector:"
MAX_DIMENSION = 65_536

_DESCRIBING_FIELDS = tuple(name for names in STAGE_FIELDS.values() for name in names)
_APART = {"hovw", "id", "stage", "preset", "meta", "thumbnail", "vectors", "layers"}.union(
    _DESCRIBING_FIELDS
)


class Entry(NamedTuple):
    id: str
    fields: bytes  # JSON: source, size, crop, notes, and whatever the user added
    meta: dict[str, Any] | None
    thumbnail: bytes | None
    signature: bytes
    vectors: dict[str, Vectors]  # the user's, as given: (d,) or (n, d)


def make_entry(record: Record, preset: str) -> Entry:
    """The entry of a record that has been through its preset's stages."""
    signature = b""
    if preset == "default":
        from ..channels.shape.signature import pack

        signature = pack(record)
    elif preset == "paper":
        signature = pack_paper(record)
    fields = {name: record[name] for name in sorted(record.keys() - _APART)}
    meta = record.get("meta")
    if not isinstance(meta, dict | None):
        raise BadRecordError('"meta" must be an object')
    try:
        thumbnail = base64.b64decode(record.get("thumbnail") or "", validate=True) or None
    except (binascii.Error, TypeError, ValueError):
        raise BadRecordError('"thumbnail" is not base64') from None
    return Entry(record["id"], dumps(fields), meta, thumbnail, signature, user_vectors(record))


def pack_paper(record: Record) -> bytes:
    kept = {name: record[name] for name in ("stage", *_DESCRIBING_FIELDS) if name in record}
    if "shapes" in kept:
        kept["shapes"] = [
            {name: shape[name] for name in shape if name != "points"} for shape in kept["shapes"]
        ]
    return zlib.compress(dumps(kept), 1)


def to_record(entry: Entry, preset: str) -> Record:
    record: Record = {"hovw": VERSION, "id": entry.id, **orjson.loads(entry.fields)}
    if preset == "default":
        from ..channels.shape.signature import unpack

        record |= {"preset": preset, "stage": "tree"} | unpack(entry.signature)
    elif preset == "paper":
        record |= {"preset": preset} | orjson.loads(zlib.decompress(entry.signature))
    if entry.meta:
        record["meta"] = entry.meta
    if entry.thumbnail:
        record["thumbnail"] = base64.b64encode(entry.thumbnail).decode()
    if entry.vectors:
        record["vectors"] = entry.vectors
    return record


def user_vectors(record: Record) -> dict[str, Vectors]:
    given = record.get("vectors") or {}
    if not isinstance(given, dict):
        raise BadRecordError('"vectors" must be an object, such as {"mine": [0.1, 0.7]}')
    vectors = {}
    for name in sorted(given):
        try:
            with np.errstate(over="ignore"):
                rows = np.ascontiguousarray(given[name], np.float32)
        except (TypeError, ValueError):
            rows = np.empty(0, np.float32)
        if (
            not isinstance(given[name], list | tuple | np.ndarray)
            or rows.ndim > 2
            or not rows.size
            or rows.shape[-1] > MAX_DIMENSION
            or not np.isfinite(rows).all()
        ):
            raise BadRecordError(
                f'vector "{name}" must be a list of 1 to {MAX_DIMENSION:,} finite numbers, '
                "or a list of such lists of one length"
            )
        vectors[name] = rows
    return vectors


def require_dimensions(vectors: dict[str, Vectors], dimensions: dict[str, int]) -> None:
    for name, rows in vectors.items():
        if rows.shape[-1] != dimensions.get(name, rows.shape[-1]):
            raise BadRecordError(
                f'vector "{name}" has {rows.shape[-1]} numbers, '
                f"but those in the index have {dimensions[name]}"
            )


def unit_rows(vectors: Vectors) -> Vectors:
    """(n, d) rows of length 1; a row of zeros stays so, and resembles nothing."""
    rows = np.atleast_2d(vectors).astype(np.float64)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    unit: Vectors = (rows / np.maximum(lengths, 1e-300)).astype(np.float32)
    return unit


def lanes_of(entries: Sequence[Entry], preset: str, model: Any) -> Lanes:
    """The vectors by which the entries are shortlisted."""
    lanes: Lanes = {}
    if preset == "default" and entries:
        from ..channels.shape.lanes import lane_vectors

        lanes |= lane_vectors([entry.signature for entry in entries], model)
    for name in sorted({name for entry in entries for name in entry.vectors}):
        owners = [number for number, entry in enumerate(entries) if name in entry.vectors]
        rows = [unit_rows(entries[number].vectors[name]) for number in owners]
        lanes[VECTOR_LANE + name] = np.concatenate(rows), np.repeat(owners, [*map(len, rows)])
    return lanes


def checksum(entry: Entry) -> int:
    """A 63-bit digest of what searches compare: when it differs, the mark has changed."""
    digest = hashlib.sha256(entry.signature)
    for name, rows in entry.vectors.items():
        digest.update(name.encode() + rows.tobytes())
    return int.from_bytes(digest.digest()[:8]) >> 1
