"""A vector against the signs of many."""

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from ..protocol import Floats, as_columns

_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0) * np.float32(2) - 1
_TILE = 4096  # rows at a time, whose sums stay in the processor's cache


def agreement(wanted: Floats, rows: NDArray[np.uint8]) -> Floats:
    """The product of `wanted` with each row of packed signs."""
    scores: Floats = _summed(wanted.reshape(-1, 8) @ _SIGNS, as_columns(rows))
    return scores


@kernel
def _summed(table: Floats, columns: NDArray[np.uint8]) -> Floats:
    """`table` is (columns, 256): what each value adds there."""
    scores = np.zeros(columns.shape[1], np.float32)
    for first in range(0, len(scores), _TILE):
        sums = scores[first : first + _TILE]
        for at in range(0, len(columns), 2):
            even, odd = columns[at][first:], columns[at + 1][first:]
            for row in range(len(sums)):
                sums[row] += table[at, even[row]] + table[at + 1, odd[row]]
    return scores
