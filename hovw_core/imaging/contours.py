"""A mask's borders with their nesting, by Suzuki and Abe's border following."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..records.runs import decode_layer
from ..records.schema import Record, require_stage
from ..runtime.jit import kernel

MAX_LAYERS = 8

# The columns of `Contours.measures`. BEGIN and END are places among the corners. RISE and RUN are
# how far the border travels up and down, and to and fro.
BEGIN, END, PARENT, HOLE, AREA, LEFT, TOP, RIGHT, BOTTOM, RISE, RUN, NESTED = range(12)


class Borders(NamedTuple):
    """What OpenCV traces."""

    points: Sequence[NDArray[Any]]  # the corners of each border
    links: NDArray[Any]

    @classmethod
    def of(cls, mask: NDArray[np.uint8]) -> "Borders":
        return cls(*cv2.findContours(mask, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE))


class Contours(NamedTuple):
    mask: NDArray[np.uint8]
    corners: NDArray[np.int32]  # (P, 2) x, y of every border's corners, end to end
    measures: NDArray[np.int64]  # a row for each border

    @classmethod
    def of(cls, mask: NDArray[np.uint8], traced: Borders | None = None) -> "Contours":
        borders, links = traced or Borders.of(mask)
        measures = np.zeros((len(borders), NESTED + 1), np.int64)
        if not borders:
            return cls(mask, np.zeros((0, 2), np.int32), measures)
        corners = np.concatenate(borders, dtype=np.int32).reshape(-1, 2)
        measures[:, END] = [len(border) for border in borders]
        _measure(corners, links[0], measures)
        return cls(mask, corners, measures)


def trace_layers(record: Record) -> dict[str, Contours]:
    """The contours of a record's `layers` by name, the ink first."""
    require_stage(record, "binarize", "layers")
    layers = record["layers"]
    if not (isinstance(layers, list) and layers):
        raise BadRecordError('field "layers" must list at least the ink; run hovw-binarize again')
    if len(layers) > MAX_LAYERS:
        raise BadRecordError(f"a record may have at most {MAX_LAYERS} layers")
    masks = {"ink": decode_layer(layers[0])}
    for entry in layers[1:]:
        mask, name = decode_layer(entry), entry.get("name")
        if mask.shape != masks["ink"].shape or not isinstance(name, str) or name in masks:
            raise BadRecordError("each layer needs a name of its own, and the size of the ink")
        masks[name] = mask
    # A layer that never left this process may have been traced when it was made.
    traced = {"ink": known} if isinstance(known := layers[0].get("borders"), Borders) else {}
    return {name: Contours.of(mask, traced.get(name)) for name, mask in masks.items()}


@kernel
def _measure(corners: NDArray[np.int32], links: NDArray[Any], measures: NDArray[np.int64]) -> None:
    """Fill in `measures`, whose END holds each border's count of corners on entry."""
    end = 0
    for shape in range(len(measures)):
        row = measures[shape]
        begin, end = end, end + row[END]
        x, y = corners[end - 1, 0], corners[end - 1, 1]
        left, top, right, bottom = x, y, x, y
        twice_area = pixels = rise = run = 0
        for corner in range(begin, end):
            dx, dy = corners[corner, 0] - x, corners[corner, 1] - y
            twice_area += x * dy - y * dx
            pixels += max(abs(dx), abs(dy))
            rise, run = rise + abs(dy), run + abs(dx)
            x, y = corners[corner, 0], corners[corner, 1]
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        hole = int(twice_area > 0)
        row[BEGIN], row[END], row[PARENT], row[HOLE] = begin, end, links[shape, 3], hole
        # Pick's theorem: an object owns the pixels on its border and a hole does not.
        row[AREA] = (abs(twice_area) + (-pixels if hole else pixels)) // 2 + 1
        row[LEFT], row[TOP] = left + hole, top + hole
        row[RIGHT], row[BOTTOM] = right + 1 - hole, bottom + 1 - hole
        row[RISE], row[RUN], row[NESTED] = rise, run, links[shape, 2] >= 0
