"""A line's band of a mask, straightened and scaled for the network."""

import numpy as np
from numpy.typing import NDArray

from .alphabet import STRIP_HEIGHT

Pixels = NDArray[np.uint8]

_STROKE_PITCH = 7.6  # pixels of a strip from one upright stroke to the next
_EVENING = 0.75  # how far wide and narrow type are brought to that pitch
_STRETCH = 0.35, 1.8


def strip_width(band: Pixels) -> float:
    """The width that gives the letters of a two-level `band` about the same room in any type."""
    height, width = band.shape
    rows = band[height // 3 : height - height // 4 : max(1, height // 10)]
    strokes = np.count_nonzero(rows[:, 1:] != rows[:, :-1]) / (2 * len(rows))
    natural = width * STRIP_HEIGHT / height
    stretch = (_STROKE_PITCH * (strokes + 1) / natural) ** _EVENING
    return float(natural * min(max(stretch, _STRETCH[0]), _STRETCH[1]))
