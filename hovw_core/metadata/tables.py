"""Tables as people save them: CSV, TSV and JSON Lines in, spreadsheet-safe CSV out."""

import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO, Any

from ..errors import BadRecordError, HovwError
from ..limits import MAX_LINE_BYTES, MIB
from ..records.jsonl import Line, input_name, open_binary

Row = dict[str, Any]

HEADER_SEARCH_LINES = 50
_SEPARATORS = ",\t;|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_GUARDED_STARTS = tuple(f"'{start}" for start in _FORMULA_STARTS)
_JSON_START = re.compile(r'\s*\{\s*("|$)')
_FILE_OR_NUMBER = re.compile(r"[\d./]")


class BadTableError(HovwError):
    """A table cannot be read without guessing."""


def read_table(
    path: str | os.PathLike[str], keys: Collection[str], headerless: Sequence[str] = ()
) -> Iterator[tuple[int, Row]]:
    """Stream a table's rows with their line numbers.

    The header is the row that names one of `keys`; what stands above it is a title. A file
    without one takes the columns `headerless`, if given. Column names come out as `column_name`
    spells them. Cells stay text, so leading zeros survive; empty cells and rows are left out.
    """
    name = input_name(path)
    with open_binary(path) as stream:
        lines = _text_lines(name, stream)
        head = list(itertools.islice(lines, HEADER_SEARCH_LINES))
        first = next((line.strip() for line in head if line.strip()), "")
        if first == "[" or first.startswith("[{") or any(map(_JSON_START.match, head[:3])):
            yield from _json_rows(name, itertools.chain(head, lines))
        elif first:
            yield from _separated_rows(name, head, lines, keys, headerless)


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """The one spelling of a heading: `Design Codes` and `design-codes` are `design_codes`."""
    return re.sub(r"[\s_-]+", "_", _clean(heading).casefold())


def safe_cell(value: object) -> str:
    """A CSV cell that a spreadsheet shows as it is and never runs as a formula."""
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    text = "; ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    is_formula = text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text


def csv_line(cells: Iterable[object], separator: str = ",") -> str:
    """One quoted row of safe cells, with its line end."""
    line = io.StringIO()
    # A spreadsheet in another locale splits at semicolons, which would start an unguarded cell.
    texts = [re.sub(r"(?<=[;\t])(?=\s*[=+@-])", "'", safe_cell(cell)) for cell in cells]
    csv.writer(line, delimiter=separator).writerow(texts)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _clean(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    cell = cell.strip(" \t\r\n\0")
    return cell[1:] if cell.startswith(_GUARDED_STARTS) else cell


def _text_lines(path: str, stream: IO[bytes]) -> Iterator[str]:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    try:
        while line := text.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise BadTableError(f"{path}: a line is over the limit of {len(line) // MIB} MiB")
            yield line.removeprefix("\ufeff")  # on any line, since files get joined
    except UnicodeDecodeError:
        raise BadTableError(f'{path}: not UTF-8 text; save the table as "CSV UTF-8"') from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close standard input


def _json_rows(path: str, lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            fields = Line(path, line, text.encode()).json()
        except BadRecordError as error:
            raise BadTableError(f"{path}:{line}: {error}") from None
        if isinstance(fields.get("meta"), dict):  # a record, as hovw-uspto and export write them
            fields = {"id": fields.get("id"), **fields["meta"]}
        row = {
            column_name(name): _clean(value) if isinstance(value, str) else value
            for name, value in fields.items()
        }
        yield line, {name: value for name, value in row.items() if value not in (None, "")}


def _separated_rows(
    path: str,
    head: list[str],
    rest: Iterable[str],
    keys: Collection[str],
    headerless: Sequence[str],
) -> Iterator[tuple[int, Row]]:
    skipped, separator = _find_header(head, keys) or _find_headerless(path, head, keys, headerless)
    reader = csv.reader(
        itertools.chain(head[max(skipped, 0) :], rest),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    before = max(skipped, 0)
    line = before + 1
    try:
        headings = [_clean(cell) for cell in next(reader)] if skipped >= 0 else list(headerless)
        columns = _columns(path, headings)
        line = before + reader.line_num + 1
        for raw in reader:
            cells = [_clean(cell) for cell in raw]
            if any(cells[len(columns) :]):
                raise BadTableError(
                    f"{path}:{line}: {len(cells)} cells under {len(columns)} columns; "
                    f"put quotes around a cell that contains {separator!r}"
                )
            if any(cells) and cells != headings:  # joined files repeat their header
                yield line, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}
            line = before + reader.line_num + 1
    except csv.Error as error:
        raise BadTableError(
            f"{path}:{line}: {error}; a quote is unbalanced, or the file is cut off"
        ) from None


def _columns(path: str, headings: list[str]) -> list[str]:
    columns = [column_name(text) or f"column_{n}" for n, text in enumerate(headings, 1)]
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise BadTableError(f'{path}: two columns are named "{twice}"; rename one')
    return columns


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _find_header(head: list[str], keys: Collection[str]) -> tuple[int, str] | None:
    """The header's position and separator. The widest wins: `File,export.csv` may be a title."""
    best, widest = None, 0
    for position, line in enumerate(head):
        for separator in _SEPARATORS:
            names = [column_name(cell) for cell in _split(line, separator) if cell.strip()]
            is_wider = len(names) > widest
            # Below a header, a wider row that happens to hold a key's word is data.
            is_data = best is not None and widest > 2 and position > best[0]
            if is_wider and not is_data and any(name in keys for name in names):
                best, widest = (position, separator), len(names)
    return best


def _find_headerless(
    path: str, head: list[str], keys: Collection[str], columns: Sequence[str]
) -> tuple[int, str]:
    first = next(line for line in head if line.strip())
    separator = max(_SEPARATORS, key=lambda separator: len(_split(first, separator)))
    cells = [cell for cell in _split(first, separator) if cell.strip()]
    if 0 < len(cells) <= len(columns) and all(map(_FILE_OR_NUMBER.search, cells)):
        return -1, separator
    raise BadTableError(
        f"{path}: no header row with a column named {', '.join(keys)}; "
        f"the file starts with {first.strip()[:80]!r}"
    )
