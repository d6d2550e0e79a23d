"""The index folder: which database is current, who may write, and which files are ours.

`hovw-index.json` names the current database, and the one that a rebuild is filling. Replacing
that small file is what makes a finished rebuild current, all at once.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson

from ..errors import HovwError
from ..runtime.locks import locked

FORMAT = 2
MANIFEST = "hovw-index.json"
REPAIR = "run hovw-index check --repair"
_IDENTITY = re.compile(r"[0-9a-f]{16}")
_OUR_FILE = re.compile(
    r"marks-([0-9a-f]{16})(\.sqlite(-wal|-shm|-journal)?|-[0-9a-f]{12}\.(faiss|rows))"
)
_LOCK = "hovw-index.lock"
_NEXT_MANIFEST = "hovw-index.next"


class Manifest(NamedTuple):
    current: str
    building: str | None = None
    format: int = FORMAT

    @property
    def identities(self) -> list[str]:
        return [self.current] if self.building is None else [self.current, self.building]


def new_identity() -> str:
    return os.urandom(8).hex()


def database_path(folder: Path, identity: str) -> Path:
    return folder / f"marks-{identity}.sqlite"


def new_segment_name(identity: str, of_vectors: bool) -> str:
    return f"marks-{identity}-{os.urandom(6).hex()}.{'faiss' if of_vectors else 'rows'}"


def is_index(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def holds_index_files(folder: Path) -> bool:
    return any(_OUR_FILE.fullmatch(path.name) for path in folder.glob("marks-*"))


def require_format(folder: Path, version: int) -> None:
    if version > FORMAT:
        raise HovwError(
            f"{folder}: the index has format {version}, newer than this release's {FORMAT}; "
            "upgrade hovw"
        )


def damaged(folder: Path, cause: object, fix: str = "restore it or build it again") -> HovwError:
    return HovwError(f"{folder}: the index is damaged ({cause}); {fix}")


def write_failed(folder: Path, cause: object) -> HovwError:
    return HovwError(
        f"{folder}: {cause}; finished changes are kept, "
        "so make room on the disk and run the command again"
    )


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = orjson.loads((folder / MANIFEST).read_bytes())
        require_format(folder, fields["format"])
        manifest = Manifest(fields["current"], fields["building"], fields["format"])
        if not all(map(_IDENTITY.fullmatch, manifest.identities)):
            raise ValueError
    except (FileNotFoundError, NotADirectoryError):
        if holds_index_files(folder):
            raise damaged(folder, f"{MANIFEST} is missing") from None
        what = "not an index" if folder.exists() else "no such index"
        raise HovwError(f"{folder}: {what}; make one with hovw-index build") from None
    except (ValueError, KeyError, TypeError):
        fix = "restore it, or delete the folder and build it again"
        raise damaged(folder, f"{MANIFEST} cannot be read", fix) from None
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    draft = folder / _NEXT_MANIFEST
    draft.write_bytes(orjson.dumps(manifest._replace(format=FORMAT)._asdict()) + b"\n")
    flush(draft)
    draft.replace(folder / MANIFEST)
    flush(folder)


def flush(path: Path) -> None:
    """Make a file, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def require_vacant(folder: Path) -> None:
    """Refuse a place that holds anything but what an interrupted first build may leave."""
    if folder.exists() and not (
        folder.is_dir()
        and all(
            path.name in (_LOCK, _NEXT_MANIFEST, "lost+found") or _OUR_FILE.fullmatch(path.name)
            for path in folder.iterdir()
        )
    ):
        raise HovwError(
            f"{folder}: exists and is not an index, so it is left alone; "
            "name a new or empty folder as INDEX, before the inputs"
        )


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder to fill, which then appears under its real name complete or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f".hovw-{new_identity()}")
    draft.mkdir()
    try:
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not is_index(folder):  # else another process has just made it
                raise
        flush(folder.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def writer_lock(folder: Path, wait: float) -> Iterator[None]:
    """Be the only writer. The system frees the lock when its holder dies."""
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder / _LOCK, max(wait, 0)))
        except TimeoutError:
            raise HovwError(
                f"{folder}: another process is changing this index; "
                "try again later, or pass --wait SECONDS"
            ) from None
        except OSError as error:
            raise HovwError(f"{folder}: the index cannot be changed: {error.strerror}") from error
        yield


def remove_other_databases(folder: Path, manifest: Manifest) -> None:
    """Delete replaced and abandoned databases. Readers that have them open carry on."""
    for path in folder.glob("marks-*"):
        match = _OUR_FILE.fullmatch(path.name)
        if match and match[1] not in manifest.identities:
            path.unlink(missing_ok=True)


def remove_other_segments(folder: Path, identity: str, keep: set[str]) -> None:
    for path in folder.glob(f"marks-{identity}-*"):
        if path.name not in keep and _OUR_FILE.fullmatch(path.name):
            path.unlink(missing_ok=True)
