"""The paper's binarisation: grey, a 5 x 5 median, a bilateral filter and Otsu's threshold."""

import cv2

from ..errors import BlankImageError
from .background import find_background
from .picture import Pixels, shrink, to_grey
from .threshold import above, square

MAX_SIDE = 2048  # the paper never rescales; only pictures far larger than its own are reduced
_LEAST_RANGE = 12  # Otsu's method would split even the grain of a blank page


def paper_mask(pixels: Pixels, polarity: str) -> tuple[Pixels, bool]:
    """The (h, w) mask, 1 for ink, and whether the ink is the lighter side of the threshold.

    The paper skips the bilateral filter on two-level pictures, which have no texture to remove.
    So does this, also when their edges are anti-aliased.
    """
    grey = cv2.medianBlur(to_grey(shrink(pixels, MAX_SIDE)), 5)
    darkest, lightest = int(grey.min()), int(grey.max())
    if lightest - darkest < _LEAST_RANGE:
        raise BlankImageError(
            "the picture is blank once it is grey and median-filtered; if it has thin lines or "
            "colours of equal brightness, use the default preset"
        )
    between = cv2.subtract(above(grey, darkest), above(grey, lightest - 1))
    if cv2.hasNonZero(cv2.erode(between, square(4))):
        # The paper gives no parameters: these smooth texture within the median's window.
        grey = cv2.bilateralFilter(grey, 5, sigmaColor=50, sigmaSpace=50)
    _, light = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
    if polarity == "auto":
        polarity = "dark" if find_background(light, polarity).colour[0] else "light"
    return (light == (255 if polarity == "light" else 0)).view("uint8"), polarity == "light"
