"""From contrast to a mask that holds pale parts and hairlines, with edges where the eye puts them."""

import functools

import cv2
import numpy as np

from .picture import Pixels


@functools.cache
def square(side: int) -> Pixels:
    return np.ones((side, side), np.uint8)


def cut_ink(contrast: Pixels, floor: int, line_floor: int, zoom: float) -> Pixels:
    """The 0/1 mask of `contrast`, which was enlarged `zoom` times from the original.

    No single cut suits a black part and a pale one, so each edge is cut at half of its own
    height. Nothing at or under `floor` is ink, except thin lines over `line_floor`.
    """
    reach = max(1, round(zoom))
    narrow, wide = square(2 * reach + 1), square(2 * max(2, round(1.5 * zoom)) + 1)
    # Away from the background a step is one colour meeting another, and only a groove is a gap.
    height = cv2.morphologyEx(contrast, cv2.MORPH_CLOSE, narrow)
    by_background = cv2.threshold(cv2.erode(contrast, wide), floor, 255, cv2.THRESH_BINARY_INV)[1]
    height = cv2.max(height, cv2.bitwise_and(cv2.dilate(contrast, wide), by_background))
    mask = _over_half(contrast, height, floor)
    # A hairline is fainter than the stroke that it joins, and must not be cut off there.
    lines = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, narrow)
    mask |= _over_half(lines, cv2.dilate(lines, narrow), line_floor)
    return mask


def _over_half(levels: Pixels, heights: Pixels, floor: int) -> Pixels:
    over = (cv2.subtract(heights, levels) < levels) & (levels > floor)
    return over.view(np.uint8)
