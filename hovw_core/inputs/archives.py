"""The images in zip and tar archives, read without unpacking."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import IO

from .. import limits
from ..errors import BadImageError
from ..records.jsonl import printable
from .formats import HEAD_BYTES
from .images import ImageSource, check_size, read_limited, reason
from .triage import (
    PassedOver,
    has_image_suffix,
    is_resource_fork,
    is_system_folder,
    looks_like_image,
)

# zipfile raises RuntimeError for a password and NotImplementedError for a compression method.
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)

# A member's name, its declared size, and how to open it.
_Member = tuple[str, int, Callable[[], IO[bytes]]]


def walk_archive(
    stream: IO[bytes], path: str, kind: str, passed_over: PassedOver
) -> Iterator[ImageSource]:
    """A zip's images sorted by name, or a tar's in stored order, each holding its bytes."""
    members = _zip_members(stream) if kind == "zip" else _tar_members(stream)
    try:
        for count, member in enumerate(members, 1):
            if count > limits.MAX_ARCHIVE_MEMBERS:
                raise BadImageError(
                    f"more members than the limit of {limits.MAX_ARCHIVE_MEMBERS:,}"
                )
            if source := _image(path, member):
                yield source
            else:
                passed_over.add_file(printable(member[0]))
    except BadImageError as error:
        yield ImageSource(printable(path), path, problem=str(error))
    except _DAMAGE as error:
        problem = f"the {kind} archive is damaged or cut off ({reason(error)})"
        yield ImageSource(printable(path), path, problem=problem)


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
    except _DAMAGE as error:
        raise BadImageError(f"cannot read the archive ({reason(error)})") from None


@lru_cache(maxsize=8)
def _catalogue(path: Path, _modified: int) -> dict[str, _Member]:
    members: list[_Member]
    if zipfile.is_zipfile(path):
        members = _zip_listing(zipfile.ZipFile(path))
    else:
        archive = tarfile.open(path)  # noqa: SIM115
        members = [_tar_member(archive, info) for info in archive if info.isfile()]
    return {printable(member[0]): member for member in members}


def _image(path: str, member: _Member) -> ImageSource | None:
    name, size, open_member = member
    *folders, file_name = PurePosixPath(name).parts or ("",)
    if is_resource_fork(file_name) or any(map(is_system_folder, folders)):
        return None
    source = partial(ImageSource, printable(name if path == "-" else f"{path}/{name}"), path, name)
    wanted = has_image_suffix(file_name)
    try:
        with open_member() as stream:
            head = stream.read(HEAD_BYTES)
            wanted = wanted or looks_like_image(head)
            if not wanted:
                return None
            check_size(size)
            return source(data=head + read_limited(stream))
    except BadImageError as error:
        return source(problem=str(error)) if wanted else None
    except _DAMAGE as error:
        return source(problem=f"cannot be read from the archive ({reason(error)})")


def _zip_members(stream: IO[bytes]) -> Iterator[_Member]:
    if stream.seekable():
        with zipfile.ZipFile(stream) as archive:
            yield from _zip_listing(archive)
        return
    import shutil
    import tempfile

    # A zip's listing is at its end, so one that arrives through a pipe waits on disk.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield from _zip_members(copy)


def _zip_listing(archive: zipfile.ZipFile) -> list[_Member]:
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


def _tar_members(stream: IO[bytes]) -> Iterator[_Member]:
    mode = "r:*" if stream.seekable() else "r|*"
    with tarfile.open(fileobj=stream, mode=mode, tarinfo=_StrictHeader) as archive:  # type: ignore[call-overload]
        while (info := archive.next()) is not None:
            if info.isfile() or info.islnk() or info.issym():
                yield _tar_member(archive, info)
            if not stream.seekable():
                archive.members.clear()  # Only links need them, and a pipe cannot go back.


def _tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> _Member:
    def open_member() -> IO[bytes]:
        try:
            stream = archive.extractfile(info)
        except (KeyError, tarfile.StreamError, RecursionError):
            stream = None
        if stream is None:
            raise BadImageError("a link whose target cannot be read from this archive")
        return stream

    return info.name.removeprefix("./"), info.size, open_member
