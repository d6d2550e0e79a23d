"""The compact figures that stand clear of their neighbours, at any depth of a busy mark."""

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .layer import Layer

EMBLEMS = 2  # of a layer
_SEEDS = 24  # the largest shapes that may begin one
_SMALLEST_SEED = 0.4  # of the least extent of an emblem
_NEAR = 0.14  # a sibling within this share of the figure's extent belongs to it
_LONGEST = 2.2  # times its shorter side
# From so many times the least extent, a hole is a panel, a long shape is a stripe, and one that
# fills so little of its box is a keyline.
_LARGE, _SPARSE = 4.5, 0.12
_LESSER = 0.6  # the least extent of a second emblem, as a share of the first's
_LETTERED = 0.3  # the most of it that may be letters


def emblems(
    layer: Layer, letters: list[float] | None, least: float, most: float
) -> list[list[int]]:
    """The roots of those at least `least` long whose boxes cover at `most` so many pixels.

    `letters` says how far each shape is a letter.
    """
    owners = np.zeros(len(layer.area), np.int64)
    weights = np.array(letters) if letters else np.zeros(len(owners))
    _, _, parents, holes, areas = layer.shapes
    found = _gather(layer.edges.boxes, parents, holes, areas, weights, least, most, owners)
    return [np.flatnonzero(owners == number + 1).tolist() for number in range(found)]


@kernel
def _gather(
    boxes: NDArray[np.float32],
    parents: NDArray[np.int32],
    holes: NDArray[np.bool_],
    areas: NDArray[np.float64],
    letters: NDArray[np.float64],
    least: float,
    most: float,
    owners: NDArray[np.int64],
) -> int:
    """Number each emblem's roots in `owners`, from 1. What lies within one begins no other."""
    found, taken, large = 0, np.zeros(len(boxes), np.bool_), _LARGE * least
    for seed in range(min(_SEEDS, len(boxes))):
        left, top, right, bottom = boxes[seed, 0], boxes[seed, 1], boxes[seed, 2], boxes[seed, 3]
        extent = max(right - left, bottom - top)
        if parents[seed] >= 0 and taken[parents[seed]]:
            taken[seed] = True
        if taken[seed] or letters[seed] > _LETTERED or extent < _SMALLEST_SEED * least:
            continue
        short, fill = (
            min(right - left, bottom - top),
            areas[seed] / ((right - left) * (bottom - top)),
        )
        if extent > large and (holes[seed] or extent > _LONGEST * short or fill < _SPARSE):
            continue
        owners[seed], grown = found + 1, True
        while grown:
            grown = False
            for other in range(len(boxes)):
                if owners[other] or parents[other] != parents[seed] or letters[other] > _LETTERED:
                    continue
                x0, y0, x1, y1 = boxes[other, 0], boxes[other, 1], boxes[other, 2], boxes[other, 3]
                near = max(x0 - right, left - x1, y0 - bottom, top - y1) < _NEAR * extent + 1
                if near and max(x1 - x0, y1 - y0) < 2 * extent:
                    left, top = min(left, x0), min(top, y0)
                    right, bottom = max(right, x1), max(bottom, y1)
                    owners[other], grown = found + 1, True
            extent = max(right - left, bottom - top)
        short = min(right - left, bottom - top)
        kept = least <= extent < _LONGEST * short and extent * short <= most
        least = max(least, _LESSER * extent * kept)
        for shape in range(len(boxes)):
            if owners[shape] == found + 1:
                owners[shape], taken[shape] = (found + 1) * kept, kept
        found += kept
        if found == EMBLEMS:
            break
    return found
