"""Tree records compared under either distance: rows of the matrix, and edit scripts."""

from typing import Any

import numpy as np

from ..codebook.codebook import check_codebook
from ..errors import BadRecordError, OptionError
from ..records.schema import Record, require_stage
from . import unordered
from .forest import ForestBuilder, Match, forest_of
from .hierarchy import read_hierarchy
from .matrix import Floats, Row


class OrderedRows:
    """Takes records one by one, then gives the paper's distances between them."""

    def __init__(self, engine: str = "native") -> None:
        self._builder, self._engine = ForestBuilder(), engine

    def add(self, record: Record) -> None:
        self._builder.add(record)

    def against(self, first_column: int) -> Row:
        """The rows of a matrix whose columns are the trees from `first_column` on."""
        forest = self._builder.build()
        columns = np.arange(first_column, len(forest))
        if self._engine == "native":
            return lambda tree, first: forest.distances(forest, tree, columns[first:])

        from .reference import apted_distance, linked_tree

        trees = [linked_tree(forest, tree) for tree in range(len(forest))]
        return lambda tree, first: np.array(
            [apted_distance(trees[tree], trees[other]) for other in columns[first:]]
        )


class UnorderedRows:
    """Takes records one by one, then gives the unordered distances between them."""

    def __init__(self) -> None:
        self._trees: list[unordered.WeightedTrees] = []
        self._codebook: object = None

    def add(self, record: Record) -> None:
        tree, _ = weighted_tree(record)
        if self._trees:
            check_codebook(record.get("codebook"), self._codebook)
            unordered.check_comparable(tree, self._trees[0])
        self._codebook = record.get("codebook")
        self._trees.append(tree)

    def against(self, first_column: int) -> Row:
        """The rows of a matrix whose columns are the trees from `first_column` on."""
        trees = unordered.join_trees(self._trees)

        def row(tree: int, first: int) -> Floats:
            return unordered.unordered_distances(trees, trees, tree, first_column + first)

        return row


def weighted_tree(record: Record) -> tuple[unordered.WeightedTrees, list[int]]:
    """A record's tree for the unordered distance, and the record's number for each of its nodes.

    `nodes` has a vector for each shape, or for the first and largest few. The rest are left out.
    """
    hierarchy = read_hierarchy(record)
    require_stage(record, "words", "nodes")
    try:
        vectors = np.asarray(record["nodes"], np.float64)
        kept = [node for node, shape in enumerate(hierarchy.shape) if 0 <= shape < len(vectors)]
        place = {0: -1} | {node: position for position, node in enumerate(kept)}
        parent = [place[hierarchy.parent[node]] for node in kept]
        if not kept or not np.abs(vectors).max() < 1e15:
            raise ValueError("no finite vectors")
        weight = unordered.area_weights([hierarchy.area[node] for node in kept])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise BadRecordError(
            'field "nodes" must hold a vector for each shape; run hovw-words again'
        ) from error
    vectors = vectors[[hierarchy.shape[node] for node in kept]]
    return unordered.weighted_trees([len(kept)], parent, weight, vectors), kept


def edit_script(a: Record, b: Record, distance: str = "ordered") -> dict[str, Any]:
    """The cheapest edits that turn the tree of `a` into that of `b`. Their costs add up to it.

    An edit has an `op` (keep, rename, delete or insert), a `cost`, and the node that it comes
    `from` and goes `to`, each as {node, shape, word}, where there is one.
    """
    if distance == "ordered":
        forest = forest_of([a, b])
        total, matches = forest.mapping(0, 1)
        costs = [dict(enumerate(forest.costs(tree)[1:].tolist(), 1)) for tree in (0, 1)]
    elif distance == "unordered":
        total, matches, costs = _unordered_mapping(a, b)
    else:
        raise OptionError(f"unknown distance {distance!r}; use ordered or unordered")
    trees = read_hierarchy(a), read_hierarchy(b)

    def describe(side: int, node: int) -> dict[str, int]:
        return {"node": node, "shape": trees[side].shape[node], "word": trees[side].word[node]}

    edits: list[dict[str, Any]] = []
    for node_a, node_b, exact_cost in matches:
        del costs[0][node_a], costs[1][node_b]
        cost = round(exact_cost, 9)
        ends = {"from": describe(0, node_a), "to": describe(1, node_b)}
        edits.append({"op": "rename" if cost else "keep", **ends, "cost": cost})
    for side, op, end in ((0, "delete", "from"), (1, "insert", "to")):
        for node, cost in costs[side].items():
            edits.append({"op": op, end: describe(side, node), "cost": round(cost, 9)})
    return {"id": a["id"], "other": b["id"], "distance": round(total, 9), "edits": edits}


def _unordered_mapping(a: Record, b: Record) -> tuple[float, list[Match], list[dict[int, float]]]:
    (tree_a, nodes_a), (tree_b, nodes_b) = weighted_tree(a), weighted_tree(b)
    check_codebook(b.get("codebook"), a.get("codebook"))
    total, pairs = unordered.unordered_mapping(tree_a, tree_b)
    costs = [
        dict(zip(nodes, tree.weight.tolist(), strict=True))
        for tree, nodes in ((tree_a, nodes_a), (tree_b, nodes_b))
    ]
    return total, [(nodes_a[i], nodes_b[j], cost) for i, j, cost in pairs], costs
