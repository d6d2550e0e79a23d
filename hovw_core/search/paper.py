"""The paper's search: the query's cluster first, then the nearest clusters as more is asked."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import OptionError
from ..index.selection import Selection
from ..index.snapshot import Snapshot, in_batches
from ..records.schema import Record
from ..trees.clusters import Clusters
from ..trees.forest import ForestBuilder, forest_of
from .options import SearchOptions
from .ranking import Ranking


class PaperRanker:
    """Holds an index's trees in memory, at about 200 bytes a mark."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._keys = snapshot.keys()
        builder, labels = ForestBuilder(), []
        for keys in in_batches(self._keys):
            for record in snapshot.records(keys):
                builder.add(record)
                labels.append(record["cluster"])
        self._forest = builder.build()
        self._labels = np.array(labels, np.intp)

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters.from_bytes(self._snapshot.blob("clusters"))

    def rank(self, record: Record, options: SearchOptions, allowed: Selection | None) -> Ranking:
        """Whole clusters are taken until they hold `k` allowed marks, and sorted together."""
        for name in ("expand", "channel", "max_chance"):
            if getattr(options, name) is not None and getattr(options, name) is not False:
                raise OptionError(f"--{name.replace('_', '-')} needs the default preset")
        query = forest_of([record])
        members = np.arange(len(self._keys))
        if allowed is not None:
            members = members[allowed.mask[self._keys]]
        if not options.exhaustive and options.k is not None and options.k < len(members):
            to_modes = self._clusters.distances(query)
            members = members[self._nearest_clusters(to_modes, members, options.k)]
        distances = self._forest.distances(query, 0, members).round(9)
        order = np.argsort(distances, kind="stable")
        if options.k is not None and options.k < len(order):
            order = order[distances[order] <= distances[order[options.k - 1]]]
        members = members[order]

        def details(position: int) -> dict[str, Any]:
            return {"cluster": int(self._labels[members[position]])}

        return Ranking(self._keys[members], distances[order], details)

    def _nearest_clusters(
        self, to_modes: NDArray[np.float64], members: NDArray[np.intp], k: int
    ) -> NDArray[np.bool_]:
        labels = self._labels[members]
        nearest = np.argsort(to_modes, kind="stable")
        held = np.bincount(labels, minlength=len(to_modes))[nearest].cumsum()
        return np.isin(labels, nearest[: np.searchsorted(held, k) + 1])
