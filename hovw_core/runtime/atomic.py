"""Output files that appear whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, sync: bool = True) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename over it only if the block ends without an exception.

    A symbolic link keeps pointing at its target, and a replaced file keeps its permissions.
    Devices, FIFOs and names of open descriptors (/dev/stdout) are written directly.
    `sync=False` skips waiting for the disk, for many small files that are easy to make again.
    """
    given = Path(path)
    try:
        mode = given.stat().st_mode
    except FileNotFoundError:
        mode = None
    if (mode is not None and not stat.S_ISREG(mode)) or _names_descriptor(given):
        with _blaming(given), given.open("ab") as stream:
            yield stream
        return

    target = given.resolve()
    temporary = target.with_name(f".{target.name[:48]}.{os.urandom(6).hex()}.tmp")
    try:
        with _blaming(given, temporary):
            with temporary.open("xb") as stream:
                if mode is not None:
                    temporary.chmod(stat.S_IMODE(mode))
                yield stream
                stream.flush()
                if sync:
                    os.fsync(stream.fileno())
            temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def write_bytes(path: str | os.PathLike[str], data: bytes, *, sync: bool = True) -> None:
    """Replace the file at `path` with `data`, atomically."""
    with atomic_write(path, sync=sync) as stream:
        stream.write(data)


def keep_copy(path: str | os.PathLike[str]) -> Path | None:
    """Copy a file that has content to the first free name like `alerts.1.html`."""
    import shutil

    given = Path(path)
    if _names_descriptor(given) or not given.is_file() or not given.stat().st_size:
        return None
    names = (given.with_name(f"{given.stem}.{number}{given.suffix}") for number in count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    write_bytes(copy, given.read_bytes())
    shutil.copymode(given, copy)
    return copy


def _names_descriptor(path: Path) -> bool:
    return str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))


@contextmanager
def _blaming(path: Path, temporary: Path | None = None) -> Iterator[None]:
    """Make a failed write name the file that the user asked for."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(temporary)):
            error.filename = str(path)
        raise
