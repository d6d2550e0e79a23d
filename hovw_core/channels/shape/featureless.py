"""A bare card, disc or frame is like a thousand others, so matching one says nothing."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..protocol import Floats
from .lettered import ramp
from .signature import Signatures, lettered, share

_UNRELATED = 1.1  # the distance from which nothing is added
# Each pair is the range over which a part becomes bare: by its rarity, if it is mostly one or two
# borders; or by the share of its rectangle or its ellipse that it fills, if it is solid.
_COMMON, _HOLLOW = (0.12, 0.06), (0.15, 0.3)
_RECTANGLE, _ELLIPSE, _SOLID = (0.88, 0.94), (0.992, 0.997), (0.72, 0.88)
_TELLING, _WORDS = (0.14, 0.24), (0.7, 0.9)  # likewise by its rarity, or its lettered share
# The grid distance over which a telling part comes to vouch for a mark, and all parts together.
_MATCHED, _COPY = (0.25, 0.1), (0.04, 0.01)
# A tree vouches for a mark of several pieces, each of this weight, which may all be bare.
_CLOSE_TREE, _PIECE = (0.7, 0.4), 100


class Bareness(NamedTuple):
    """The arrays are (Q,), from 0 to 1, for the parts of a query."""

    bare: Floats
    telling: Floats  # a part that is neither is ordinary
    least: float  # the distance by a wholly bare part
    in_pieces: bool


def bareness(mark: Signatures, least: float) -> Bareness:
    parts = mark.parts
    rarity, outlined = share(parts, "rarity"), share(parts, "outline_share")
    # A part with no outline has the number -1.
    fills = np.array([*map(_fills, mark.outlines["points"]), (0, 0)], np.float32)[parts["outline"]]
    regular = np.maximum(ramp(fills[:, 0], *_RECTANGLE), ramp(fills[:, 1], *_ELLIPSE))
    common = ramp(rarity, *_COMMON) * ramp(outlined, *_HOLLOW)
    words = ramp(lettered(parts), *_WORDS)
    bare = np.maximum(regular * ramp(outlined, *_SOLID), common) * (1 - words)
    pieces = np.count_nonzero((mark.nodes["parent"] < 0) & (mark.nodes["weight"] > _PIECE))
    return Bareness(
        bare, np.maximum(ramp(rarity, *_TELLING), words) * (1 - bare), least, bool(pieces > 1)
    )


def _fills(outline: NDArray[np.uint8]) -> tuple[float, float]:
    """An outline's area over that of the least rectangle round it, and over that of the ellipse
    with its spread."""
    border = outline.T.astype(np.float32, order="C")
    moments, (_, (width, height), _) = cv2.moments(border), cv2.minAreaRect(border)
    area, spread = moments["m00"], moments["mu20"] * moments["mu02"] - moments["mu11"] ** 2
    return area / (width * height + 1), area**2 / (4 * math.pi * math.sqrt(max(spread, 1)))


def kept_apart(
    distances: Floats, query: Bareness, pairs: Floats, grid: Floats, tree: Floats
) -> Floats:
    """The (M,) `distances`, pushed out where a bare part of the query made the match and no
    other vouches for it. Their order is kept. `pairs` and `grid` are (Q, M) costs and distances,
    and `tree` the trees' distances."""
    bare, telling, least, in_pieces = query
    if not bare.any():
        return distances
    by_one = (telling[:, None] * ramp(grid, *_MATCHED)).max(axis=0)
    vouched = np.maximum(by_one, (1 - bare.min()) * ramp(grid.max(axis=0), *_COPY))
    by_tree = ramp(tree, *_CLOSE_TREE)
    vouched = np.maximum(vouched, in_pieces * by_tree)
    # Two bare wholes also have equal trees, which would make any other likeness a close one.
    added = least * np.maximum(bare[pairs.argmin(axis=0)], bare[0] * by_tree) * (1 - vouched)
    apart: Floats = distances + added * np.maximum(1 - distances / _UNRELATED, 0)
    return apart
