"""From a query to its hits: filters, the preset's ranker, ties, and what a hit says."""

import logging
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import BadImageError, HovwError, OptionError
from ..index.entries import VECTOR_LANE, VECTORS_ONLY, require_dimensions, user_vectors
from ..index.reader import Reader
from ..index.snapshot import Snapshot
from ..indexing.describer import Describer
from ..inputs.images import ImageSource
from ..records.schema import Record
from ..runtime.threads import one_blas_thread
from .context import search_context
from .formats import Hit
from .options import SearchOptions
from .ranking import Ranker, Ranking
from .vectors import VectorRanker

log = logging.getLogger("hovw")

_DIGITS = 6


class Searcher:
    """Each search sees the index as of its last commit. Threads may share one, and take turns."""

    def __init__(self, index: Reader | str | os.PathLike[str]) -> None:
        self.index = index if isinstance(index, Reader) else Reader(index)
        self._snapshot: Snapshot | None = None
        self._rankers: dict[str, Ranker] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index.folder.absolute(),)

    def check(self, options: SearchOptions) -> None:
        """Raise now what would otherwise be raised for every query."""
        with self.index.snapshot() as snapshot:
            snapshot.select(options.where, options.after_key)
            if options.max_chance is not None and snapshot.preset != "default":
                raise OptionError("--max-chance needs an index of the default preset")
            if snapshot.count and not snapshot.learned:
                raise HovwError(f"{snapshot.folder}: its build did not finish; run it again")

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
            record = describer.with_deep_vectors(describer.describe(query, lost, options.region))
            hits = self._hits(snapshot, record, options)
        if hits and lost and record.get("thumbnail") and "crop" in record:
            hits[0]["query_thumbnail"] = {"jpeg": record["thumbnail"], "crop": record["crop"]}
        return hits

    def search_id(self, mark_id: str, options: SearchOptions) -> list[Hit]:
        """The hits for an indexed mark, whose image is not needed."""
        with self.index.snapshot() as snapshot:
            self.check(options)
            if options.region:
                raise OptionError("--region needs an image as the query")
            key = snapshot.key_of(mark_id)
            if key is None:
                raise BadImageError("no such id in the index")
            return self._hits(snapshot, snapshot.records([key])[0], options, indexed=True)

    def ranker(self, snapshot: Snapshot, options: SearchOptions) -> Ranker:
        if snapshot is not self._snapshot:
            self._snapshot, self._rankers = snapshot, {}
            if not snapshot.state.complete:
                log.warning("%s: the build has not finished, so marks are missing", snapshot.folder)
        by_vector = (options.channel or "").startswith(VECTOR_LANE)
        kind = VECTORS_ONLY if by_vector and snapshot.preset == "paper" else snapshot.preset
        if kind not in self._rankers:
            self._rankers[kind] = _new_ranker(kind, snapshot)
        return self._rankers[kind]

    @one_blas_thread()
    def _hits(
        self, snapshot: Snapshot, record: Record, options: SearchOptions, indexed: bool = False
    ) -> list[Hit]:
        require_dimensions(user_vectors(record), snapshot.dimensions)
        allowed = snapshot.select(options.where, options.after_key)
        if not len(snapshot.keys(allowed)):
            return []
        ranking = self.ranker(snapshot, options).rank(record, options, allowed)
        context: Hit = search_context(snapshot, options)
        if indexed:
            context["query_indexed"] = True
        if "source" in record:
            context["query_source"] = record["source"]
        if record.get("meta"):
            context["query_meta"] = record["meta"]
        if record.get("notes"):
            context["query_notes"] = record["notes"]
        hits: list[Hit] = []
        for position, distance, mark in _in_order(snapshot, ranking, record["id"], options):
            details = ranking.details(position)
            if options.max_chance is not None and details["chance"] > options.max_chance:
                # Only in these cases may a farther mark have a lower chance.
                if options.expand or options.channel or snapshot.dimensions:
                    continue
                break
            hit = {"query": record["id"], "rank": len(hits) + 1, "id": mark["id"]}
            hit |= {"distance": distance, **details}
            if "match" in hit:
                owners = {"query_box": record, "box": mark}
                hit["match"] = hit["match"] | {
                    name: _in_pixels(hit["match"].get(name), owners[name]) for name in owners
                }
            if digest := mark.get("source", {}).get("digest"):
                hit["digest"] = digest
            if mark["meta"]:
                hit["meta"] = mark["meta"]
            hits.append(hit | context)
        return hits


def _new_ranker(kind: str, snapshot: Snapshot) -> Ranker:
    if kind == "paper":
        from .paper import PaperRanker

        return PaperRanker(snapshot)
    if kind == "default":
        from .default import DefaultRanker

        return DefaultRanker(snapshot)
    return VectorRanker(snapshot)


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
