"""Figures that a viewer sees although no ink outlines them."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .layer import BACKGROUND, Layer

Mask = NDArray[np.uint8]

# Gaps up to twice this share of the longer side are bridged.
CLOSING_REACH = 0.035
# A badge has ink along this share of its hull's rim, and over this share of its area.
BADGE_RIM, BADGE_FILL = 0.72, 0.45
# A sparse mark this many times as wide as it is tall is lettering, and closes into a mere bar.
LINE = 3.5
_BRIDGED = 0.004  # the least that closing must add to the ink, to have bridged anything
_WINDING = 1.2  # times the way round its hull
_SQUARE = np.ones((3, 3), np.uint8)
_NONE, _ONE, _LAST, _ALL = map(np.uint64, (0, 1, 63, 2**64 - 1))


def implied_layers(mask: Mask, ink: Layer) -> list[tuple[str, Mask]]:
    """The layers "closed" and "carved" of the ink's 0/1 mask, if they say more.

    "closed" bridges narrow gaps, so that a striped, cracked or stencilled figure has one outline.
    "carved" is a device that is cut out of a badge and runs off its edge, and so is no hole.
    """
    inked = cv2.countNonZero(mask)
    if max(mask.shape) > LINE * min(mask.shape) and inked < 0.5 * mask.size:
        return []
    borders = [ink.shapes.border(shape) for shape in ink.children[BACKGROUND]]
    hull = cv2.convexHull(np.concatenate(borders) if borders[1:] else borders[0])
    hull_area = cv2.contourArea(hull)
    largest = borders[0]
    convex = cv2.contourArea(largest) > 0.97 * hull_area
    layers: list[tuple[str, Mask]] = []
    # One smooth border round everything has no gap to bridge.
    if (borders[1:] and not convex) or cv2.arcLength(largest, True) > _WINDING * cv2.arcLength(
        hull, True
    ):
        closed = _closed(mask)
        layers += [("closed", closed)] * (cv2.countNonZero(closed) > (1 + _BRIDGED) * inked)
    if not convex and inked > BADGE_FILL * hull_area and _rim_share(mask, hull) > BADGE_RIM:
        body = cv2.fillConvexPoly(np.zeros_like(mask), hull, (1,))
        inner = cv2.erode(body, _SQUARE, iterations=3, borderValue=0)
        layers.append(("carved", np.asarray(cv2.subtract(inner, mask), np.uint8)))
    return layers


@kernel
def _rim_share(mask: Mask, hull: NDArray[Any]) -> float:
    """The share of ink in the three pixels within the hull's rim."""
    inked = total = 0.0
    for corner in range(len(hull)):
        x, y = hull[corner - 1, 0, 0], hull[corner - 1, 0, 1]
        dx, dy = hull[corner, 0, 0] - x, hull[corner, 0, 1] - y
        length = math.sqrt(dx * dx + dy * dy) + 1e-6
        steps = 1 + int(length / 2)
        for step in range(steps):
            for depth in (0.3, 1.3, 2.3):
                along, inward = (step + 0.5) / steps, depth / length
                u, v = (
                    int(x + 0.5 + along * dx - inward * dy),
                    int(y + 0.5 + along * dy + inward * dx),
                )
                if 0 <= u < mask.shape[1] and 0 <= v < mask.shape[0]:
                    inked += mask[v, u] * length / steps
        total += 3 * length
    return inked / total


def _closed(mask: Mask) -> Mask:
    """Closing by an octagon, which is nearly as round as a disc and far cheaper."""
    height, width = mask.shape
    reach = max(2, round(CLOSING_REACH * min(max(height, width), 2 * min(height, width))))
    # Each row becomes 64-bit words, with an empty margin that the ink never grows through.
    margin = reach + 2
    left = margin // 8 + 1
    rows = np.zeros((2, height + 2 * margin, 8 * ((width + 16 * left) // 64 + 1)), np.uint8)
    inside = rows[0, margin:-margin, left : left + (width + 7) // 8]
    inside[:] = np.packbits(mask, axis=1, bitorder="little")
    words, spare = rows.view(np.uint64).reshape(2, -1)
    for _ in range(2):  # the ink grows, and then the ground grows back
        _grow(words, spare, rows.shape[2] // 8, reach, round(0.41 * reach))
        np.invert(words, out=words)
    return np.unpackbits(inside, axis=1, count=width, bitorder="little")


@kernel
def _grow(
    words: NDArray[np.uint64], spare: NDArray[np.uint64], stride: int, steps: int, squares: int
) -> None:
    """Dilate rows of `stride` words, first by 3 x 3 squares and then by crosses."""
    before, here, after = words[stride - 1 :], words[stride:-stride], words[stride + 1 :]
    above, below, grown = words, words[2 * stride :], spare[stride:]
    for step in range(steps + squares):
        # A square is a step sideways and a step up and down; a cross is both at once.
        sideways = _ALL if step >= squares else _NONE
        upright = _NONE if squares <= step < 2 * squares else _ALL
        for at in range(len(here)):
            beside = here[at] << _ONE | before[at] >> _LAST | here[at] >> _ONE | after[at] << _LAST
            grown[at] = here[at] | beside & sideways | (above[at] | below[at]) & upright
        for at in range(len(here)):
            here[at] = grown[at]
