from math import log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hovw_core.params import MAX_SHAPES
from hovw_core.trees import matrix
from hovw_core.trees.comparison import OrderedRows, edit_script
from hovw_core.trees.forest import forest_of
from hovw_core.trees.reference import apted_distance, linked_tree


@st.composite
def trees(draw):
    """Parents and words, from flat to deep."""
    count, reach = draw(st.integers(1, 16)), draw(st.integers(1, 16))
    parent = [draw(st.integers(max(0, node - reach), node)) for node in range(count)]
    return parent, draw(st.lists(st.integers(0, 11), min_size=count, max_size=count))


@settings(max_examples=200)
@given(trees(), trees())
def test_native_equals_apted_and_the_script_adds_up(tree_record, a, b):
    records = tree_record(*a), tree_record(*b)
    forest = forest_of(records)
    expected = apted_distance(linked_tree(forest, 0), linked_tree(forest, 1))
    assert forest.distances(forest, 0, np.arange(2)) == pytest.approx([0, expected], abs=1e-9)
    assert forest.distances(forest, 1, np.arange(2)) == pytest.approx([expected, 0], abs=1e-9)
    edits = edit_script(*records)["edits"]
    assert sum(edit["cost"] for edit in edits) == pytest.approx(expected, abs=1e-6)
    for end, (parent, _) in (("from", a), ("to", b)):
        nodes = sorted(edit[end]["node"] for edit in edits if end in edit)
        assert nodes == list(range(1, len(parent) + 1))


def test_renaming_costs_the_distance_between_the_words(tree_record):
    centres = [[0, 0], [0.3, 0.4]]
    script = edit_script(*(tree_record([0], [word], centres=centres) for word in (0, 1)))
    assert script["distance"] == 0.5
    assert [edit["op"] for edit in script["edits"]] == ["rename"]


def test_a_node_costs_less_among_many_siblings_or_deep_down(tree_record):
    flat, chain = tree_record([0] * 8, [0] * 8), tree_record(list(range(4)), [0] * 4)
    forest = forest_of([flat, chain])
    assert forest.costs(0)[1:] == pytest.approx([1.5 / 3] * 8)
    assert forest.costs(1)[1:] == pytest.approx([1.5, 1.5, 1.5 / log2(3), 1.5 / 2])


def test_the_deepest_tree_allowed_is_compared(tree_record):
    deep, short = (tree_record(list(range(n)), [0] * n) for n in (MAX_SHAPES, MAX_SHAPES - 1))
    assert edit_script(deep, short)["distance"] == pytest.approx(1.5 / log2(MAX_SHAPES))


@pytest.mark.parametrize("threads", [1, 3])
def test_mirrored_blocks_equal_rows_computed_in_full(tree_record, threads):
    random, source, count = np.random.default_rng(0), OrderedRows(), 75
    for size in random.integers(1, 7, count):
        parent = [int(random.integers(node + 1)) for node in range(size)]
        source.add(tree_record(parent, random.integers(12, size=size).tolist()))
    mirrored, full = (
        np.vstack(
            list(
                matrix.distance_blocks(
                    source.against(0), count, count, symmetric=s, threads=threads
                )
            )
        )
        for s in (True, False)
    )
    assert mirrored == pytest.approx(full, abs=1e-12)
    assert (mirrored == mirrored.T).all()
