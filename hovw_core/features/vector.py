"""The paper's 29-dimensional feature vector."""

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError
from ..shapes.borders import Shapes
from .contour import contour_measures
from .sides import find_sides
from .zernike import MOMENTS, zernike_magnitudes

FEATURES = len(MOMENTS) + 4


def shape_features(shapes: Shapes) -> NDArray[np.float64]:
    """(n, 29): 25 Zernike magnitudes, circularity, bending energy, eccentricity, convexity."""
    sides = find_sides(shapes)
    with np.errstate(invalid="ignore"):
        features = np.concatenate((zernike_magnitudes(sides), contour_measures(sides)), axis=1)
    if not np.isfinite(features).all():
        raise BadRecordError("a shape's border encloses nothing; run hovw-shapes again")
    return features.round(6)
