"""Keeping each lane's segments few, at a cost that follows the size of the change.

Every commit appends a flat segment. Later, the newest segments are merged with an older one once
they reach an eighth of its size, so a daily update never rewrites a whole register.
"""

import sqlite3
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from .database import Segment
from .folder import flush, new_segment_name
from .segments import (
    Rows,
    SegmentFile,
    flat_index,
    inverted_index,
    joined,
    learn_centres,
    write_file,
)
from .selection import Selection

FLAT_VECTORS = 40_000  # the largest flat segment that a finished command leaves
_RATIO = 8
_BUSY_FLAT_FILES = 64  # what a running command lets pile up


def due_while_busy(segments: list[Segment]) -> list[Segment]:
    """The newest flat segments, if so many that they slow down searches during a long run."""
    start = len(segments)
    while start and not segments[start - 1].trained:
        start -= 1
    return segments[start:] if len(segments) - start >= _BUSY_FLAT_FILES else []


def due_at_rest(segments: list[Segment], live: Selection) -> list[Segment]:
    """The newest segments, from the first that is outgrown, too large to be flat, or stale."""
    newer = sum(segment.vectors for segment in segments)
    for position, segment in enumerate(segments):
        newer -= segment.vectors
        if (
            segment.vectors <= _RATIO * newer
            or (not segment.trained and segment.vectors > FLAT_VECTORS)
            or live.count_between(segment.first_key, segment.last_key) < 0.75 * segment.marks
        ):
            return segments[position:]
    return []


class SegmentWriter:
    """Writes segment files, and lists them within the caller's transaction."""

    def __init__(self, connection: sqlite3.Connection, folder: Path, identity: str) -> None:
        self.connection = connection
        self.folder = folder
        self.identity = identity

    def append(
        self, lane: str, rows: list[Rows], first_key: int, last_key: int, marks: int | None = None
    ) -> None:
        index = flat_index([joined(rows)], rows[0][0].shape[1])
        self._store(index, lane, (first_key, last_key), marks or last_key - first_key + 1, 0)

    def merge(self, segments: list[Segment], live: Selection) -> None:
        """Replace neighbouring segments by one that holds only live marks."""
        files = [SegmentFile(self.folder, segment) for segment in segments]
        oldest, dimension = segments[0], files[0].index.d
        total = sum(int(live.mask[file.keys()].sum()) for file in files)

        def rows(start: int = 0) -> Iterator[Rows]:
            return chain.from_iterable(file.rows(live) for file in files[start:])

        if total <= FLAT_VECTORS:
            trained, index = 0, flat_index(rows(), dimension)
        elif oldest.trained / 2 <= total <= oldest.trained * 2:
            trained = oldest.trained
            index = inverted_index(files[0].centres(), files[0].lists(live), rows(1))
        else:
            trained = total
            index = inverted_index(learn_centres(rows(), total, dimension), (), rows())
        self.connection.executemany(
            "DELETE FROM segments WHERE file = ?", [(segment.file,) for segment in segments]
        )
        if total:
            span = oldest.first_key, segments[-1].last_key
            self._store(index, oldest.lane, span, live.count_between(*span), trained)

    def _store(
        self, index: Any, lane: str, span: tuple[int, int], marks: int, trained: int
    ) -> None:
        name = new_segment_name(self.identity)
        size, crc = write_file(index, self.folder / name)
        flush(self.folder)
        segment = Segment(name, lane, *span, marks, index.ntotal, trained, size, crc)
        self.connection.execute("INSERT INTO segments VALUES (?,?,?,?,?,?,?,?,?)", segment)
