"""Short vectors of a signature, whose inner products find the marks worth a closer look.

"upright" has one for each part as it stands. "turned" has one that no turn or mirror changes.
"pieces" has one for the mark, which does not depend on where its shapes lie.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .model import Floats, Model, Projection
from .signature import NODE_STEP, Rows, Signatures

NEIGHBOURS = 10


def unit(rows: NDArray[Any]) -> Floats:
    rows = rows.astype(np.float32, copy=False)
    scaled: Floats = rows / (np.sqrt(np.einsum("...i,...i", rows, rows))[..., None] + 1e-12)
    return scaled


def unit_grids(grids: NDArray[Any]) -> Floats:
    """(parts, views, 2, harmonics) grids, each view of length 1."""
    return unit(grids.reshape(*grids.shape[:2], -1)).reshape(grids.shape)


def turn_free(grids: Floats, frequencies: NDArray[np.int64]) -> Floats:
    """Products of harmonics of one frequency: a turn shifts both phases alike, and so cancels."""
    first, second, weights, groups = _products(tuple(frequencies.tolist()))
    products = (grids[..., first] * grids[..., second]).sum(axis=2) * weights
    # Back to the scale of the harmonics themselves, or the strongest frequency would rule.
    energies = (grids * grids).sum(axis=2) @ groups
    products /= np.sqrt(energies + 1e-3)[..., frequencies[first]]
    steady = grids[:, :, 0, frequencies == 0]
    return np.concatenate((steady, products), axis=2).reshape(len(grids), -1)


@cache
def _products(
    frequencies: tuple[int, ...],
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats, Floats]:
    each = np.array(frequencies)
    first, second = np.nonzero(np.triu((each[:, None] == each) & (each > 0)))
    weights = np.where(first == second, 1, 2**0.5).astype(np.float32)
    return first, second, weights, np.eye(each[-1] + 1, dtype=np.float32)[each]


def summed_waves(nodes: Rows, starts: NDArray[np.int64], waves: Projection) -> Floats:
    """For each mark, random waves summed over its nodes: alike when the nodes are alike."""
    heights = np.cos(
        waves(nodes["vector"] * np.float32(NODE_STEP)) + _phases(waves.matrix.shape[1])
    )
    heights *= np.sqrt(nodes["weight"], dtype=np.float32)[:, None]
    return unit(np.add.reduceat(heights, starts[:-1]))


@cache
def _phases(count: int) -> Floats:
    return np.linspace(0, 2 * np.pi, count, endpoint=False, dtype=np.float32)


def lanes(marks: Signatures, model: Model) -> dict[str, Floats]:
    grids = unit_grids(marks.parts["grid"])
    return {
        "upright": unit(model.upright(grids.reshape(len(grids), -1))),
        "turned": unit(model.turned(turn_free(grids, model.frequencies))),
        "pieces": unit(model.pieces(summed_waves(marks.nodes, marks.starts("nodes"), model.waves))),
    }


def lane_vectors(
    blobs: Sequence[bytes], model: Model
) -> dict[str, tuple[Floats, NDArray[np.int64]]]:
    """Each lane's unit vectors, and the position in `blobs` of each one's mark."""
    marks = Signatures.read(blobs)
    owners = marks.owners("parts")
    return {
        lane: (vectors, np.arange(len(blobs)) if lane == "pieces" else owners)
        for lane, vectors in lanes(marks, model).items()
    }


def rarity(vectors: Floats, common: Floats) -> Floats:
    """How far each lane vector is from its nearest common ones: near 0 for a disc.

    The very nearest is left out, so that a mark which the model has seen is treated as any other.
    """
    nearest = np.partition(vectors @ common.T, -NEIGHBOURS - 1, axis=1)[:, -NEIGHBOURS - 1 :]
    distance: Floats = 1 - (nearest.sum(axis=1) - nearest.max(axis=1)) / NEIGHBOURS
    return distance
