"""How a table's cell names an image: by id, by path, by file name, or by name without suffix."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Mapping

from ..inputs.triage import has_image_suffix

FILE_COLUMNS = ("file", "filename", "file_name", "path", "file_path", "image", "image_file")
ID_COLUMNS = ("id", "serial", "serial_number", "mark_id", "image_id")
KEY_COLUMNS = FILE_COLUMNS + ID_COLUMNS

# Not the backslash with which an id spells a byte that is not UTF-8.
_WINDOWS_SEPARATOR = re.compile(r"\\(?!x[89a-f][0-9a-f])")


def row_name(row: Mapping[str, object], columns: tuple[str, ...] = KEY_COLUMNS) -> str | None:
    """The cell that names a row's image: its file if it gives one, else its id."""
    return next((str(row[column]) for column in columns if column in row), None)


def tidy(name: str) -> str:
    """One spelling for `./a\\b.png` and `a/b.png`, and for accents as macOS stores them."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    if "\\" in name:
        name = _WINDOWS_SEPARATOR.sub("/", name)
    return posixpath.normpath(name) if "/" in name else name


def absolute(name: str, folder: str) -> str:
    return tidy(posixpath.join(folder, tidy(name)))


def folder_of(table: str | os.PathLike[str]) -> str:
    return tidy(os.path.dirname(os.path.abspath(table)))  # noqa: PTH100, PTH120 (keeps links)


def table_name(cell: str, folder: str) -> str:
    """The name in a cell of a table that lies in `folder`."""
    name = tidy(cell)
    return absolute(name, folder) if name.startswith("../") else name


def without_suffix(name: str) -> str:
    return (has_image_suffix(name) and name.rpartition(".")[0]) or name


def spellings(image: str, working_folder: str) -> list[str]:
    """Every name under which a table may list an image, the most specific first."""
    path = absolute(image, working_folder)
    parts = path.split("/")
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    given = tidy(image)
    if given not in endings:
        endings.insert(0, given)
    if without_suffix(path) == path:
        return endings
    return [name for ending in endings for name in (ending, without_suffix(ending))]
