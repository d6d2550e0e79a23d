"""How far a part, or a mark's pieces, are from those of ordinary marks: 0 for a disc."""

import math

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from ..protocol import Floats

LANE_SIZE, NEIGHBOURS = 64, 10
_COMMON_UNIT, _OWN_UNIT = 127, 8192  # what 1 is as a whole number


class Rarity:
    """Every mark reads the whole table. As bytes it stays in the processor's cache."""

    def __init__(self, mean: Floats, matrix: Floats, common: Floats) -> None:
        """The projection into a lane, and ordinary marks' vectors there, as columns."""
        table = np.rint(common.T * _COMMON_UNIT).astype(np.int8, order="C")
        self._tables = mean, np.ascontiguousarray(matrix), table

    def __call__(self, rows: Floats) -> Floats:
        """For each row, 1 less the mean cosine with its nearest. The very nearest is left out, so
        that a mark which the model has seen is treated as any other."""
        return _shortfalls(rows, *self._tables)


@kernel
def _shortfalls(rows: Floats, mean: Floats, matrix: Floats, table: NDArray[np.int8]) -> Floats:
    shortfalls, highest = np.zeros(len(rows), np.float32), np.empty(NEIGHBOURS + 1, np.int32)
    vector, whole = np.empty(LANE_SIZE, np.float32), np.empty(LANE_SIZE, np.int16)
    for row in range(len(rows)):
        vector[:], squares = 0, 1e-30
        for at in range(len(mean)):
            value = rows[row, at] - mean[at]
            for k in range(LANE_SIZE):
                vector[k] += value * matrix[at, k]
        for k in range(LANE_SIZE):
            squares += vector[k] * vector[k]
        for k in range(LANE_SIZE):
            whole[k] = np.rint(vector[k] * _OWN_UNIT / math.sqrt(squares))
        highest[:] = -_COMMON_UNIT * _OWN_UNIT  # ascending
        for other in range(len(table)):
            cosine = np.int32(0)
            for k in range(LANE_SIZE):
                cosine = np.int32(cosine + np.int32(whole[k]) * np.int32(table[other, k]))
            if cosine > highest[0]:
                at = 0
                while at < NEIGHBOURS and highest[at + 1] < cosine:
                    highest[at], at = highest[at + 1], at + 1
                highest[at] = cosine
        for at in range(NEIGHBOURS):
            shortfalls[row] += (1 - highest[at] / (_COMMON_UNIT * _OWN_UNIT)) / NEIGHBOURS
    return shortfalls
