"""One layer's hierarchy of shapes, ready to be cut into parts."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from ..params import check_shape_count
from .borders import Shapes
from .edges import smooth_edges

Box = tuple[float, float, float, float]  # left, top, right, bottom

BACKGROUND = -1


class Layer:
    def __init__(self, name: str, shapes: Shapes) -> None:
        check_shape_count(len(shapes.parent))
        self.name, self.shapes = name, shapes
        self.edges = smooth_edges(shapes)
        self.hole: list[bool] = shapes.hole.tolist()
        self.area: list[float] = shapes.area.tolist()
        self.length: list[int] = [b - a for a, b in pairwise(self.edges.starts.tolist())]
        self.parent: list[int] = shapes.parent.tolist()
        self._boxes: list[Box] = self.edges.boxes.tolist()
        self._convexities: dict[int, float] = {}
        # The background's children come last, where its number finds them.
        self.children: list[list[int]] = [[] for _ in range(len(self.parent) + 1)]
        for shape, parent in enumerate(self.parent):
            self.children[parent].append(shape)
        self.nested_length = [*self.length, 0]  # with all that each shape encloses
        for shape in reversed(range(len(self.parent))):
            self.nested_length[self.parent[shape]] += self.nested_length[shape]

    def box(self, roots: Sequence[int]) -> Box:
        left, top, right, bottom = self._boxes[roots[0]]
        for root in roots:  # twice as fast as min and max
            x0, y0, x1, y1 = self._boxes[root]
            left, top = x0 if x0 < left else left, y0 if y0 < top else top
            right, bottom = x1 if x1 > right else right, y1 if y1 > bottom else bottom
        return left, top, right, bottom

    def members(self, roots: Sequence[int], filled: bool) -> list[int]:
        """`roots`, followed by everything nested in them unless they are taken as `filled`."""
        found = list(roots)
        for shape in () if filled else found:
            found.extend(self.children[shape])
        return found

    def convexity(self, shape: int) -> float:
        if shape not in self._convexities:
            border = self.edges.of(shape)
            border = np.ascontiguousarray(border[:: 1 + len(border) // 64])
            hull = max(cv2.contourArea(cv2.convexHull(border)), 1.0)
            self._convexities[shape] = cv2.contourArea(border) / hull
        return self._convexities[shape]


# One mark's layers by name. Stages that run in one process share them, and so read each once.
Layers = dict[str, Layer]
