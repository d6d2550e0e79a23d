"""The true edge of each shape: the sides that its pixels share with the other colour."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from ..shapes.borders import Shapes

# The eight neighbours are numbered anticlockwise on the screen, from the east.
_DIRECTION = np.array([[3, 2, 1], [4, 0, 0], [5, 6, 7]], np.int64)  # by [dy + 1, dx + 1]
_SIDE_X = np.array([1, 0, 0, 0, -1, 0, 0, 0], np.int64)
_SIDE_Y = np.array([0, 0, -1, 0, 0, 0, 1, 0], np.int64)


class Sides(NamedTuple):
    """The midpoints of the pixel sides round each shape, in order."""

    points: NDArray[np.float64]  # (E, 3) x, y, and +1 or -1 if the side faces east or west, else 0
    starts: NDArray[np.int64]  # (n + 1,) where each shape begins in `points`


def find_sides(shapes: Shapes) -> Sides:
    """Walk the borders. Unlike them, sides give a hole its true size and a hairline an area."""
    # A pixel has four sides. Memory that the walk does not reach is never touched.
    points = np.empty((4 * sum(shapes.lengths().tolist()), 3))
    starts = np.zeros(len(shapes.starts), np.int64)
    _walk(shapes.points, shapes.starts, points, starts)
    return Sides(points[: starts[-1]], starts)


@kernel
def _walk(
    corners: NDArray[np.int32],
    corner_starts: NDArray[np.int32],
    points: NDArray[np.float64],
    starts: NDArray[np.int64],
) -> None:
    count = 0
    for shape in range(len(starts) - 1):
        first, end = corner_starts[shape], corner_starts[shape + 1]
        x, y = int(corners[first, 0]), int(corners[first, 1])
        back, first_step = -1, -1
        corner = first
        while corner <= end:
            target = corner if corner < end else first
            dx, dy = corners[target, 0] - x, corners[target, 1] - y
            step_x, step_y = (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
            if dx != 0 or dy != 0:
                # Traced borders keep to eight directions; other polygons are followed closely.
                if abs(dx) > 2 * abs(dy):
                    step_y = 0
                elif abs(dy) > 2 * abs(dx):
                    step_x = 0
                step = _DIRECTION[step_y + 1, step_x + 1]
            else:
                corner += 1
                if corner <= end:
                    continue
                step = first_step  # closing the loop settles the first pixel's sides
            if back < 0 and step >= 0:
                first_step = step
            else:
                # Between the way in and the way out, the neighbours have the other colour.
                open_sides = (step - back - 1) & 7 if step >= 0 else 8
                for turn in range(open_sides):
                    side = (back + 1 + turn) & 7
                    if side & 1 == 0:
                        points[count, 0] = x + 0.5 * _SIDE_X[side]
                        points[count, 1] = y + 0.5 * _SIDE_Y[side]
                        points[count, 2] = _SIDE_X[side]
                        count += 1
            back = (step + 4) & 7
            x += step_x
            y += step_y
        starts[shape + 1] = count
