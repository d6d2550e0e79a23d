"""Circularity, bending energy, eccentricity and convexity (equations 4 to 7).

A pixel staircase is up to 8% longer than the line that it draws, by an amount that changes with
rotation. So the edge is smoothed, in proportion to its length, and then resampled evenly.
"""

from math import atan2, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .sides import Sides

_SAMPLES = 128
_DIRECTIONS = 32
_ANGLES = np.arange(_DIRECTIONS) * pi / _DIRECTIONS
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)
_REACH = 4
_CURVATURE_WINDOW = np.exp(-0.5 * (np.arange(-_REACH, _REACH + 1) / 1.5) ** 2)
_CURVATURE_WINDOW /= _CURVATURE_WINDOW.sum()


def contour_measures(sides: Sides) -> NDArray[np.float64]:
    """(n, 4) measures, invariant to rotation, translation and scale. All are 1 for a disc.

    Curvature is taken on the shape scaled to a perimeter of 2 pi, since equation 5 as printed
    would change with size.
    """
    count = len(sides.starts) - 1
    samples = np.empty((count, _SAMPLES, 2))
    measures = np.empty((count, 4))
    _resample(sides.points, sides.starts, np.empty((2, len(sides.points), 3)), samples, measures)
    _measure(samples, np.empty((3, _SAMPLES)), measures)
    return measures


@kernel
def _resample(
    points: NDArray[np.float64],
    starts: NDArray[np.int64],
    work: NDArray[np.float64],
    samples: NDArray[np.float64],
    measures: NDArray[np.float64],
) -> None:
    """Evenly spaced samples of each smoothed edge, and its circularity."""
    for shape in range(len(starts) - 1):
        count = starts[shape + 1] - starts[shape]
        reach = 0 if count < 12 else 1 if count < 48 else max(2, count // (2 * _SAMPLES))
        # Two moving averages make a triangular window.
        source = points[starts[shape] : starts[shape + 1]]
        for turn in range(2):
            smooth = work[turn]
            x, y = 0.0, 0.0
            for i in range(min(count, 2 * reach + 1)):
                x += source[i, 0]
                y += source[i, 1]
            for i in range(count):
                smooth[i, 0], smooth[i, 1] = x / (2 * reach + 1), y / (2 * reach + 1)
                ahead = i + 2 * reach + 1
                if ahead >= count:
                    ahead -= count
                x += source[ahead, 0] - source[i, 0]
                y += source[ahead, 1] - source[i, 1]
            source = smooth

        perimeter, twice_area = 0.0, 0.0
        for i in range(count):
            after = i + 1 if i + 1 < count else 0
            dx, dy = source[after, 0] - source[i, 0], source[after, 1] - source[i, 1]
            source[i, 2] = sqrt(dx * dx + dy * dy)
            perimeter += source[i, 2]
            twice_area += source[i, 0] * dy - source[i, 1] * dx
        measures[shape, 0] = perimeter * perimeter / (2 * pi * abs(twice_area))
        measures[shape, 3] = perimeter

        sample, walked = 0, 0.0
        for i in range(count):
            after = i + 1 if i + 1 < count else 0
            while sample < _SAMPLES and sample * perimeter / _SAMPLES < walked + source[i, 2]:
                share = (sample * perimeter / _SAMPLES - walked) / source[i, 2]
                for axis in range(2):
                    step = source[after, axis] - source[i, axis]
                    samples[shape, sample, axis] = source[i, axis] + share * step
                sample += 1
            walked += source[i, 2]


@kernel
def _measure(
    samples: NDArray[np.float64], work: NDArray[np.float64], measures: NDArray[np.float64]
) -> None:
    """The other three measures. On entry the last column holds the perimeter."""
    turns, lowest, highest = work[0], work[1], work[2]
    for shape in range(len(samples)):
        curve = samples[shape]
        mean_x, mean_y = 0.0, 0.0
        for i in range(_SAMPLES):
            mean_x += curve[i, 0] / _SAMPLES
            mean_y += curve[i, 1] / _SAMPLES
        for k in range(_DIRECTIONS):
            lowest[k], highest[k] = 0.0, 0.0
        xx, xy, yy = 0.0, 0.0, 0.0
        for i in range(_SAMPLES):
            before, after = (i - 1) % _SAMPLES, (i + 1) % _SAMPLES
            in_x, in_y = curve[i, 0] - curve[before, 0], curve[i, 1] - curve[before, 1]
            out_x, out_y = curve[after, 0] - curve[i, 0], curve[after, 1] - curve[i, 1]
            turns[i] = atan2(in_x * out_y - in_y * out_x, in_x * out_x + in_y * out_y)
            x, y = curve[i, 0] - mean_x, curve[i, 1] - mean_y
            xx += x * x
            xy += x * y
            yy += y * y
            for k in range(_DIRECTIONS):
                along = x * _COS[k] + y * _SIN[k]
                lowest[k] = along if along < lowest[k] else lowest[k]
                highest[k] = along if along > highest[k] else highest[k]

        energy = 0.0
        for i in range(_SAMPLES):
            turn = 0.0
            for k in range(2 * _REACH + 1):
                turn += _CURVATURE_WINDOW[k] * turns[(i + k) % _SAMPLES]
            energy += turn * turn
        measures[shape, 1] = energy * _SAMPLES / (4 * pi * pi)

        spread = sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)
        measures[shape, 2] = max(0.0, xx + yy - spread) / (xx + yy + spread)

        # Cauchy's formula: the hull's perimeter is pi times the mean width.
        hull = 0.0
        for k in range(_DIRECTIONS):
            hull += (highest[k] - lowest[k]) * pi / _DIRECTIONS
        measures[shape, 3] = min(1.0, hull / measures[shape, 3])
