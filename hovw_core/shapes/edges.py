"""Smooth edges from pixel borders."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..jit import kernel
from .borders import Shapes

# No picture of a mark comes near this; it bounds the work that a made-up record can ask for.
MAX_BORDER_PIXELS = 4_000_000
_SMOOTHING = np.array([1, 4, 9, 13, 15, 13, 9, 4, 1], np.float32) / 69


class Edges(NamedTuple):
    """Closed polygons along the true edges of a layer's shapes, with sides of about 2 pixels."""

    points: NDArray[np.float32]  # (P, 2)
    starts: NDArray[np.int64]  # (n + 1,)

    def of(self, shape: int) -> NDArray[np.float32]:
        return self.points[self.starts[shape] : self.starts[shape + 1]]


def smooth_edges(shapes: Shapes) -> Edges:
    points, starts = _smooth(shapes.points, shapes.starts)
    if not len(points):
        raise BadRecordError(f"the shapes' borders are over {MAX_BORDER_PIXELS:,} pixels long")
    return Edges(points, starts)


@kernel
def _smooth(
    corners: NDArray[np.int32], starts: NDArray[np.int32]
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    count = len(starts) - 1
    lengths = np.zeros(count, np.int64)
    begins = np.zeros(count + 1, np.int64)
    longest = 1
    for shape in range(count):
        last = starts[shape + 1] - 1
        for corner in range(starts[shape], starts[shape + 1]):
            dx, dy = corners[corner, 0] - corners[last, 0], corners[corner, 1] - corners[last, 1]
            lengths[shape] += max(abs(dx), abs(dy), 1)
            last = corner
        longest = max(longest, lengths[shape])
        begins[shape + 1] = begins[shape] + max(4, lengths[shape] // 2)
    if 2 * begins[count] > MAX_BORDER_PIXELS:
        return np.empty((0, 2), np.float32), begins
    points = np.empty((begins[count], 2), np.float32)
    reach = len(_SMOOTHING) // 2
    chain = np.empty((longest + 2 * reach + 2, 2), np.float32)
    for shape in range(count):
        length, at = lengths[shape], reach + 1
        last = starts[shape + 1] - 1
        for corner in range(starts[shape], starts[shape + 1]):
            dx, dy = corners[corner, 0] - corners[last, 0], corners[corner, 1] - corners[last, 1]
            steps = max(abs(dx), abs(dy), 1)
            for step in range(steps):
                chain[at, 0] = corners[last, 0] + dx * step / steps
                chain[at, 1] = corners[last, 1] + dy * step / steps
                at += 1
            last = corner
        for pad in range(reach + 1):
            for axis in range(2):
                chain[reach - pad, axis] = chain[reach + length - pad % length, axis]
                chain[reach + 1 + length + pad, axis] = chain[reach + 1 + pad % length, axis]
        kept = begins[shape + 1] - begins[shape]
        for number in range(kept):
            at = number * length // kept + 1
            x = y = dx_smooth = dy_smooth = 0.0
            for tap in range(len(_SMOOTHING)):
                x += _SMOOTHING[tap] * chain[at + tap, 0]
                y += _SMOOTHING[tap] * chain[at + tap, 1]
                dx_smooth += _SMOOTHING[tap] * (chain[at + tap + 1, 0] - chain[at + tap - 1, 0])
                dy_smooth += _SMOOTHING[tap] * (chain[at + tap + 1, 1] - chain[at + tap - 1, 1])
            half = 0.5 / max(np.sqrt(dx_smooth**2 + dy_smooth**2), 1e-6)
            points[begins[shape] + number, 0] = x + 0.5 - dy_smooth * half
            points[begins[shape] + number, 1] = y + 0.5 + dx_smooth * half
    return points, begins
