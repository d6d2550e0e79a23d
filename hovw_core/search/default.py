"""The default preset's search: a shortlist from the vector index, then one fused re-ranking."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..channels.shape.explanation import explain
from ..channels.shape.matcher import CHANNELS, Matcher
from ..channels.shape.model import Floats
from ..channels.shape.signature import Signatures, pack
from ..errors import OptionError
from ..index.entries import VECTOR_LANE, Vectors, unit_rows, user_vectors
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot, in_batches
from ..records.schema import Record
from .expansion import NEIGHBOURS, SEEDS, Neighbours, expanded_distances, kinship
from .options import SearchOptions
from .ranking import Ranking
from .shortlist import shortlist
from .vectors import VectorRanker

# A vector channel's distance d multiplies the score by ((d + this) / (1 + this)) ** weight.
_VECTOR_FLOOR = 1.0
_BATCH = 4000
_DIGITS = 5  # beyond these, distances are rounding noise
_KEPT_NEIGHBOURHOODS = 50_000


class Query(NamedTuple):
    signature: bytes
    vectors: dict[str, Vectors]  # unit rows, of the channels that count


class DefaultRanker:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.matcher = Matcher(snapshot.model)
        self._by_vectors = VectorRanker(snapshot)
        self._vector_weights = self._by_vectors.weights(None)
        self._neighbourhoods: dict[tuple[int, SearchOptions], Neighbours] = {}

    def rank(self, record: Record, options: SearchOptions, allowed: Selection | None) -> Ranking:
        if options.channel not in (None, *CHANNELS):
            return self._rank_by_vector(record, options, allowed)
        given = user_vectors(record)
        vectors = {name: unit_rows(given[name]) for name in self._vector_weights if name in given}
        query = Query(pack(record), vectors)
        if not options.expand:
            keys, distances = self._nearest(query, options, allowed, options.k)
        else:
            keys, distances = self._expanded(query, options, allowed)
        return Ranking(keys, distances, self._explainer(query, keys, options))

    def _rank_by_vector(
        self, record: Record, options: SearchOptions, allowed: Selection | None
    ) -> Ranking:
        known = [*CHANNELS, *(VECTOR_LANE + name for name in self.snapshot.dimensions)]
        if options.channel not in known:
            raise OptionError(f"no channel {options.channel!r}; this index has {', '.join(known)}")
        if options.max_chance is not None:
            raise OptionError("a vector channel alone has no chance figure; use --max-distance")
        return self._by_vectors.rank(record, options, allowed)

    def _nearest(
        self, query: Query, options: SearchOptions, allowed: Selection | None, k: int | None
    ) -> tuple[Keys, Floats]:
        """At least the `k` nearest marks, in order."""
        ours = Signatures.read([query.signature])
        keys, best = self.snapshot.keys(allowed), k and 200 + 10 * k
        if k and not options.exhaustive:
            keys = shortlist(self.snapshot, ours, query.vectors, k, allowed, options.whole_only)
            best = 20 + 2 * k
        distances = np.concatenate(
            [self._distances(query, ours, part, options, best) for part in in_batches(keys, _BATCH)]
        )
        return _in_order(keys, distances)

    def _distances(
        self, query: Query, ours: Signatures, keys: Keys, options: SearchOptions, best: int | None
    ) -> Floats:
        # The query goes last among the marks, to learn what a perfect match scores.
        marks = Signatures.read([*self.snapshot.signatures(keys), query.signature])
        if options.channel:
            alone = self.matcher.channel(options.channel, ours, marks, options.whole_only)
            return alone[:-1].round(_DIGITS)
        factors = np.ones(len(keys) + 1, np.float32)
        for name, distances in self._vector_distances(query, keys).items():
            ratios = (np.append(distances, 0.0) + _VECTOR_FLOOR) / (1 + _VECTOR_FLOOR)
            factors *= ratios ** self._vector_weights[name]
        match = self.matcher.match(ours, marks, options.whole_only, best, factors)
        return self.matcher.distances(match, match.score[-1])[:-1].round(_DIGITS)

    def _vector_distances(self, query: Query, keys: Keys) -> dict[str, Any]:
        return {
            name: self._by_vectors.distances(name, rows, keys)
            for name, rows in query.vectors.items()
        }

    def _expanded(
        self, query: Query, options: SearchOptions, allowed: Selection | None
    ) -> tuple[Keys, Floats]:
        """The graph is always the whole index's: a filter only chooses among the results."""
        plain = SearchOptions(whole_only=options.whole_only, channel=options.channel)
        seeds = Neighbours(*self._nearest(query, plain, None, SEEDS))
        kin, shared = kinship(seeds, lambda key: self._neighbours(key, plain))
        if allowed is not None:
            kin, shared = kin[allowed.mask[kin]], shared[allowed.mask[kin]]
        direct = self._distances(query, Signatures.read([query.signature]), kin, options, None)
        others, farther = seeds
        if allowed is not None or options.exhaustive or (options.k or np.inf) > SEEDS:
            others, farther = self._nearest(query, options, allowed, options.k)
        strangers = ~np.isin(others, kin)
        distances = expanded_distances(
            np.append(direct, farther[strangers]), np.append(shared, np.zeros(strangers.sum()))
        )
        return _in_order(np.append(kin, others[strangers]), distances)

    def _neighbours(self, key: int, options: SearchOptions) -> Neighbours:
        """An lru_cache of a method would make a cycle, and keep old snapshots in memory."""
        kept = self._neighbourhoods
        found = kept.pop((key, options), None)
        kept[key, options] = found or self._find_neighbours(key, options)
        if len(kept) > _KEPT_NEIGHBOURHOODS:
            del kept[next(iter(kept))]
        return kept[key, options]

    def _find_neighbours(self, key: int, options: SearchOptions) -> Neighbours:
        rows = {name: self.snapshot.vectors(name, [key])[0] for name in self._vector_weights}
        vectors = {name: found for name, found in rows.items() if len(found)}
        query = Query(self.snapshot.signatures([key])[0], vectors)
        keys, distances = self._nearest(query, options, None, NEIGHBOURS + 1)
        others = np.flatnonzero(keys != key)[:NEIGHBOURS]
        return Neighbours(keys[others], distances[others])

    def _explainer(
        self, query: Query, keys: Keys, options: SearchOptions
    ) -> Callable[[int], dict[str, Any]]:
        """Hits are explained a page at a time, and only those that are asked for."""
        ours = Signatures.read([query.signature])
        size = min(options.k or 256, 256)

        @lru_cache(2)
        def page(number: int) -> list[dict[str, Any]]:
            shown = keys[number * size : (number + 1) * size]
            marks = Signatures.read([*self.snapshot.signatures(shown), query.signature])
            match = self.matcher.match(ours, marks, options.whole_only)
            chances = self.snapshot.model.chance(self.matcher.distances(match, match.score[-1]))
            reasons = explain(self.matcher, ours, marks, match, options.channel)[:-1]
            for name, distances in self._vector_distances(query, shown).items():
                for reason, distance in zip(reasons, distances.tolist(), strict=True):
                    reason["scores"][VECTOR_LANE + name] = round(distance, 4)
            return [
                {"chance": float(f"{chance:.2g}"), **reason}
                for chance, reason in zip(chances.tolist(), reasons, strict=False)
            ]

        return lambda position: page(position // size)[position % size]


def _in_order(keys: Keys, distances: Floats) -> tuple[Keys, Floats]:
    """Nearest first, without the marks that were dropped before their outlines were aligned."""
    order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    return keys[order], distances[order]
