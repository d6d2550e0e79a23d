"""Zhang's constrained edit distance between unordered, weighted trees (Algorithmica 15, 1996).

Deleting or inserting a node costs its weight. Renaming costs |wa - wb| + min(wa, wb) *
min(2, |va - vb|), which is never more than deleting one node and inserting the other. The
kernels maximise that saving; the distance is the two trees' weight less the best saving.
"Constrained" means that separate subtrees map to separate subtrees.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import BadRecordError
from ..params import MAX_SHAPES
from ..runtime.jit import kernel


class WeightedTrees(NamedTuple):
    """One or more trees, end to end. The background above the top-level nodes is implied."""

    starts: NDArray[np.int64]  # (trees + 1,) where each tree's nodes begin
    parent: NDArray[np.int32]  # (N,) counted within the tree, parents first, -1 at top level
    weight: NDArray[np.float32]  # (N,)
    vectors: NDArray[np.float32]  # (N, d)


def weighted_trees(
    sizes: ArrayLike, parent: ArrayLike, weight: ArrayLike, vectors: ArrayLike
) -> WeightedTrees:
    """Trees of `sizes` nodes each from their joined arrays, checked for the kernels."""
    counts = np.asarray(sizes, np.int64).reshape(-1)
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    # Copies: numba would compile a second kernel for read-only arrays.
    trees = WeightedTrees(
        starts,
        np.array(parent, np.int32, order="C"),
        np.array(weight, np.float32, order="C"),
        np.array(vectors, np.float32, order="C"),
    )
    if not (
        trees.vectors.ndim == 2
        and trees.parent.shape == trees.weight.shape == trees.vectors.shape[:1] == (starts[-1],)
        and 0 <= counts.min(initial=0) <= counts.max(initial=0) <= MAX_SHAPES
        and (trees.parent >= -1).all()
        and (trees.parent < np.arange(starts[-1]) - np.repeat(starts[:-1], counts)).all()
        and (trees.weight >= 0).all()
        and np.isfinite(trees.weight.sum() + trees.vectors.sum())
    ):
        raise BadRecordError(
            f"a tree needs at most {MAX_SHAPES} nodes, each after its parent, "
            "with a weight and a vector of finite numbers"
        )
    return trees


def join_trees(parts: Sequence[WeightedTrees]) -> WeightedTrees:
    """Several sets of trees as one."""
    sizes = np.concatenate([[0], *(part.starts[1:] - part.starts[:-1] for part in parts)])
    return WeightedTrees(
        np.cumsum(sizes),
        np.concatenate([part.parent for part in parts]),
        np.concatenate([part.weight for part in parts]),
        np.concatenate([part.vectors for part in parts]),
    )


def check_comparable(a: WeightedTrees, b: WeightedTrees) -> None:
    if a.vectors.shape[1] != b.vectors.shape[1]:
        raise BadRecordError("the trees' node vectors differ in length; make them with one model")


def area_weights(area: ArrayLike) -> NDArray[np.float64]:
    """One tree's weights: the square roots of its shapes' areas, scaled to sum to 1."""
    roots = np.sqrt(np.asarray(area, np.float64))
    return roots / float(roots.sum())


def unordered_distances(
    query: WeightedTrees, trees: WeightedTrees, which: int = 0, first: int = 0
) -> NDArray[np.float64]:
    """From tree `which` of `query` to each of `trees`, starting at `first`.

    With weights that sum to 1 in each tree, distances run from 0 to 2.
    """
    return _compare(query, which, trees, trees.starts[first:])[0]


def unordered_mapping(
    a: WeightedTrees, b: WeightedTrees, which_a: int = 0, which_b: int = 0
) -> tuple[float, list[tuple[int, int, float]]]:
    """The distance of one pair, and its matched nodes as (node of a, node of b, rename cost).

    Nodes that are not listed are deleted from `a` or inserted into `b`.
    """
    distances, tables, work, slots = _compare(a, which_a, b, b.starts[which_b : which_b + 2])
    as_trees, as_forests, saving = tables[:3]
    nodes_a, nodes_b = (slice(*t.starts[w : w + 2]) for t, w in ((a, which_a), (b, which_b)))
    pairs = []
    pending = [(0, 0, as_forests)]  # the tables count the background as node 0
    while pending:
        i, j, table = pending.pop()
        if table[i, j] <= 0:
            continue
        under_i = np.flatnonzero(a.parent[nodes_a] == i - 1) + 1
        under_j = np.flatnonzero(b.parent[nodes_b] == j - 1) + 1
        skips = [(child, j) for child in under_i] + [(i, child) for child in under_j]
        skip = max(skips, key=lambda pair: table[pair], default=None)
        if skip is not None and table[skip] >= table[i, j]:
            pending.append((*skip, table))
        elif table is as_trees:
            if saving[i, j] > 0:
                weights = float(a.weight[nodes_a][i - 1]) + float(b.weight[nodes_b][j - 1])
                pairs.append((int(i) - 1, int(j) - 1, max(0.0, weights - float(saving[i, j]))))
            pending.append((i, j, as_forests))
        else:
            gains = as_trees[np.ix_(under_i, under_j)]
            flipped = len(under_i) > len(under_j)
            gains = np.ascontiguousarray(gains.T if flipped else gains)
            _assign(gains, gains.shape[0], gains.shape[1], work, slots)
            for column, row in enumerate(slots[0, : gains.shape[1]]):
                if row >= 0:
                    x, y = (column, row) if flipped else (row, column)
                    pending.append((under_i[x], under_j[y], as_trees))
    return float(distances[0]), sorted(pairs)


def _compare(
    query: WeightedTrees, which: int, trees: WeightedTrees, starts: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    check_comparable(query, trees)
    nodes = slice(query.starts[which], query.starts[which + 1])
    side = 2 + max(nodes.stop - nodes.start, (starts[1:] - starts[:-1]).max(initial=0))
    distances = np.empty(len(starts) - 1)
    tables, work = np.empty((4, side, side)), np.empty((3, side))
    slots = np.empty((3, side), np.int64)
    _savings(
        query.parent[nodes],
        query.weight[nodes],
        query.vectors[nodes],
        starts,
        trees.parent,
        trees.weight,
        trees.vectors,
        np.empty((4, side), np.int64),
        tables,
        work,
        slots,
        distances,
    )
    return distances, tables, work, slots


@kernel
def _savings(
    parent_a: NDArray[np.int32],
    weight_a: NDArray[np.float32],
    vectors_a: NDArray[np.float32],
    starts: NDArray[np.int64],
    parent_b: NDArray[np.int32],
    weight_b: NDArray[np.float32],
    vectors_b: NDArray[np.float32],
    links: NDArray[np.int64],
    tables: NDArray[np.float64],
    work: NDArray[np.float64],
    slots: NDArray[np.int64],
    distances: NDArray[np.float64],
) -> None:
    """Fill `distances`, leaving the last pair's best savings in `tables`.

    as_trees[i, j] is for the subtrees at i and j, as_forests[i, j] for what lies under them.
    """
    as_trees, as_forests, saving, gains = tables[0], tables[1], tables[2], tables[3]
    child_a, sibling_a, child_b, sibling_b = links[0], links[1], links[2], links[3]
    n = len(parent_a)
    total_a = _link(parent_a, weight_a, child_a, sibling_a)
    for tree in range(len(distances)):
        first, end = starts[tree], starts[tree + 1]
        m = end - first
        total_b = _link(parent_b[first:end], weight_b[first:end], child_b, sibling_b)
        for i in range(n):
            for j in range(m):
                squares = np.float32(0)
                for k in range(vectors_a.shape[1]):
                    difference = vectors_a[i, k] - vectors_b[first + j, k]
                    squares += difference * difference
                closeness = 2.0 - sqrt(float(squares)) if squares < 4 else 0.0
                saving[i + 1, j + 1] = closeness * min(weight_a[i], weight_b[first + j])

        for i in range(n, -1, -1):
            for j in range(m, -1, -1):
                best_tree, best_forest = 0.0, 0.0
                rows, x = 0, child_a[i]
                while x:
                    best_tree = max(best_tree, as_trees[x, j])
                    best_forest = max(best_forest, as_forests[x, j])
                    rows, x = rows + 1, sibling_a[x]
                columns, y = 0, child_b[j]
                while y:
                    best_tree = max(best_tree, as_trees[i, y])
                    best_forest = max(best_forest, as_forests[i, y])
                    columns, y = columns + 1, sibling_b[y]
                if rows and columns:
                    matched, x = 0.0, child_a[i]
                    for row in range(rows):
                        y = child_b[j]
                        for column in range(columns):
                            matched = max(matched, as_trees[x, y])
                            if rows <= columns:
                                gains[row, column] = as_trees[x, y]
                            else:
                                gains[column, row] = as_trees[x, y]
                            y = sibling_b[y]
                        x = sibling_a[x]
                    if rows > 1 and columns > 1 and matched > 0:
                        matched = _assign(
                            gains, min(rows, columns), max(rows, columns), work, slots
                        )
                    best_forest = max(best_forest, matched)
                as_forests[i, j] = best_forest
                if i and j:
                    best_tree = max(best_tree, best_forest + saving[i, j])
                as_trees[i, j] = best_tree
        distance = total_a + total_b - as_forests[0, 0]
        distances[tree] = distance if distance > 1e-9 else 0.0


@kernel
def _link(
    parent: NDArray[np.int32],
    weight: NDArray[np.float32],
    child: NDArray[np.int64],
    sibling: NDArray[np.int64],
) -> float:
    """Thread each node's children into a list that ends at 0. Returns the tree's weight."""
    total = 0.0
    for node in range(len(parent) + 1):
        child[node] = 0
    for node in range(len(parent), 0, -1):
        sibling[node] = child[parent[node - 1] + 1]
        child[parent[node - 1] + 1] = node
        total += weight[node - 1]
    return total


@kernel
def _assign(
    gains: NDArray[np.float64],
    rows: int,
    columns: int,
    work: NDArray[np.float64],
    slots: NDArray[np.int64],
) -> float:
    """The greatest gain of giving each row its own column, by shortest augmenting paths.

    Needs rows <= columns. Leaves each column's row, or -1, in slots[0].
    """
    row_price, column_price, slack = work[0], work[1], work[2]
    owner, came_from, visited = slots[0], slots[1], slots[2]
    for column in range(columns + 1):
        owner[column], row_price[column], column_price[column] = -1, 0.0, 0.0
    for new_row in range(rows):
        for column in range(columns):
            slack[column], visited[column] = 1e300, 0
        at = columns  # a spare column holds the new row until its path is found
        owner[at] = new_row
        while owner[at] >= 0:
            visited[at] = 1
            row, least, nearest = owner[at], 1e300, 0
            for column in range(columns):
                if not visited[column]:
                    reduced = -gains[row, column] - row_price[row] - column_price[column]
                    if reduced < slack[column]:
                        slack[column], came_from[column] = reduced, at
                    if slack[column] < least:
                        least, nearest = slack[column], column
            for column in range(columns + 1):
                if visited[column]:
                    row_price[owner[column]] += least
                    column_price[column] -= least
                else:
                    slack[column] -= least
            at = nearest
        while at != columns:
            owner[at] = owner[came_from[at]]
            at = came_from[at]
    total = 0.0
    for column in range(columns):
        if owner[column] >= 0:
            total += gains[owner[column], column]
    return total
