"""Groups of near-duplicates, from each mark's few nearest neighbours instead of all pairs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xxhash import xxh3_128_digest

from ..channels.protocol import Probe
from ..index.entries import Entry
from ..index.selection import Keys, Selection
from ..index.snapshot import Snapshot, in_batches
from ..runtime.batch import Batch
from ..runtime.threads import one_blas_thread
from ..runtime.worker import Failure
from .fusion import SHAPE
from .options import DUPLICATE_DISTANCE, SearchOptions
from .searcher import Searcher

# A mark is measured against so many neighbours, and against more while most of them are close.
_DEPTHS = (16, 64, 256, 1024)
_LEAST_COSINE = 0.7  # of two marks' shortlist vectors, for the pair to be worth measuring


def duplicate_groups(
    searcher: Searcher, batch: Batch, max_distance: float = DUPLICATE_DISTANCE
) -> list[list[str]]:
    """The ids of marks that chains of close pairs join, the largest group first."""
    roots: dict[str, str] = {}

    def root(mark_id: str) -> str:
        while (above := roots.setdefault(mark_id, mark_id)) != mark_id:
            roots[mark_id] = roots[above]
            mark_id = above
        return mark_id

    # Exact copies are joined at once, and only the first of them is searched or found.
    firsts: dict[bytes, tuple[int, str]] = {}
    with searcher.index.snapshot() as snapshot:
        for key, entry in _described(snapshot):
            parts = (n.encode() + page[n] for page in entry.descriptors for n in sorted(page))
            _, first = firsts.setdefault(xxh3_128_digest(b"".join(parts)), (key, entry.id))
            if first != entry.id:
                roots[entry.id] = root(first)
    close = _CloseMarks(searcher, max_distance, np.array([key for key, _ in firsts.values()]))
    with closing(batch.map(close, [name for _, name in firsts.values()], len(firsts))) as outcomes:
        for mark_id, others in outcomes:
            if isinstance(others, Failure):
                batch.report(mark_id, others.error)
                continue
            for other in others:
                roots[root(other)] = root(mark_id)
    groups: dict[str, list[str]] = {}
    for mark_id in sorted(roots):
        groups.setdefault(root(mark_id), []).append(mark_id)
    return sorted(groups.values(), key=lambda group: (-len(group), group))


def _described(snapshot: Snapshot) -> Iterator[tuple[int, Entry]]:
    for keys in in_batches(snapshot.keys()):
        for key, entry in zip(keys.tolist(), snapshot.entries(keys, pictures=False), strict=True):
            if entry.descriptors[0]:
                yield key, entry


@dataclass
class _CloseMarks:
    searcher: Searcher
    max_distance: float
    distinct: Keys

    @one_blas_thread()
    def __call__(self, mark_id: str) -> list[str]:
        with self.searcher.index.snapshot() as snapshot:
            key = snapshot.key_of(mark_id)
            if key is None:  # removed meanwhile
                return []
            (entry,) = snapshot.entries([key], pictures=False)
            for depth in _DEPTHS:
                found = self._within(snapshot, entry, depth)
                if len(found) < depth // 2:
                    break
            return [other for other in snapshot.ids(found[found != key]) if other]

    @cached_property
    def _allowed(self) -> Selection:
        with self.searcher.index.snapshot() as snapshot:
            return Selection(np.intersect1d(self.distinct, snapshot.keys()), snapshot.last_key)

    def _within(self, snapshot: Snapshot, entry: Entry, depth: int) -> Keys:
        if self._allowed.last_key != snapshot.last_key:
            del self._allowed

        def close(options: SearchOptions, allowed: Selection) -> Keys:
            ranking = self.searcher.ranker(snapshot, options).rank(entry, options, allowed)
            return np.sort(ranking.keys[ranking.distances <= self.max_distance][: 4 * depth])

        if not snapshot.preset.finds_parts:
            return close(SearchOptions(k=depth, direct=True), self._allowed)
        if SHAPE not in entry.descriptors[0]:
            return self.distinct[:0]
        found = np.unique(np.concatenate([*self._look_alikes(snapshot, entry, depth)]))
        # Wholes alone join any small devices in like frames; parts alone, a device and its badge.
        for whole_only in (True, False):
            if len(found) > 1:
                options = SearchOptions(k=None, channel=SHAPE, whole_only=whole_only)
                found = close(options, Selection(found, snapshot.last_key))
        return found

    def _look_alikes(self, snapshot: Snapshot, entry: Entry, depth: int) -> Iterator[Keys]:
        """In each lane, the marks nearest to this one's first vector, which is its whole."""
        yield np.array([snapshot.key_of(entry.id)])
        for lane, keys in snapshot.channels[SHAPE].keys([entry.descriptors[0][SHAPE]]).items():
            scores, found = snapshot.nearest(Probe(lane, depth, keys.rows[:1]), self._allowed)
            yield found[scores >= _LEAST_COSINE]
