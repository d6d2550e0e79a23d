"""Gestalt grouping: which sibling shapes a viewer takes for one element of the mark.

Sets of siblings are bit masks here, and boxes are rows of left, top, right and bottom.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .edges import Edges

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Matrix = NDArray[np.float64]

MAX_SIBLINGS = 48
GROUPS = 3
_MAX_POINTS = 400
# Gaps under this share of the whole's extent all look like touching.
_GAP_FLOOR = 0.012
# What comes first stands out with a narrower alley than the rest.
_LEADING = 0.7
# A mark this many times as wide as it is tall is a line of lettering, whose initial is an element.
_LINE, _INITIAL = 2.0, 0.8
_MIDDLE = 0.6  # the salience left to a group in the middle of such a line
_SUPERSET = 0.7  # and to a better group with something added


def groups(edges: Edges, siblings: list[int]) -> list[tuple[float, list[int]]]:
    """The subsets of `siblings` that stand out most, each with its salience from 0 to 1.

    Two cues propose them: proximity, by single linkage on the gaps, and a clear alley across the
    mark, as between a device and its words.
    """
    siblings = siblings[:MAX_SIBLINGS]
    if len(siblings) < 2:
        return []
    xs, ys, begins = _sample(edges.points, edges.starts, np.array(siblings))
    boxes = _boxes(xs, ys, begins)
    sets, gaps = np.zeros(6 * len(siblings), np.int64), np.zeros((6 * len(siblings), 2))
    count = _by_alleys(boxes, sets, gaps, _by_proximity(xs, ys, begins, sets, gaps))
    saliences = _saliences(boxes, sets[: count + 1], gaps)
    ranked = sorted(zip(saliences.tolist(), sets.tolist(), strict=False), reverse=True)
    best: dict[int, float] = {}
    for salience, members in ranked[:16]:
        if members and members not in best:
            grown = any(members & other == other for other in best)
            best[members] = salience * (_SUPERSET if grown else 1)
    return [
        (best[members], [shape for bit, shape in enumerate(siblings) if members >> bit & 1])
        for members in sorted(best, key=best.__getitem__, reverse=True)[:GROUPS]
    ]


@kernel
def _sample(
    points: Floats, starts: Integers, siblings: Integers
) -> tuple[Floats, Floats, Integers]:
    """A few hundred of the siblings' edge points: x, y, and where each sibling's begin."""
    total = 0
    for shape in siblings:
        total += starts[shape + 1] - starts[shape]
    stride = 1 + total // _MAX_POINTS
    xs = np.empty(total // stride + len(siblings), np.float32)
    ys = np.empty(len(xs), np.float32)
    begins = np.zeros(len(siblings) + 1, np.int64)
    count = 0
    for number in range(len(siblings)):
        for point in range(starts[siblings[number]], starts[siblings[number] + 1], stride):
            xs[count], ys[count] = points[point, 0], points[point, 1]
            count += 1
        begins[number + 1] = count
    return xs, ys, begins


@kernel
def _boxes(xs: Floats, ys: Floats, begins: Integers) -> Matrix:
    """Each sibling's box and last the whole's, on the picture's axes unless the mark is turned."""
    count = len(begins) - 1
    boxes = np.zeros((count + 1, 4))
    best_angle, least = 0.0, 1e30
    for trial in range(32):
        angle = (
            best_angle
            if trial == 31
            else math.radians(3.0 * trial if trial < 16 else 3.0 * trial - 93)
        )
        cos, sin = math.cos(angle), math.sin(angle)
        for box in range(0 if trial == 31 else count, count + 1):
            left = top = 1e30
            right = bottom = -1e30
            for point in range(begins[box] if box < count else 0, begins[min(box + 1, count)]):
                u, v = xs[point] * cos + ys[point] * sin, ys[point] * cos - xs[point] * sin
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
            boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3] = left, top, right, bottom
        area = (boxes[count, 2] - boxes[count, 0]) * (boxes[count, 3] - boxes[count, 1])
        if area < least:
            best_angle, least = angle, area * (1.0 if trial else 0.8)
    return boxes


@kernel
def _by_proximity(xs: Floats, ys: Floats, begins: Integers, sets: Integers, gaps: Matrix) -> int:
    """List each cluster of the dendrogram, with its widest inner gap and its gap to the rest."""
    count = len(begins) - 1
    between = np.zeros((count, count))
    nearest = np.empty(len(xs), np.float32)
    for a in range(1, count):
        nearest[:] = 1e12
        for point in range(begins[a], begins[a + 1]):
            x, y = xs[point], ys[point]
            for other in range(begins[a]):
                squared = (xs[other] - x) * (xs[other] - x) + (ys[other] - y) * (ys[other] - y)
                nearest[other] = squared if squared < nearest[other] else nearest[other]
        for b in range(a):
            least = 1e12
            for other in range(begins[b], begins[b + 1]):
                least = min(least, nearest[other])
            between[a, b] = math.sqrt(least)
    clusters, inner = np.zeros(count, np.int64), np.zeros(count)
    for a in range(count):
        clusters[a] = 1 << a
    for merge in range(count - 1):
        gap, first, second = 1e30, 0, 0
        for a in range(count):
            for b in range(a):
                if clusters[a] != clusters[b] and between[a, b] < gap:
                    gap, first, second = between[a, b], a, b
        if merge == 0:
            inner[:] = gap  # a lone shape is measured against the narrowest gap
        for side in range(2):
            member, row = second if side else first, 2 * merge + side
            sets[row], gaps[row, 0], gaps[row, 1] = clusters[member], inner[member], gap
        merged = clusters[first] | clusters[second]
        for a in range(count):
            if merged >> a & 1:
                clusters[a], inner[a] = merged, gap
    return 2 * (count - 1)


@kernel
def _by_alleys(boxes: Matrix, sets: Integers, gaps: Matrix, row: int) -> int:
    """List, from `row` on, both sides of each empty alley, with their own alleys' width and its."""
    count = len(boxes) - 1
    before, widths = np.zeros(count, np.int64), np.zeros(count)
    for axis in range(2):
        alleys, passed, reach = 0, 0, 0.0
        for _ in range(count):
            first = -1
            for a in range(count):
                if not passed >> a & 1 and (first < 0 or boxes[a, axis] < boxes[first, axis]):
                    first = a
            if passed and boxes[first, axis] > reach - 1:
                before[alleys], widths[alleys] = passed, boxes[first, axis] - reach + 1
                alleys += 1
            reach = max(reach, boxes[first, axis + 2]) if passed else boxes[first, axis + 2]
            passed |= 1 << first
        for alley in range(alleys):
            usual, left, right = widths[alley] / 2 if alleys == 1 else 0.0, 0.0, 0.0
            for other in range(alleys):
                if other != alley:
                    # The geometric mean, since one wide alley must not make the usual one wide.
                    usual += math.log(widths[other] + 1) / (alleys - 1)
                    left = max(left, widths[other] if other < alley else 0.0)
                    right = max(right, widths[other] if other > alley else 0.0)
            usual = usual if alleys == 1 else math.exp(usual) - 1
            sets[row], sets[row + 1] = before[alley], passed & ~before[alley]
            gaps[row, 0] = (left + usual) / 2 if left else usual * _LEADING
            gaps[row + 1, 0] = (right + usual) / 2 if right else usual
            gaps[row, 1] = gaps[row + 1, 1] = widths[alley]
            row += 2
    return row


@kernel
def _saliences(boxes: Matrix, sets: Integers, gaps: Matrix) -> Matrix:
    """A device is set apart, not tiny, not nearly everything, compact, and larger than a letter.

    The last of `sets` is filled here, with the initial of a line of lettering.
    """
    count = len(boxes) - 1
    width, height = boxes[count, 2] - boxes[count, 0] + 1, boxes[count, 3] - boxes[count, 1] + 1
    floor, axis = _GAP_FLOOR * max(width, height), 0 if width > height else 1
    line = max(width, height) > _LINE * min(width, height) and count > 2
    first = 0
    for a in range(count):
        first = a if boxes[a, axis] < boxes[first, axis] else first
    for a in range(count if line else 0):
        if boxes[a, axis] + boxes[a, axis + 2] <= 2 * boxes[first, axis + 2]:
            sets[-1] |= 1 << a
    saliences = np.zeros(len(sets))
    for row in range(len(sets)):
        if sets[row] == 0 or sets[row] == (1 << count) - 1:
            continue
        left = top = 1e30
        right = bottom = -1e30
        others, weight = 0.0, 0.0
        for a in range(count):
            if sets[row] >> a & 1:
                left, top = min(left, boxes[a, 0]), min(top, boxes[a, 1])
                right, bottom = max(right, boxes[a, 2]), max(bottom, boxes[a, 3])
            else:
                side = max(boxes[a, 2] - boxes[a, 0], boxes[a, 3] - boxes[a, 1]) + 1
                others, weight = others + side * side, weight + side
        short, long = min(right - left, bottom - top) + 1, max(right - left, bottom - top) + 1
        apart = (gaps[row, 1] + floor) / (gaps[row, 0] + gaps[row, 1] + 2 * floor) / 0.75
        apart = min(1.0, apart) * min(1.0, long * weight / others / 1.3) ** 0.5
        low, high = (top, bottom) if axis else (left, right)
        if row == len(sets) - 1:
            apart = _INITIAL
        elif line and low > boxes[count, axis] + floor and high < boxes[count, axis + 2] - floor:
            apart *= _MIDDLE
        saliences[row] = (
            apart
            * min(1.0, 1.5 * long / min(width, height)) ** 0.5
            * min(1.0, 4 * (1.02 - short * long / (width * height))) ** 0.7
            * min(1.0, 1.4 * short / long) ** 0.4
        )
    return saliences
