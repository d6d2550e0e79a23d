"""Retrieval metrics, from the ranks at which each query's right answers were found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .metric_names import parse_metric

Values = NDArray[np.float64]


class Outcome(NamedTuple):
    """One query's result."""

    ranks: NDArray[np.int64]  # ascending from 1; only of the right answers that were found
    relevant: int  # right answers, found or not
    size: int  # marks that could have been ranked
    bullseye: float


@dataclass(frozen=True)
class Metrics:
    """The metrics of a group of queries."""

    outcomes: Sequence[Outcome]

    def mean(self, name: str) -> float:
        if parse_metric(name).kind == "F1":
            # As in the paper: from the mean precision at which recall reaches 100%.
            return float(_f1(self.each("P@100%").mean(keepdims=True))[0])
        return float(self.each(name).mean())

    def each(self, name: str) -> Values:
        """The metric for each query."""
        kind, level = parse_metric(name)
        ranks, relevant = self._ranks, self._relevant
        match kind:
            case "mAP":
                return self._sum(self._nth / ranks) / relevant
            case "MRR":
                return self._sum((self._nth == 1) / ranks)
            case "R@":
                return np.minimum(self._sum(ranks <= level), 1)
            case "recall@":
                return self._sum(ranks <= level) / relevant
            case "P@":
                return self._sum(ranks <= level) / level
            case "P@%":
                needed = -(-level * relevant // 100)
                return self._sum((self._nth == needed[self._owners]) * self._nth / ranks)
            case "F1":
                return _f1(self.each("P@100%"))
            case "NAR":
                # Müller et al. (2001). An answer that was not found adds the most that it could.
                sizes = np.array([max(outcome.size, 1) for outcome in self.outcomes])
                missed = relevant - self._sum(np.ones(len(ranks)))
                values: Values = (self._sum(ranks - self._nth) / sizes + missed) / relevant
                return values
            case _:
                return np.array([outcome.bullseye for outcome in self.outcomes])

    def _sum(self, values: NDArray[np.generic]) -> Values:
        return np.bincount(self._owners, values, len(self.outcomes)).astype(np.float64)

    @cached_property
    def _relevant(self) -> NDArray[np.int64]:
        return np.array([outcome.relevant for outcome in self.outcomes])

    @cached_property
    def _ranks(self) -> NDArray[np.int64]:
        return np.concatenate([outcome.ranks for outcome in self.outcomes])

    @cached_property
    def _owners(self) -> NDArray[np.int64]:
        found = [len(outcome.ranks) for outcome in self.outcomes]
        return np.repeat(np.arange(len(found)), found)

    @cached_property
    def _nth(self) -> NDArray[np.int64]:
        """For each rank, how many right answers its query has by then."""
        return np.arange(1, len(self._owners) + 1) - np.searchsorted(self._owners, self._owners)


def _f1(precision: Values) -> Values:
    return 2 * precision / (1 + precision)
