"""Figures that a viewer sees although no ink outlines them."""

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]

# Gaps up to twice this share of the longer side are bridged.
CLOSING_REACH = 0.035
# A badge has ink along this share of its hull's rim, and over this share of its area.
BADGE_RIM, BADGE_FILL = 0.72, 0.45
# A sparse mark this many times as wide as it is tall is lettering, and closes into a mere bar.
LINE = 3.5
_SQUARE = np.ones((3, 3), np.uint8)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def implied_layers(mask: Mask) -> list[tuple[str, Mask]]:
    """The layers "closed" and "carved" of a 0/1 mask, where they say something new.

    "closed" bridges narrow gaps, so that a striped, cracked or stencilled figure has one outline.
    "carved" is a device that is cut out of a badge and runs off its edge, and so is no hole.
    """
    if max(mask.shape) > LINE * min(mask.shape) and cv2.countNonZero(mask) < 0.5 * mask.size:
        return []
    borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull = cv2.convexHull(np.concatenate(borders))
    hull_area = cv2.contourArea(hull)
    largest = max(borders, key=cv2.contourArea)
    convex = cv2.contourArea(largest) > 0.97 * hull_area
    if convex and cv2.arcLength(largest, True) < 1.2 * cv2.arcLength(hull, True):
        return []
    layers = [("closed", _closed(mask))]
    if not convex and cv2.countNonZero(mask) > BADGE_FILL * hull_area:
        body = cv2.fillConvexPoly(np.zeros_like(mask), hull, (1,))
        inner = cv2.erode(body, _SQUARE, iterations=3, borderValue=0)
        rim = cv2.subtract(body, inner)
        if cv2.countNonZero(rim & mask) > BADGE_RIM * cv2.countNonZero(rim):
            layers.append(("carved", np.asarray(cv2.subtract(inner, mask), np.uint8)))
    return layers


def _closed(mask: Mask) -> Mask:
    """Closing by an octagon, which is nearly as round as a disc and far cheaper."""
    height, width = mask.shape
    reach = max(2, round(CLOSING_REACH * min(max(height, width), 2 * min(height, width))))
    straight = round(0.41 * reach)
    padded = cv2.copyMakeBorder(mask, reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=0)
    for operation in (cv2.dilate, cv2.erode):
        padded = operation(padded, _SQUARE, iterations=straight, borderValue=0)
        padded = operation(padded, _CROSS, iterations=reach - straight, borderValue=0)
    return np.ascontiguousarray(padded[reach:-reach, reach:-reach], np.uint8)
