"""After Anuar et al.: hovw-binarize --preset paper marks/ | python anuar.py

Zernike moments describe the whole mark, and an edge-gradient co-occurrence matrix its contour.
"""

import cv2
import numpy as np
import zernike
from numpy.typing import NDArray
from stage import Mask, in_disc, run_stage

SIDE = 128
DIRECTIONS = 8


def co_occurrence(mask: Mask) -> NDArray[np.float64]:
    """[a, b]: the share of neighbouring contour pixels whose gradients point ways a and b."""
    picture = np.pad(in_disc(mask, SIDE), 3)
    smooth = cv2.GaussianBlur(picture, (0, 0), 1)
    angles = np.arctan2(cv2.Sobel(smooth, -1, 0, 1), cv2.Sobel(smooth, -1, 1, 0))
    directions = np.rint(angles * DIRECTIONS / (2 * np.pi)).astype(int) % DIRECTIONS
    ink = (picture >= picture.max() / 2).view(np.uint8)
    counts = np.zeros((DIRECTIONS, DIRECTIONS))
    for contour in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        x, y = contour.reshape(-1, 2).T
        np.add.at(counts, (directions[y, x], np.roll(directions[y, x], 1)), 1)
    return (counts + counts.T) / (2 * counts.sum())


def describe(mask: Mask) -> dict[str, NDArray[np.float64]]:
    # Without the square root, the diagonal (straight runs) would swamp the corners.
    return zernike.describe(mask) | {"edges": np.sqrt(co_occurrence(mask)).ravel()}


if __name__ == "__main__":
    run_stage(describe)
