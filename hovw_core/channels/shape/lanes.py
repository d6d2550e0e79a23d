"""Short vectors of a signature, whose inner products find the marks worth a closer look.

"upright" has one for each part as it stands. "turned" has one that no turn or mirror changes.
"pieces" has one for the mark, which does not depend on where its shapes lie.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..protocol import Floats, unit_rows
from .model import Model, Projection
from .signature import NODE_STEP, Rows, Signatures


def unit_grids(grids: NDArray[Any]) -> Floats:
    """(parts, views, 2, harmonics) grids, each view of length 1."""
    return unit_rows(grids.reshape(*grids.shape[:2], -1)).reshape(grids.shape)


def turn_free(grids: Floats, frequencies: NDArray[np.int64]) -> Floats:
    """Products of harmonics of one frequency: a turn shifts both phases alike, and so cancels."""
    steady, first, second, weights, peers = _pairings(tuple(frequencies.tolist()))
    harmonics = np.ascontiguousarray(grids.reshape(-1, 2, len(frequencies)).transpose(1, 2, 0))
    # Back to the scale of the harmonics, or the strongest frequency would rule.
    energies = peers @ (harmonics * harmonics).sum(axis=0) + 1e-3
    real, imaginary = harmonics / np.sqrt(np.sqrt(energies))
    products = (real[first] * real[second] + imaginary[first] * imaginary[second]) * weights
    return np.concatenate((harmonics[0, steady], products)).T.reshape(len(grids), -1)


@cache
def _pairings(frequencies: tuple[int, ...]) -> tuple[NDArray[Any], ...]:
    """The harmonics that no turn changes, the others' pairs with weights, and who shares a
    frequency with whom."""
    column = np.array(frequencies)[:, None]
    peers = column == column.T
    first, second = np.nonzero(np.triu(peers & (column > 0)))
    weights = np.where(first == second, 1, math.sqrt(2)).astype(np.float32)[:, None]
    return np.flatnonzero(column == 0), first, second, weights, peers.astype(np.float32)


def summed_waves(nodes: Rows, firsts: NDArray[np.int64], waves: Projection) -> Floats:
    """For each mark, random waves summed over its nodes: alike when the nodes are alike."""
    heights = np.cos(
        waves(nodes["vector"] * np.float32(NODE_STEP)) + _phases(waves.matrix.shape[1])
    )
    heights *= np.sqrt(nodes["weight"], dtype=np.float32)[:, None]
    return unit_rows(np.add.reduceat(heights, firsts))


@cache
def _phases(count: int) -> Floats:
    return np.linspace(0, 2 * np.pi, count, endpoint=False, dtype=np.float32)


def upright_lane(marks: Signatures, model: Model) -> Floats:
    return unit_rows(model.upright(unit_grids(marks.parts["grid"]).reshape(len(marks.parts), -1)))


def pieces_lane(marks: Signatures, model: Model) -> Floats:
    return unit_rows(
        model.pieces(summed_waves(marks.nodes, marks.starts("nodes")[:-1], model.waves))
    )


def lanes(marks: Signatures, model: Model) -> dict[str, Floats]:
    """Uses no compiled kernel, so that an index's writer need not load the compiler."""
    grids = unit_grids(marks.parts["grid"])
    return {
        "upright": upright_lane(marks, model),
        "turned": unit_rows(model.turned(turn_free(grids, model.frequencies))),
        "pieces": pieces_lane(marks, model),
    }
