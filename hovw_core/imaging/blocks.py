"""Cards, labels and photographs, which are ink all over: what is drawn on them is cut out."""

import cv2
import numpy as np

from .background import describe_ground
from .contours import Borders
from .picture import Pixels, difference, largest_plane
from .threshold import square, standing_out

_LEAST_BLOCK = 0.1  # of the canvas
_SQUARENESS = 0.965  # of its box, that a block's border encloses
_SOLIDITY = 0.8  # of the blocks that is ink, and of the ink that is blocks
_COARSER, _WINDOW = 4, 11  # the local ground is a median over this many cells of so many pixels
_ONE_GROUND = 0.55  # of the ink, that one colour must cover to be the ground of it all
_UNMARKED = 0.8  # of the canvas
_DRAWN = 36  # levels of contrast with it


def is_blocks(mask: Pixels, borders: Borders) -> bool:
    """Whether the ink is little more than a solid rectangle, or a few."""
    ink, enclosed = cv2.countNonZero(mask), 0.0
    if ink < 0.5 * mask.size:
        return False
    for border in borders.points:
        area = -cv2.contourArea(border, oriented=True)
        if area > _LEAST_BLOCK * mask.size:
            _, _, width, height = cv2.boundingRect(border)
            enclosed += area if area > _SQUARENESS * (width - 1) * (height - 1) else 0
    return _SOLIDITY * enclosed < ink < enclosed / _SOLIDITY


def drawn_on(pixels: Pixels, mask: Pixels) -> Pixels:
    """Whatever in `mask` differs from the commonest colour around it, but for the mask's rim."""
    common = describe_ground(pixels[mask > 0])
    if common.share > _ONE_GROUND:
        away = difference(pixels, common.colour)
    elif cv2.mean(mask)[0] < _UNMARKED:  # its holes are a drawing already
        return np.zeros_like(mask)
    else:
        away = largest_plane(cv2.absdiff(pixels, _local_ground(pixels)))
    drawn = cv2.bitwise_and(standing_out(away, _DRAWN), cv2.erode(mask, square(7)))
    return cv2.bitwise_and(drawn, cv2.dilate(cv2.erode(drawn, square(2)), square(3)))


def _local_ground(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    size = max(3, width // _COARSER), max(3, height // _COARSER)
    cells = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    # The margin is no ground.
    cells = cv2.copyMakeBorder(cells[1:-1, 1:-1], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return cv2.resize(cv2.medianBlur(cells, _WINDOW), (width, height))
