"""Objects and holes with their nesting, as records hold them."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from operator import index
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..imaging.contours import AREA, BEGIN, END, HOLE, PARENT, Contours
from ..runtime.jit import kernel

# No picture of a mark comes near this; it bounds the work that a made-up record can ask for.
MAX_BORDER_PIXELS = 8_000_000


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

    def first(self, count: int) -> "Shapes":
        rest = (field[:count] for field in self[2:])
        return Shapes(self.points, self.starts[: count + 1], *rest)  # type: ignore[arg-type]

    def entries(self) -> list[dict[str, Any]]:
        """As a record holds them."""
        points, spans = self.points.reshape(-1), pairwise(self.starts.tolist())
        rows = zip(self.parent.tolist(), self.hole.tolist(), self.area.tolist(), spans, strict=True)
        return [
            {"parent": parent, "hole": hole, "area": int(area), "points": points[2 * a : 2 * b]}
            for parent, hole, area, (a, b) in rows
        ]

    def lengths(self) -> NDArray[np.int64]:
        """(n,) the steps from pixel to pixel round each border: at least one a corner."""
        lengths = np.zeros(len(self.parent), np.int64)
        if _count_steps(self.points, self.starts, lengths) > MAX_BORDER_PIXELS:
            raise BadRecordError(
                f"the shapes' borders are longer than {MAX_BORDER_PIXELS:,} pixels"
            )
        return lengths


@kernel
def _count_steps(
    corners: NDArray[np.int32], starts: NDArray[np.int32], lengths: NDArray[np.int64]
) -> int:
    total = 0
    for shape in range(len(lengths)):
        border, length = corners[starts[shape] : starts[shape + 1]], 0
        x, y = border[-1, 0], border[-1, 1]
        for corner in range(len(border)):
            length += max(abs(border[corner, 0] - x), abs(border[corner, 1] - y), 1)
            x, y = border[corner, 0], border[corner, 1]
        lengths[shape] = length
        total += length
    return total


def trace(
    mask: NDArray[np.uint8], min_area: float, max_shapes: int
) -> tuple[list[dict[str, Any]], int]:
    shapes, left_out = largest_shapes(Contours.of(mask), min_area, max_shapes)
    return shapes.entries(), left_out


def largest_shapes(
    contours: Contours, min_area: float, max_shapes: int, filled: bool = False
) -> tuple[Shapes, int]:
    """The shapes of a mask, and how many were left out over `max_shapes`.

    `min_area` is a fraction of the area that all outermost objects enclose. A shape always
    encloses more than its children, so keeping the largest keeps every ancestor too. If they are
    taken as `filled`, only the outermost are kept.
    """
    measures = contours.measures
    order = (-2 * measures[:, AREA] - measures[:, HOLE]).argsort(kind="stable")
    *fields, left_out = _largest(
        contours.corners, measures, order, float(min_area), max_shapes, filled
    )
    return Shapes(*fields), left_out


@kernel
def _largest(
    corners: NDArray[np.int32],
    measures: NDArray[np.int64],
    order: NDArray[np.int64],
    min_area: float,
    max_shapes: int,
    filled: bool,
) -> tuple[Any, Any, Any, Any, Any, int]:
    enclosed = wanted = count = 0
    for row in measures:
        enclosed += row[AREA] if row[PARENT] < 0 else 0
    for row in measures:
        wanted += row[AREA] >= min_area * enclosed
    wanted = wanted or len(order)
    most = min(wanted, max_shapes)
    points, starts = np.empty((len(corners), 2), np.int32), np.zeros(most + 1, np.int32)
    parent, hole, area = np.empty(most, np.int32), np.empty(most, np.bool_), np.empty(most)
    numbers = np.zeros(len(order) + 1, np.int64)  # from 1; the last is the background's
    for shape in order[:most]:
        row, at = measures[shape], starts[count]
        if row[PARENT] < 0 or (numbers[row[PARENT]] and not filled):
            for corner in range(row[BEGIN], row[END]):
                points[at, 0], points[at, 1] = corners[corner, 0], corners[corner, 1]
                at += 1
            parent[count], hole[count], area[count] = numbers[row[PARENT]] - 1, row[HOLE], row[AREA]
            count += 1
            numbers[shape], starts[count] = count, at
    starts = starts[: count + 1]
    return points[: starts[-1]], starts, parent[:count], hole[:count], area[:count], wanted - count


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
