"""How often two unrelated marks come as close as some distance."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]

_ROWS = 60
_FEWEST_PAIRS = 30  # that a share is counted from
_TAIL_ROWS = 15  # whose slope carries the table on to the distance 0


class Chances(NamedTuple):
    distances: Table  # ascending, from 0
    shares: Table  # of unrelated pairs that are at least so close

    @classmethod
    def counted(cls, distances: NDArray[Any]) -> "Chances":
        """From many pairs of unrelated marks."""
        shares = np.geomspace(_FEWEST_PAIRS / len(distances), 1, _ROWS)
        return cls.through(np.quantile(distances, shares), shares)

    @classmethod
    def through(cls, distances: Table, shares: Table) -> "Chances":
        """Closer than these, the share goes on in a straight line of its logarithm."""
        run = max(distances[_TAIL_ROWS] - distances[0], 1e-3)
        slope = np.log(shares[_TAIL_ROWS] / shares[0]) / run
        at_zero = max(shares[0] * np.exp(-slope * distances[0]), 1e-12)
        return cls(np.append(0.0, distances), np.append(at_zero, shares))

    def of(self, distances: NDArray[Any]) -> Table:
        chances: Table = np.exp(np.interp(distances, self.distances, np.log(self.shares)))
        return chances

    def onto(self, other: "Chances", distances: NDArray[Any]) -> NDArray[np.float32]:
        """The distances that have the same chances in `other`. Closer than both tables reach,
        they fall evenly to 0, so that their order is kept."""
        known = self.shares > max(self.shares[0], other.shares[1])
        equal = np.interp(np.log(self.shares[known]), np.log(other.shares), other.distances)
        found = np.interp(distances, np.append(0, self.distances[known]), np.append(0, equal))
        return np.asarray(found, np.float32)
