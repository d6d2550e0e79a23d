"""Masks as run lengths, the form in which records carry them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError

MAX_LAYER_SIDE = 8192


def encode_layer(name: str, mask: NDArray[np.uint8]) -> dict[str, Any]:
    """A layer entry: row by row, the lengths of alternating runs, background first."""
    ink = np.zeros(mask.size + 1, np.bool_)
    np.not_equal(mask.reshape(-1), 0, out=ink[1:])
    bounds = np.concatenate(([0], np.flatnonzero(ink[1:] != ink[:-1]), [mask.size]))
    return {"name": name, "size": [mask.shape[1], mask.shape[0]], "runs": bounds[1:] - bounds[:-1]}


def plain_layer(name: str, mask: NDArray[np.uint8]) -> dict[str, Any]:
    """An entry for a 0/1 mask that never leaves this process, and so need not be encoded."""
    return {"name": name, "mask": mask}


def decode_layer(layer: Any) -> NDArray[np.uint8]:
    """The (height, width) mask of a layer entry, 1 for ink."""
    if isinstance(layer, dict) and isinstance(mask := layer.get("mask"), np.ndarray):
        return mask
    try:
        width, height = map(int, layer["size"])
        runs = np.asarray(layer["runs"], np.int64).reshape(-1)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise BadRecordError(f"malformed layer ({error}); run hovw-binarize again") from error
    if not (0 < width <= MAX_LAYER_SIDE and 0 < height <= MAX_LAYER_SIDE):
        raise BadRecordError(f"a layer's sides must be 1 to {MAX_LAYER_SIDE} pixels")
    pixels = width * height
    if runs.sum() != pixels or runs.min() < 0 or runs.max() > pixels:
        raise BadRecordError("a layer's runs do not add up to its size; run hovw-binarize again")
    values = np.zeros(len(runs), np.uint8)
    values[1::2] = 1
    return np.repeat(values, runs).reshape(height, width)
