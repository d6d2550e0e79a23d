"""Hits as a table for people, as CSV for spreadsheets, and as a TREC run for trec_eval."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import orjson

from ..metadata.fields import leaves
from ..metadata.tables import csv_line
from ..records.jsonl import dumps
from .hits import AnyHit
from .reasons import likeness, news, reason, shortened

_CSV_COLUMNS = ("query", "rank", "id", "distance", "chance", "match")
_LAST_CSV_COLUMNS = ("grade", "query_wording", "query_read", "mark_read")
_TABLE_META_WIDTH = 60
_TABLE_WORDING_WIDTH = 40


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


def wording_of(meta: Mapping[str, Any] | None) -> str:
    return plain([value for name, value in leaves(meta or {}) if name == "wording"])


def read_from_query(hit: AnyHit) -> str:
    return " / ".join(map(plain, hit.get("query_read", ())))


def read_from_mark(hit: AnyHit) -> str:
    """What was read from the picture of a mark that was found by it."""
    wording = hit.get("wording", {})
    found_by_it = "wording" in hit.get("by", ()) and wording.get("source") == "read"
    return plain(wording.get("mark")) if found_by_it else ""


def csv_header(fields: Sequence[str], more: Sequence[str] = ()) -> str:
    own = *_CSV_COLUMNS, *_LAST_CSV_COLUMNS, *more
    names = [f"meta.{name}" if name in own else name for name in fields]
    return csv_line([*_CSV_COLUMNS, *names, *_LAST_CSV_COLUMNS, *more])


def csv_rows(hits: Iterable[AnyHit], fields: Sequence[str]) -> str:
    return "".join(csv_line(csv_cells(hit, fields)) for hit in hits)


def csv_cells(hit: AnyHit, fields: Sequence[str]) -> list[Any]:
    """A hit's row, with a column for each of the metadata `fields`."""
    wordings = wording_of(hit.get("query_meta")), read_from_query(hit), read_from_mark(hit)
    first = map(hit.get, _CSV_COLUMNS[:-1])
    return [*first, _account(hit), *_cells(hit, fields), likeness(hit), *wordings]


def _account(hit: AnyHit) -> str:
    return "; ".join(filter(None, (news(hit), reason(hit))))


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
    header = ("rank", "distance", "chance", "id", "wording", "match", "metadata")
    columns = [
        (title, *cells)
        for title, cells in zip(header, zip(*map(_table_row, hits), strict=True), strict=True)
        if any(cells)
    ]
    lines = ("  " + "  ".join(row).rstrip() for row in zip(*map(_aligned, columns), strict=True))
    return "\n".join([_printable(_heading(query, hits[0])), *lines]) + "\n\n"


def _heading(query: str, hit: AnyHit) -> str:
    given, read = wording_of(hit.get("query_meta")).strip(), read_from_query(hit)
    if given:
        return query if given == query else f"{query}  (wording: {shortened(given)})"
    return f"{query}  (read as: {shortened(read)})" if read else query


def _table_row(hit: AnyHit) -> list[str]:
    wording = shortened(wording_of(hit.get("meta")), _TABLE_WORDING_WIDTH)
    others = (item for item in hit.get("meta", {}).items() if item[0] != "wording")
    meta = "  ".join(f"{name}={plain(value)}" for name, value in others)
    if len(meta) > _TABLE_META_WIDTH:
        meta = meta[: _TABLE_META_WIDTH - 3] + "..."
    chance = f"{hit['chance']:.2g}" if "chance" in hit else ""
    cells = (
        str(hit["rank"]),
        f"{hit['distance']:.4f}",
        chance,
        hit["id"],
        wording,
        _account(hit),
        meta,
    )
    return [_printable(cell) for cell in cells]


def _aligned(column: Sequence[str]) -> Iterator[str]:
    width = max(map(len, column))
    numeric = column[0] in ("rank", "distance", "chance")
    return (cell.rjust(width) if numeric else cell.ljust(width) for cell in column)


def _printable(text: str) -> str:
    """Without the control characters through which an id could drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
