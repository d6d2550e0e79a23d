"""Objects and holes with their nesting, by Suzuki and Abe's border following."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import index
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError


class Shapes(NamedTuple):
    """The borders of one layer, parents before children and larger siblings first.

    A border runs through the centres of ink pixels, for holes too, with the ink on its left on
    the screen. The true edge therefore lies half a pixel to its right.
    """

    points: NDArray[np.int32]  # (P, 2) x, y of every border's corners, end to end
    starts: NDArray[np.int32]  # (n + 1,) where each border begins in `points`
    parent: NDArray[np.int32]  # (n,) the enclosing shape, or -1 for the background
    hole: NDArray[np.bool_]  # (n,)
    area: NDArray[np.float64]  # (n,) pixels enclosed, nested shapes included

    def border(self, shape: int) -> NDArray[np.int32]:
        return self.points[self.starts[shape] : self.starts[shape + 1]]


def trace(
    mask: NDArray[np.uint8], min_area: float, max_shapes: int
) -> tuple[list[dict[str, Any]], int]:
    """The shapes of `mask` as record entries, and how many were left out over `max_shapes`.

    `min_area` is a fraction of the area that all outermost objects enclose. A shape always
    encloses more than its children, so keeping the largest keeps every ancestor too.
    """
    # RETR_TREE slows down quadratically on thousands of specks; callers despeckle first.
    borders, links = cv2.findContours(mask, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    if not borders:
        return [], 0
    parents = links[0, :, 3]
    sizes = np.fromiter(map(len, borders), np.intp, len(borders))
    starts = np.cumsum(sizes) - sizes
    points = np.concatenate(borders)[:, 0].astype(np.int64)
    following = np.arange(1, len(points) + 1)
    following[starts + sizes - 1] = starts
    steps = points[following] - points
    twice_area = np.add.reduceat(points[:, 0] * steps[:, 1] - points[:, 1] * steps[:, 0], starts)
    pixels = np.add.reduceat(np.maximum(np.abs(steps[:, 0]), np.abs(steps[:, 1])), starts)
    holes = twice_area > 0
    # Pick's theorem: an object owns the pixels on its border and a hole does not.
    areas = (np.abs(twice_area) + np.where(holes, -pixels, pixels)) // 2 + 1
    order = np.lexsort((starts, ~holes, -areas))
    wanted = order[areas[order] >= min_area * areas[parents < 0].sum()]
    if not len(wanted):
        wanted = order
    numbers = {-1: -1}
    entries: list[dict[str, Any]] = []
    for shape in wanted[:max_shapes].tolist():
        parent = numbers.get(int(parents[shape]))
        if parent is None:
            continue
        numbers[shape] = len(entries)
        entries.append(
            {
                "parent": parent,
                "hole": bool(holes[shape]),
                "area": int(areas[shape]),
                "points": borders[shape].reshape(-1),
            }
        )
    return entries, len(wanted) - len(entries)


def read_shapes(entries: Sequence[Mapping[str, Any]]) -> Shapes:
    """Record entries as arrays, checked so that compiled code may trust them."""
    try:
        borders = [np.asarray(entry["points"], np.int32).reshape(-1, 2) for entry in entries]
        parents = [index(entry["parent"]) for entry in entries]
        areas = [float(entry["area"]) for entry in entries]
        shapes = Shapes(
            np.concatenate(borders),
            np.array([0, *accumulate(map(len, borders))], np.int32),
            np.array(parents, np.int32),
            np.array([bool(entry["hole"]) for entry in entries]),
            np.array(areas),
        )
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise BadRecordError(f"malformed shapes ({error}); run hovw-shapes again") from error
    if not (
        all(map(len, borders))
        and all(-1 <= parent < shape for shape, parent in enumerate(parents))
        and all(0 < area < 1e18 for area in areas)
        and shapes.points.view(np.uint32).max() < 2**15  # and so not negative
    ):
        raise BadRecordError(
            "each shape needs points within the layer, an area, and its parent before it; "
            "run hovw-shapes again"
        )
    return shapes
