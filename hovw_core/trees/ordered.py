"""The paper's tree edit distance (equations 8 and 9), by Zhang and Shasha's recurrence.

Mapping node i to node j saves their delete and insert costs less the rename cost. The distance
is the cost of deleting one tree and inserting the other, less the best total saving. Written so,
a pair with a leaf in it needs no table of its own, and most of a mark's nodes are leaves.
The two backgrounds always correspond, at no cost.
"""

from math import log2, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel

Numbers = NDArray[np.uint32]  # unsigned indices spare the kernels numba's test for negative ones
Floats = NDArray[np.float64]

_NO_COST = 1e-9  # what the subtraction leaves of an exact match


class Layout(NamedTuple):
    """Trees end to end, each in postorder, so with its background last."""

    starts: Numbers  # (trees + 1,)
    node: Numbers  # (N,) the node's number in its record
    word: Numbers  # (N,) a row of the centres
    leftmost: Numbers  # (N,) the first node of its subtree, counted within the tree
    keyroots: Numbers  # (N,) per tree: the nodes that need a table, ending with the background
    cost: Floats  # (N,) of deleting or inserting it


def lay_out(starts: Numbers, parent: NDArray[np.int32], word: Numbers, spacing: float) -> Layout:
    """Arrange trees whose `parent` arrays have been checked."""
    node, words, leftmost, keyroots = np.zeros((4, len(parent)), np.uint32)
    cost = np.zeros(len(parent))
    work = np.empty((5, np.diff(starts).max(initial=0)), np.int64)
    _lay_out(starts, parent, word, spacing, work, node, words, leftmost, keyroots, cost)
    return Layout(starts, node, words, leftmost, keyroots, cost)


def compare(
    query: Layout,
    query_centres: Floats,
    which: int,
    trees: Layout,
    centres: Floats,
    members: Numbers,
    widest: int,
) -> tuple[Floats, Floats]:
    """Distances from tree `which` of `query` to the `members` of `trees`, and the last's savings.

    savings[i, j], for nodes in postorder, is the best saving within the two subtrees if i maps
    to j. No member has more than `widest` nodes.
    """
    nodes = slice(query.starts[which], query.starts[which + 1])
    count = int(nodes.stop - nodes.start)
    distances, savings = np.empty(len(members)), np.empty((count, widest))
    _compare(
        query_centres[query.word[nodes]],
        query.leftmost[nodes],
        query.keyroots[nodes],
        query.cost[nodes],
        centres,
        trees.starts,
        trees.word,
        trees.leftmost,
        trees.keyroots,
        trees.cost,
        members,
        np.empty((count, len(centres))),
        np.zeros((count, widest)),
        savings,
        distances,
    )
    return distances, savings


def trace_back(savings: Floats, leftmost_a: Numbers, leftmost_b: Numbers) -> list[tuple[int, int]]:
    """The pairs of postorder positions that give the best saving, the backgrounds apart."""
    pairs = []
    pending = [(len(leftmost_a) - 1, len(leftmost_b) - 1)]
    while pending:
        top_a, top_b = pending.pop()
        low_a, low_b = int(leftmost_a[top_a]), int(leftmost_b[top_b])
        before_a = leftmost_a[low_a:top_a].astype(np.intp) - low_a
        before_b = leftmost_b[low_b:top_b].astype(np.intp) - low_b
        best = np.zeros((len(before_a) + 1, len(before_b) + 1))
        for row, before in enumerate(before_a):
            mapped = best[before, before_b] + savings[low_a + row, low_b:top_b]
            best[row + 1, 1:] = np.maximum.accumulate(np.maximum(best[row, 1:], mapped))
        row, column = len(before_a), len(before_b)
        while row and column:
            if best[row, column] == best[row - 1, column]:
                row -= 1
            elif best[row, column] == best[row, column - 1]:
                column -= 1
            else:
                pairs.append((low_a + row - 1, low_b + column - 1))
                pending.append(pairs[-1])
                row, column = int(before_a[row - 1]), int(before_b[column - 1])
    return pairs


@kernel
def _lay_out(
    starts: Numbers,
    parents: NDArray[np.int32],
    words: Numbers,
    spacing: float,
    work: NDArray[np.int64],
    node_at: Numbers,
    word_at: Numbers,
    leftmost: Numbers,
    keyroots: Numbers,
    cost: Floats,
) -> None:
    size, children, depth, free, is_keyroot = work[0], work[1], work[2], work[3], work[4]
    for tree in range(len(starts) - 1):
        first = int(starts[tree])
        parent = parents[first : starts[tree + 1]]
        for node in range(len(parent)):
            size[node], children[node], depth[node], free[node] = 1, 0, 0, 0
        for node in range(len(parent) - 1, 0, -1):
            size[parent[node]] += size[node]
            children[parent[node]] += 1
        is_keyroot[len(parent) - 1] = 1
        for node in range(1, len(parent)):
            above = parent[node]
            depth[node] = depth[above] + 1
            free[node] = free[above]
            free[above] += size[node]
            at = free[above] - 1
            node_at[first + at], word_at[first + at] = node, words[first + node]
            leftmost[first + at] = free[node]
            # Equation 9; the 2 keeps an only child of the background from dividing by zero.
            cost[first + at] = spacing / log2(max(children[above], depth[node], 2))
            is_keyroot[at] = size[node] > 1
        # A leftmost child shares its parent's table.
        for node in range(len(parent)):
            size[node] = 0
        for at in range(len(parent) - 1, -1, -1):
            if size[leftmost[first + at]]:
                is_keyroot[at] = 0
            size[leftmost[first + at]] = 1
        count = 0
        for at in range(len(parent)):
            if is_keyroot[at]:
                keyroots[first + count] = at
                count += 1


@kernel
def _compare(
    centres_a: Floats,
    leftmost_a: Numbers,
    keyroots_a: Numbers,
    cost_a: Floats,
    centres: Floats,
    starts: Numbers,
    word: Numbers,
    leftmost: Numbers,
    keyroots: Numbers,
    cost: Floats,
    members: Numbers,
    by_word: Floats,
    best: Floats,
    savings: Floats,
    distances: Floats,
) -> None:
    one = np.uint64(1)
    n = np.uint64(len(cost_a) - 1)
    total_a = 0.0
    for i in range(n):
        total_a += cost_a[i]
        for w in range(len(centres)):
            squares = 0.0
            for k in range(centres.shape[1]):
                difference = centres_a[i, k] - centres[w, k]
                squares += difference * difference
            by_word[i, w] = cost_a[i] - sqrt(squares)  # equation 8

    for member in range(len(members)):
        first = np.uint64(starts[members[member]])
        m = starts[members[member] + one] - first - one
        total_b = 0.0
        for j in range(m):
            total_b += cost[first + j]
            for i in range(n):
                savings[i, j] = by_word[i, word[first + j]] + cost[first + j]
        savings[n, m] = 0.0

        for key_a in range(n + one):
            top_a = np.uint64(keyroots_a[key_a])
            low_a = np.uint64(leftmost_a[top_a])
            for key_b in range(m + one):
                top_b = np.uint64(keyroots[first + key_b])
                low_b = np.uint64(leftmost[first + top_b])
                # best[r, c] is for the first r nodes under top_a and the first c under top_b.
                for i in range(low_a, top_a):
                    row, before = i - low_a, leftmost_a[i] - low_a
                    running = 0.0
                    for j in range(low_b, top_b):
                        column = j - low_b + one
                        mapped = best[before, leftmost[first + j] - low_b] + savings[i, j]
                        running = max(running, max(mapped, best[row, column]))
                        best[row + one, column] = running
                    if leftmost_a[i + one] == low_a:
                        for j in range(low_b + one, top_b + one):
                            if leftmost[first + j] == low_b:
                                savings[i + one, j] += best[row + one, j - low_b]
                if top_b == m:
                    break
            if top_a == n:
                break
        distance = total_a + total_b - savings[n, m]
        distances[member] = distance if distance > _NO_COST else 0.0
