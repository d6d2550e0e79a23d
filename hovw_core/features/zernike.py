"""Zernike magnitudes of orders 0 to 8 (equations 1 to 3), computed from a shape's edge alone.

The values are those of a sum over the shape's pixels, exactly: a row of pixels sums to the
difference of one polynomial at its two ends, so the cost follows the perimeter, not the area.
"""

from math import comb, factorial, pi, sqrt

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .sides import Sides

ORDER = 8
MOMENTS = tuple((p, q) for p in range(ORDER + 1) for q in range(p % 2, p + 1, 2))
_TERMS = ORDER + 1


def _polynomials() -> NDArray[np.complex128]:
    """(81, 25): each conjugate Zernike polynomial, times (p + 1) / pi, in the terms x^a y^b."""
    table = np.zeros((_TERMS, _TERMS, len(MOMENTS)), np.complex128)
    for column, (p, q) in enumerate(MOMENTS):
        for s in range((p - q) // 2 + 1):
            # The standard radial polynomial; the paper misprints it.
            radial = (-1) ** s * factorial(p - s)
            radial //= factorial(s) * factorial((p + q) // 2 - s) * factorial((p - q) // 2 - s)
            squares = (p - q) // 2 - s  # the term is (x^2 + y^2)^squares (x - iy)^q
            for i in range(squares + 1):
                for j in range(q + 1):
                    term = radial * comb(squares, i) * comb(q, j) * (-1j) ** j
                    table[2 * i + q - j, 2 * (squares - i) + j, column] += term * (p + 1) / pi
    return table.reshape(-1, len(MOMENTS))


def _row_sums() -> NDArray[np.float64]:
    """[a, k]: x^a at spacing h sums to the difference of sum_k [a, k] h^(2k-1) x^(a+1-2k)."""
    bernoulli_at_half = (1, -1 / 12, 7 / 240, -31 / 1344, 127 / 3840)
    return np.array(
        [
            [comb(a + 1, 2 * k) * value / (a + 1) for k, value in enumerate(bernoulli_at_half)]
            for a in range(_TERMS)
        ]
    )


_POLYNOMIALS = _polynomials().view(np.float64)
_ROW_SUMS = _row_sums()


def zernike_magnitudes(sides: Sides) -> NDArray[np.float64]:
    """(n, 25) magnitudes in the order of MOMENTS, invariant to rotation, translation and scale.

    A shape's region is all that its edge encloses. The unit disc is centred on the centroid and
    reaches the farthest edge point, and the moments are divided by the area. So |Z00| is always
    1 / pi and |Z11| is always 0.
    """
    means = np.zeros((len(sides.starts) - 1, _TERMS, _TERMS))
    _mean_powers(sides.points, sides.starts, np.empty((_TERMS + 1, _TERMS)), means)
    moments = means.reshape(len(means), -1) @ _POLYNOMIALS
    magnitudes: NDArray[np.float64] = np.abs(moments.view(np.complex128))
    return magnitudes


@kernel
def _mean_powers(
    points: NDArray[np.float64],
    starts: NDArray[np.int64],
    ends: NDArray[np.float64],
    means: NDArray[np.float64],
) -> None:
    """means[shape, a, b] = the mean of x^a y^b over the shape's pixels, in the unit disc."""
    xs, ys = np.empty(len(points)), np.empty(len(points))
    x_powers, terms = np.empty(len(points)), np.empty(len(points))
    for shape in range(len(starts) - 1):
        area, centre_x, centre_y = 0.0, 0.0, 0.0
        for i in range(starts[shape], starts[shape + 1]):
            signed_x = points[i, 2] * points[i, 0]
            area += signed_x
            centre_x += 0.5 * signed_x * points[i, 0]
            centre_y += signed_x * points[i, 1]
        centre_x /= area
        centre_y /= area
        reach = 0.0
        for i in range(starts[shape], starts[shape + 1]):
            x, y = points[i, 0] - centre_x, points[i, 1] - centre_y
            reach = max(reach, x * x + y * y)
        pixel = 1 / sqrt(reach)

        count = 0
        for i in range(starts[shape], starts[shape + 1]):
            xs[count], x_powers[count] = (points[i, 0] - centre_x) * pixel, points[i, 2]
            ys[count] = (points[i, 1] - centre_y) * pixel
            count += points[i, 2] != 0
        for a in range(1, _TERMS + 1):
            for i in range(count):
                terms[i] = x_powers[i] = x_powers[i] * xs[i]
            for b in range(_TERMS + 1 - a):
                total = 0.0
                for i in range(count):
                    total += terms[i]
                    terms[i] *= ys[i]
                ends[a, b] = total

        for a in range(_TERMS):
            for b in range(_TERMS - a):
                factor = 1 / (pixel * area)
                for k in range(a // 2 + 1):
                    means[shape, a, b] += _ROW_SUMS[a, k] * factor * ends[a + 1 - 2 * k, b]
                    factor *= pixel * pixel
