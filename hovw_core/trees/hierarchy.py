"""The hierarchy of visual words (definitions 2 and 3, corollary 1)."""

from typing import Any, NamedTuple

import numpy as np

from ..errors import BadRecordError
from ..params import check_shape_count
from ..records.schema import Record, require_stage

BACKGROUND = -1  # the root's word, shape and parent


class Hierarchy(NamedTuple):
    """A record's tree. Node 0 is the background; siblings are in the order of their numbers."""

    parent: list[int]
    word: list[int]
    shape: list[int]  # each node's place in the record's `shapes`
    area: list[int]
    hole: list[bool]

    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.parent]
        for node in range(1, len(self.parent)):
            children[self.parent[node]].append(node)
        return children


def arrange(record: Record) -> dict[str, Any]:
    """The `tree` field for a record that has `shapes` and `words`.

    Nodes are numbered depth first. Border following meets siblings in an order that changes as
    a mark turns, so they are sorted: the larger first, then by the words in their subtrees.
    """
    try:
        shapes = record["shapes"]
        parent = _integers([shape["parent"] for shape in shapes])
        area = [int(shape["area"]) for shape in shapes]
        hole = [bool(shape["hole"]) for shape in shapes]
        word = _integers(record["words"])
        centres = np.asarray(record["centres"], np.float64)
        spacing = float(record["spacing"])
        if not len(shapes) == len(word) == len(centres) or centres.ndim != 2:
            raise ValueError("there must be one word and one centre for each shape")
        if not all(-1 <= above < shape for shape, above in enumerate(parent)):
            raise ValueError("a shape must come after its parent")
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise BadRecordError(
            f"malformed shapes or words ({error}); run hovw-words again"
        ) from error
    check_shape_count(len(parent))

    children: list[list[int]] = [[] for _ in range(len(parent) + 1)]  # the background's are last
    keys: list[list[int]] = [[] for _ in parent]
    for shape in range(len(parent) - 1, -1, -1):
        children[shape].sort(key=keys.__getitem__)
        keys[shape] = [-area[shape], word[shape]]
        for child in children[shape]:
            keys[shape] += keys[child]
        children[parent[shape]].append(shape)
    children[-1].sort(key=keys.__getitem__)

    order, above = [], [BACKGROUND]
    pending = [(shape, 0) for shape in reversed(children[-1])]
    while pending:
        shape, node = pending.pop()
        order.append(shape)
        above.append(node)
        pending += [(child, len(order)) for child in reversed(children[shape])]
    return {
        "parent": above,
        "word": [BACKGROUND, *(word[shape] for shape in order)],
        "shape": [BACKGROUND, *order],
        "area": [0, *(area[shape] for shape in order)],
        "hole": [True, *(hole[shape] for shape in order)],
        "centres": centres[order],
        "spacing": spacing,
    }


def read_hierarchy(record: Record) -> Hierarchy:
    """A tree-stage record's tree, checked."""
    require_stage(record, "tree", "tree")
    try:
        tree = record["tree"]
        parent, word, shape, area = (_integers(tree[name]) for name in Hierarchy._fields[:4])
        hierarchy = Hierarchy(parent, word, shape, area, list(map(bool, tree["hole"])))
        if not 2 <= len(parent) == len(word) == len(shape) == len(area) == len(hierarchy.hole):
            raise ValueError("its lists must be equally long, with a background and a shape")
        if parent[0] != BACKGROUND or not all(0 <= p <= i for i, p in enumerate(parent[1:])):
            raise ValueError("node 0 must be the root, and a node must come after its parent")
        if min(word[1:]) < 0 or min(area[1:]) <= 0:
            raise ValueError("each shape needs a word and an area")
    except (KeyError, TypeError, ValueError) as error:
        raise BadRecordError(f"malformed tree ({error}); run hovw-tree again") from error
    check_shape_count(len(parent) - 1)
    return hierarchy


def _integers(values: Any) -> list[int]:
    numbers = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(numbers, list) or not set(map(type, numbers)) <= {int}:
        raise TypeError("a list of whole numbers is needed")
    return numbers
