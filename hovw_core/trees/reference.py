"""Equations 8 and 9 through APTED, the algorithm that the paper uses: slow, and independent."""

from dataclasses import dataclass, field
from math import dist, log2

from apted import APTED, Config

from .forest import Forest


@dataclass(eq=False)
class Node:
    centre: list[float] | None  # the background has no word
    cost: float
    children: list["Node"] = field(default_factory=list)


class _Costs(Config):  # type: ignore[misc]
    valuecls = float

    def delete(self, node: Node) -> float:
        return node.cost

    def insert(self, node: Node) -> float:
        return node.cost

    def rename(self, a: Node, b: Node) -> float:
        if a.centre is None or b.centre is None:
            return 0.0 if a.centre is b.centre else a.cost + b.cost
        return dist(a.centre, b.centre)


def linked_tree(forest: Forest, tree: int) -> Node:
    """One tree of a forest, as the objects that APTED walks."""
    parent = forest.parent[forest.nodes(tree)].tolist()
    centres = forest.centres[forest.word[forest.nodes(tree)]].tolist()
    nodes, depths = [Node(None, forest.spacing)], [0]
    for above, centre in zip(parent[1:], centres[1:], strict=True):
        depths.append(depths[above] + 1)
        nodes.append(Node(centre, forest.spacing / log2(max(parent.count(above), depths[-1], 2))))
        nodes[above].children.append(nodes[-1])
    return nodes[0]


def apted_distance(a: Node, b: Node) -> float:
    return float(APTED(a, b, _Costs()).compute_edit_distance())
