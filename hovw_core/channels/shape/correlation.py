"""Comparing parts' grids at every turn, plain and mirrored, through their harmonics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from ..protocol import Floats
from .lanes import unit_grids

TURNS = 64
# A scan or a photograph is often a little tilted: so many steps count as upright, at a cost each.
TILTS, TILT_COST = 3, 0.015
_TILE = 128  # parts compared at a time; their harmonics then stay in the processor's cache


class Cosines(NamedTuple):
    """Each (views, query parts, parts)."""

    upright: Floats  # or slightly tilted, less the cost of that
    best: Floats  # over all turns and both mirror forms


class Correlator:
    def __init__(self, frequencies: NDArray[np.int64]) -> None:
        self._bounds = np.searchsorted(frequencies, np.arange(frequencies[-1] + 2))
        # A quarter turn is enough: the signs of the sums give the other three.
        phases = np.outer(np.arange(TURNS // 4 + 1), np.arange(frequencies[-1] + 1))
        phases = phases * 2 * np.pi / TURNS
        self._waves = np.stack((np.cos(phases), np.sin(phases))).astype(np.float32)
        self._degrees = np.exp(1j * np.outer(frequencies, np.radians(np.arange(360)))).astype(
            np.complex64
        )

    def cosines(self, query: NDArray[np.int8], grids: NDArray[np.int8]) -> Cosines:
        """Compare (parts, views, 2, harmonics) grids, each of `query` with each of `grids`."""
        found = np.empty((2, query.shape[1], len(query), len(grids)), np.float32)
        flat = np.ascontiguousarray(grids).reshape(*grids.shape[:2], -1)
        _correlate(unit_grids(query), flat, self._bounds, self._waves, found)
        return Cosines(*found)

    def by_degree(self, query: NDArray[np.int8], grids: NDArray[np.int8]) -> Floats:
        """(pairs, views, 2, 360) cosines of query[i], plain or mirrored left to right and then
        turned clockwise by so many degrees, with grids[i]."""
        a, b = (g[:, :, 0] + 1j * g[:, :, 1] for g in (unit_grids(query), unit_grids(grids)))
        products = np.stack((a.conj() * b, a * b), axis=2)
        cosines: Floats = (products.reshape(-1, a.shape[2]) @ self._degrees).real
        cosines = cosines.reshape(*products.shape[:3], 360)
        # Conjugation mirrors top to bottom, which is half a turn from left to right.
        cosines[:, :, 1] = np.roll(cosines[:, :, 1], 180, axis=2)
        return cosines


@kernel
def _correlate(
    query: Floats,
    grids: NDArray[np.int8],
    bounds: NDArray[np.int64],
    waves: Floats,
    found: Floats,
) -> None:
    """Every inner loop runs along a tile of parts, so that it compiles to vector instructions."""
    harmonics, frequencies = query.shape[3], len(bounds) - 1
    tile = np.zeros((2 * harmonics, _TILE), np.float32)
    scales, best = np.zeros(_TILE, np.float32), np.zeros(_TILE, np.float32)
    # By frequency: the plain product's real and imaginary parts, then the mirrored one's.
    sums = np.zeros((frequencies, 4 * _TILE), np.float32)
    turned = np.zeros((2, 4 * _TILE), np.float32)  # the same, over even and odd frequencies
    for view in range(query.shape[1]):
        for first in range(0, len(grids), _TILE):
            count = min(_TILE, len(grids) - first)
            block = grids[first : first + count]
            for j in range(_TILE):
                scales[j] = 1e-6
            for k in range(2 * harmonics):
                for j in range(count):
                    tile[k, j] = block[j, view, k]
                for j in range(_TILE):
                    scales[j] += tile[k, j] * tile[k, j]
            for j in range(_TILE):
                scales[j] = 1 / np.sqrt(scales[j])
            for i in range(len(query)):
                for m in range(frequencies):
                    row = sums[m]
                    for j in range(4 * _TILE):
                        row[j] = 0
                    for k in range(bounds[m], bounds[m + 1]):
                        a, b = query[i, view, 0, k], query[i, view, 1, k]
                        xs, ys = tile[k], tile[harmonics + k]
                        for j in range(_TILE):
                            row[j] += a * xs[j]
                            row[_TILE + j] += b * ys[j]
                            row[2 * _TILE + j] += a * ys[j]
                            row[3 * _TILE + j] += b * xs[j]
                    for j in range(_TILE):
                        ax, by = row[j], row[_TILE + j]
                        ay, bx = row[2 * _TILE + j], row[3 * _TILE + j]
                        row[j], row[_TILE + j] = ax + by, ax - by
                        row[2 * _TILE + j], row[3 * _TILE + j] = ay - bx, ay + bx
                even, odd = turned[0], turned[1]
                for turn in range(waves.shape[1]):
                    for j in range(4 * _TILE):
                        even[j] = odd[j] = 0
                    for m in range(frequencies):
                        cos, sin = waves[0, turn, m], waves[1, turn, m]
                        row, total = sums[m], turned[m & 1]
                        for j in range(2 * _TILE):
                            total[j] += cos * row[j]
                            total[2 * _TILE + j] += sin * row[2 * _TILE + j]
                    if turn == 0:
                        for j in range(count):
                            best[j] = even[j] + odd[j]
                            found[0, view, i, first + j] = best[j] * scales[j]
                    for j in range(count if 0 < turn <= TILTS else 0):
                        tilted = even[j] + odd[j] + abs(even[2 * _TILE + j] + odd[2 * _TILE + j])
                        tilted = tilted * scales[j] - np.float32(turn * TILT_COST)
                        found[0, view, i, first + j] = max(found[0, view, i, first + j], tilted)
                    for j in range(2 * _TILE):
                        near = even[j] + odd[j] + abs(even[2 * _TILE + j] + odd[2 * _TILE + j])
                        far = even[j] - odd[j] + abs(even[2 * _TILE + j] - odd[2 * _TILE + j])
                        even[j] = near if near > far else far
                    for j in range(_TILE):
                        either = even[j] if even[j] > even[_TILE + j] else even[_TILE + j]
                        best[j] = either if either > best[j] else best[j]
                for j in range(count):
                    found[1, view, i, first + j] = best[j] * scales[j]
