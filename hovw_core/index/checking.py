"""Proving that an index is whole, and remaking the files that are derived from its database."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import HovwError
from . import entries
from .database import select_keys
from .folder import REPAIR, damaged
from .lifecycle import updating
from .reader import Reader
from .snapshot import Snapshot, in_batches


def check(folder: Path, repair: bool = False, wait: float = 0) -> int:
    """Read everything, and give the count of marks; damage raises HovwError."""
    with Reader(folder) as index:
        with index.snapshot(searchable=False) as snapshot:
            if problem := next(_database_problems(snapshot), None):
                raise damaged(folder, problem)
        try:
            with index.snapshot() as snapshot:
                if problem := next(_segment_problems(snapshot), None):
                    raise damaged(folder, problem, REPAIR)
                return snapshot.count
        except HovwError:
            if not repair:
                raise
    with updating(folder, wait, repairing=True) as writer:
        writer.derive_segments()
    return check(folder)


def _database_problems(snapshot: Snapshot) -> Iterator[str]:
    connection = snapshot.connection
    (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        yield " ".join(verdict.split())
    keys = snapshot.keys()
    for table in ("marks", "signatures"):
        stored = np.sort(select_keys(connection, table))
        if len(stored) != snapshot.count or not np.array_equal(stored, keys):
            yield f"it should have {snapshot.count:,} marks, and has {len(stored):,} {table}"
    try:
        if snapshot.state.model and snapshot.model.hash != snapshot.state.model:
            yield "its model has changed"
        for batch in in_batches(keys):
            sums = connection.execute(
                "SELECT checksum FROM marks WHERE key BETWEEN ? AND ? ORDER BY key",
                (int(batch[0]), int(batch[-1])),
            )
            for entry, (expected,) in zip(snapshot.entries(batch, False), sums, strict=True):
                if entries.checksum(entry) != expected:
                    yield f'the data of "{entry.id}" has changed'
    except (ValueError, KeyError, TypeError, zlib.error, HovwError) as error:
        yield str(error)


def _segment_problems(snapshot: Snapshot) -> Iterator[str]:
    covered = np.zeros(snapshot.last_key + 1, np.bool_)
    for files in snapshot.segment_files.values():
        for file in files:
            if not file.is_intact():
                yield f"{file.segment.file} has changed"
            covered[file.keys()] = True
    if snapshot.preset != "paper" and not covered[snapshot.keys()].all():
        yield "some marks are in no faiss file"
