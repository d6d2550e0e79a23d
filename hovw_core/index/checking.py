"""Proving that an index is whole, and remaking the files that are derived from its database."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import HovwError
from . import columns
from .database import select_keys
from .facts import are_current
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
                if are_current(snapshot.connection):
                    columns.verify(snapshot.connection)
                return snapshot.count
        except HovwError:
            if not repair:
                raise
    with updating(folder, wait, repairing=True) as writer:
        writer.derive_facts()
        writer.derive_segments()
    return check(folder)


def _database_problems(snapshot: Snapshot) -> Iterator[str]:
    connection = snapshot.connection
    for (verdict,) in connection.execute("PRAGMA integrity_check(2)").fetchall():
        # SQLite 3.44 cannot check a full-text index without writing, and says so.
        if verdict != "ok" and not verdict.endswith("attempt to write a readonly database"):
            yield " ".join(verdict.split())
    keys = snapshot.keys()
    stored = np.sort(select_keys(connection, "marks"))
    if len(stored) != snapshot.count or not np.array_equal(stored, keys):
        yield f"it should have {snapshot.count:,} marks, and has {len(stored):,}"
    try:
        if snapshot.state.model and snapshot.model.hash != snapshot.state.model:
            yield "its model has changed"
    except HovwError as error:
        yield str(error)
    for batch in in_batches(keys):
        snapshot.entries(batch, pictures=False)  # which checks what it reads


def _segment_problems(snapshot: Snapshot) -> Iterator[str]:
    covered = np.zeros(snapshot.last_key + 1, np.bool_)
    for files in snapshot.segment_files.values():
        for file in files:
            file.verify()
            covered[file.keys()] = True
    # A mark that an upgrade has described is in no lane until the upgrade ends.
    if not snapshot.preset.learns_words and not snapshot.state.upgrading:
        for keys in in_batches(snapshot.keys()[~covered[snapshot.keys()]]):
            if any(any(entry.descriptors) for entry in snapshot.entries(keys, pictures=False)):
                yield "some marks are in no shortlist file"
