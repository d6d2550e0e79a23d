"""Hits and lists of marks, read from files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import BadRecordError, HovwError
from ..inputs.sources import ImageSource, open_inputs
from ..metadata.names import KEY_COLUMNS, row_name
from ..metadata.tables import BadTableError, read_table
from ..records.jsonl import open_binary, read_lines, split_lines
from .run import Run, RunBuilder


def read_run(paths: Iterable[str]) -> Run:
    """The hit lines of these files; "-" is standard input."""
    builder = RunBuilder()
    for path in paths:
        for line in read_lines(path):
            try:
                builder.add(line.json())
            except BadRecordError as error:
                raise BadRecordError(f"{line.where}: {error}") from None
    return builder.finish()


def read_ids(path: str) -> list[str]:
    """The ids in an index, a folder or archive of images, table, JSON Lines or plain list."""
    if Path(path).is_dir():
        from ..index.folder import is_index
        from ..index.reader import Reader

        if is_index(Path(path)):
            with Reader(path) as index, index.snapshot(searchable=False) as snapshot:
                return snapshot.ids(snapshot.keys())
    if Path(path).is_dir() or {".zip", ".tar", ".tgz"}.intersection(Path(path.lower()).suffixes):
        return [_id_of(item) for item in open_inputs([path]) if isinstance(item, ImageSource)]
    if Path(path.lower()).suffix in (".csv", ".tsv", ".xlsx"):
        with suppress(BadTableError):  # a plain list may have such a name too
            rows = read_table(path, KEY_COLUMNS)
            return [name for _, row in rows if (name := row_name(row))]
    with open_binary(path) as stream:
        try:
            return [
                str(line.json()["id"]) if line.text.startswith(b"{") else line.text.decode().strip()
                for line in split_lines(stream, path)
            ]
        except (BadRecordError, KeyError, UnicodeDecodeError):
            raise HovwError(f"{path}: expected one id, or one record, a line") from None


def _id_of(image: ImageSource) -> str:
    if image.problem and image.member is None and not Path(image.path).is_symlink():
        raise HovwError(f"{image.where}: {image.problem}")
    return image.id
