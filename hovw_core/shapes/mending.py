"""Drawing a device on through the words that are written across it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..lettering.lines import Line, text_of
from ..runtime.jit import kernel
from .layer import Layer

Mask = NDArray[np.uint8]

MENDED = "mended"
# In line heights: how far a halo or a band may reach beyond the letters, up or down and sideways.
_REACH, _SIDE = 0.5, 0.35
_FEWEST_LETTERS = 3
_CARD = 0.95  # the convexity from which a ground is a mere card
_RESUMED = 0.85  # the device resumes in the first row with this share of the most ink within reach


def mended(mask: Mask, ink: Layer, lines: Sequence[Line]) -> list[tuple[str, Mask]]:
    """The layer "mended", if a device meets the first of these lines from above and from below."""
    if not lines or "outline" in lines[0] or len(text_of(lines[0])) < _FEWEST_LETTERS:
        return []
    left, top, right, bottom = (int(side) for side in lines[0]["box"])
    reach, side = 2 + round(_REACH * (bottom - top)), round(_SIDE * (bottom - top))
    if not reach <= top < bottom <= len(mask) - reach:
        return []
    start, stop = max(left - side, 0), max(right + side, 0)
    if any(
        x0 < stop and x1 > start and y0 < bottom + reach and y1 > top - reach
        for x0, y0, x1, y1 in (line["box"] for line in lines[1:])
    ):
        return []
    above = _resumed(mask[top - reach : top - 1, start:stop][::-1])
    below = _resumed(mask[bottom + 1 : bottom + reach, start:stop])
    if above is None or below is None:
        return []
    first, last = top - 2 - above, bottom + 1 + below
    ends = mask[[first, last], start:stop]
    # Not for words on a plain ground, within a ring, or between two things that do not meet.
    on_card = ends.all() and ink.convexity(0) > _CARD
    if on_card or not ends[:, reach + side : -reach - side].all(axis=0).any():
        return []
    whole = mask.copy()
    _blend(whole, first, last, start, start + ends.shape[1])
    return [(MENDED, whole)]


def _resumed(rows: Mask) -> int | None:
    ink = rows.sum(axis=1).tolist()
    least = _RESUMED * max(ink)
    return next((row for row, count in enumerate(ink) if count > least), None)


@kernel
def _blend(mask: Mask, first: int, last: int, start: int, stop: int) -> None:
    """Between two rows, move each border evenly from its place in one to that in the other."""
    count = stop - start
    depths = np.empty((2, count), np.float32)  # to the other colour, and negative off the ink
    for end in range(2):
        row, depth = mask[last if end else first, start:stop], depths[end]
        depth[0] = count
        for x in range(1, count):
            depth[x] = depth[x - 1] + 1 if row[x] == row[x - 1] else 0.5
        for x in range(count - 2, -1, -1):
            depth[x] = min(depth[x], depth[x + 1] + 1 if row[x] == row[x + 1] else 0.5)
        for x in range(count):
            depth[x] *= 1 if row[x] else -1
    for y in range(first + 1, last):
        share = (y - first) / (last - first)
        for x in range(count):
            mask[y, start + x] = (1 - share) * depths[0, x] + share * depths[1, x] > 0
