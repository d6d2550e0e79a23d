"""A band is where a line of lettering may lie: a straight or curved stretch of one layer.

It is a row of numbers. Its path passes through X, Y at ANGLE, and turns by CURVE radians a pixel.
It reaches from START to STOP along the path, and from UPPER to LOWER below it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..imaging.contours import BEGIN, BOTTOM, END, LEFT, RIGHT, TOP
from ..runtime.jit import kernel
from .alphabet import MARGIN, STRIP_HEIGHT

Band = NDArray[np.float64]
Integers = NDArray[np.int64]
Pixels = NDArray[np.uint8]

# REVERSED is 1 for letters that are holes. PROMISE orders the reading.
X, Y, ANGLE, CURVE, START, STOP, UPPER, LOWER, REVERSED, PROMISE, LAYER = range(11)
FIELDS = 11

CELL = 4  # pixels a side in a map of what has been read
_ALIGNED = 0.2  # the share of the usual height within which letters stand on one line
_STEM = 0.55  # and by which they may rise or fall
_THINNER = 0.8  # a tilted or curved band must be so much thinner than a plainer one
_MOST_ROWS = 72


@kernel
def place(band: Band, along: float, below: float) -> tuple[float, float]:
    turn = band[CURVE] * along
    u, v = along, below
    if abs(turn) > 1e-6:
        radius = 1 / band[CURVE]
        u, v = (radius - below) * math.sin(turn), radius - (radius - below) * math.cos(turn)
    cos, sin = math.cos(band[ANGLE]), math.sin(band[ANGLE])
    return band[X] + u * cos - v * sin, band[Y] + u * sin + v * cos


@kernel
def fit(corners: NDArray[np.int32], pieces: Integers, band: Band) -> None:
    """Set `band`, which is all zeros, to the plainest that holds a chain of `pieces` closely."""
    spans, tallest = np.empty((len(pieces), 4)), 0
    for piece in range(len(pieces)):
        tallest = max(tallest, pieces[piece, BOTTOM] - pieces[piece, TOP])
        for side in range(4):
            spans[piece, side] = pieces[piece, LEFT + side]
    _enclose(spans, band)
    thickness = _thickness(spans)
    if len(pieces) < 3 or thickness < 1.15 * tallest:
        return
    trial = np.zeros(FIELDS)
    for curved in range(1 + int(len(pieces) > 3)):
        _aim(pieces, curved == 1, trial)
        _spans(corners, pieces, trial, spans)
        if _thickness(spans) < _THINNER * thickness:
            thickness = _thickness(spans)
            for field in (X, Y, ANGLE, CURVE):
                band[field] = trial[field]
            _enclose(spans, band)


@kernel
def _thickness(spans: Band) -> float:
    upper, lower = math.inf, -math.inf
    for piece in range(len(spans)):
        upper, lower = min(upper, spans[piece, 1]), max(lower, spans[piece, 3])
    return lower - upper


@kernel
def _aim(pieces: Integers, curved: bool, band: Band) -> None:
    """Lay the path through the pieces' centres by least squares: v = a + b u + c (u² + v²)."""
    xs, ys, x, y = np.empty(len(pieces)), np.empty(len(pieces)), 0.0, 0.0
    for piece in range(len(xs)):
        xs[piece] = (pieces[piece, LEFT] + pieces[piece, RIGHT]) / 2
        ys[piece] = (pieces[piece, TOP] + pieces[piece, BOTTOM]) / 2
        x, y = x + xs[piece] / len(xs), y + ys[piece] / len(xs)
    chord = math.atan2(ys[-1] - ys[0], xs[-1] - xs[0])
    cos, sin = math.cos(chord), math.sin(chord)
    mean = uu = ur = rr = uv = rv = 0.0
    for piece in range(len(xs)):
        mean += ((xs[piece] - x) ** 2 + (ys[piece] - y) ** 2) / len(xs)
    for piece in range(len(xs)):
        dx, dy = xs[piece] - x, ys[piece] - y
        u, v, r = dx * cos + dy * sin, dy * cos - dx * sin, dx * dx + dy * dy - mean
        uu, ur, rr, uv, rv = uu + u * u, ur + u * r, rr + r * r, uv + u * v, rv + r * v
    c = (rv * uu - uv * ur) / (rr * uu - ur * ur + 1e-9) if curved else 0.0
    b = (uv - c * ur) / (uu + 1e-9)
    # Where the circle crosses u = 0, and its slope there.
    root = math.sqrt(1 + 4 * c * c * mean)
    v = -2 * c * mean / (1 + root)
    band[X], band[Y] = x - v * sin, y + v * cos
    band[ANGLE], band[CURVE] = chord + math.atan2(b, root), 2 * c / math.hypot(b, root)


@kernel
def _spans(corners: NDArray[np.int32], pieces: Integers, band: Band, spans: Band) -> None:
    """Each piece's box, along and below the band's path."""
    cos, sin, curve = math.cos(band[ANGLE]), math.sin(band[ANGLE]), band[CURVE]
    for piece in range(len(pieces)):
        start = upper = 1e9
        stop = lower = -1e9
        begin, end = pieces[piece, BEGIN], pieces[piece, END]
        for corner in range(begin, end, 1 + (end - begin) // 40):
            dx, dy = corners[corner, 0] + 0.5 - band[X], corners[corner, 1] + 0.5 - band[Y]
            u, v = dx * cos + dy * sin, dy * cos - dx * sin
            if abs(curve) > 1e-6:
                x, y = curve * u, 1 - curve * v
                u, v = math.atan2(x, y) / curve, (1 - math.sqrt(x * x + y * y)) / curve
            start, upper, stop, lower = min(start, u), min(upper, v), max(stop, u), max(lower, v)
        spans[piece, 0], spans[piece, 1] = start - 0.5, upper - 0.5
        spans[piece, 2], spans[piece, 3] = stop + 0.5, lower + 0.5


@kernel
def _enclose(spans: Band, band: Band) -> None:
    """The band of the most typical piece, with room for the others' stems and tails."""
    typical, least = 0, 1e18
    for a in range(len(spans)):
        off = (spans[a, 1] - spans[a, 3]) / 2  # of two, the taller
        for b in range(len(spans)):
            weight = (spans[b, 2] - spans[b, 0]) / (spans[b, 3] - spans[b, 1])
            off += weight * (abs(spans[a, 1] - spans[b, 1]) + abs(spans[a, 3] - spans[b, 3]))
        if off < least:
            typical, least = a, off
    top, bottom = spans[typical, 1], spans[typical, 3]
    height, upper, lower = bottom - top, top, bottom
    band[START], band[STOP] = math.inf, -math.inf
    for span in spans:
        band[START], band[STOP] = min(band[START], span[0]), max(band[STOP], span[2])
        rise, fall = top - span[1], span[3] - bottom
        if min(rise, fall) < _ALIGNED * height:
            upper = min(upper, top - min(rise, _STEM * height))
            lower = max(lower, bottom + min(fall, _STEM * height))
    band[UPPER], band[LOWER] = upper, lower


@kernel
def lengthen(mask: Pixels, band: Band) -> None:
    """Take in the ink that goes on from either end: a letter joined to a device, or in pieces."""
    height = band[LOWER] - band[UPPER]
    for end, way in ((START, -1), (STOP, 1)):
        origin, blank, solid = band[end], 0, 0
        for step in range(1, int(2.5 * height)):
            x, y = place(band, origin + way * step, band[UPPER])
            to_x, to_y = place(band, origin + way * step, band[LOWER])
            inked = 0
            for row in range(1, 12):
                at_x, at_y = x + (to_x - x) * row / 12, y + (to_y - y) * row / 12
                inked += _is_inked(mask, at_x, at_y, band[REVERSED] > 0)
            blank, solid = 0 if inked else blank + 1, solid + 1 if inked == 11 else 0
            if blank > 0.6 * height or solid > 0.5 * height:
                break
            if 0 < inked < 11 or (blank == 1 and step > 1):
                band[end] = origin + way * step


@kernel
def _is_inked(mask: Pixels, x: float, y: float, reversed_: bool) -> bool:
    inside = 0 <= x < mask.shape[1] and 0 <= y < mask.shape[0]
    return inside and bool(mask[np.uint64(y), np.uint64(x)]) != reversed_


@kernel
def straighten(mask: Pixels, band: Band) -> tuple[Pixels, float, float]:
    """The band with margins, its letters at 255; and where that starts and stops on the path."""
    height = band[LOWER] - band[UPPER]
    margin = height * MARGIN / (STRIP_HEIGHT - 2 * MARGIN)
    step = max(1.0, (height + 2 * margin) / _MOST_ROWS)
    start, upper = band[START] - 2.5 * margin, band[UPPER] - margin
    rows = round((height + 2 * margin) / step)
    columns = round((band[STOP] + 2.5 * margin - start) / step)
    pixels = np.empty((rows, columns), np.uint8)
    for column in range(columns):
        x, y = place(band, start + (column + 0.5) * step, upper + 0.5 * step)
        to_x, to_y = place(band, start + (column + 0.5) * step, upper + 1.5 * step)
        for row in range(rows):
            at_x, at_y = x + (to_x - x) * row, y + (to_y - y) * row
            pixels[row, column] = 255 * _is_inked(mask, at_x, at_y, band[REVERSED] > 0)
    return pixels, start, start + columns * step


@kernel
def claim(taken: Pixels, band: Band, most: float, mark: bool) -> bool:
    """Whether at `most` this share of the band is `taken`. If so, `mark` it as taken too."""
    for marking in range(1 + int(mark)):
        cells = covered = 0
        for column in range(1 + int((band[STOP] - band[START]) / (0.7 * CELL))):
            along = band[START] + column * 0.7 * CELL
            x, y = place(band, along, band[UPPER])
            to_x, to_y = place(band, along, band[LOWER])
            rows = 1 + int((band[LOWER] - band[UPPER]) / (0.7 * CELL))
            for row in range(rows):
                u = int((x + (to_x - x) * (row + 0.5) / rows) / CELL)
                v = int((y + (to_y - y) * (row + 0.5) / rows) / CELL)
                if 0 <= u < taken.shape[1] and 0 <= v < taken.shape[0]:
                    cells, covered = cells + 1, covered + taken[v, u]
                    taken[v, u] |= marking
        if covered > most * cells and not marking:
            return False
    return True
