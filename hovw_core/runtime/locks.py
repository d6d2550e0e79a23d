"""Locks between processes. The system frees one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, wait: float) -> Iterator[None]:
    """Hold the flock on `path`. TimeoutError if another holds it for `wait` seconds more."""
    from filelock import FileLock

    # A deleted file, or a marker in place of flock, would let a second holder in.
    with FileLock(path, timeout=wait, preserve_lock_file=True, fallback_to_soft=False):
        yield
