"""Groups of near-duplicates, from each mark's few nearest neighbours instead of all pairs."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from ..index.entries import VECTOR_LANE
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot
from ..runtime.batch import Batch
from ..runtime.parallel import Failure
from ..runtime.threads import one_blas_thread
from .options import DUPLICATE_DISTANCE, SearchOptions
from .searcher import Searcher

_NEIGHBOURS = 16
_LEAST_COSINE = 0.7  # of two marks' shortlist vectors, for the pair to be worth measuring


def duplicate_groups(
    searcher: Searcher, batch: Batch, max_distance: float = DUPLICATE_DISTANCE
) -> list[list[str]]:
    """The ids of marks that chains of close pairs join, the largest group first."""
    with searcher.index.snapshot() as snapshot:
        ids = snapshot.ids(snapshot.keys())
    leaders: dict[str, str] = {}

    def leader(mark_id: str) -> str:
        while (above := leaders.setdefault(mark_id, mark_id)) != mark_id:
            leaders[mark_id] = leaders[above]
            mark_id = above
        return mark_id

    with closing(batch.map(partial(_close_marks, searcher, max_distance), ids)) as outcomes:
        for mark_id, others in outcomes:
            if isinstance(others, Failure):
                batch.report(mark_id, others.error)
                continue
            for other in others:
                leaders[leader(other)] = leader(mark_id)
    groups: dict[str, list[str]] = {}
    for mark_id in sorted(leaders):
        groups.setdefault(leader(mark_id), []).append(mark_id)
    return sorted(groups.values(), key=lambda group: (-len(group), group))


@one_blas_thread()
def _close_marks(searcher: Searcher, max_distance: float, mark_id: str) -> list[str]:
    with searcher.index.snapshot() as snapshot:
        key = snapshot.key_of(mark_id)
        if key is None:  # removed meanwhile
            return []
        record = snapshot.records([key])[0]

        def close(options: SearchOptions, allowed: Selection | None) -> Keys:
            ranking = searcher.ranker(snapshot, options).rank(record, options, allowed)
            keys: Keys = ranking.keys[(ranking.distances <= max_distance) & (ranking.keys != key)]
            return keys[: 4 * _NEIGHBOURS]

        if snapshot.preset != "default":
            return snapshot.ids(close(SearchOptions(k=_NEIGHBOURS), None))
        found = np.setdiff1d(np.concatenate([*_look_alikes(snapshot, key)]), [key])
        # Wholes alone join any small devices in like frames; parts alone, a device and its badge.
        for whole_only in (True, False):
            if len(found):
                options = SearchOptions(k=None, exhaustive=True, whole_only=whole_only)
                found = np.sort(close(options, Selection(found, snapshot.last_key)))
        return snapshot.ids(found)


def _look_alikes(snapshot: Snapshot, key: int) -> Iterator[Keys]:
    """In each lane, the marks nearest to this one's first vector, which is its whole."""
    for lane, (vectors, _) in snapshot.lanes(np.array([key])).items():
        if not lane.startswith(VECTOR_LANE):
            scores, keys = snapshot.nearest(lane, vectors[:1], _NEIGHBOURS)
            yield keys[scores >= _LEAST_COSINE]
