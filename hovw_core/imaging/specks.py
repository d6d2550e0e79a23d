"""Taking specks, pinholes and dust out of a mask."""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np

from .picture import Pixels
from .threshold import square

# Areas are in pixels at the working size.
_SPECK_AREA = 6
_SPECK_AREA_WHEN_DIRTY = 20
_TINY_SHARE = 0.002  # of the mark: dust, if it also lies far off
_DIRTY = 30  # this many specks make a picture dirty


def remove_specks(mask: Pixels, borders: Sequence[Pixels], contrast: Pixels, zoom: float) -> bool:
    """Fill pinholes in `mask`, and wipe specks and far-off dust from it and from `contrast`.

    Returns whether there were any, so that its `borders` no longer hold.
    """
    signed = [cv2.contourArea(border, oriented=True) for border in borders]
    grown = min(2, max(1, zoom)) ** 2  # dirt is enlarged with the picture
    suspect = max(2 * _SPECK_AREA_WHEN_DIRTY * grown, -_TINY_SHARE * min(signed, default=0))
    small = [shape for shape, area in enumerate(signed) if abs(area) < suspect]
    if not small:
        return False
    holes, areas = np.array(signed) > 0, np.abs(signed)
    for shape in small:
        rim = cv2.arcLength(borders[shape], closed=True) / 2
        areas[shape] += 1 + (-rim if holes[shape] else rim)
    if areas.max() < 2 * _SPECK_AREA:  # a blank page with dust on it
        mask.fill(0)
        return True
    dirty = np.count_nonzero(areas < _SPECK_AREA * grown) >= _DIRTY
    limit = min(_SPECK_AREA_WHEN_DIRTY * grown if dirty else _SPECK_AREA, areas.max() / 4)
    specks = (areas < limit) & ~holes
    specks |= _far_off(borders, np.where(holes | specks, 0, areas))
    pinholes = (areas < min(limit, 2 * _SPECK_AREA * grown)) & holes
    if pinholes.any():
        cv2.fillPoly(mask, list(compress(borders, pinholes)), (1,))
    if specks.any():
        wiped = np.zeros_like(mask)
        cv2.fillPoly(wiped, list(compress(borders, specks)), (1,))
        cv2.subtract(mask, wiped, mask)
        contrast[cv2.dilate(wiped, square(3)) > mask] = 0
    return bool(specks.any() or pinholes.any())


def _far_off(borders: Sequence[Pixels], areas: Pixels) -> Pixels:
    """Which objects are tiny and well away from the rest. `areas` is 0 for those to ignore."""
    large = areas >= _TINY_SHARE * areas.sum()
    tiny = (areas > 0) & ~large
    if not tiny.any() or not large.any():
        return np.zeros(len(areas), np.bool_)
    points = np.concatenate(list(compress(borders, large)))
    x, y, width, height = cv2.boundingRect(points)
    reach = 0.1 * max(width, height)
    starts = np.array([border[0, 0] for border in compress(borders, tiny)])
    offsets = np.abs(starts - (x + width / 2, y + height / 2))
    far: Pixels = tiny.copy()
    far[tiny] = (offsets > (width / 2 + reach, height / 2 + reach)).any(axis=1)
    return far if areas[far].sum() < 0.01 * areas.sum() else np.zeros_like(far)
