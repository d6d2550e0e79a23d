"""Channels that compare unit vectors, among them the user's own."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..records.schema import Record
from .protocol import Aim, Channel, Comparison, Floats, Integers, Keys, unit_rows

PREFIX = "vector:"  # before the name of a vector among a record's `vectors`
MAX_DIMENSION = 65_536


class Embedded(NamedTuple):
    rows: Floats  # (n, d) unit vectors
    starts: Integers  # (marks,) where each mark's rows begin


class CosineChannel(Channel[Embedded]):
    """The distance is 1 - the cosine of two marks' closest vectors."""

    @abstractmethod
    def read(self, descriptors: Sequence[bytes]) -> Embedded: ...

    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        rows, starts = self.read(descriptors)
        counts = np.diff(starts, append=len(rows))
        return {self.name: Keys(rows, np.arange(len(starts)).repeat(counts))}

    def compare(self, query: bytes, marks: Embedded, aim: Aim) -> Comparison:
        cosines = (marks.rows @ self.read([query]).rows.T).max(axis=1)
        return Comparison(self.name, np.maximum(1 - np.maximum.reduceat(cosines, marks.starts), 0))


class OwnVectors(CosineChannel):
    """One of a record's `vectors`. The descriptor is its numbers, and then their dimension,
    which is negative for a single vector that was not given inside a list."""

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        name = self.name.removeprefix(PREFIX)
        given = (record.get("vectors") or {} for record in records)
        return [pack(checked_vector(name, each[name])) if name in each else None for each in given]

    def fields(self, descriptor: bytes) -> Record:
        return {"vectors": {self.name.removeprefix(PREFIX): unpack(descriptor)}}

    def read(self, descriptors: Sequence[bytes]) -> Embedded:
        dimension = unpack(descriptors[0]).shape[-1]
        numbers = np.frombuffer(b"".join([each[:-4] for each in descriptors]), "<f4")
        counts = [len(each) // 4 - 1 for each in descriptors[:-1]]
        # In 64 bits, since the square of a user's number may not fit in 32.
        rows = unit_rows(numbers.reshape(-1, dimension).astype(np.float64))
        return Embedded(rows, np.cumsum([0, *counts]) // dimension)


def with_vectors(channel: Channel[Any], record: Record) -> Record:
    """Add the vectors that a channel makes to a record, and to its further pages."""
    pages = [record, *record.get("pages", ())]
    for page, descriptor in zip(pages, channel.describe(pages), strict=True):
        if descriptor:
            page["vectors"] = (page.get("vectors") or {}) | channel.fields(descriptor)["vectors"]
    return record


def pack(rows: NDArray[Any]) -> bytes:
    dimension = rows.shape[-1] * (-1 if rows.ndim == 1 else 1)
    return bytes(rows.astype("<f4").data) + int(dimension).to_bytes(4, "little", signed=True)


def unpack(descriptor: bytes) -> Floats:
    """(d,) or (n, d), as it was given."""
    dimension = int.from_bytes(descriptor[-4:], "little", signed=True)
    numbers = np.frombuffer(descriptor, "<f4")[:-1]
    return numbers if dimension < 0 else numbers.reshape(-1, dimension)


def dimensions_of(descriptors: Mapping[str, bytes], known: Mapping[str, int]) -> dict[str, int]:
    """The length of each named vector among a mark's descriptors. It must be the `known` one."""
    found = {
        channel.removeprefix(PREFIX): unpack(descriptor).shape[-1]
        for channel, descriptor in descriptors.items()
        if channel.startswith(PREFIX)
    }
    for name, dimension in found.items():
        if dimension != known.get(name, dimension):
            raise BadRecordError(
                f'vector "{name}" has {dimension} numbers, '
                f"but those in the index have {known[name]}"
            )
    return found


def checked_vector(name: str, given: Any) -> Floats:
    try:
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(given, np.float32)
    except (TypeError, ValueError):
        rows = np.empty(0, np.float32)
    if (
        not isinstance(given, list | tuple | np.ndarray)
        or rows.ndim > 2
        or not rows.size
        or rows.shape[-1] > MAX_DIMENSION
        or not np.isfinite(rows).all()
    ):
        raise BadRecordError(
            f'vector "{name}" must be a list of 1 to {MAX_DIMENSION:,} finite numbers, '
            "or a list of such lists of one length"
        )
    return rows
