"""Dithering, stippling and lining, which stand for a tint and are read as one."""

from collections.abc import Sequence

import cv2
import numpy as np

from .picture import Pixels
from .threshold import square

# Lengths and areas are in pixels at the working size.
_GAPS = (3, 5, 7)  # the spacings of dots and lines that are bridged
_STROKE = 5  # anything this thick is solid ink
_LEAST_THIN_AREA = 400  # of dots and lines together
_LEAST_AREA = 1200
_AMPLE_AREA = 4000
_LEAST_SHARE = 0.35  # of the ink
_DOT_AREA = 8
_LEAST_BORDERS, _LEAST_DOTS = 7, 12
_MOST_AREA_A_DOT = 45
_LEAST_LINED_WIDTH = 15
_LEAST_LINED_EDGE = 0.27  # per pixel of area
_LEAST_ALIGNMENT = 0.55


def find_shading(mask: Pixels, borders: Sequence[Pixels]) -> Pixels | None:
    """The 0/1 areas of `mask` that are shaded, or None if there are none.

    Fine drawing and small text are dense too. Shading differs from them in being made of
    dots, or of lines that all run one way.
    """
    if len(borders) < _LEAST_BORDERS:
        return None
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, square(_STROKE))
    if cv2.countNonZero(mask) - cv2.countNonZero(solid) < _LEAST_THIN_AREA:
        return None
    bridged = _bridge(mask, _GAPS[-1])
    fine = cv2.morphologyEx(cv2.subtract(bridged, solid), cv2.MORPH_OPEN, square(_STROKE))
    # A small striped device beside words is a drawing; shading is large, or much of the mark.
    least_area = max(_LEAST_AREA, min(_AMPLE_AREA, _LEAST_SHARE * cv2.countNonZero(bridged)))
    if cv2.countNonZero(fine) < least_area:
        return None
    dots_at = _dots(borders)
    cores = cv2.erode(fine, square(_LEAST_LINED_WIDTH))
    if len(dots_at[0]) < _LEAST_DOTS and not cv2.countNonZero(cores):
        return None
    count, patches = cv2.connectedComponents(fine)
    areas = np.bincount(patches[fine > 0], minlength=count)
    dots = np.bincount(patches[dots_at], minlength=count)
    # Dots that are strewn over the whole picture are dirt, even where chance crowds them.
    least_density = max(1 / _MOST_AREA_A_DOT, 12 * dots[0] / mask.size)
    shaded = (dots >= _LEAST_DOTS) & (dots >= least_density * areas)
    shaded[_lined(mask, fine, patches, np.unique(patches[cores > 0]))] = True
    shaded[0] = False
    if areas[shaded].sum() < least_area:
        return None
    zone: Pixels = cv2.dilate(
        np.take(shaded.view(np.uint8), np.asarray(patches, np.intp)), square(_STROKE)
    )
    # The narrowest bridge that does the job keeps the mark's own gaps open.
    widest = cv2.countNonZero(cv2.bitwise_and(bridged, zone))
    for gap in _GAPS:
        filled: Pixels = _bridge(mask, gap) & zone
        if cv2.countNonZero(filled) >= 0.88 * widest:
            break
    rims, _ = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    bald = [b for b in rims if 0 < cv2.contourArea(b, oriented=True) < 3 * (gap + 1) ** 2]
    if bald:
        cv2.fillPoly(filled, bald, (1,))
    return filled


def _bridge(mask: Pixels, gap: int) -> Pixels:
    padded = cv2.copyMakeBorder(mask, gap, gap, gap, gap, cv2.BORDER_CONSTANT, value=(0,))
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square(gap))[gap:-gap, gap:-gap]


def _dots(borders: Sequence[Pixels]) -> tuple[Pixels, Pixels]:
    """The rows and columns of tiny objects and holes."""
    tiny = [border[0, 0] for border in borders if cv2.contourArea(border) <= _DOT_AREA]
    points = np.array(tiny, np.intp).reshape(-1, 2)
    return points[:, 1], points[:, 0]


def _lined(mask: Pixels, fine: Pixels, patches: Pixels, broad: Pixels) -> list[int]:
    """Those of the `broad` patches that are full of parallel edges."""
    lined = []
    inner = cv2.erode(fine, square(_STROKE)) > 0
    slopes = cv2.spatialGradient(mask)
    edges = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, square(2))
    for patch in broad.tolist():
        inside = inner & (patches == patch)
        across, down = (slope[inside].astype(np.float64) for slope in slopes)
        # Doubling each edge's angle makes the two sides of a line agree.
        doubled = (across + 1j * down) ** 2
        aligned = abs(doubled.sum()) > _LEAST_ALIGNMENT * np.abs(doubled).sum()
        if aligned and edges[inside].mean() >= _LEAST_LINED_EDGE:
            lined.append(patch)
    return lined
