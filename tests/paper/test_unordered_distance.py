from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from hovw_core.errors import BadRecordError
from hovw_core.trees.unordered import (
    join_trees,
    unordered_distances,
    unordered_mapping,
    weighted_trees,
)


def random_tree(parent, seed):
    random, count = np.random.default_rng(seed), len(parent)
    return weighted_trees([count], parent, random.random(count), random.normal(0, 0.7, (count, 2)))


@st.composite
def trees(draw, most):
    parent = [draw(st.integers(-1, node - 1)) for node in range(draw(st.integers(1, most)))]
    return random_tree(parent, draw(st.integers(0, 10_000)))


def lineage(tree, node):
    """The node and its ancestors, up to the background, -1."""
    return {-1} if node < 0 else {node} | lineage(tree, int(tree.parent[node]))


def is_constrained(a, b, pairs):
    """Zhang's definition: ancestry is kept, and so is lying under the meeting point of two."""
    lines = [(i, j, lineage(a, i), lineage(b, j)) for i, j in pairs]
    if any((x[0] in y[2]) != (x[1] in y[3]) for x, y in permutations(lines, 2)):
        return False
    return all(
        (max(x[2] & y[2]) in z[2] - {z[0]}) == (max(x[3] & y[3]) in z[3] - {z[1]})
        for x, y, z in permutations(lines, 3)
    )


def rename(a, b, i, j):
    weights = float(a.weight[i]), float(b.weight[j])
    apart = float(np.linalg.norm(a.vectors[i] - b.vectors[j]))
    return abs(weights[0] - weights[1]) + min(weights) * min(2, apart)


def cost(a, b, pairs):
    changes = sum(rename(a, b, i, j) - float(a.weight[i]) - float(b.weight[j]) for i, j in pairs)
    return float(a.weight.sum()) + float(b.weight.sum()) + changes


def brute_force(a, b):
    n, m = len(a.parent), len(b.parent)
    mappings = (
        list(zip(kept, images, strict=True))
        for size in range(min(n, m) + 1)
        for kept in combinations(range(n), size)
        for images in permutations(range(m), size)
    )
    return min(cost(a, b, pairs) for pairs in mappings if is_constrained(a, b, pairs))


@settings(max_examples=150)
@given(trees(5), trees(6))
def test_equals_brute_force(a, b):
    expected = brute_force(a, b)
    assert unordered_distances(a, join_trees([b, a])) == pytest.approx([expected, 0], abs=1e-5)
    assert unordered_distances(b, a) == pytest.approx([expected], abs=1e-5)


@given(trees(14), trees(14))
def test_the_mapping_is_constrained_and_costs_the_distance(a, b):
    distance, matches = unordered_mapping(a, b)
    pairs = [(i, j) for i, j, _ in matches]
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)
    assert is_constrained(a, b, pairs)
    assert cost(a, b, pairs) == pytest.approx(distance, abs=1e-5)
    assert [c for *_, c in matches] == pytest.approx([rename(a, b, *p) for p in pairs], abs=1e-5)


@pytest.mark.parametrize(("n", "m"), [(24, 24), (9, 40), (40, 17)])
def test_flat_trees_give_the_best_assignment(n, m):
    a, b = random_tree([-1] * n, 1), random_tree([-1] * m, 2)
    costs = [[cost(a, b, [(i, j)]) for j in range(m)] for i in range(n)]
    best = cost(a, b, list(zip(*linear_sum_assignment(costs), strict=True)))
    assert unordered_distances(a, b) == pytest.approx([best], abs=1e-4)


def test_order_is_free_and_a_frame_costs_its_weight():
    loose = weighted_trees([2], [-1, -1], [0.3, 0.2], [[0], [5]])
    framed = weighted_trees([3], [-1, 0, 0], [0.5, 0.2, 0.3], [[9], [5], [0]])
    distance, matches = unordered_mapping(loose, framed)
    assert distance == pytest.approx(0.5)
    assert matches == [(0, 2, 0), (1, 1, 0)]


@pytest.mark.parametrize(
    "arrays",
    [
        ([2], [-1, 1], [1, 1], [[0], [0]]),
        ([2], [-2, 0], [1, 1], [[0], [0]]),
        ([3], [-1, 0], [1, 1], [[0], [0]]),
        ([1, 1], [-1, 0], [1, 1], [[0], [0]]),
        ([1], [-1], [1], [[np.nan]]),
        ([501], [-1] * 501, [1] * 501, [[0]] * 501),
    ],
)
def test_malformed_trees_are_refused(arrays):
    with pytest.raises(BadRecordError):
        weighted_trees(*arrays)
