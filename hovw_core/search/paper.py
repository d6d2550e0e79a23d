"""The paper's search: the query's cluster first, then the nearest clusters as more is asked."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..channels.paper import Paper
from ..channels.protocol import Aim, Integers
from ..errors import BadRecordError, OptionError
from ..index.entries import Entry
from ..index.selection import Selection
from ..index.snapshot import Snapshot, in_batches
from ..trees.clusters import Clusters
from .options import SearchOptions
from .ranking import Account, Ranking
from .scoring import nearest_of_each, with_pages


class PaperRanker:
    """Holds an index's trees in memory, at about 200 bytes a mark."""

    def __init__(self, snapshot: Snapshot) -> None:
        channel = snapshot.channels[Paper.name]
        assert isinstance(channel, Paper)
        self._snapshot, self._channel = snapshot, channel
        slots, keys = with_pages(snapshot, snapshot.keys())
        has_tree: list[bool] = []

        def descriptors() -> Iterator[bytes]:
            for batch in in_batches(slots):
                stored = snapshot.descriptors(Paper.name, batch)
                has_tree.extend(map(bool, stored))
                yield from filter(None, stored)

        self._trees = channel.read(descriptors())
        self._slots, self._keys = slots[has_tree], keys[has_tree]

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters.from_bytes(self._snapshot.blob("clusters"))

    def rank(self, query: Entry, options: SearchOptions, allowed: Selection | None) -> Ranking:
        """Whole clusters are taken until they hold `k` allowed marks, and sorted together."""
        for name in ("expand", "max_chance"):
            if getattr(options, name) is not None and getattr(options, name) is not False:
                raise OptionError(f"--{name.replace('_', '-')} needs the default preset")
        if Paper.name not in query.descriptors[0]:
            raise BadRecordError("the query has no picture, which the paper preset needs")
        everyone = np.arange(len(self._keys))
        if allowed is not None:
            everyone = everyone[allowed.mask[self._keys]]
        found = []
        for page, described in enumerate(query.descriptors):
            comparison = self._channel.compare(described[Paper.name], self._trees, Aim())
            members = everyone
            if not options.exhaustive and options.k is not None and options.k < len(members):
                to_modes = self._clusters.distances(comparison.query)
                members = members[self._nearest_clusters(to_modes, members, options.k)]
            found.append((np.full(len(members), page), members, comparison.distances(members)))
        pages, members, distances = map(np.concatenate, zip(*found, strict=True))
        repeats = len(found) > 1 or bool(self._snapshot.further_pages)
        order = nearest_of_each(self._keys[members], distances, repeats)

        def account(position: int) -> Account:
            chosen = members[order[position : position + 1]]
            page, slot = int(pages[order[position]]), int(self._slots[chosen[0]])
            return Account(page, slot, comparison.explain(chosen)[0])

        return Ranking(self._keys[members[order]], distances[order], account)

    def _nearest_clusters(
        self, to_modes: NDArray[np.float64], members: Integers, k: int
    ) -> NDArray[np.bool_]:
        labels = self._trees[1][members]
        nearest = np.argsort(to_modes, kind="stable")
        held = np.bincount(labels[self._slots[members] > 0], minlength=len(to_modes))
        return np.isin(labels, nearest[: np.searchsorted(held[nearest].cumsum(), k) + 1])
