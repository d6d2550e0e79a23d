"""Distance matrices, by blocks of rows on several threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Row = Callable[[int, int], Floats]  # (tree, first) -> its distances to the columns from `first` on

_BLOCK_ROWS = 32
_BLOCK_CELLS = 1 << 20
_MIRRORED_TREES = 8192  # a square of this many takes 512 MiB


def distance_blocks(
    row: Row, rows: int, columns: int, *, symmetric: bool, threads: int
) -> Iterator[Floats]:
    """The matrix from top to bottom. A symmetric one that fits in memory takes half the work."""
    square = np.empty((rows, columns)) if symmetric and rows <= _MIRRORED_TREES else None
    height = max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // max(columns, 1)))

    def fill(top: int) -> Floats:
        bottom = min(top + height, rows)
        if square is None:
            return np.array([row(tree, 0) for tree in range(top, bottom)])
        for tree in range(top, bottom):
            square[tree, tree:] = row(tree, tree)
            square[tree:bottom, tree] = square[tree, tree:bottom]
        square[bottom:, top:bottom] = square[top:bottom, bottom:].T
        return square[top:bottom]  # its left part is done once the blocks above it are

    if rows:
        row(0, columns)  # compile here, where Ctrl-C is heard
    pool = ThreadPoolExecutor(threads)
    try:
        pending: deque[Future[Floats]] = deque()
        for top in range(0, rows, height):
            pending.append(pool.submit(fill, top))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
