"""The marks that the user names: files of any kind, tables of word marks, and their metadata."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import BadRecordError, HovwError
from ..inputs.formats import HEAD_BYTES
from ..inputs.images import ImageSource
from ..inputs.sources import Item, open_inputs
from ..inputs.triage import PassedOver, looks_like_image
from ..records.jsonl import Line, PathLike, dumps, printable
from . import names

if TYPE_CHECKING:
    from .joining import Metadata
    from .tables import Row

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
# The first of these that a table has is the wording.
_WORDING_COLUMNS = (
    "wording",
    "word_mark",
    "mark_text",
    "verbal_element",
    "mark",
    "trademark",
    "name",
)


def open_marks(paths: Iterable[PathLike], passed_over: PassedOver | None = None) -> Iterator[Item]:
    """As `open_inputs`, but a table that is named, and not merely in a folder, lists marks."""
    for path in (os.fspath(each) for each in paths):
        yield from _table_marks(path) if _is_table(path) else open_inputs([path], passed_over)


def attach_metadata(items: Iterable[Item], metadata: "Metadata") -> Iterator[Item]:
    """Join the table here, so that it is not copied to every worker."""
    for item in items:
        if isinstance(item, ImageSource):
            meta = metadata.attach(item.source_record()).get("meta")
            yield replace(item, fields=item.fields | {"meta": meta}) if meta else item
            continue
        try:
            record = item.record()
        except BadRecordError:
            yield item  # It is reported in its turn, when a stage loads it.
        else:
            yield item._replace(text=dumps(metadata.attach(record)))


def _is_table(path: str) -> bool:
    """Records or a picture may go by such a name too."""
    if not (path.lower().endswith(TABLE_SUFFIXES) and Path(path).is_file()):
        return False
    with suppress(OSError), Path(path).open("rb") as stream:
        head = stream.read(HEAD_BYTES)
        return not (head.lstrip().startswith(b"{") or looks_like_image(head))
    return False


def _table_marks(path: str) -> Iterator[Item]:
    from .tables import read_table

    rows = read_table(path, _WORDING_COLUMNS)
    try:
        first = list(islice(rows, 1))
    except HovwError as error:  # only one bad input, as a pattern may have caught a README
        yield ImageSource(printable(path), problem=str(error).removeprefix(f"{printable(path)}: "))
        return
    column = None
    for line, row in chain(first, rows):
        column = column or next((name for name in _WORDING_COLUMNS if name in row), None)
        if column in row:
            row["wording"] = row.pop(column)
        yield _mark(path, line, row)


def _mark(table: str, line: int, row: "Row") -> Item:
    """A row is a picture if it names a file that is there, beside the table."""
    file = names.row_name(row, names.FILE_COLUMNS)
    picture = file and names.tidy(os.path.join(os.path.dirname(table), names.tidy(file)))  # noqa: PTH118, PTH120
    mark_id = names.row_name(row, names.ID_COLUMNS) or picture or row.get("wording")
    meta = {name: value for name, value in row.items() if name != "id"}
    if picture and Path(picture).is_file():
        return ImageSource(printable(str(mark_id)), picture, fields={"meta": meta})
    if picture:
        problem = (
            f"no file {picture}; for pictures that lie elsewhere, give the table as --metadata"
        )
    elif "wording" not in row:
        problem = "the row has no wording"
    else:
        return Line(printable(table), line, dumps({"id": str(mark_id), "meta": meta}))
    return ImageSource(f"{printable(table)}:{line}", problem=problem)
