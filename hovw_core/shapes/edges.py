"""Smooth edges from pixel borders."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .borders import Shapes

_SMOOTHING = np.array([1, 4, 9, 13, 15, 13, 9, 4, 1], np.float32) / 69
_HALF = np.float32(0.5)
_PAD = len(_SMOOTHING) // 2 + 1  # pixels that a point and its direction need on either side


class Edges(NamedTuple):
    """Closed polygons along the true edges of a layer's shapes, with sides of about 2 pixels."""

    points: NDArray[np.float32]  # (P, 2)
    starts: NDArray[np.int64]  # (n + 1,)
    boxes: NDArray[np.float32]  # (n, 4) left, top, right and bottom

    def of(self, shape: int) -> NDArray[np.float32]:
        return self.points[self.starts[shape] : self.starts[shape + 1]]


def smooth_edges(shapes: Shapes) -> Edges:
    lengths = shapes.lengths().tolist()
    starts = [0, *accumulate(max(4, length // 2) for length in lengths)]
    edges = Edges(
        np.empty((starts[-1], 2), np.float32),
        np.array(starts),
        np.empty((len(lengths), 4), np.float32),
    )
    work = np.empty((4, max(lengths) + 2 * _PAD), np.float32)
    _smooth(shapes.points, shapes.starts, work, *edges)
    return edges


@kernel
def _smooth(
    corners: NDArray[np.int32],
    corner_starts: NDArray[np.int32],
    work: NDArray[np.float32],
    points: NDArray[np.float32],
    starts: NDArray[np.int64],
    boxes: NDArray[np.float32],
) -> None:
    """Walk each border pixel by pixel, blur it, and move every other pixel out to the edge."""
    raw_x, raw_y, xs, ys = work[0], work[1], work[2], work[3]
    for shape in range(len(boxes)):
        border, length = corners[corner_starts[shape] : corner_starts[shape + 1]], 0
        x, y = border[-1, 0], border[-1, 1]
        for corner in range(len(border)):
            dx, dy = border[corner, 0] - x, border[corner, 1] - y
            steps = max(abs(dx), abs(dy), 1)
            for step in range(steps):
                raw_x[_PAD + length] = x + dx / steps * step
                raw_y[_PAD + length] = y + dy / steps * step
                length += 1
            x, y = border[corner, 0], border[corner, 1]
        for axis in range(2):
            raw, blurred = work[axis], work[axis + 2]
            for pad in range(_PAD):
                raw[_PAD - 1 - pad] = raw[_PAD - 1 - pad + length]
                raw[_PAD + length + pad] = raw[_PAD + pad]
            for at in range(length + 2):
                total = np.float32(0)
                for tap in range(len(_SMOOTHING)):
                    total += _SMOOTHING[tap] * (raw[at + tap] - raw[at])
                blurred[at] = raw[at] + total
        edge = points[starts[shape] : starts[shape + 1]]
        left = top = np.float32(1e30)
        right = bottom = -left
        for number in range(len(edge)):
            at = number * length // len(edge)
            along_x, along_y = xs[at + 2] - xs[at], ys[at + 2] - ys[at]
            half = _HALF / max(np.sqrt(along_x * along_x + along_y * along_y), np.float32(1e-6))
            u, v = xs[at + 1] + _HALF - along_y * half, ys[at + 1] + _HALF + along_x * half
            edge[number, 0], edge[number, 1] = u, v
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
        boxes[shape, 0], boxes[shape, 1], boxes[shape, 2], boxes[shape, 3] = (
            left,
            top,
            right,
            bottom,
        )
