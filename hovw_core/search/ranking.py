"""What the searcher asks of a preset's ranker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..index.selection import Keys, Selection
from ..records.schema import Record
from .options import SearchOptions


def no_details(position: int) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class Ranking:
    """Marks in order, best first: at least `k` of them, where so many are allowed.

    Keep every mark that ties with the k-th, since the searcher breaks ties by id. `details`
    gives the extra fields of the hit at a position, and is called for reported hits only.
    """

    keys: Keys
    distances: NDArray[np.floating[Any]]
    details: Callable[[int], dict[str, Any]] = no_details


class Ranker(Protocol):
    """Made from a snapshot, and kept, with whatever it has cached, until the index changes."""

    def rank(self, record: Record, options: SearchOptions, allowed: Selection | None) -> Ranking:
        """Rank the `allowed` marks, or all, against a tree-stage record."""
