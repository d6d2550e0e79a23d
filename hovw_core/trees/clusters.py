"""The codebook of visual hierarchies, and the cluster stage."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import HovwError, OptionError
from ..params import CLUSTER_SAMPLE
from ..records.sampling import sample_by_id
from ..records.schema import Record
from ..records.staging import at_stage, each_page
from ..runtime.modelfile import hash_arrays, load_arrays, save_arrays
from .forest import Forest, forest_of
from .matrix import distance_blocks
from .ordered import Floats

KIND = "clusters"


@dataclass(frozen=True, eq=False)
class Clusters:
    """The trees at the modes of a collection. A tree belongs to the nearest of them."""

    modes: Forest
    bandwidth: float

    @cached_property
    def hash(self) -> str:
        return hash_arrays(self._arrays())

    def distances(self, trees: Forest, which: int = 0) -> Floats:
        """From one of `trees` to each cluster's mode, rounded so that ties are real ties."""
        return self.modes.distances(trees, which, np.arange(len(self.modes))).round(9)

    def to_bytes(self) -> bytes:
        return save_arrays(KIND, self._arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Clusters":
        arrays = load_arrays(KIND, data)
        try:
            clusters = cls(Forest.from_arrays(arrays), float(arrays["bandwidth"]))
            if not len(clusters.modes):
                raise ValueError("no modes")
        except (KeyError, TypeError, ValueError, HovwError) as error:
            raise HovwError("the cluster model is damaged; fit it again") from error
        return clusters

    def _arrays(self) -> dict[str, Any]:
        return {**self.modes.to_arrays(), "bandwidth": self.bandwidth}


def learn_clusters(
    records: Iterable[Record],
    bandwidth: float | None = None,
    sample: int = CLUSTER_SAMPLE,
    threads: int = 1,
) -> Clusters:
    """Run mean shift on at most `sample` of the tree records, whatever their order."""
    from .meanshift import estimate_bandwidth, find_modes

    if bandwidth is not None and not 0 < bandwidth < np.inf:
        raise OptionError("the bandwidth must be a positive number")
    forest = forest_of(sample_by_id(((record["id"], record) for record in records), sample))
    count = len(forest)
    if not count:
        raise HovwError("there are no trees to learn clusters from")
    blocks = distance_blocks(
        lambda tree, first: forest.distances(forest, tree, np.arange(first, count)),
        count,
        count,
        symmetric=True,
        threads=threads,
    )
    distances = np.concatenate(list(blocks))
    bandwidth = estimate_bandwidth(distances) if bandwidth is None else bandwidth
    return Clusters(forest.select(find_modes(distances, bandwidth).tolist()), bandwidth)


@each_page
def assign_cluster(record: Record, clusters: Clusters) -> Record:
    """Add `cluster`, the number of the nearest mode, and `clusters`, the model's hash."""
    cluster = int(clusters.distances(forest_of([record])).argmin())
    return at_stage(record, "cluster", {"cluster": cluster, "clusters": clusters.hash})
