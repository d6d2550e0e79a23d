"""An index opened for reading. It follows updates and rebuilds without being opened again."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from ..errors import HovwError
from . import database
from .folder import MANIFEST, REPAIR, damaged, database_path, read_manifest
from .snapshot import Snapshot


class Reader:
    """Threads may share one; they take turns. Readers and the writer never wait for each other."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity = ""
        self._manifest_stamp: tuple[int, int] | None = None
        self._snapshot: Snapshot | None = None
        with self.snapshot(searchable=False):
            pass

    @contextmanager
    def snapshot(self, searchable: bool = True) -> Iterator[Snapshot]:
        """The index as of its last commit, unchanging until the block ends. Blocks may nest.

        Unless `searchable`, the faiss files are left unopened.
        """
        with self._turn, database.explained(self.folder):
            if self._snapshot and self._connection and self._connection.in_transaction:
                yield self._snapshot
                return
            try:
                yield self._begin(searchable)
            finally:
                if self._connection:
                    self._connection.rollback()

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
            self._connection = self._snapshot = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _begin(self, searchable: bool) -> Snapshot:
        failed_at = None
        while True:
            # A writer may delete a file just before we open it; then a newer version exists.
            try:
                snapshot = self._read()
                if searchable:
                    _ = snapshot.segment_files
                return snapshot
            except (OSError, HovwError, sqlite3.OperationalError) as error:
                version = self._identity, self._snapshot and self._snapshot.generation
                if version == failed_at:
                    if isinstance(error, OSError) and not isinstance(error, PermissionError):
                        raise damaged(self.folder, error, REPAIR) from error
                    raise
                failed_at = version
                self.close()

    def _read(self) -> Snapshot:
        try:
            status = (self.folder / MANIFEST).stat()
            stamp = status.st_ino, status.st_mtime_ns
        except OSError:
            stamp = None
        if self._connection is None or stamp != self._manifest_stamp:
            self.close()
            self._identity = read_manifest(self.folder).current
            self._connection = database.connect(database_path(self.folder, self._identity))
            self._manifest_stamp = stamp
        self._connection.execute("BEGIN")
        state = database.read_state(self._connection)
        last = self._snapshot
        if last and last.generation == state.generation:
            return last
        kind = Snapshot
        if database.format_of(self._connection) == 1:
            from .format1 import Format1Snapshot

            kind = Format1Snapshot
        self._snapshot = kind(self._connection, self.folder, self._identity, state)
        if last and last.state.model == state.model and "model" in vars(last):
            self._snapshot.model = last.model
        return self._snapshot
