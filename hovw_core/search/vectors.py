"""Ranking by the user's own vectors alone."""

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError, OptionError
from ..index.entries import VECTOR_LANE, Vectors, require_dimensions, unit_rows, user_vectors
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot, in_batches
from ..records.schema import Record
from .options import SearchOptions
from .ranking import Ranking

SHORTLIST = 100
_KEPT_MARKS = 20_000  # an index up to this size is held in memory and always ranked in full


class VectorRanker:
    """The distance is the weighted mean, over vector names, of 1 - the best pair's cosine."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._kept: dict[str, tuple[Vectors, Keys]] = {}

    def rank(self, record: Record, options: SearchOptions, allowed: Selection | None) -> Ranking:
        if options.expand or options.whole_only:
            raise OptionError("--expand and --whole need an index of the default preset")
        given = user_vectors(record)
        require_dimensions(given, self.snapshot.dimensions)
        weights = self.weights(options.channel)
        queries = {name: unit_rows(given[name]) for name in weights if name in given}
        if not queries:
            raise BadRecordError(f"the query has none of the vectors {', '.join(weights)}")
        keys = self._candidates(queries, options, allowed)
        scores = {name: self.distances(name, rows, keys) for name, rows in queries.items()}
        distances = np.average(list(scores.values()), 0, [weights[name] for name in scores])
        order = np.argsort(distances, kind="stable")

        def details(position: int) -> dict[str, dict[str, float]]:
            at = order[position]
            return {"scores": {VECTOR_LANE + n: round(float(scores[n][at]), 6) for n in scores}}

        return Ranking(keys[order], distances[order], details)

    def weights(self, channel: str | None) -> dict[str, float]:
        names = self.snapshot.dimensions
        if channel is None:
            weights = self.snapshot.settings["vectors"]
            return {name: weights.get(name, 1.0) for name in names if weights.get(name) != 0}
        if (name := channel.removeprefix(VECTOR_LANE)) not in names:
            known = ", ".join(VECTOR_LANE + name for name in names) or "none"
            raise OptionError(f"no channel {channel!r}; this index has {known}")
        return {name: 1.0}

    def _candidates(
        self, queries: dict[str, Vectors], options: SearchOptions, allowed: Selection | None
    ) -> Keys:
        if options.k and not options.exhaustive and self.snapshot.count > _KEPT_MARKS:
            length = max(SHORTLIST, 4 * options.k)
            found = [
                self.snapshot.nearest(VECTOR_LANE + name, rows, length, allowed)[1]
                for name, rows in queries.items()
            ]
            keys = np.unique(np.concatenate(found, axis=None))
            if np.count_nonzero(keys > 0) >= options.k:
                return keys[keys > 0]
        return self.snapshot.keys(allowed)

    def distances(self, name: str, query: Vectors, keys: Keys) -> NDArray[np.float64]:
        if self.snapshot.count > _KEPT_MARKS:
            pieces = [_closest(query, *self._rows(name, batch)) for batch in in_batches(keys)]
            return np.concatenate(pieces)
        if name not in self._kept:
            self._kept[name] = self._rows(name, self.snapshot.keys())
        return _closest(query, *self._kept[name])[np.searchsorted(self.snapshot.keys(), keys)]

    def _rows(self, name: str, keys: Keys) -> tuple[Vectors, Keys]:
        """The marks' rows and where each mark's begin; a mark without any gets zeros."""
        nothing = np.zeros((1, self.snapshot.dimensions[name]), np.float32)
        rows = [mark if len(mark) else nothing for mark in self.snapshot.vectors(name, keys)]
        return np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])


def _closest(query: Vectors, rows: Vectors, starts: Keys) -> NDArray[np.float64]:
    cosines = np.maximum.reduceat((rows @ query.T).max(axis=1), starts)
    distances: NDArray[np.float64] = np.maximum(1 - cosines.astype(np.float64), 0)
    return distances
