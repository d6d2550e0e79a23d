"""A query's pages against some marks' pages, in several channels at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..channels.protocol import Aim, Comparison, Floats, Integers, Reason
from ..channels.registry import AnyChannel
from ..index.selection import Keys
from ..index.snapshot import Snapshot
from .fusion import SHAPE, Distances


def with_pages(snapshot: Snapshot, keys: Keys) -> tuple[Keys, Keys]:
    """The slots of all these marks' pages, and the key that each belongs to."""
    further = snapshot.further_pages
    having = np.intersect1d(keys, [*further]).tolist() if further else []
    rows = [(slot, key) for key in having for slot in further[key]]
    slots, owners = np.array(rows, np.int64).reshape(-1, 2).T
    return np.append(keys, slots), np.append(keys, owners)


def nearest_of_each(keys: Keys, distances: Floats, repeats: bool) -> Integers:
    """Positions, nearest first: one for each key, and none that was not compared."""
    order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    return order[np.sort(np.unique(keys[order], return_index=True)[1])] if repeats else order


class Candidates:
    """Some marks' pages. Each channel's descriptors are read when first needed, and kept."""

    def __init__(self, snapshot: Snapshot, keys: Keys) -> None:
        self._snapshot = snapshot
        self.slots, self.keys = with_pages(snapshot, keys)
        self._read: dict[str, tuple[Integers, Any]] = {}

    def of(self, channel: AnyChannel) -> tuple[Integers, Any]:
        """Each page's place among those that have the channel, or -1; and what it read of them."""
        if channel.name not in self._read:
            stored = self._snapshot.descriptors(channel.stored_as, self.slots)
            has = np.array([descriptor is not None for descriptor in stored], np.bool_)
            marks = (
                channel.read([each for each in stored if each is not None]) if has.any() else None
            )
            self._read[channel.name] = np.where(has, has.cumsum() - 1, -1), marks
        return self._read[channel.name]


class Scoring:
    """One page of a query against candidates. Positions count the candidates' pages."""

    def __init__(
        self,
        query: Mapping[str, bytes],
        channels: Sequence[AnyChannel],
        candidates: Candidates,
        aim: Aim,
    ) -> None:
        self._compared: dict[str, tuple[Integers, Comparison | None]] = {}
        for channel in channels:
            if channel.name in query:
                places, marks = candidates.of(channel)
                found = None if marks is None else channel.compare(query[channel.name], marks, aim)
                self._compared[channel.name] = places, found

    @property
    def channels(self) -> list[str]:
        return [*self._compared]

    @property
    def floor(self) -> float:
        _, comparison = self._compared.get(SHAPE, (None, None))
        return (comparison or Comparison).floor

    def estimates(self) -> Distances:
        return {
            name: np.append(comparison.estimates if comparison else (), np.nan)[places]
            for name, (places, comparison) in self._compared.items()
        }

    def distances(self, chosen: Integers) -> Distances:
        found = {}
        for name, (places, comparison) in self._compared.items():
            own, found[name] = places[chosen], np.full(len(chosen), np.nan, np.float32)
            if comparison and (own >= 0).any():
                found[name][own >= 0] = comparison.distances(own[own >= 0])
        return found

    def explain(self, chosen: Integers) -> list[Reason]:
        reasons: list[Reason] = [{} for _ in chosen]
        for places, comparison in self._compared.values():
            having = np.flatnonzero(places[chosen] >= 0)
            if comparison and len(having):
                said = comparison.explain(places[chosen[having]])
                for position, more in zip(having.tolist(), said, strict=True):
                    scores = reasons[position].get("scores", {}) | more["scores"]
                    reasons[position] |= more | {"scores": scores}
        return reasons
