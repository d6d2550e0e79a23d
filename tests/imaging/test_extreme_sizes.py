"""Pictures that are very large, very thin or tiny."""

import tracemalloc
from contextlib import suppress

import cv2
import numpy as np
import pytest

from hovw_core.errors import BlankImageError
from hovw_core.imaging.ink import find_ink
from hovw_core.imaging.layers import layers_of
from hovw_core.imaging.params import BinarizeParams
from hovw_core.imaging.picture import Picture


def board(width, height):
    cells = np.indices((height, width)) // 12
    picture = np.array([[255] * 3, [204] * 3], np.uint8)[cells.sum(axis=0) % 2]
    return cv2.circle(picture, (width // 2, height // 2), height // 4, (20, 30, 160), -1)


def pale(width, height):
    picture = np.full((40, 40, 3), 255, np.uint8)
    picture[5:35, 2:28], picture[14:20, 32:36] = 238, 0
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_NEAREST)


def letter(width, height):
    page = np.full((1100, 850, 3), 255, np.uint8)
    line = "the quick brown fox jumps over the lazy dog " * 3
    for y in range(250, 1000, 18):
        cv2.putText(page, line, (60, y), 0, 0.42, (0, 0, 0))
    cv2.circle(page, (120, 90), 40, (200, 0, 0), -1)
    return cv2.resize(page, (width, height))


@pytest.mark.parametrize("draw", [board, pale, letter])
@pytest.mark.parametrize("size", [(1, 1), (9, 1), (12, 9), (600, 2), (3, 30_000), (20_000, 33)])
def test_any_shape_of_picture_has_ink_or_is_blank(draw, size):
    with suppress(BlankImageError):
        ink = find_ink(Picture(draw(*size)), BinarizeParams())
        assert layers_of(ink)[0][1].any()


@pytest.mark.parametrize("draw", [board, pale])
def test_a_large_picture_is_not_copied_many_times(draw):
    pixels = draw(2400, 1800)
    tracemalloc.start()
    try:
        find_ink(Picture(pixels), BinarizeParams())
        assert tracemalloc.get_traced_memory()[1] < 3 * pixels.nbytes
    finally:
        tracemalloc.stop()
