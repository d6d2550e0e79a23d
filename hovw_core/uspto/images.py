"""Finds each serial number's image in folders and archives, without reading the images."""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import HovwError
from ..inputs.images import ImageSource
from ..inputs.triage import has_image_suffix, is_resource_fork, is_system_folder
from ..metadata.names import ID_COLUMNS, row_name
from ..metadata.tables import read_table
from ..metadata.versions import image_day
from ..records.jsonl import printable
from .latest import Fields, Latest

# The pictures inside a serial number's folder are numbered too, as 00000001.jpg.
_SERIAL = re.compile(r"[1-9]\d{7}(?!\d)")
_SERIAL_COLUMNS = ("query", *ID_COLUMNS)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz")


class SerialImages:
    """Of several images for a serial number, the first by name in the last archive counts.

    Archives are taken by the day in their names, and otherwise in the order given.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self.unnumbered = 0
        self._found = Latest(self._versions(paths))

    def __len__(self) -> int:
        return len(self._found)

    def __iter__(self) -> Iterator[ImageSource]:
        """Archive by archive, so that whoever reads them opens each only once."""
        return map(_source, self._found.by_version())

    def get(self, serial: str) -> ImageSource | None:
        fields = self._found.get(serial)
        return None if fields is None else _source(fields)

    def _versions(self, paths: Iterable[str]) -> Iterator[tuple[str, str, Fields]]:
        batches = (batch for path in paths for batch in _batches(path))
        newest = ""
        for number, (container, names) in enumerate(batches):
            day = image_day(container or (names[0] if names else "")) or newest
            newest = max(newest, day)
            for name in sorted(filter(is_picture, names), reverse=True):
                *folders, file = name.replace("\\", "/").split("/")
                found = _SERIAL.match(file) or _SERIAL.fullmatch(folders[-1] if folders else "")
                if found is None:
                    self.unnumbered += 1
                    continue
                member = name.replace("\\", "/").removeprefix("./") if container else None
                fields = {"id": found[0], "path": container or name, "member": member}
                yield found[0], f"{day:>6}{number:012}", fields


def read_serials(table: str) -> set[str]:
    """The serial numbers of a list of one a line, or the queries of a table of pairs."""
    serials = set()
    for line, row in read_table(table, _SERIAL_COLUMNS, headerless=("query", "relevant")):
        if (serial := row_name(row, _SERIAL_COLUMNS)) is None:
            raise HovwError(f"{table}:{line}: the row has no serial number")
        serials.add(serial)
    return serials


def folder_files(path: str) -> Iterator[list[str]]:
    """The files of a folder, and then of each folder below it, by name."""
    seen = set()
    for folder, subfolders, files in os.walk(path, onerror=_raise, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_system_folder(name))
        yield [f"{folder.rstrip('/')}/{name}" for name in sorted(files) if name[0] != "."]


def _source(fields: Fields) -> ImageSource:
    return ImageSource(fields["id"], fields["path"], fields["member"])


def is_picture(name: str) -> bool:
    *folders, file = name.split("/")
    return has_image_suffix(file) and not is_resource_fork(file) and "__MACOSX" not in folders


def _batches(path: str) -> Iterator[tuple[str | None, list[str]]]:
    """An archive with its members' names, or None with the paths of one folder's files."""
    if not Path(path).is_dir():
        Path(path).stat()
        yield (None, [path]) if has_image_suffix(path) else (path, member_names(path))
        return
    for paths in folder_files(path):
        yield None, paths
        for archive in paths:
            if archive.lower().endswith(ARCHIVE_SUFFIXES):
                yield archive, member_names(archive)


def member_names(path: str) -> list[str]:
    with Path(path).open("rb") as stream:
        head = stream.read(512)
    try:
        if head.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return archive.namelist()
        if head.lstrip().startswith(b"<"):
            raise HovwError(f"{printable(path)}: an HTML page or XML, not an archive")
        with tarfile.open(path) as tar:
            return tar.getnames()
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError):
        raise HovwError(
            f"{printable(path)}: not a zip or tar archive, or cut off; download it again"
        ) from None


def _raise(error: OSError) -> None:
    raise error
