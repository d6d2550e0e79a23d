"""The images below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..records.jsonl import printable
from .formats import HEAD_BYTES
from .images import ImageSource
from .reading import reason
from .triage import (
    PassedOver,
    has_image_suffix,
    is_resource_fork,
    is_system_folder,
    looks_like_image,
)


def walk_folder(root: str, passed_over: PassedOver) -> Iterator[ImageSource]:
    """Depth first, in the byte order of the names. Links are followed, each folder once."""
    real_root = Path(root).resolve()
    seen: set[Path] = set()
    pending: list[tuple[str, os.DirEntry[str] | None]] = [(root, None)]
    while pending:
        path, entry = pending.pop()
        try:
            if entry is not None and not entry.is_dir():
                if _is_image(entry):
                    yield ImageSource.from_path(path)
                else:
                    passed_over.add_file(printable(entry.name))
                continue
            real = Path(path).resolve()
            if entry is not None and is_system_folder(entry.name):
                passed_over.add("hidden folder")
            elif real in seen or (entry and entry.is_symlink() and _related(real, real_root)):
                passed_over.add("link back into the folder")
            else:
                seen.add(real)
                with os.scandir(path) as listing:
                    entries = sorted(listing, key=lambda each: os.fsencode(each.name))
                pending.extend((each.path, each) for each in reversed(entries))
        except OSError as error:
            if entry and entry.is_symlink() and not (has_image_suffix(path) or _exists(path)):
                passed_over.add("broken link")
            else:
                yield ImageSource(printable(path), path, problem=reason(error))


def _related(target: Path, root: Path) -> bool:
    """A link into the root would repeat marks under other ids; one above it is a loop."""
    return target.is_relative_to(root) or root.is_relative_to(target)


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)


def _is_image(entry: os.DirEntry[str]) -> bool:
    if is_resource_fork(entry.name):
        return False
    if not entry.is_file():
        entry.stat()  # Raises for a broken link; a FIFO or a device is never opened.
        return False
    if has_image_suffix(entry.name):
        return True
    with Path(entry.path).open("rb") as stream:
        return looks_like_image(stream.read(HEAD_BYTES))
