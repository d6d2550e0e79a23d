"""From contrast to a mask that holds pale parts and hairlines as well as strong ink."""

import functools

import cv2
import numpy as np

from .picture import Pixels

_STRAY_PIXELS = 8


@functools.cache
def square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def above(levels: Pixels, cut: float) -> Pixels:
    """1 where `levels` is over `cut`, else 0."""
    return cv2.threshold(levels, cut, 1, cv2.THRESH_BINARY)[1]


def standing_out(levels: Pixels, floor: float) -> Pixels:
    """1 where `levels` is over `floor`, with each edge cut at half of its own height."""
    high = (levels > cv2.dilate(levels, square(3)) // 2).view(np.uint8)
    return cv2.bitwise_and(above(levels, floor), high)


def thin_area(mask: Pixels, stroke: int) -> int:
    """How many pixels of `mask` lie in strokes narrower than `stroke`."""
    thick = cv2.morphologyEx(mask, cv2.MORPH_OPEN, square(stroke))
    return cv2.countNonZero(mask) - cv2.countNonZero(thick)


def cut_ink(contrast: Pixels, peak: int, floor: int, line_floor: int, zoom: float) -> Pixels:
    """The 0/1 mask of `contrast`, which was enlarged `zoom` times from the original.

    No single cut suits a black part and a pale one, so each edge is cut at half of its own
    height. Nothing at or under `floor` is ink, except thin lines over `line_floor`.
    """
    narrow = square(2 * max(1, round(zoom)) + 1)
    # Most marks are bold and all strong: what one cut loses is only their anti-aliased rim.
    strong = above(contrast, max(peak / 2, floor))
    lost = cv2.subtract(above(contrast, line_floor), cv2.dilate(strong, narrow))
    if cv2.countNonZero(lost) <= _STRAY_PIXELS and thin_area(strong, 2) <= _STRAY_PIXELS:
        return strong

    wide = square(2 * max(2, round(1.5 * zoom)) + 1)
    inked = above(contrast, floor)
    # Away from the background a step is one colour meeting another, and only a groove is a gap.
    height = cv2.morphologyEx(contrast, cv2.MORPH_CLOSE, narrow)
    cv2.copyTo(cv2.dilate(contrast, wide), cv2.dilate(inked ^ 1, wide), height)
    edges = inked & _over_share(contrast, height, 0.5)
    # A hairline is fainter than the stroke that it joins, and half as dark as where two cross.
    ridges = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, narrow)
    lines = above(ridges, line_floor) | (inked & above(ridges, floor / 2))
    mask: Pixels = edges | (lines & _over_share(contrast, cv2.dilate(ridges, narrow), 0.42))
    return mask


def _over_share(levels: Pixels, heights: Pixels, share: float) -> Pixels:
    over: Pixels = levels > cv2.convertScaleAbs(heights, alpha=share, beta=-0.25)
    return over.view(np.uint8)
