"""What the searcher asks of a way of ranking."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..channels.protocol import Reason
from ..index.entries import Entry
from ..index.selection import Keys, Selection
from .options import SearchOptions


class Account(NamedTuple):
    """Why a mark is a hit."""

    query_page: int  # a position among the query's pages
    slot: int  # of the mark's page
    fields: Reason


@dataclass(frozen=True)
class Ranking:
    """Marks in order, best first: at least `k` of them, where so many can be compared.

    Keep every mark that ties with the k-th, since the searcher breaks ties by id. `account` takes
    a position, and is called for reported hits only.
    """

    keys: Keys
    distances: NDArray[np.floating[Any]]
    account: Callable[[int], Account]


class Ranker(Protocol):
    """Made from a snapshot, and kept, with whatever it has cached, until the index changes."""

    def rank(self, query: Entry, options: SearchOptions, allowed: Selection | None) -> Ranking:
        """Rank the `allowed` marks, or all."""
