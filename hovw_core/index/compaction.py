"""Keeping each lane's segments few, at a cost that follows the size of the change.

Every commit appends a flat segment. Later, the newest segments are merged with an older one once
they reach an eighth of its size, so a daily update never rewrites a whole register.
"""

import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .database import Segment
from .faissfiles import InvertedFile, learn_centres, open_segment, write_flat, write_inverted
from .folder import flush, new_segment_name, write_failed
from .segments import UNSEALED, Rows, write_plain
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
            or (segment.of_vectors and not segment.trained and segment.vectors > FLAT_VECTORS)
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
        of_vectors = rows[0][0].dtype == np.float32
        span = first_key, last_key, marks or last_key - first_key + 1
        self._store(
            partial(write_flat if of_vectors else write_plain, rows), lane, of_vectors, span
        )

    def merge(self, segments: list[Segment], live: Selection) -> None:
        """Replace neighbouring segments by one that holds only live marks."""
        files = [open_segment(self.folder, segment) for segment in segments]
        first, oldest = files[0], segments[0]
        total = sum(int(live.mask[file.keys()].sum()) for file in files)

        def rows(start: int = 0) -> Iterator[Rows]:
            return chain.from_iterable(file.rows(live) for file in files[start:])

        if not oldest.of_vectors:
            trained, write = 0, partial(write_plain, rows())
        elif total <= FLAT_VECTORS:
            trained, write = 0, partial(write_flat, rows())
        elif isinstance(first, InvertedFile) and oldest.trained / 2 <= total <= oldest.trained * 2:
            trained = oldest.trained
            write = partial(write_inverted, first.centres(), first.lists(live), rows(1))
        else:
            trained, write = (
                total,
                partial(write_inverted, learn_centres(rows(), total), (), rows()),
            )
        self.connection.executemany(
            "DELETE FROM segments WHERE file = ?", [(segment.file,) for segment in segments]
        )
        if total:
            ends = oldest.first_key, segments[-1].last_key
            span = *ends, live.count_between(*ends)
            self._store(write, oldest.lane, oldest.of_vectors, span, trained)

    def _store(
        self,
        write: Callable[[BinaryIO], int],
        lane: str,
        of_vectors: bool,
        span: tuple[int, int, int],  # the first key, the last, and the count of live marks
        trained: int = 0,
    ) -> None:
        path = self.folder / new_segment_name(self.identity, of_vectors)
        try:
            with path.open("wb") as stream:
                count = write(stream)
            flush(path)
            flush(self.folder)
        except OSError as error:
            raise write_failed(self.folder, error.strerror) from error
        segment = Segment(path.name, lane, *span, count, trained, path.stat().st_size, UNSEALED)
        segment = segment._replace(pieces=open_segment(self.folder, segment).seal())
        self.connection.execute("INSERT INTO segments VALUES (?,?,?,?,?,?,?,?,?)", segment)
