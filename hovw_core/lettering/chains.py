"""Gestalt similarity: shapes of about one size, one after another, may be a line of lettering."""

import math

import numpy as np
from numpy.typing import NDArray

from ..imaging.contours import BOTTOM, LEFT, PARENT, RIGHT, TOP
from ..runtime.jit import kernel

Integers = NDArray[np.int64]

_TALLER = 2.2  # a letter with a stem or a tail, beside one without
_GAP, _SPACED_GAP = 1.3, 3.0  # in heights; the second between shapes that line up exactly
_STRAIGHT = -0.75  # the greatest cosine of the angle at a link of a chain that is not level


@kernel
def chains(pieces: Integers, level: bool) -> tuple[Integers, Integers]:
    """Rows of `pieces`, chain after chain, and where each chain begins.

    The cheapest links are made first. A piece has at most two, which go opposite ways.
    """
    count = len(pieces)
    costs, ends, found = np.empty(8 * count), np.empty((8 * count, 2), np.int64), 0
    for a in range(count):
        for b in range(a):
            if pieces[a, PARENT] == pieces[b, PARENT] and found < len(costs):
                cost = _beside(pieces[a], pieces[b]) if level else _near(pieces[a], pieces[b])
                if cost < math.inf:
                    costs[found], ends[found, 0], ends[found, 1] = cost, a, b
                    found += 1
    linked = np.full((count, 2), -1)
    far_end = np.arange(count)
    for _ in range(found):
        link = 0
        for other in range(found):
            link = other if costs[other] < costs[link] else link
        a, b, costs[link] = ends[link, 0], ends[link, 1], math.inf
        if (
            far_end[a] != b
            and _continues(pieces, linked, a, b, level)
            and _continues(pieces, linked, b, a, level)
        ):
            linked[a, int(linked[a, 0] >= 0)], linked[b, int(linked[b, 0] >= 0)] = b, a
            first, last = far_end[a], far_end[b]
            far_end[first], far_end[last] = last, first
    order, starts, made = np.empty(count, np.int64), np.zeros(count + 1, np.int64), 0
    for first in range(count):
        last = far_end[first]
        if linked[first, 1] < 0 and (pieces[first, LEFT], first) <= (pieces[last, LEFT], last):
            at, before, here = starts[made], -1, first
            while here >= 0:
                order[at] = here
                at, before, here = at + 1, here, linked[here, int(linked[here, 0] == before)]
            made += 1
            starts[made] = at
    return order, starts[: made + 1]


@kernel
def _beside(a: Integers, b: Integers) -> float:
    """The cost of linking two letters of a level line."""
    short, tall = a[BOTTOM] - a[TOP], b[BOTTOM] - b[TOP]
    short, tall = min(short, tall), max(short, tall)
    shared = min(a[BOTTOM], b[BOTTOM]) - max(a[TOP], b[TOP])
    gap = max(a[LEFT], b[LEFT]) - min(a[RIGHT], b[RIGHT])
    above, below = abs(a[TOP] - b[TOP]) / short, abs(a[BOTTOM] - b[BOTTOM]) / short
    if (
        tall > (_TALLER if min(above, below) < 0.2 else 1.6) * short
        or shared < 0.55 * short
        or gap > (_SPACED_GAP * short if above + below < 0.15 else _GAP * (short + tall) / 2)
        or -gap > 0.8 * min(a[RIGHT] - a[LEFT], b[RIGHT] - b[LEFT]) + 0.1 * short
    ):
        return math.inf
    return float(max(gap, 0) / short + 0.3 * (above + below) + 0.5 * min(above, below))


@kernel
def _near(a: Integers, b: Integers) -> float:
    """The cost of linking two letters of a line that may run any way."""
    small = max(a[BOTTOM] - a[TOP], a[RIGHT] - a[LEFT])
    large = max(b[BOTTOM] - b[TOP], b[RIGHT] - b[LEFT])
    small, large = min(small, large), max(small, large)
    distance = math.hypot(*_step(a, b)) / (small + large) * 2
    if large > 1.7 * small or not 0.25 < distance < 1.9:
        return math.inf
    return float(distance + large / small)


@kernel
def _step(a: Integers, b: Integers) -> tuple[float, float]:
    return (
        (b[LEFT] + b[RIGHT] - a[LEFT] - a[RIGHT]) / 2,
        (b[TOP] + b[BOTTOM] - a[TOP] - a[BOTTOM]) / 2,
    )


@kernel
def _continues(pieces: Integers, linked: Integers, end: int, to: int, level: bool) -> bool:
    if linked[end, 0] < 0 or linked[end, 1] >= 0:
        return bool(linked[end, 0] < 0)
    back_x, back_y = _step(pieces[end], pieces[linked[end, 0]])
    x, y = _step(pieces[end], pieces[to])
    if level:
        return x * back_x < 0
    return x * back_x + y * back_y < _STRAIGHT * math.hypot(x, y) * math.hypot(back_x, back_y)
