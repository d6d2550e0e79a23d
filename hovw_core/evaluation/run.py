"""What a search returned: one ranked list for each query, from hit lines or a distance matrix."""

import math
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import BadRecordError, HovwError
from .naming import match_names


def note(what: str, names: Collection[str]) -> list[str]:
    """One line about a group of marks or queries, or none if the group is empty."""
    return [f"{what}: {len(names):,}, such as {min(names)}"] if names else []


class RankedList(NamedTuple):
    """Positions in `Run.marks`, best first. Neighbours at one distance are tied; NaN never ties."""

    hits: NDArray[np.int64]
    distances: NDArray[np.float64]


NO_HITS = RankedList(np.empty(0, np.int64), np.empty(0))


@dataclass(frozen=True)
class Run:
    """`complete` says that `marks` is the whole collection, not just the marks that were hit."""

    marks: list[str]
    lists: dict[str, RankedList]
    complete: bool = False
    notes: list[str] = field(default_factory=list)
    queries_named: bool = False  # whether `lists` is known to have every query that was asked

    @classmethod
    def from_matrix(
        cls, distances: ArrayLike, queries: Sequence[str], marks: Sequence[str] | None = None
    ) -> Self:
        """From a (queries, marks) matrix in which less is closer. `marks` defaults to `queries`."""
        matrix = np.asarray(distances, np.float64)
        marks = list(queries if marks is None else marks)
        if matrix.shape != (len(queries), len(marks)):
            raise HovwError(
                f"a {matrix.shape} matrix for {len(queries)} queries and {len(marks)} marks"
            )
        if np.isnan(matrix).any():
            raise HovwError("the distance matrix contains NaN")
        if len(set(queries)) < len(queries) or len(set(marks)) < len(marks):
            raise HovwError("an id occurs twice among the queries or among the marks")
        lists = {}
        for query, row in zip(queries, matrix, strict=True):
            order = np.argsort(row, kind="stable")
            lists[query] = RankedList(order, row[order])
        return cls(marks, lists, complete=True, queries_named=True)

    @staticmethod
    def from_rankings(rankings: Mapping[str, Iterable[str | tuple[str, float]]]) -> "Run":
        """From each query's ids, or (id, distance) pairs, best first."""
        builder = RunBuilder()
        for query, hits in rankings.items():
            builder.add({"query": query, "id": None})
            for hit in hits:
                mark, distance = (hit, None) if isinstance(hit, str) else hit
                builder.add({"query": query, "id": mark, "distance": distance, "rank": 0})
        return replace(builder.finish(), queries_named=True)

    @staticmethod
    def from_hits(hits: Iterable[Mapping[str, Any]]) -> "Run":
        """From the hits of a search, in any order."""
        builder = RunBuilder()
        for hit in hits:
            builder.add(hit)
        return builder.finish()

    def within(self, collection: Collection[str]) -> Self:
        """The same lists, known to come from these marks and the ones that were hit."""
        names = set(collection)
        others = names.difference(self.marks)
        strays = {mark for mark in self.marks if mark not in names} if names else set()
        if strays:
            matched = match_names(others, sorted(strays))
            others -= matched.keys()
            strays -= set(matched.values())
        if strays and len(strays) == len(self.marks):
            raise HovwError(
                f'no hit, such as "{min(strays)}", is in the collection, which has "{min(names)}"'
            )
        notes = self.notes + note("hits that are not in the collection, added to it", strays)
        return replace(self, marks=self.marks + sorted(others), complete=True, notes=notes)

    def asking(self, queries: Collection[str]) -> Self:
        """The lists of exactly these queries; one that had no hits gets an empty list."""
        seen = match_names(queries, self.lists)
        ids = (seen.get(query, query) for query in queries)
        lists = {query: self.lists.get(query, NO_HITS) for query in ids}
        return replace(self, lists=lists, queries_named=True)


class RunBuilder:
    """Gathers hits in 28 bytes each."""

    def __init__(self) -> None:
        self._queries: dict[str, int] = {}
        self._marks: dict[str, int] = {}
        self._owners, self._hits = array("i"), array("q")
        self._ranks, self._distances = array("d"), array("d")

    def add(self, hit: Mapping[str, Any]) -> None:
        """A hit whose `id` is null stands for a query that found nothing."""
        query, mark = hit.get("query"), hit.get("id")
        if type(query) is not str or type(mark) is not str:
            if type(query) not in (str, int) or "id" not in hit:
                raise BadRecordError('not a hit: it needs "query" and "id"; run hovw-search first')
            query = str(query)
            if mark is None:
                self._queries.setdefault(query, len(self._queries))
                return
            mark = str(mark)
        rank, distance = hit.get("rank"), hit.get("distance")
        if rank is None and distance is None:
            raise BadRecordError('the hit has neither "rank" nor "distance"')
        try:
            self._distances.append(math.nan if distance is None else distance)
            self._ranks.append(math.nan if rank is None else rank)
        except TypeError:
            raise BadRecordError('"rank" and "distance" must be numbers') from None
        self._owners.append(self._queries.setdefault(query, len(self._queries)))
        self._hits.append(self._marks.setdefault(mark, len(self._marks)))

    def finish(self) -> Run:
        marks = list(self._marks)
        owners, hits = np.asarray(self._owners), np.asarray(self._hits)
        ranks, distances = np.asarray(self._ranks), np.asarray(self._distances)
        grouped = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[grouped], np.arange(len(self._queries) + 1))
        lists, gaps = {}, 0
        for number, query in enumerate(self._queries):
            rows = grouped[starts[number] : starts[number + 1]]
            # Rank rules where it is given: a cluster-first list is not sorted by distance.
            unranked = np.isnan(ranks[rows])
            if unranked.any() and not unranked.all():
                raise BadRecordError(f'query "{query}": only some of its hits have a "rank"')
            rows = rows[np.argsort((distances if unranked.any() else ranks)[rows], kind="stable")]
            ordered = np.sort(hits[rows])
            if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
                raise BadRecordError(
                    f'query "{query}" has the hit "{marks[twice[0]]}" twice; '
                    "search each query once, and score each run on its own"
                )
            gaps += bool(len(rows) and ranks[rows[-1]] > len(rows))
            lists[query] = RankedList(hits[rows], distances[rows])
        notes = [f"{gaps:,} hit lists have gaps in their ranks, which were closed"] if gaps else []
        return Run(marks, lists, notes=notes)
