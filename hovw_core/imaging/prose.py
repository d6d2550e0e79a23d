"""A page of text, such as a letter, on which the mark is one small figure."""

from typing import NamedTuple

import cv2
import numpy as np

from .params import Box
from .picture import Colour, Pixels, difference, shrink
from .threshold import above, square

_LEAST_SIDE, _SIDE = 500, 1100  # of a page, and of the reduced picture in which it is read
_LEAST_LETTERS, _FULL_PAGE, _PARAGRAPH = 80, 200, 24  # counts of letters
_BODY_TEXT, _LARGEST_LETTER = 0.012, 0.02  # of the page's longer side
_LARGEST_FIGURE = 0.45  # of the same
_HEAD = 0.12  # of its height
_BOLD = 1.7  # times the thickness of the text's strokes
_INK = 64  # levels of contrast
# These are in heights of a small letter.
_TALL, _LEAST_LINE = 2.6, 18
_LEAST_WEIGHT = 6  # that of two or three words of the text


class _Figure(NamedTuple):
    sides: tuple[int, int, int, int]  # left, top, right, bottom
    weight: float  # how unlike writing it is: large, tall, thick and of another colour
    bold: bool


def figure_among_prose(pixels: Pixels, paper: Colour) -> tuple[Pixels, Box] | None:
    """The pixels and the box of the chief figure, if the rest is running text.

    A label with much text has other large things on it, and is left whole.
    """
    if max(pixels.shape[:2]) < _LEAST_SIDE or not _has_fine_print(pixels, paper):
        return None
    small = shrink(pixels, _SIDE)
    contrast = difference(small, paper)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(above(contrast, _INK))
    _, _, widths, heights, areas = stats.T
    letters = (heights > 2) & (heights < _LARGEST_LETTER * max(labels.shape))
    if letters.sum() < _LEAST_LETTERS:
        return None
    size = float(np.median(heights[letters]))
    lengths = np.maximum(widths, heights)
    ruled = (lengths > 0.3 * min(labels.shape)) & (areas < 0.6 * size * lengths)
    is_small = (heights < _TALL * size) & ~ruled
    is_small[0] = ruled[0] = False
    text = _running_text(is_small.view(np.uint8)[labels], centres[letters], size)
    in_text = np.bincount(labels[text > 0], minlength=len(stats)) > 0
    in_text &= is_small
    if (in_text & letters).sum() < max(_LEAST_LETTERS, 0.5 * letters.sum()):
        return None
    others = cv2.dilate((in_text | ruled).view(np.uint8)[labels], square(5))
    rest = cv2.subtract(above(contrast, _INK / 2), others)
    figures = _figures(small, rest, cv2.min(above(contrast, _INK / 2), text), size)
    is_page = (
        in_text.sum() >= _FULL_PAGE
        and size < _BODY_TEXT * max(labels.shape)
        and min(paper) > 128
        and 1.2 < max(labels.shape) / min(labels.shape) < 1.7
    )
    box = _chief_box(figures, size, alone=not is_page)
    if box is None or max(box[2:]) > _LARGEST_FIGURE * max(labels.shape):
        return None
    scale = max(pixels.shape[:2]) / max(labels.shape)
    x, y, width, height = box
    x, y, right, bottom = max(0, x - 3), max(0, y - 3), x + width + 3, y + height + 3
    left, top = round(x * scale), round(y * scale)
    figure = pixels[top : round(bottom * scale), left : round(right * scale)].copy()
    figure[cv2.resize(others[y:bottom, x:right], figure.shape[1::-1]) > 0] = paper
    return figure, (left, top, figure.shape[1], figure.shape[0])


def _has_fine_print(pixels: Pixels, paper: Colour) -> bool:
    """A glance, for speed: whether a few rows each cross dozens of strokes."""
    inked = above(difference(pixels[:: 1 + len(pixels) // 250], paper), _INK)
    return bool(np.count_nonzero((inked[:, 1:] > inked[:, :-1]).sum(axis=1) > 35) >= 2)


def _running_text(letters: Pixels, centres: Pixels, size: float) -> Pixels:
    """The paragraphs: blocks of `letters` that hold a long line."""
    lines = cv2.morphologyEx(letters, cv2.MORPH_CLOSE, _bar(2.5 * size))
    long = cv2.erode(cv2.dilate(lines, np.ones((3, 1), np.uint8)), _bar(_LEAST_LINE * size))
    count, blocks = cv2.connectedComponents(cv2.dilate(lines, _bar(1.4 * size).T))
    is_text = np.bincount(blocks[long > 0], minlength=count) > 0
    across, down = centres.round().astype(np.intp).T
    is_text &= np.bincount(blocks[down, across], minlength=count) >= _PARAGRAPH
    is_text[0] = False
    text: Pixels = is_text.view(np.uint8)[np.asarray(blocks, np.int32)]
    return text


def _bar(length: float) -> Pixels:
    return np.ones((1, round(length) | 1), np.uint8)


def _figures(small: Pixels, rest: Pixels, text: Pixels, size: float) -> list[_Figure]:
    """The clusters in `rest`, weighed against the ink of the `text`."""
    ink, pen = cv2.mean(small, text), _stroke(text)
    reach = _bar(2 * size)
    near = cv2.dilate(cv2.dilate(rest, reach), reach.T)
    figures = []
    for border in cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(border)
        box = np.s_[y : y + height, x : x + width]
        area = cv2.countNonZero(rest[box]) / size**2
        if area < 1:
            continue
        left, top, width, height = cv2.boundingRect(rest[box])
        coloured = np.ptp(np.subtract(cv2.mean(small[box], rest[box]), ink)[:3]) > 25
        weight = area * min(height / size, 8) * (2 if coloured and small.ndim == 3 else 1)
        # A signature is large and blue too, but thin, and never at the head of the page.
        thickness = _stroke(rest[box]) / pen
        weight *= min(thickness, 3) ** 2 * (8 if y < _HEAD * len(rest) else 1)
        sides = x + left, y + top, x + left + width, y + top + height
        figures.append(_Figure(sides, weight, thickness > _BOLD and height > _TALL * size))
    return figures


def _stroke(mask: Pixels) -> float:
    """About half the width of its strokes."""
    edges = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, square(2))
    return cv2.countNonZero(mask) / max(1, cv2.countNonZero(edges))


def _chief_box(figures: list[_Figure], size: float, alone: bool) -> Box | None:
    """The box of the weightiest figure and what stands beside it, unless it has a rival.

    Where it must be `alone`, any large, bold thing elsewhere is one.
    """
    if not figures:
        return None
    sides, weights, bold = map(np.array, zip(*figures, strict=True))
    chief = sides[weights.argmax()]
    gap = 0.6 * (chief[3] - chief[1]) + 2 * size
    joined = (np.maximum(sides[:, :2] - chief[2:], chief[:2] - sides[:, 2:]) < gap).all(axis=1)
    if (
        weights.max() < _LEAST_WEIGHT * (3 if alone else 1)
        or weights[~joined].sum() > 2 * weights.max()
    ):
        return None
    if alone and (bold | (weights > weights.max() / 4))[~joined].any():
        return None
    (left, top), (right, bottom) = sides[joined, :2].min(axis=0), sides[joined, 2:].max(axis=0)
    return int(left), int(top), int(right - left), int(bottom - top)
