"""From a query to its hits: filters, the ranker, ties, and what a hit says."""

import base64
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
import orjson

from ..channels.vectors import dimensions_of
from ..channels.wording.channel import Wording
from ..errors import BadImageError, HovwError, OptionError
from ..index.entries import Entry
from ..index.reader import Reader
from ..index.snapshot import Snapshot
from ..indexing.describer import Describer
from ..inputs.images import ImageSource
from ..records.jsonl import printable
from ..records.schema import Record
from ..runtime.threads import one_blas_thread
from .context import search_context
from .feedback import judged_keys
from .fused import FusedRanker
from .fusion import DEEP, DESCRIPTION, SHAPE, WORDING
from .hits import Hit
from .options import SearchOptions
from .ranking import Ranker, Ranking

log = logging.getLogger("hovw")

_DIGITS = 6


class Searcher:
    """Each search sees the index as of its last commit. Threads may share one, and take turns."""

    def __init__(self, index: Reader | str | os.PathLike[str]) -> None:
        self.index = index if isinstance(index, Reader) else Reader(index)
        self._fused: FusedRanker | None = None
        self._paper: Ranker | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        with self.index.snapshot(searchable=False) as snapshot:
            return _reopened, (self.index.folder.absolute(), _age(snapshot))

    def check(self, options: SearchOptions) -> None:
        """Raise now what would otherwise be raised for every query."""
        with self.index.snapshot() as snapshot:
            snapshot.select(options.where, options.after_key)
            if snapshot.count and not snapshot.learned:
                raise HovwError(f"{snapshot.folder}: its build did not finish; run it again")
            if not snapshot.preset.finds_parts:
                if options.max_chance is not None:
                    raise OptionError("--max-chance needs an index of the default preset")
                if snapshot.preset.learns_words and (options.like or options.unlike):
                    raise OptionError("--like and --unlike need an index of the default preset")
                if options.expand or (options.whole_only and not snapshot.preset.channel):
                    raise OptionError("--expand and --whole need an index of the default preset")
            judged_keys(snapshot, (*options.like, *options.unlike))
            channels, _ = self._fused_ranker(snapshot).channels(options)
            names = {each.name for each in channels}
            if options.wording and WORDING not in snapshot.channels:
                fix = "; run hovw-index upgrade" if WORDING in snapshot.outdated else ""
                raise OptionError(f"{snapshot.folder}: the index does not compare wording{fix}")
            if options.describe and DEEP not in snapshot.channels:
                raise OptionError(
                    f"{snapshot.folder}: a description needs the deep channel with SigLIP 2; "
                    "run hovw-index upgrade --deep"
                )
            if options.max_chance is not None and not names & {SHAPE, WORDING, DEEP}:
                raise OptionError(
                    f"{options.channel} alone has no chance figure; use --max-distance"
                )

    def search_for(self, query: ImageSource | Record | str, options: SearchOptions) -> list[Hit]:
        """`search`, or `search_id` for a string."""
        if isinstance(query, str):
            return self.search_id(query, options)
        return self.search(query, options)

    def search(self, query: ImageSource | Record, options: SearchOptions) -> list[Hit]:
        """The hits for an image, or for a record of any stage, best first."""
        with self.index.snapshot() as snapshot:
            self.check(options)
            if isinstance(query, ImageSource):
                lost = not query.on_disk
            elif options.region:
                raise OptionError("--region needs an image as the query")
            else:
                lost = not Path(str(query.get("source", {}).get("path", ""))).is_file()
            describer = Describer.for_queries(snapshot)
            entry = replace(describer, pictures=lost, region=options.region).entry(query)
            hits = self._hits(snapshot, entry, options)
        for page in entry.pages:
            fields = orjson.loads(page.fields)
            hit = next((hit for hit in hits if hit.get("query_page") == fields.get("page")), None)
            if hit and page.picture and "crop" in fields:
                jpeg = base64.b64encode(page.picture).decode()
                shown = {"jpeg": jpeg, "crop": fields["crop"], "page": fields.get("page")}
                hit["query_thumbnail"] = _given(shown)
        return hits

    def search_id(self, mark_id: str, options: SearchOptions) -> list[Hit]:
        """The hits for an indexed mark, whose image is not needed."""
        with self.index.snapshot() as snapshot:
            self.check(options)
            if options.region:
                raise OptionError("--region needs an image as the query")
            return self._hits(snapshot, indexed_entry(snapshot, mark_id), options, indexed=True)

    def context(self, snapshot: Snapshot, query: Entry, options: SearchOptions) -> Record:
        """What every hit says about its query and its search."""
        first = orjson.loads(query.pages[0].fields)
        about_query = {
            "query_source": first.get("source"),
            "query_meta": query.meta,
            "query_notes": first.get("notes"),
            "query_read": _read(snapshot, query),
        }
        context = search_context(snapshot, options) | _given(about_query)
        counted = (channel.name for channel in self._fused_ranker(snapshot).channels(options)[0])
        asked = {name for descriptors in query.descriptors for name in descriptors}
        context["searched"]["channels"] = [name for name in counted if name in asked]
        context["searched"]["channels"] += [DESCRIPTION] * bool(options.describe)
        return context

    def ranker(self, snapshot: Snapshot, options: SearchOptions) -> Ranker:
        fused = self._fused_ranker(snapshot)
        by_another = options.channel not in (None, snapshot.preset.channel)
        if by_another or not snapshot.preset.learns_words:
            return fused
        if self._paper is None:
            from .paper import PaperRanker

            self._paper = PaperRanker(snapshot)
        return self._paper

    def _fused_ranker(self, snapshot: Snapshot) -> FusedRanker:
        if self._fused is None or self._fused.snapshot is not snapshot:
            self._fused, self._paper = FusedRanker(snapshot), None
            if not snapshot.state.complete:
                log.warning("%s: the build has not finished, so marks are missing", snapshot.folder)
        return self._fused

    @one_blas_thread()
    def _hits(
        self, snapshot: Snapshot, query: Entry, options: SearchOptions, indexed: bool = False
    ) -> list[Hit]:
        query = with_wording(snapshot, query, options)
        for descriptors in query.descriptors:
            dimensions_of(descriptors, snapshot.dimensions)
        allowed = snapshot.select(options.where, options.after_key)
        if not len(snapshot.keys(allowed)):
            return []
        ranking = self.ranker(snapshot, options).rank(query, options, allowed)
        pages = [orjson.loads(page.fields) for page in query.pages]
        context = self.context(snapshot, query, options) | _given({"query_indexed": indexed})
        hits: list[Hit] = []
        for position, distance, mark in _in_order(snapshot, ranking, query.id, options):
            page, slot, fields = ranking.account(position)
            if options.max_chance is not None and fields.get("chance", 1) > options.max_chance:
                # Only in these cases may a farther mark have a lower chance.
                if options.is_steered or options.expand or options.channel or pages[1:]:
                    continue
                break
            ours, theirs = pages[page], next(p for p in snapshot.pages(mark) if p["slot"] == slot)
            hit: dict[str, Any] = {"query": query.id, "rank": len(hits) + 1, "id": mark["id"]}
            hit |= {"distance": distance, **fields}
            if match := hit.get("match"):
                hit["match"] = match | {
                    name: _in_pixels(match.get(name), owner)
                    for name, owner in (("query_box", ours), ("box", theirs))
                }
            about_mark = {
                "page": theirs.get("page"),
                "query_page": ours.get("page"),
                "digest": mark.get("source", {}).get("digest"),
                "meta": mark["meta"],
            }
            hits.append(cast(Hit, hit | _given(about_mark) | context))
        return hits


def indexed_entry(snapshot: Snapshot, mark_id: str) -> Entry:
    if (key := snapshot.key_of(mark_id)) is None:
        raise BadImageError("no such id in the index")
    return snapshot.entries([key], pictures=False)[0]


def with_wording(snapshot: Snapshot, query: Entry, options: SearchOptions) -> Entry:
    """The query under the wording that the options give it, if any."""
    if options.wording:
        own = Wording.meta_fields
        meta = {n: value for n, value in (query.meta or {}).items() if n.casefold() not in own}
        meta["wording"] = printable(options.wording)
        query = Describer.for_queries(snapshot).with_meta(query, meta)
    return query


def _age(snapshot: Snapshot) -> tuple[str, str, int]:
    return snapshot.state.changed, snapshot.identity, snapshot.generation


def _reopened(folder: Path, age: tuple[str, str, int]) -> Searcher:
    """In a worker, which on another machine may see a stale copy of the index."""
    searcher = Searcher(folder)
    with searcher.index.snapshot(searchable=False) as snapshot:
        (changed, identity, generation), found = age, _age(snapshot)
    if found[2] < generation if found[1] == identity else found[0] < changed:
        raise HovwError(f"{folder}: a worker sees an older copy of the index; bring it up to date")
    return searcher


def _read(snapshot: Snapshot, query: Entry) -> list[str]:
    """The lines that were read from the query's picture, from the top down and then across."""
    texts = []
    for descriptor in (page[WORDING] for page in query.descriptors if WORDING in page):
        lines = snapshot.channels[WORDING].fields(descriptor).get("lettering", [])
        if all("box" in line for line in lines):
            lines = sorted(lines, key=partial(_place_in_reading, lines))
        texts += [line["text"] for line in lines if line["text"]]
    return texts


def _place_in_reading(lines: list[Record], line: Record) -> tuple[int, float]:
    left, top, _, _ = line["box"]
    return sum((other["box"][1] + other["box"][3]) / 2 < top for other in lines), left


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _in_order(
    snapshot: Snapshot, ranking: Ranking, own_id: str, options: SearchOptions
) -> Iterator[tuple[int, float, dict[str, Any]]]:
    """Position, distance and mark of the best k. Ties go by id, after the query's own."""
    distances = np.round(np.asarray(ranking.distances, np.float64), _DIGITS) + 0.0
    limit = np.inf if options.max_distance is None else options.max_distance
    if options.k and options.k < len(distances):
        limit = min(limit, distances[options.k - 1])
    count = np.searchsorted(distances, limit, "right")
    marks = snapshot.marks(ranking.keys[:count])
    rows = zip(range(count), distances[:count].tolist(), marks, strict=True)
    ordered = sorted(rows, key=lambda row: (row[1], row[2]["id"] != own_id, row[2]["id"]))
    return islice(ordered, options.k)


def _in_pixels(box: Any, mark: dict[str, Any]) -> list[int] | None:
    """A box given as fractions of the mark's `crop`, in the original picture's pixels."""
    if box is None or "crop" not in mark or "size" not in mark:
        return None
    (x, y, width, height), size = mark["crop"], mark["size"]
    left, top = max(round(x + box[0] * width), 0), max(round(y + box[1] * height), 0)
    right = min(round(x + (box[0] + box[2]) * width), size[0])
    bottom = min(round(y + (box[1] + box[3]) * height), size[1])
    return [left, top, max(right - left, 1), max(bottom - top, 1)]
