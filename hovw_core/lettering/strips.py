"""A line's band of a mask, straightened and scaled for the network."""

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .alphabet import STRIP_HEIGHT

Pixels = NDArray[np.uint8]

_STROKE_PITCH = 7.6  # pixels of a strip from one upright stroke to the next
_EVENING = 0.75  # how far wide and narrow type are brought to that pitch
_STRETCH = 0.35, 1.8
# Of the most strokes that any row crosses: the rows of the letters' bodies, and of their stems.
_BODY, _STEMS = 0.45, 0.15


def strip_width(band: Pixels) -> float:
    """The width that gives the letters of a two-level `band` about the same room in any type."""
    height, width = band.shape
    rows = band[height // 3 : height - height // 4 : max(1, height // 10)]
    strokes = np.count_nonzero(rows[:, 1:] != rows[:, :-1]) / (2 * len(rows))
    natural = width * STRIP_HEIGHT / height
    stretch = (_STROKE_PITCH * (strokes + 1) / natural) ** _EVENING
    return float(natural * min(max(stretch, _STRETCH[0]), _STRETCH[1]))


@kernel
def busiest_rows(strip: Pixels) -> tuple[int, int]:
    """The first and the end row of what crosses most strokes, with its stems and tails."""
    height, width = strip.shape
    strokes, peak = np.zeros(height), 0
    for row in range(height):
        for column in range(1, width):
            strokes[row] += abs(float(strip[row, column]) - float(strip[row, column - 1])) / 510
        peak = row if strokes[row] > strokes[peak] else peak
    top, bottom, reach = peak, peak + 1, height
    for least in (_BODY, _STEMS):
        highest, lowest = max(0, top - reach), min(height, bottom + reach)
        while top > highest and strokes[top - 1] > least * strokes[peak]:
            top -= 1
        while bottom < lowest and strokes[bottom] > least * strokes[peak]:
            bottom += 1
        reach = (bottom - top) // 3
    return top, bottom
