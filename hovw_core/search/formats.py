"""Hits as a table for people, as CSV for spreadsheets, and as a TREC run for trec_eval."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import orjson

from ..metadata.fields import leaves
from ..metadata.tables import csv_line
from ..records.jsonl import dumps
from .hits import AnyHit
from .reasons import reason

_CSV_COLUMNS = ("query", "rank", "id", "distance", "chance", "match")
_TABLE_META_WIDTH = 60


class Layout(NamedTuple):
    """One of the output formats, for an index with these metadata fields."""

    name: str
    fields: Sequence[str] = ()

    def header(self) -> bytes:
        return csv_header(self.fields).encode() if self.name == "csv" else b""

    def encode(self, query: str, hits: Sequence[AnyHit]) -> bytes:
        if self.name == "table":
            return table(query, hits).encode()
        if self.name == "csv":
            return csv_rows(hits, self.fields).encode()
        if self.name == "trec":
            return trec_rows(hits).encode()
        return b"".join(map(dumps, hits))


def plain(value: Any) -> str:
    """A metadata value as one cell."""
    if isinstance(value, list):
        return "; ".join(map(plain, value))
    if isinstance(value, dict | bool):
        return orjson.dumps(value).decode()
    return "" if value is None else str(value)


def csv_header(fields: Sequence[str]) -> str:
    names = [f"meta.{name}" if name in _CSV_COLUMNS else name for name in fields]
    return csv_line([*_CSV_COLUMNS, *names])


def csv_rows(hits: Iterable[AnyHit], fields: Sequence[str]) -> str:
    """One row a hit, with a column for each of the metadata `fields`."""
    return "".join(
        csv_line([*map(hit.get, _CSV_COLUMNS[:-1]), reason(hit), *_cells(hit, fields)])
        for hit in hits
    )


def _cells(hit: AnyHit, fields: Sequence[str]) -> list[Any]:
    values: dict[str, list[Any]] = {name: [] for name in fields}
    for name, value in leaves(hit.get("meta", {})):
        values.get(name, []).append(value)
    return [cell[0] if len(cell) == 1 else cell for cell in values.values()]


def trec_rows(hits: Iterable[AnyHit]) -> str:
    """trec_eval sorts by falling score, splits on white space and takes # for a comment."""

    def word(name: str) -> str:
        return re.sub(r"[\s%#]", lambda found: quote(found[0]), name)

    return "".join(
        f"{word(hit['query'])} Q0 {word(hit['id'])} {hit['rank']} {0 - hit['distance']:.6f} hovw\n"
        for hit in hits
    )


def table(query: str, hits: Sequence[AnyHit]) -> str:
    """One query's hits in aligned columns; columns that are empty throughout are left out."""
    if not hits:
        return f"{_printable(query)}\n  no hits\n\n"
    header = ("rank", "distance", "chance", "id", "match", "metadata")
    columns = [
        (title, *cells)
        for title, cells in zip(header, zip(*map(_table_row, hits), strict=True), strict=True)
        if any(cells)
    ]
    lines = ("  " + "  ".join(row).rstrip() for row in zip(*map(_aligned, columns), strict=True))
    return "\n".join([_printable(query), *lines]) + "\n\n"


def _table_row(hit: AnyHit) -> list[str]:
    meta = "  ".join(f"{name}={plain(value)}" for name, value in hit.get("meta", {}).items())
    if len(meta) > _TABLE_META_WIDTH:
        meta = meta[: _TABLE_META_WIDTH - 3] + "..."
    chance = f"{hit['chance']:.2g}" if "chance" in hit else ""
    cells = str(hit["rank"]), f"{hit['distance']:.4f}", chance, hit["id"], reason(hit), meta
    return [_printable(cell) for cell in cells]


def _aligned(column: Sequence[str]) -> Iterator[str]:
    width = max(map(len, column))
    numeric = column[0] in ("rank", "distance", "chance")
    return (cell.rjust(width) if numeric else cell.ljust(width) for cell in column)


def _printable(text: str) -> str:
    """Without the control characters through which an id could drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
