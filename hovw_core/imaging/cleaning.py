"""Taking out of a mask what is no shape: the dots and lines of shading, specks and dust."""

from collections.abc import Sequence

import cv2
import numpy as np

from .picture import Pixels
from .threshold import square

# Areas are in pixels at the working size.
_SPECK_AREA = 6
_SPECK_AREA_WHEN_DIRTY = 20
_DIRTY = 20  # this many specks make a picture dirty
_SHADING_GAP = 7
_SHADING_STROKE = 5
_SHADING_WIDTH = 17


def find_shading(mask: Pixels) -> Pixels | None:
    """The 0/1 areas that are dithered, stippled or finely lined, or None if there are none."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, square(_SHADING_GAP), borderValue=0)
    fine = cv2.subtract(closed, cv2.morphologyEx(mask, cv2.MORPH_OPEN, square(_SHADING_STROKE)))
    if cv2.countNonZero(fine) < 2 * _SHADING_WIDTH**2:
        return None
    cores = cv2.erode(fine, square(_SHADING_WIDTH))
    if cv2.countNonZero(cores) < _SHADING_WIDTH:
        return None
    # Shading goes on from its broad parts into its corners and darker tones.
    count, labels = cv2.connectedComponents(cv2.morphologyEx(fine, cv2.MORPH_OPEN, square(5)))
    shaded = np.zeros(count, np.uint8)
    shaded[labels[cores > 0]] = 1
    return cv2.bitwise_and(cv2.dilate(shaded[labels], square(5)), closed)


def remove_specks(mask: Pixels, contrast: Pixels) -> None:
    """Fill pinholes in `mask`, and wipe specks and far-off dust from it and from `contrast`."""
    borders, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    if len(borders) < 2:
        return
    signed = np.array([cv2.contourArea(border, oriented=True) for border in borders])
    holes, areas = signed > 0, np.abs(signed)
    small = np.flatnonzero(areas < max(2 * _SPECK_AREA_WHEN_DIRTY, 0.002 * areas.max()))
    if not len(small):
        return
    for shape in small:
        rim = cv2.arcLength(borders[shape], closed=True) / 2
        areas[shape] += 1 + (-rim if holes[shape] else rim)
    dirty = np.count_nonzero(areas[~holes] < _SPECK_AREA) >= _DIRTY
    limit = min(_SPECK_AREA_WHEN_DIRTY if dirty else _SPECK_AREA, areas.max() / 4)
    specks = (areas < limit) & ~holes
    specks |= _far_off(borders, np.where(holes | specks, 0, areas))
    pinholes = (areas < min(limit, _SPECK_AREA)) & holes
    if pinholes.any():
        cv2.fillPoly(mask, [borders[shape] for shape in np.flatnonzero(pinholes)], (1,))
    if specks.any():
        wiped = np.zeros_like(mask)
        cv2.fillPoly(wiped, [borders[shape] for shape in np.flatnonzero(specks)], (1,))
        cv2.subtract(mask, wiped, mask)
        contrast[cv2.dilate(wiped, square(3)) > mask] = 0


def _far_off(borders: Sequence[Pixels], areas: Pixels) -> Pixels:
    """Which objects are tiny and well away from the rest. `areas` is 0 for those to ignore."""
    large = areas >= 0.002 * areas.sum()
    tiny = (areas > 0) & ~large
    if not tiny.any() or not large.any():
        return np.zeros(len(areas), np.bool_)
    points = np.concatenate([borders[shape] for shape in np.flatnonzero(large)])
    x, y, width, height = cv2.boundingRect(points)
    reach = 0.1 * max(width, height)
    offsets = np.abs(np.array([b[0, 0] for b in borders]) - (x + width / 2, y + height / 2))
    far: Pixels = tiny & (offsets > (width / 2 + reach, height / 2 + reach)).any(axis=1)
    return far & (areas[far].sum() < 0.01 * areas.sum())
