"""One layer's hierarchy of shapes, ready to be cut into parts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from ..params import check_shape_count
from .borders import read_shapes
from .edges import smooth_edges

Box = tuple[float, float, float, float]  # left, top, right, bottom

BACKGROUND = -1


class Layer:
    def __init__(self, name: str, entries: Sequence[dict[str, Any]]) -> None:
        self.shapes = shapes = read_shapes(entries)
        check_shape_count(len(entries))
        self.name = name
        self.entries = entries
        self.edges = smooth_edges(shapes)
        self.hole: list[bool] = shapes.hole.tolist()
        self.area: list[float] = shapes.area.tolist()
        self.length: list[int] = [b - a for a, b in pairwise(self.edges.starts.tolist())]
        self.parent: list[int] = shapes.parent.tolist()
        self._boxes: list[Box] = self.edges.boxes.tolist()
        # The background's children come last, where its number finds them.
        self.children: list[list[int]] = [[] for _ in range(len(entries) + 1)]
        for shape, parent in enumerate(self.parent):
            self.children[parent].append(shape)
        self.nested_length = [*self.length, 0]  # with all that each shape encloses
        for shape in reversed(range(len(entries))):
            self.nested_length[self.parent[shape]] += self.nested_length[shape]

    def box(self, roots: Sequence[int]) -> Box:
        if len(roots) == 1:
            return self._boxes[roots[0]]
        lefts, tops, rights, bottoms = zip(*[self._boxes[root] for root in roots], strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)

    def members(self, roots: Sequence[int], filled: bool) -> list[int]:
        """`roots`, followed by everything nested in them unless they are taken as `filled`."""
        found = list(roots)
        for shape in () if filled else found:
            found.extend(self.children[shape])
        return found

    def convexity(self, shape: int) -> float:
        border = self.edges.of(shape)
        border = np.ascontiguousarray(border[:: 1 + len(border) // 100])
        return cv2.contourArea(border) / max(cv2.contourArea(cv2.convexHull(border)), 1.0)


# One mark's layers by name. Stages that run in one process share them, and so read each once.
Layers = dict[str, Layer]
