"""The members of zip and tar archives."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from ..errors import BadImageError
from ..records.jsonl import printable
from .reading import check_size, read_limited, reason

# zipfile raises RuntimeError for a password and NotImplementedError for a compression method.
DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)

# A member's name, its declared size, and how to open it.
Member = tuple[str, int, Callable[[], IO[bytes]]]


def read_member(path: Path, member: str) -> bytes:
    """One member by name. The last few archives stay open, as the next member is likely there."""
    try:
        members = _catalogue(path, path.stat().st_mtime_ns)
        if printable(member) not in members:
            raise BadImageError("no such member in the archive")
        _, size, open_member = members[printable(member)]
        check_size(size)
        with open_member() as stream:
            return read_limited(stream)
    except DAMAGE as error:
        raise BadImageError(f"cannot read the archive ({reason(error)})") from None


@lru_cache(maxsize=8)
def _catalogue(path: Path, _modified: int) -> dict[str, Member]:
    members: list[Member]
    if zipfile.is_zipfile(path):
        members = _zip_listing(zipfile.ZipFile(path))
    else:
        archive = tarfile.open(path)  # noqa: SIM115
        members = [_tar_member(archive, info) for info in archive if info.isfile()]
    return {printable(member[0]): member for member in members}


# A forked worker has its parent's files no longer.
os.register_at_fork(after_in_child=_catalogue.cache_clear)


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    if stream.seekable():
        with zipfile.ZipFile(stream) as archive:
            yield from _zip_listing(archive)
        return
    import shutil
    import tempfile

    # A zip's listing is at its end, so one that arrives through a pipe waits on disk.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from zip_members(copy)


def _zip_listing(archive: zipfile.ZipFile) -> list[Member]:
    files = [(_zip_name(info), info) for info in archive.infolist() if not info.is_dir()]
    files.sort(key=lambda file: file[0].split("/"))
    return [(name, info.file_size, partial(_open_zipped, archive, info)) for name, info in files]


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many zip programs write UTF-8 names without setting the flag that says so."""
    name = info.filename
    if not (info.flag_bits & 0x800 or name.isascii()):
        try:
            name = name.encode("cp437").decode("utf-8")
        except UnicodeError:
            name = info.filename
    return name.replace("\\", "/").removeprefix("./")


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise BadImageError("the member is encrypted; unpack the archive first")
    return archive.open(info)


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a missing or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_StrictHeader":
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if "end of file header" in str(error):
                raise
            raise tarfile.ReadError(str(error)) from None


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    mode = "r:*" if stream.seekable() else "r|*"
    with tarfile.open(fileobj=stream, mode=mode, tarinfo=_StrictHeader) as archive:  # type: ignore[call-overload]
        while (info := archive.next()) is not None:
            if info.isfile() or info.islnk() or info.issym():
                yield _tar_member(archive, info)
            if not stream.seekable():
                archive.members.clear()  # Only links need them, and a pipe cannot go back.


def _tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> Member:
    def open_member() -> IO[bytes]:
        try:
            stream = archive.extractfile(info)
        except (KeyError, tarfile.StreamError, RecursionError):
            stream = None
        if stream is None:
            raise BadImageError("a link whose target cannot be read from this archive")
        return stream

    return info.name.removeprefix("./"), info.size, open_member
