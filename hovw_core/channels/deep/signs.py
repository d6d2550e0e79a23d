"""A vector against the signs of many."""

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from ..protocol import Floats

_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0) * np.float32(2) - 1


def agreement(wanted: Floats, rows: NDArray[np.uint8]) -> Floats:
    """The product of `wanted` with each row of packed signs."""
    scores: Floats = _summed(wanted.reshape(-1, 8) @ _SIGNS, rows)
    return scores


@kernel
def _summed(table: Floats, rows: NDArray[np.uint8]) -> Floats:
    """`table` is (bytes in a row, 256): what each value adds there."""
    scores = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        even = odd = np.float32(0)  # two sums, so that one need not wait for the other
        for at in range(0, rows.shape[1], 2):
            even += table[at, rows[row, at]]
            odd += table[at + 1, rows[row, at + 1]]
        scores[row] = even + odd
    return scores
