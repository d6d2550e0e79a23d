"""Where lettering may be. Most devices offer no place, and never reach the network."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..imaging.contours import (
    AREA,
    BEGIN,
    BOTTOM,
    END,
    HOLE,
    LEFT,
    NESTED,
    PARENT,
    RIGHT,
    RISE,
    RUN,
    TOP,
    Contours,
)
from ..runtime.jit import kernel
from .bands import (
    ANGLE,
    CURVE,
    FIELDS,
    LAYER,
    LOWER,
    PROMISE,
    REVERSED,
    START,
    STOP,
    UPPER,
    Band,
    Integers,
    fit,
)
from .chains import chains

MIN_HEIGHT = 6  # pixels; smaller letters cannot be read
_MAX_PIECES = 400
_FEWEST_TURNED = 4  # pieces in a line that is not about level
_FEWEST_STROKES, _SHORTEST = 2.4, 1.15  # of a line; the latter in its heights
_WINDING = 1.3  # a letter's border goes up and down, or to and fro, so much more than a blot's
_ROW, _ANY_WAY, _UPSIDE_DOWN = 0.6, 0.7, 0.8  # the promise left to these kinds of band


def find_bands(layers: Sequence[Contours]) -> list[Band]:
    """The most promising first."""
    bands = []
    for number, layer in enumerate(layers):
        for band in _bands_of(layer):
            band[LAYER] = number
            bands.append(band)
    return sorted(bands, key=lambda band: -band[PROMISE])


def _bands_of(layer: Contours) -> Iterator[Band]:
    if not _has_strokes(layer.measures):
        return
    pieces = _pieces(layer.measures)
    loose = np.ones(len(pieces), np.bool_)
    for level in (True, False):
        if not level and np.count_nonzero(loose) < _FEWEST_TURNED:
            break
        rest = pieces if level else pieces[loose]
        order, starts = chains(rest, level)
        for start, stop in _lettered(rest, order, starts, 1 if level else _FEWEST_TURNED).tolist():
            chain, band = rest[order[start:stop]], np.zeros(FIELDS)
            fit(layer.corners, chain, band)
            if not _rate(chain, band, 1.0 if level else _ANY_WAY):
                continue
            yield band
            if level:
                loose[order[start:stop]] = stop - start < 3 or band[CURVE] != 0
            elif abs(band[ANGLE]) > 1 or band[CURVE]:
                yield _turned_over(band)
    yield from _rows(pieces)


def _turned_over(band: Band) -> Band:
    turned = band.copy()
    turned[[CURVE, START, STOP, UPPER, LOWER]] = -band[[CURVE, STOP, START, LOWER, UPPER]]
    turned[ANGLE] += math.pi
    turned[PROMISE] *= _UPSIDE_DOWN
    return turned


def _pieces(measures: Integers) -> Integers:
    """The shapes that are large enough to be letters, siblings together and from the top down."""
    if len(measures) > _MAX_PIECES:
        measures = measures[np.argsort(-measures[:, AREA], kind="stable")[:_MAX_PIECES]]
    return _in_order(measures)


@kernel
def _in_order(measures: Integers) -> Integers:
    order, count = np.empty(len(measures), np.int64), 0
    for shape, row in enumerate(measures):
        if max(row[RIGHT] - row[LEFT], row[BOTTOM] - row[TOP]) >= MIN_HEIGHT:
            at, count, key = count, count + 1, (row[PARENT], row[TOP])
            while at and (measures[order[at - 1], PARENT], measures[order[at - 1], TOP]) > key:
                order[at], at = order[at - 1], at - 1
            order[at] = shape
    return measures[order[:count]]


@kernel
def _has_strokes(measures: Integers) -> bool:
    """Whether any shapes are intricate, and there is more to them than to one letter."""
    intricate, strokes = False, 0.0
    for piece in measures:
        if piece[BOTTOM] - piece[TOP] >= MIN_HEIGHT:
            intricate, strokes = intricate or _is_intricate(piece), strokes + _strokes(piece)
    return intricate and strokes > _FEWEST_STROKES and (len(measures) > 1 or _is_word(measures[0]))


@kernel
def _is_word(piece: Integers) -> bool:
    """Whether one shape may be several letters that touch."""
    wide = piece[RIGHT] - piece[LEFT] > 1.4 * (piece[BOTTOM] - piece[TOP])
    return bool(wide and _strokes(piece) - piece[NESTED] > 3)


@kernel
def _strokes(piece: Integers) -> float:
    """About how many strokes a level line through the piece would cross."""
    return float(piece[RISE] / (2 * (piece[BOTTOM] - piece[TOP])) + piece[NESTED])


@kernel
def _is_intricate(piece: Integers) -> bool:
    """Whether its border winds, or else it is all corner, as an L or a T is."""
    width, height = piece[RIGHT] - piece[LEFT], piece[BOTTOM] - piece[TOP]
    if _strokes(piece) > _WINDING or piece[RUN] > 2 * _WINDING * width:
        return True
    few_corners = 6 <= piece[END] - piece[BEGIN] <= 24
    return bool(few_corners and width < height and piece[AREA] < 0.65 * width * height)


@kernel
def _lettered(pieces: Integers, order: Integers, starts: Integers, fewest: int) -> Integers:
    """The start and stop of each chain that has enough in it to be letters."""
    found, count = np.empty((len(starts), 2), np.int64), 0
    for chain in range(len(starts) - 1):
        members, intricate = order[starts[chain] : starts[chain + 1]], 0
        for member in members:
            intricate += _is_intricate(pieces[member])
        if len(members) == 1:
            intricate = int(_is_word(pieces[members[0]]))
        if len(members) >= fewest and intricate >= 0.35 * len(members):
            found[count, 0], found[count, 1] = starts[chain], starts[chain + 1]
            count += 1
    return found[:count]


@kernel
def _rate(pieces: Integers, band: Band, share: float) -> bool:
    """Fill in the band's promise, which grows with its strokes and height. Is it worth reading?"""
    height, strokes = band[LOWER] - band[UPPER], 0.0
    for piece in pieces:
        strokes += _strokes(piece) * min(1.0, (piece[BOTTOM] - piece[TOP]) / height)
    band[REVERSED] = pieces[0, HOLE]
    band[PROMISE] = share * math.sqrt(min(strokes, 24) * len(pieces) ** 0.5) * height
    return bool(
        height >= MIN_HEIGHT
        and band[STOP] - band[START] > _SHORTEST * height
        and strokes > _FEWEST_STROKES
    )


@kernel
def _rows(pieces: Integers) -> NDArray[np.float64]:
    """Wide rows of siblings between empty alleys: letters in pieces, as in a stencil or Chinese."""
    bands, count, first = np.zeros((len(pieces), FIELDS)), 0, 0
    while first < len(pieces):
        left, top, right, bottom = pieces[first, LEFT : BOTTOM + 1]
        end = first + 1
        while (
            end < len(pieces)
            and pieces[end, PARENT] == pieces[first, PARENT]
            and pieces[end, TOP] < bottom
        ):
            left, right = min(left, pieces[end, LEFT]), max(right, pieces[end, RIGHT])
            bottom, end = max(bottom, pieces[end, BOTTOM]), end + 1
        if end - first >= 3 and right - left > 1.6 * (bottom - top):
            band = bands[count]
            band[START], band[STOP], band[UPPER], band[LOWER] = left, right, top, bottom
            count += _rate(pieces[first:end], band, _ROW)
        first = end
    return bands[:count]
