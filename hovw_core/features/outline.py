"""A silhouette's outline, and the elastic distance between two of them.

Each point is described by the heights of the others over its tangent (the height functions of
Wang, Bai, You, Liu and Latecki), which no turn or scale changes. Two outlines are then aligned
point to point, with room to slip, so that a limb may bend or be drawn longer.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel

POINTS = 64
# The other points are pooled into arcs, which are short near the point and long far from it.
_ARC_STARTS = np.array([1, 2, 3, 6, 10, 15, 20, 26, 32, 39, 45, 50, 55, 59, 62, 63])
_ARC_ENDS = POINTS + 1 - _ARC_STARTS[::-1]  # symmetric, so a mirror only reverses their order
HEIGHTS = len(_ARC_STARTS)
_BAND = 7  # points by which the alignment may slip either way
_STARTS = 2  # promising starting points that are aligned in full
_SLIP_COST = 0.05


def sample_outline(border: NDArray[np.float32], hole: bool) -> NDArray[np.uint8]:
    """(2, POINTS) x and y at even steps along a border, scaled to fill 0 to 255."""
    return _sample(border[::-1].copy() if hole else border)


@kernel
def _sample(border: NDArray[np.float32]) -> NDArray[np.uint8]:
    count = len(border)
    along = np.zeros(count + 1)
    left, top, right, bottom = border[0, 0], border[0, 1], border[0, 0], border[0, 1]
    mean_x = mean_y = 0.0
    for point in range(count):
        x, y = border[point, 0], border[point, 1]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        after = (point + 1) % count
        step = math.sqrt((border[after, 0] - x) ** 2 + (border[after, 1] - y) ** 2) + 1e-6
        along[point + 1] = along[point] + step
        mean_x, mean_y = mean_x + x * step, mean_y + y * step
    # Starting at the farthest point gives a turned copy the same samples.
    start, farthest = 0, 0.0
    for point in range(count):
        x, y = border[point, 0] - mean_x / along[count], border[point, 1] - mean_y / along[count]
        if x * x + y * y > farthest:
            start, farthest = point, x * x + y * y
    scale = 255 / max(right - left, bottom - top, 1e-3)
    outline = np.empty((2, POINTS), np.uint8)
    point = 0
    for number in range(POINTS):
        position = (along[start] + number * along[count] / POINTS) % along[count]
        point = 0 if position < along[point] else point
        while point < count - 1 and along[point + 1] < position:
            point += 1
        share = (position - along[point]) / (along[point + 1] - along[point])
        for axis in range(2):
            at = (1 - share) * border[point, axis] + share * border[(point + 1) % count, axis]
            outline[axis, number] = int((at - (top if axis else left)) * scale + 0.5)
    return outline


@kernel
def heights(outlines: NDArray[np.uint8]) -> NDArray[np.float32]:
    """(n, HEIGHTS, POINTS) for (n, 2, POINTS) outlines. Each row peaks at 1 / HEIGHTS."""
    result = np.empty((len(outlines), HEIGHTS, POINTS), np.float32)
    sums = np.zeros((2, 2 * POINTS + 1), np.float32)
    normals, row = np.empty((2, POINTS), np.float32), np.empty(POINTS, np.float32)
    for number in range(len(outlines)):
        xs, ys = outlines[number, 0], outlines[number, 1]
        for point in range(2 * POINTS):
            sums[0, point + 1] = sums[0, point] + xs[point % POINTS]
            sums[1, point + 1] = sums[1, point] + ys[point % POINTS]
        for point in range(POINTS):
            dx = np.float32(xs[(point + 1) % POINTS]) - np.float32(xs[point - 1])
            dy = np.float32(ys[(point + 1) % POINTS]) - np.float32(ys[point - 1])
            length = math.sqrt(dx * dx + dy * dy) + 1e-6
            normals[0, point], normals[1, point] = -dy / length, dx / length
        for arc in range(HEIGHTS):
            begin, end = np.uint64(_ARC_STARTS[arc]), np.uint64(_ARC_ENDS[arc])
            span, peak = np.float32(end - begin), np.float32(3)  # above the rounding of the points
            for point in range(POINTS):
                first, last = np.uint64(point) + begin, np.uint64(point) + end
                x = (sums[0, last] - sums[0, first]) / span - np.float32(xs[point])
                y = (sums[1, last] - sums[1, first]) / span - np.float32(ys[point])
                row[point] = x * normals[0, point] + y * normals[1, point]
            for point in range(POINTS):
                peak = max(peak, abs(row[point]))
            for point in range(POINTS):
                result[number, arc, point] = row[point] / (peak * np.float32(HEIGHTS))
    return result


@kernel
def elastic_distances(
    first: NDArray[np.float32], second: NDArray[np.float32], pairs: NDArray[np.int64]
) -> NDArray[np.float32]:
    """For each row (i, j) of `pairs`, the mean cost of aligning first[i], or its mirror image,
    with second[j]. Both are `heights`. Equal outlines give 0, and unrelated ones about 0.3."""
    distances = np.empty(len(pairs), np.float32)
    costs = np.empty((2, POINTS, 3 * POINTS), np.float32)
    own, row = np.empty(HEIGHTS, np.float32), np.empty(POINTS, np.float32)
    rigid = np.empty(2 * POINTS, np.float32)
    paths = np.full((2, 2 * _BAND + 4), 1e9, np.float32)
    for pair in range(len(pairs)):
        a, b = first[pairs[pair, 0]], second[pairs[pair, 1]]
        rigid[:] = 0
        for mirrored in range(2):
            for i in range(POINTS):
                for arc in range(HEIGHTS):
                    own[arc] = a[HEIGHTS - 1 - arc, POINTS - 1 - i] if mirrored else a[arc, i]
                for j in range(POINTS):
                    cost = np.float32(0)
                    for arc in range(HEIGHTS):
                        cost += abs(own[arc] - b[arc, j])
                    row[j] = cost
                tripled = costs[mirrored, i]  # so that no alignment need wrap around
                for j in range(POINTS):
                    tripled[j] = tripled[POINTS + j] = tripled[2 * POINTS + j] = row[j]
                shifted, totals = tripled[i:], rigid[mirrored * POINTS :]
                for shift in range(POINTS):
                    totals[shift] += shifted[shift]
        best = np.float32(1e9)
        for _ in range(2 * _STARTS):
            choice = 0
            for trial in range(2 * POINTS):
                choice = trial if rigid[trial] < rigid[choice] else choice
            mirrored, shift = choice // POINTS, choice % POINTS
            for near in range(-_BAND // 2, _BAND // 2 + 1):
                rigid[mirrored * POINTS + (shift + near) % POINTS] = 1e9
            paths[0, 1 : 2 * _BAND + 2] = 0
            for i in range(POINTS):
                band = costs[mirrored, i, (i + shift - _BAND) % POINTS :]
                before, now = paths[i & 1], paths[1 - (i & 1)]
                for slip in range(2 * _BAND + 1):
                    aside = min(before[slip], before[slip + 2]) + np.float32(_SLIP_COST)
                    now[slip + 1] = band[slip] + min(before[slip + 1], aside)
            for slip in range(2 * _BAND + 1):
                best = min(best, paths[0, slip + 1])
        distances[pair] = best / POINTS
    return distances
