"""Segments: files that each hold one lane's rows for a range of keys.

A file is written once, never changed, and memory-mapped. It is checked piece by piece, each piece
before its first use, so that damage is never searched or merged, and a search of a large file
still reads only a little of it.
"""

import mmap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from ..channels.protocol import Floats
from .database import Segment
from .folder import REPAIR, damaged
from .selection import Keys, Selection

Rows = tuple[NDArray[Any], Keys]  # and the key of each
Scored = tuple[Floats, Keys]

_HEAD = b"columns\n"
_GROUP = 16  # scores of which only the best need be sorted
_WORTH_GATHERING = 0.02  # below this share of the marks, only their rows are scored
UNSEALED = bytes(16)  # the `pieces` of a file that no bytes are right for


class SegmentFile(ABC):
    """An open segment. It stays readable after a writer has deleted the file."""

    def __init__(self, folder: Path, segment: Segment) -> None:
        self.folder, self.segment = folder, segment
        with (folder / segment.file).open("rb") as stream:
            if stream.seek(0, 2) != segment.bytes:
                raise OSError(f"{segment.file} has the wrong size")
            self.bytes = np.frombuffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), "u1")
        # Rows of where a piece ends and its checksum. The first is all that opening must read.
        self._pieces = np.frombuffer(segment.pieces, "<u8").reshape(-1, 2)
        self.unchecked = np.ones(len(self._pieces), np.bool_)

    def verify(self, pieces: Iterable[int] | None = None) -> None:
        for piece in np.flatnonzero(self.unchecked) if pieces is None else pieces:
            if self.unchecked[piece]:
                start, (end, expected) = piece and self._pieces[piece - 1, 0], self._pieces[piece]
                if xxh3_64_intdigest(self.bytes[start:end].data) != expected:
                    raise damaged(self.folder, f"{self.segment.file} has changed", REPAIR)
                self.unchecked[piece] = False

    def seal(self) -> bytes:
        """The `pieces` of a file that is known to be good."""
        self.unchecked[:] = False
        ends = self.piece_ends()
        pieces = np.split(self.bytes, ends[:-1])
        sums = [xxh3_64_intdigest(piece.data) for piece in pieces]
        return np.array([ends, sums], "<u8").T.tobytes()

    def piece_ends(self) -> list[int]:
        return [len(self.bytes)]

    def share(self, allowed: Selection) -> float:
        """The part of the segment's marks that is allowed."""
        segment = self.segment
        return allowed.count_between(segment.first_key, segment.last_key) / segment.marks

    @abstractmethod
    def rows(self, live: Selection) -> Iterator[Rows]:
        """The live marks' rows, some at a time."""

    @abstractmethod
    def gather(self, allowed: Selection) -> Rows:
        """The rows of a few marks."""

    @abstractmethod
    def keys(self) -> Keys:
        """The key of every row, live or not."""

    @abstractmethod
    def search(self, wanted: Any, k: int, allowed: Selection | None) -> Scored:
        """As `best_rows` gives them, for a probe's `wanted`."""


class PlainFile(SegmentFile):
    """A head, the keys, and a table of bytes by columns, of which a scan may need only some."""

    @cached_property
    def _table(self) -> Rows:
        self.verify()
        head, keys, table = np.split(self.bytes, [8, 8 + 8 * self.segment.vectors])
        if head.tobytes() != _HEAD:
            raise damaged(self.folder, f"{self.segment.file} has another layout", REPAIR)
        return table.reshape(-1, self.segment.vectors).T, keys.view("<i8")

    def keys(self) -> Keys:
        return self._table[1]

    def rows(self, live: Selection) -> Iterator[Rows]:
        yield self.gather(live)

    def gather(self, allowed: Selection) -> Rows:
        rows, keys = self._table
        chosen = np.flatnonzero(allowed.mask.take(keys))
        return rows[chosen], keys[chosen]

    def search(self, wanted: Any, k: int, allowed: Selection | None) -> Scored:
        rows, keys = self._table
        if allowed is None or (share := self.share(allowed)) >= 1:
            return best_rows(scores_of(wanted, rows), keys, k)
        if share < _WORTH_GATHERING:
            rows, keys = self.gather(allowed)
            return best_rows(scores_of(wanted, rows), keys, k)
        scores = scores_of(wanted, rows)
        scores += allowed.handicaps(self.segment.file, keys)
        scores, owners = best_rows(scores, keys, k)
        return scores, np.where(scores > -np.inf, owners, -1)


def write_plain(rows: Iterable[Rows], stream: BinaryIO) -> int:
    """Gives the count of rows."""
    pieces = list(rows)
    stream.write(_HEAD)
    stream.writelines(keys.astype("<i8").data for _, keys in pieces)
    for column in range(pieces[0][0].shape[1]):
        stream.writelines(piece[:, column].tobytes() for piece, _ in pieces)
    return sum(len(keys) for _, keys in pieces)


def scores_of(wanted: Floats | Callable[[Any], Floats], rows: NDArray[Any]) -> Floats:
    """(queries, rows)"""
    if callable(wanted):
        return wanted(rows)[None]
    # For so few queries, one product of matrices spends most of its time rearranging the rows.
    return np.array([rows @ vector for vector in wanted])


def best_rows(scores: Floats, keys: Keys, k: int) -> Scored:
    """The `k` highest scores of each row and their keys, best first, padded with -inf and -1."""
    count = scores.shape[1]
    least = np.full((len(scores), 1), -np.inf, np.float32)
    size = min(_GROUP, count // (2 * k))
    if size and (groups := count // size) > k:
        # The best of k groups are k scores, so the k-th best of all is no lower than theirs.
        peaks = scores[:, : groups * size].reshape(len(scores), size, groups).max(axis=1)
        least = np.partition(peaks, -k, axis=1)[:, -k, None]
    rows, columns = np.divmod(np.flatnonzero(scores >= least), max(count, 1))
    found, owners = scores[rows, columns], np.broadcast_to(keys, scores.shape)[rows, columns]
    order = np.lexsort((owners, -found, rows))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    order, place = order[ranks < k], (rows[ranks < k], ranks[ranks < k])
    best_scores = np.full((len(scores), k), -np.inf, np.float32)
    best_keys = np.full((len(scores), k), -1, np.int64)
    best_scores[place], best_keys[place] = found[order], owners[order]
    return best_scores, best_keys


def joined(rows: list[Rows]) -> Rows:
    return np.concatenate([piece[0] for piece in rows]), np.concatenate([p[1] for p in rows])
