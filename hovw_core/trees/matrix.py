"""Distance matrices, by blocks of rows on several threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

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
    tops = range(0, rows, height)
    abandoned = Event()

    def fill(top: int) -> Floats:
        bottom = min(top + height, rows)
        block = np.empty((bottom - top, columns)) if square is None else square[top:bottom]
        for tree in range(top, bottom):
            if abandoned.is_set():
                return block
            first = 0 if square is None else tree
            block[tree - top, first:] = row(tree, first)
            if square is not None:
                square[tree:bottom, tree] = square[tree, tree:bottom]
        if square is not None:  # a block's left part is done once the blocks above it are
            square[bottom:, top:bottom] = block[:, bottom:].T
        return block

    # The first block may compile a kernel, so it runs here, where Ctrl-C is heard.
    here = len(tops) if threads == 1 else 1
    yield from map(fill, tops[:here])
    with ThreadPoolExecutor(threads) as pool:
        try:
            pending: deque[Future[Floats]] = deque()
            for top in tops[here:]:
                pending.append(pool.submit(fill, top))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            abandoned.set()
