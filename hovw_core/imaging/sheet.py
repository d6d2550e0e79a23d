"""The sheet that a photographed mark lies on: paper on a desk, or a sign on a wall."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from .picture import Pixels, greatest_channel, shrink, steps_in, to_grey
from .threshold import above, square

_SIDE = 288  # of the reduced picture, in whose pixels all lengths are
_STEPS = (5, 9, 16)  # the heights of step at which smooth regions are parted, each tried
_LEAST_AREA, _LEAST_PAPER, _MOST_AREA = 0.03, 0.25, 0.99  # of the picture
_WHITE = 240  # no wall or desk is lighter
_SLIVER = 0.01  # of the picture: too little of the surroundings to judge
_LEAST_FIGURE = 0.002  # of the sheet
_LEAST_BARE_RIM = 0.9
_BLOCKS = 8  # along each side, in which the surroundings are compared
_MOST_SHADE, _MOST_TINT = 0.9, 0.2  # between two such blocks, in logarithms of their levels


class Sheet(NamedTuple):
    """Both are 0/1 masks of the picture, reduced."""

    area: Pixels
    bare: Pixels  # where nothing is drawn on it


class _Candidate(NamedTuple):
    sheet: Sheet
    hull: Pixels
    size: float  # as a share of the picture
    rim: float  # the share of its rim that is bare


def find_sheet(pixels: Pixels, edge: Pixels) -> Sheet | None:
    """The largest smooth, convex region with something drawn on it, if the rest is only scenery.

    A panel in a label is such a region too. But it is evenly lit and set square, and what lies
    around it has features of its own. `edge` has samples from all round the picture.
    """
    if min(pixels.shape[:2]) < _SIDE // 3 or not _may_be_scenery(edge):
        return None
    small = cv2.GaussianBlur(shrink(pixels, _SIDE), (3, 3), 0.8)
    steps = steps_in(small, square(3))
    found = [each for step in _STEPS for each in _candidates(above(steps, step) ^ 1)]
    # A plank, or a panel that reaches the edge, is smooth too: only paper may run out of view.
    inner = [
        each
        for each in found
        if each.size < _MOST_AREA
        and (each.size > _LEAST_PAPER or _on_edge(each.hull, steps.shape) < 2)
    ]
    if not inner:
        return None
    # Of the readings of one sheet, the one with the barest rim has leaked least.
    largest = max(each.size for each in inner)
    best = max((each for each in inner if each.size > 0.8 * largest), key=lambda each: each.rim)
    around = cv2.erode(best.sheet.area ^ 1, square(11))
    if is_sliver := cv2.mean(around)[0] < _SLIVER:
        around = best.sheet.area ^ 1
    elif not _is_scenery(small, steps, around):
        return None
    grey = to_grey(small)
    if cv2.mean(above(grey, _WHITE), around)[0] > 0.3:
        return None
    lit = grey[::2, ::2][best.sheet.bare[::2, ::2] > 0]
    is_paper = best.size > _LEAST_PAPER and lit.mean() > cv2.mean(grey, around)[0]
    # On a smooth surface it may be the mark's own badge, and at the edge one panel of several.
    on_smooth = max(each.size for each in found) >= _MOST_AREA
    if not is_paper and (is_sliver or on_smooth or _on_edge(best.hull, grey.shape) >= 2):
        return None
    signs_of_a_photograph = (
        np.ptp(np.percentile(lit, (10, 90))) > 2 + 0.015 * lit.mean(),
        cv2.mean(above(steps, 1), around)[0] > 0.7,
        _is_askew(best.hull, grey.shape),
    )
    return best.sheet if sum(signs_of_a_photograph) >= 2 else None


def _may_be_scenery(edge: Pixels) -> bool:
    """A glance, for speed: whether a long stretch of the edge is neither white nor flat."""
    levels = greatest_channel(edge)
    other = (greatest_channel(-edge) > -_WHITE) & (
        np.abs(levels - np.bincount(levels).argmax()) > 1
    )
    stretch = len(levels) // 8
    running = np.cumsum(np.concatenate([other, other[:stretch]]))
    return bool((running[stretch:] - running[:-stretch]).max() >= 0.9 * stretch)


def _candidates(smooth: Pixels) -> Iterator[_Candidate]:
    _, labels = cv2.connectedComponents(smooth, connectivity=4)
    samples = labels[::3, ::3].ravel()
    for label in 1 + np.flatnonzero(np.bincount(samples)[1:] > 0.3 * _LEAST_AREA * len(samples)):
        bare = (labels == int(label)).view(np.uint8)
        border = cv2.findContours(bare, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
        hull = cv2.convexHull(border)
        size = cv2.contourArea(hull)
        if size < _LEAST_AREA * smooth.size or not _is_sheet_shaped(hull, smooth.shape):
            continue
        area = cv2.fillConvexPoly(np.zeros_like(bare), hull, (1,))
        inner = cv2.erode(area, square(7), borderValue=(0,))
        rim = cv2.mean(cv2.dilate(bare, square(3)), cv2.subtract(area, inner))[0]
        drawn = cv2.countNonZero(cv2.subtract(cv2.erode(inner, square(5)), bare))
        if rim > _LEAST_BARE_RIM and drawn > _LEAST_FIGURE * size:
            yield _Candidate(Sheet(area, bare), hull, cv2.mean(area)[0], rim)


def _is_sheet_shaped(hull: Pixels, shape: tuple[int, ...]) -> bool:
    """Whether it has four sides, or is cut by the picture's edge. A disc or a shield is a badge."""
    if len(hull) <= 4 or _on_edge(hull, shape) >= 2:
        return True
    return cv2.contourArea(hull) > 0.93 * cv2.contourArea(cv2.approxPolyN(hull, 4))


def _on_edge(hull: Pixels, shape: tuple[int, ...]) -> int:
    """How many of its corners lie on the picture's edge."""
    return int(((hull <= 1) | (hull >= np.subtract(shape[::-1], 2))).any(axis=2).sum())


def _is_askew(hull: Pixels, shape: tuple[int, ...]) -> bool:
    """Whether a long side is straight, and neither level nor upright."""
    corners = cv2.approxPolyDP(hull, 2, closed=True)[:, 0]
    sides = np.sort(np.abs(corners - np.roll(corners, 1, axis=0)), axis=1)
    return bool(((sides[:, 1] > 0.15 * max(shape)) & (sides[:, 0] > 2)).any())


def _is_scenery(small: Pixels, steps: Pixels, around: Pixels) -> bool:
    """Whether the surroundings are much the same all over, as brick, wood and cloth are."""
    shares, rough, colours = (
        cv2.resize(cv2.copyTo(plane, around), (_BLOCKS,) * 2, interpolation=cv2.INTER_AREA)
        for plane in (around * 255, steps, small)
    )
    seen = shares > shares.max() // 3
    roughness = rough[seen] * 255.0 / shares[seen]
    colours = np.log(np.atleast_3d(colours)[seen] * 255.0 / shares[seen, None] + 20)
    lightness = colours.mean(axis=1, keepdims=True)
    return bool(
        roughness.max() < 2 * np.percentile(roughness, 70) + 6
        and np.ptp(lightness) < _MOST_SHADE
        and np.ptp(colours - lightness, axis=0).max() < _MOST_TINT
    )
