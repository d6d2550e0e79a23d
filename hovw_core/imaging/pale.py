"""A very pale device beside dark lettering, which the ink's floor would take for paper."""

import cv2
import numpy as np

from .picture import Colour, Pixels, difference, shrink
from .threshold import above, square

_PALEST = 10  # levels of contrast
_GLANCE_SIDE, _PROBE_SIDE = 64, 768
_LEAST_SHARE = 0.04  # of the strong ink's area
_LEAST_GLIMPSES = 12
_LEAST_BORDER = 24  # pixels around a piece
_DEEPENED = 3  # times the floor


def deepen_pale_pieces(pixels: Pixels, colour: Colour, floor: int) -> Pixels:
    """`pixels`, with each sharp piece under `floor` that stands by itself made plain to see.

    A card or badge behind the mark, a shadow and a halo are left as they are.
    """
    samples = cv2.resize(pixels, (_GLANCE_SIDE, _GLANCE_SIDE), interpolation=cv2.INTER_NEAREST)
    glance = difference(samples, colour)
    # The rim of strong ink is pale too.
    tinted, strong = above(glance, _PALEST - 1), above(glance, 1.5 * floor)
    apart = cv2.countNonZero(cv2.subtract(tinted, cv2.dilate(strong, square(3))))
    if not _LEAST_GLIMPSES <= apart > _LEAST_SHARE * cv2.countNonZero(strong) > 0:
        return pixels
    contrast = difference(shrink(pixels, _PROBE_SIDE), colour)
    strong = above(contrast, 1.5 * floor)
    pieces = _pale_pieces(contrast, strong)
    if not 0 < _LEAST_SHARE * cv2.countNonZero(strong) < cv2.countNonZero(pieces):
        return pixels
    gain = _DEEPENED * floor / float(np.median(contrast[pieces > 0]))
    around: Pixels = cv2.subtract(cv2.dilate(pieces, square(5)), cv2.dilate(strong, square(5)))
    elsewhere = cv2.resize(around ^ 1, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    ground, levels = np.array(colour, np.float32), np.arange(256, dtype=np.uint8)[:, None, None]
    deepened = (ground + (levels - ground) * gain).clip(0, 255).astype(np.uint8)
    return cv2.copyTo(pixels, elsewhere, cv2.LUT(pixels, deepened))


def _pale_pieces(contrast: Pixels, strong: Pixels) -> Pixels:
    near_strong: Pixels = cv2.dilate(strong, square(7))
    tinted = cv2.subtract(above(contrast, _PALEST - 3), cv2.dilate(strong, square(3)))
    cores = cv2.erode(tinted, square(2))
    tinted = cv2.bitwise_and(tinted, cv2.dilate(cores, square(5)))
    rise: Pixels = cv2.morphologyEx(contrast, cv2.MORPH_GRADIENT, square(5))
    pieces = np.zeros_like(strong)
    height, width = strong.shape
    borders, _ = cv2.findContours(tinted, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    for border in (border for border in borders if len(border) >= _LEAST_BORDER):
        x, y, w, h = cv2.boundingRect(border)
        if min(x, y, width - x - w, height - y - h) == 0:
            continue
        box, along = np.s_[y : y + h, x : x + w], tuple(border[:, 0].T[::-1])
        if np.count_nonzero(near_strong[along]) >= 0.15 * len(border):
            continue
        inside = np.zeros((h, w), np.uint8)
        cv2.fillPoly(inside, [border], (1,), offset=(-x, -y))
        piece = cv2.bitwise_and(inside, tinted[box])
        level = cv2.mean(contrast[box], piece)[0]
        if (
            level >= max(_PALEST, 0.55 * cv2.minMaxLoc(contrast[box], piece)[1])
            and np.count_nonzero(rise[along] >= 0.5 * level) > 0.7 * len(border)
            and not cv2.hasNonZero(inside & strong[box])
        ):
            pieces[box] |= piece
    return pieces
