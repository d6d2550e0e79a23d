"""Tables as people save them: CSV, TSV, workbooks and JSON Lines in, spreadsheet-safe CSV out."""

import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from ..errors import BadRecordError, HovwError
from ..limits import MAX_FILE_BYTES, MIB
from ..records.jsonl import Line, input_name, open_binary
from .decoding import START_BYTES, text_lines
from .workbooks import SIGNATURES, Cells, visible_sheets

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
        start = stream.read(START_BYTES)
        if start.startswith(SIGNATURES):
            data = start + stream.read(MAX_FILE_BYTES)
            if len(data) > MAX_FILE_BYTES:
                raise BadTableError(f"{name}: over the limit of {MAX_FILE_BYTES // MIB} MiB")
            yield from _workbook_rows(name, data, keys, headerless)
            return
        lines = text_lines(name, start, stream)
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
    splits = ((n, mark, _split(line, mark)) for n, line in enumerate(head) for mark in _SEPARATORS)
    header = _find_header(splits, keys)
    if header:
        skipped, separator = header
    else:
        first = next(line for line in head if line.strip())
        skipped, separator = 0, max(_SEPARATORS, key=lambda mark: len(_split(first, mark)))
        _require_data(path, _split(first, separator), first, keys, headerless)
    cells = _csv_cells(path, itertools.chain(head[skipped:], rest), separator, skipped)
    yield from _named_rows(path, next(cells)[1] if header else headerless, cells, separator)


def _csv_cells(path: str, lines: Iterable[str], separator: str, skipped: int) -> Cells:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise BadTableError(
            f"{path}:{line}: {error}; a quote is unbalanced, or the file is cut off"
        ) from None


def _workbook_rows(
    path: str, data: bytes, keys: Collection[str], headerless: Sequence[str]
) -> Iterator[tuple[int, Row]]:
    sheets = visible_sheets(path, data)
    headers = {}
    for name, rows in sheets.items():
        head = itertools.islice(rows(), HEADER_SEARCH_LINES)
        if header := _find_header(((line, "", cells) for line, cells in head), keys):
            headers[name] = header[0]
    if len(headers) > 1:
        raise BadTableError(
            f"{path}: the sheets {', '.join(map(repr, headers))} each hold a table; "
            "keep one, or hide the others"
        )
    for name, line in headers.items():
        cells = itertools.islice(sheets[name](), line - 1, None)
        yield from _named_rows(path, next(cells)[1], cells)
        return
    for rows in sheets.values():
        if first := next((cells for _, cells in rows() if any(cells)), None):
            _require_data(path, first, ", ".join(filter(None, first)), keys, headerless)
            yield from _named_rows(path, headerless, rows())
            return


def _named_rows(
    path: str, header: Sequence[str], rows: Cells, separator: str = ""
) -> Iterator[tuple[int, Row]]:
    headings = [_clean(cell) for cell in header]
    columns = _columns(path, headings)
    for line, raw in rows:
        cells = [_clean(cell) for cell in raw]
        if any(cells[len(columns) :]):
            fix = f"; put quotes around a cell that contains {separator!r}" if separator else ""
            raise BadTableError(
                f"{path}:{line}: {len(cells)} cells under {len(columns)} columns{fix}"
            )
        if any(cells) and cells != headings:  # joined files repeat their header
            yield line, {name: cell for name, cell in zip(columns, cells, strict=False) if cell}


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


def _find_header(
    splits: Iterable[tuple[int, str, list[str]]], keys: Collection[str]
) -> tuple[int, str] | None:
    """The header's position and separator. The widest wins: `File,export.csv` may be a title."""
    best, widest = None, 0
    for position, separator, cells in splits:
        names = [column_name(cell) for cell in cells if cell.strip()]
        is_wider = len(names) > widest
        # Below a header, a wider row that happens to hold a key's word is data.
        is_data = best is not None and widest > 2 and position > best[0]
        if is_wider and not is_data and any(name in keys for name in names):
            best, widest = (position, separator), len(names)
    return best


def _require_data(
    path: str, first: list[str], shown: str, keys: Collection[str], columns: Sequence[str]
) -> None:
    """Without a header, the first row must not look like one of unknown names."""
    cells = [cell for cell in first if cell.strip()]
    if not (0 < len(cells) <= len(columns) and all(map(_FILE_OR_NUMBER.search, cells))):
        raise BadTableError(
            f"{path}: no header row with a column named {', '.join(keys)}; "
            f"the file starts with {shown.strip()[:80]!r}"
        )
