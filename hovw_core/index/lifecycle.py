"""Opening an index for a change, and building one without endangering the one it replaces."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..errors import HovwError
from . import database, folder
from .database import State
from .folder import Manifest
from .writer import Writer


@contextmanager
def updating(path: Path, wait: float = 0, repairing: bool = False) -> Iterator[Writer]:
    """A writer for an existing index, committed and compacted when the block ends well."""
    folder.read_manifest(path)
    with _locked(path, wait):
        manifest = folder.read_manifest(path)
        folder.remove_other_databases(path, manifest)
        with Writer(path, manifest.current) as writer:
            if manifest.format < folder.FORMAT:
                folder.write_manifest(path, manifest)
            if not repairing:
                writer.require_segment_files()
            yield writer
            writer.commit()
            writer.compact()


@contextmanager
def building(
    path: Path, state: State, blobs: dict[str, bytes], wait: float = 0
) -> Iterator[Writer]:
    """A writer for a new index, which holds what an interrupted build of the same kind stored.

    A first build is searchable as it goes. A rebuild fills a second database, and the old one
    stays current until the block ends well.
    """
    create_if_missing(path, state, blobs, wait)
    with _locked(path, wait):
        manifest = folder.read_manifest(path)
        unfinished = (name for name in manifest.identities if _resumable(path, name, state))
        identity = next(unfinished, None)
        if identity is None:
            identity = _create_database(path, state, blobs)
            manifest = manifest._replace(building=identity)
            folder.write_manifest(path, manifest)
        folder.remove_other_databases(path, manifest)
        with Writer(path, identity) as writer:
            yield writer
            writer.commit()
            writer.compact()
            writer.state.complete = True
            writer.commit()
        folder.write_manifest(path, Manifest(identity))
        folder.remove_other_databases(path, Manifest(identity))


def create_if_missing(path: Path, state: State, blobs: dict[str, bytes], wait: float) -> None:
    if folder.is_index(path):
        return
    folder.require_vacant(path)
    with database.explained(path):
        if not path.exists():
            with folder.new_folder(path) as draft:
                folder.write_manifest(draft, Manifest(_create_database(draft, state, blobs)))
            return
        with folder.writer_lock(path, wait):
            if not folder.is_index(path):
                folder.write_manifest(path, Manifest(_create_database(path, state, blobs)))


@contextmanager
def _locked(path: Path, wait: float) -> Iterator[None]:
    with folder.writer_lock(path, wait), database.explained(path):
        yield


def _create_database(path: Path, state: State, blobs: dict[str, bytes]) -> str:
    identity = folder.new_identity()
    database.create(folder.database_path(path, identity), state, blobs)
    return identity


def _state(path: Path, identity: str) -> State | None:
    with (
        suppress(sqlite3.Error, HovwError),
        closing(database.connect(folder.database_path(path, identity))) as connection,
    ):
        return database.read_state(connection)
    return None


def _resumable(path: Path, identity: str, wanted: State) -> bool:
    found = _state(path, identity)
    return (
        found is not None
        and not found.complete
        and wanted.channels.items() <= found.channels.items()
        and (found.preset, found.settings, found.model)
        == (wanted.preset, wanted.settings, wanted.model)
    )
