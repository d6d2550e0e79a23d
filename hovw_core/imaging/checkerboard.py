"""The grey checkerboard that stands for transparency, when it was saved with the mark."""

from functools import reduce

import cv2
import numpy as np

from .picture import Pixels, to_grey
from .threshold import above, square

_STEPS = range(7, 111)  # between the two greys; a chequered flag has more
_LEAST_CELLS = 7  # along a side
_TINT = 16  # the most by which a grey's channels differ
_SLACK = 8  # levels of JPEG noise


def without_checkerboard(pixels: Pixels, edge: Pixels) -> tuple[Pixels, int] | None:
    """`pixels` on the lighter of the board's greys, and that grey; None if there is no board.

    `edge` has samples from all round the picture.
    """
    levels = np.sort(edge[np.ptp(edge, axis=1) <= _TINT, 0])
    if len(levels) < 0.6 * len(edge) or min(pixels.shape[:2]) < 4 * _LEAST_CELLS:
        return None
    dark, light = int(levels[len(levels) // 4]), int(levels[len(levels) * 4 // 5])
    if light - dark not in _STEPS:
        return None
    cover = _cover(pixels, dark, light)
    if cover is None:
        return None
    cover = cover if pixels.ndim == 2 else cv2.merge([cover] * 3)
    kept = cv2.multiply(pixels, cover, scale=1 / 255)
    return cv2.addWeighted(kept, 1, cover, -light / 255, light, dst=kept), light


def _cover(pixels: Pixels, dark: int, light: int) -> Pixels | None:
    """(h, w): how much of each pixel is the mark's, to 255; None if these greys make no board."""
    grey = to_grey(pixels)
    cell = _cell_size(grey, (dark + light) / 2)
    if not cell:
        return None
    apart = _distance(pixels, np.clip(grey, dark, light))
    on_board = above(apart, 2 * _SLACK) ^ 1
    if not _alternates(above(grey, (dark + light) / 2), on_board, cell):
        return None
    gain = 255 / max(32, light - dark)
    cover = cv2.addWeighted(apart, gain, apart, 0, -gain * _SLACK, dst=apart)
    # A grey part of the mark has the board's colour, but is broader than its cells.
    shaded = on_board & (above(grey, light - (light - dark) / 3) ^ 1)
    broad = square(round(0.6 * cell) * 2 + 3)
    cover[cv2.dilate(cv2.erode(shaded, broad, borderValue=(0,)), broad) > 0] = 255
    return cover


def _distance(pixels: Pixels, grey: Pixels) -> Pixels:
    """(h, w): the largest in any channel. They are taken in turn, as a picture may be huge."""
    planes = (cv2.extractChannel(pixels, n) for n in range(pixels.size // grey.size))
    return reduce(cv2.max, (cv2.absdiff(plane, grey) for plane in planes))


def _cell_size(grey: Pixels, middle: float) -> int:
    """The length of the even steps along both a level and an upright side, or 0."""
    sizes = []
    for plane in (grey, grey.T):
        best, size = 0.5 * plane.shape[1], 0.0
        for line in plane[[1, 3, -2, -4]] > middle:  # one may run between two rows of cells
            runs = np.diff(np.flatnonzero(line[1:] != line[:-1]))
            if len(runs) >= _LEAST_CELLS - 2:
                even = runs[np.abs(runs - np.median(runs)) <= 1 + np.median(runs) / 10]
                if even.sum() > best:
                    best, size = even.sum(), even.mean()
        if size < 2.5:
            return 0
        sizes.append(size)
    return round(sizes[0]) if abs(sizes[0] - sizes[1]) < 0.15 * sizes[0] else 0


def _alternates(is_light: Pixels, on_board: Pixels, cell: int) -> bool:
    """Whether a step of one cell, across or down, leads to the other grey."""
    for here, there in (np.s_[:-cell, cell:], (np.s_[:, :-cell], np.s_[:, cell:])):
        both = on_board[here] & on_board[there]
        changed = both & (is_light[here] ^ is_light[there])
        if np.count_nonzero(changed) <= 0.6 * np.count_nonzero(both):
            return False
    return True
