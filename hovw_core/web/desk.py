"""What the search page can ask of an index. Nothing here opens a file that a request names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException

from ..errors import HovwError
from ..imaging.params import BinarizeParams
from ..index.reader import Reader
from ..index.snapshot import Snapshot
from ..inputs.images import ImageSource
from ..pipeline import Settings, advance
from ..records.jsonl import printable
from ..records.schema import Record
from ..report.figures import figure_of
from ..report.occasion import Occasion, now
from ..report.writing import render
from ..search.formats import Layout
from ..search.hits import AnyHit
from ..search.options import SearchOptions
from ..search.reasons import likeness, odds, reason
from ..search.searcher import Searcher
from ..search.stream import run_tally

_PICTURE_SIDE = 720
_PART_MARGIN = 2  # pixels of a layer


class Desk:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._searcher = Searcher(folder)
        self._searcher.check(SearchOptions())
        # A second connection, so that thumbnails need not wait for a search.
        self._lookups = Reader(folder)

    def warm_up(self) -> None:
        """Load the compiled code before the first visitor needs it."""
        with suppress(HovwError), self._searcher.index.snapshot() as snapshot:
            for key in snapshot.keys()[:1].tolist():
                if jpeg := snapshot.thumbnail(key):
                    self._searcher.search(upload(jpeg, "upload"), SearchOptions())

    def info(self) -> dict[str, Any]:
        with self._lookups.snapshot(searchable=False) as snapshot:
            return {"name": printable(snapshot.folder.absolute().name), **snapshot.info()}

    def mark(self, mark_id: str) -> dict[str, Any]:
        with self._lookups.snapshot(searchable=False) as snapshot:
            mark = snapshot.marks([_key(snapshot, mark_id)])[0]
            shown = {name: mark[name] for name in ("id", "meta", "notes") if name in mark}
            return shown | _picture(snapshot, mark)

    def thumbnail(self, mark_id: str, page: int | None) -> bytes:
        with self._lookups.snapshot(searchable=False) as snapshot:
            mark = snapshot.marks([_key(snapshot, mark_id)])[0]
            jpeg = snapshot.thumbnail(snapshot.on_page(mark, page)["slot"])
        if jpeg is None:
            raise HTTPException(404, "the index has no thumbnail of this mark")
        return jpeg

    def search(
        self, query: ImageSource | Record | str, options: SearchOptions, offset: int
    ) -> dict[str, Any]:
        options = replace(options, k=(options.k or 0) + offset)
        with self._searcher.index.snapshot() as snapshot:
            if isinstance(query, str):
                _key(snapshot, query)
            found = self._searcher.search_for(query, options)
            hits: list[dict[str, Any]] = [{**hit} for hit in found[offset:]]
            if hits and "query_thumbnail" in found[0]:
                hits[0]["query_thumbnail"] = found[0]["query_thumbnail"]
            if hits:
                hits[-1]["run"] = run_tally(1, 0, offset + len(hits))
            marks = snapshot.marks([_key(snapshot, hit["id"]) for hit in hits])
            for hit, mark in zip(hits, marks, strict=True):
                if digest := hit.pop("query_source", {}).get("digest"):
                    hit["query_digest"] = digest
                hit |= {"reason": reason(hit), "likeness": likeness(hit), "odds": odds(hit)}
                hit |= _picture(snapshot, snapshot.on_page(mark, hit.get("page")))
            allowed = snapshot.select(options.where)
            return {
                "hits": hits,
                "notices": [] if allowed is None else allowed.notices,
                "marks": snapshot.count,
                "changed": snapshot.state.changed,
            }

    def export(self, hits: Sequence[AnyHit], layout: str, title: str) -> bytes:
        with self._searcher.index.snapshot(searchable=False) as snapshot:
            if layout == "csv":
                writer = Layout(layout, snapshot.fields())
                return writer.header() + writer.encode("", hits)
            occasion = Occasion.of(snapshot, title=title, exported_at=now(), read_files=False)
            return render(snapshot, hits, layout, occasion)


def upload(data: bytes, name: str) -> ImageSource:
    """Its name is only a name: it never counts as a path."""
    return ImageSource(name, "-", data=data, untrusted=True)


def picture_with_parts(image: ImageSource) -> dict[str, Any]:
    """An upload as the search sees it, which a browser may not be able to show by itself."""
    figure = figure_of(image.read(), _PICTURE_SIDE)
    record = advance(image, "shapes", Settings(BinarizeParams(thumbnails=False)))
    parts = list(_distinct_parts(record))
    return {"jpeg": figure.text, "crop": figure.crop, "parts": parts}


def _distinct_parts(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The parts that a region can tell from the whole and from each other."""
    origin, extent, size = record["crop"][:2], record["crop"][2:], record["size"]
    scale = [shown / drawn for shown, drawn in zip(extent, record["canvas"], strict=True)]
    slack = 0.04 * max(record["canvas"])
    seen = [record["parts"][0]["box"]]
    for part in record["parts"]:
        box = part["box"]
        if any(all(abs(a - b) < slack for a, b in zip(box, old, strict=True)) for old in seen):
            continue
        seen.append(box)
        x, y = (max(0, round(origin[i] + (box[i] - _PART_MARGIN) * scale[i])) for i in (0, 1))
        right, bottom = (
            min(size[i], round(origin[i] + (box[2 + i] + _PART_MARGIN) * scale[i])) for i in (0, 1)
        )
        yield {"kind": part["kind"], "box": [x, y, max(right - x, 1), max(bottom - y, 1)]}


def _key(snapshot: Snapshot, mark_id: str) -> int:
    key = snapshot.key_of(mark_id)
    if key is None:
        raise HTTPException(404, "no such id in the index")
    return key


def _picture(snapshot: Snapshot, mark: Mapping[str, Any]) -> dict[str, Any]:
    """The address changes when the mark does, so that a browser may keep the thumbnail."""
    if "crop" not in mark or not snapshot.settings.get("thumbnails"):
        return {}
    page = {"page": mark["page"]} if "page" in mark else {}
    address = urlencode({"id": mark["id"], **page, "v": f"{snapshot.identity}-{mark['key']}"})
    return {"thumbnail": f"/api/thumbnail?{address}", "crop": mark["crop"]}
