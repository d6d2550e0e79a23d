"""The default preset's binarisation: find the mark, bring it to the working size, mask it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import BadImageError
from .background import Background, find_background, frame_depth
from .cleaning import find_shading, remove_specks
from .lighting import even_out
from .params import BinarizeParams, Box
from .picture import Colour, Picture, Pixels, cut_region, difference, shrink
from .threshold import cut_ink

WORKING_SIDE = 256  # doubled for a long mark, so that a device beside words keeps its detail
_MARGIN = 3
_FLOOR = 32  # the contrast under which a tint beside stronger ink is paper, shadow or JPEG noise
_FAINTEST = 6  # the floor for a mark that is faint all over
_GRAIN = 4.5  # standard deviations of the background's noise that are never ink


class Ink(NamedTuple):
    """A mark at the working size, with a few pixels of background all round."""

    pixels: Pixels  # (h, w) grey or (h, w, 3) RGB: opaque and evenly lit
    background: Colour
    contrast: Pixels  # (h, w) the largest channel difference from the background
    mask: Pixels  # (h, w) 1 for ink
    crop: Box  # what these cover in the original; the margin may reach past its edges


def find_ink(picture: Picture, params: BinarizeParams) -> Ink:
    """The mark in `picture`. A picture with none is BadImageError."""
    pixels, (x, y, width, height) = cut_region(picture, params.region)
    known = picture.backdrop if params.polarity == "auto" and not params.region else None
    trim = frame_depth(pixels)
    if trim and (ink := _ink_of(pixels[trim:-trim, trim:-trim], known, params.polarity)):
        x, y = x + trim, y + trim
    elif not (ink := _ink_of(pixels, known, params.polarity)):
        raise BadImageError(
            f"the {'region' if params.region else 'picture'} is blank: "
            "nothing in it stands out from the background"
        )
    left, top, width, height = ink.crop
    return ink._replace(crop=(x + left, y + top, width, height))


def _ink_of(pixels: Pixels, backdrop: Colour | None, polarity: str) -> Ink | None:
    if backdrop:
        # A card with rounded corners is background too, when nothing else is on the backdrop.
        return _ink_on(pixels, Background(backdrop))
    background = find_background(pixels, polarity)
    uneven = background.share < 0.97 or background.noise > 3
    if uneven and (even := even_out(pixels)) is not None:
        ink = _ink_on(even, find_background(even, polarity))
        if ink is None:
            return None
        scale = max(pixels.shape[:2]) / max(even.shape[:2])
        x, y, width, height = (round(length * scale) for length in ink.crop)
        return ink._replace(crop=(x, y, width, height))
    return _ink_on(pixels, background)


def _ink_on(pixels: Pixels, background: Background) -> Ink | None:
    """Close in on the mark: a first box may be wide because of specks, which the mask drops."""
    faintest = max(_FAINTEST, round(_GRAIN * background.noise))
    box = _box_around(pixels, background.colour, max(_FLOOR, faintest))
    ink = _ink_in(pixels, background, box) if box else None
    if ink is None or ink.contrast.max() < 2.5 * _FLOOR:
        box = _box_around(pixels, background.colour, faintest)
        ink = _ink_in(pixels, background, box) if box else None
    for _ in range(3):
        if ink is None:
            break
        x, y, width, height = cv2.boundingRect(ink.mask)
        scale = max(ink.crop[2:]) / max(ink.mask.shape)
        slack = max(ink.mask.shape[1] - width, ink.mask.shape[0] - height)
        if slack <= 4 * _MARGIN + 6 / scale:
            break
        left, top = ink.crop[0] + math.floor(x * scale), ink.crop[1] + math.floor(y * scale)
        box = left, top, math.ceil(width * scale) + 1, math.ceil(height * scale) + 1
        ink = _ink_in(pixels, background, box)
    return ink


def _box_around(pixels: Pixels, colour: Colour, tolerance: int) -> Box | None:
    """The box of everything that differs from `colour` by more than `tolerance`."""
    channels = len(colour)
    if min(colour) == max(colour):  # the channels can be taken as one wide grey picture: faster
        pixels, colour = pixels.reshape(len(pixels), -1), colour[:1]
    else:
        channels = 1
    levels = np.array(colour, np.float64)
    plain = cv2.inRange(pixels, tuple(levels - tolerance), tuple(levels + tolerance))
    x, y, width, height = cv2.boundingRect(cv2.bitwise_not(plain, plain))
    left, right = x // channels, -(-(x + width) // channels)
    return (left, y, right - left, height) if width else None


def _ink_in(original: Pixels, background: Background, box: Box) -> Ink | None:
    pixels, crop, zoom = _to_working_size(original, background.colour, box)
    contrast = difference(pixels, background.colour)
    peak = int(contrast.max())
    # Averaging pixels calms the grain, though less than if it were independent in each.
    grain = _GRAIN * background.noise * min(1, 1.5 * zoom)
    floor = round(max(min(_FLOOR, 0.4 * peak), _FAINTEST * min(1, 4 * zoom), grain))
    # A black line of one original pixel keeps a contrast of at least 128 * zoom.
    line_floor = round(max(min(floor, 90 * zoom), 3, grain))
    if peak <= 1.5 * floor:
        return None
    mask = cut_ink(contrast, floor, line_floor, zoom)
    if (shading := find_shading(mask)) is not None:
        mask |= shading
        pixels = cv2.copyTo(cv2.GaussianBlur(pixels, (0, 0), 2.5), shading, pixels.copy())
        contrast = difference(pixels, background.colour)
    remove_specks(mask, contrast)
    return Ink(pixels, background.colour, contrast, mask, crop)


def _to_working_size(original: Pixels, colour: Colour, box: Box) -> tuple[Pixels, Box, float]:
    """The pixels of `box` and a margin, the box that they cover, and the enlargement."""
    x, y, width, height = box
    longest = max(width, height)
    zoom = WORKING_SIDE * (2 if longest > 2 * min(width, height) else 1) / longest
    if 0.84 < zoom < 1.16:
        zoom = 1  # resampling would cost time and sharpness for nothing
    margin = max(1 if zoom <= 1 else 2, math.ceil(_MARGIN / zoom))
    x, y, width, height = x - margin, y - margin, width + 2 * margin, height + 2 * margin
    # The margin is painted, not copied, so that nothing ever touches the edge.
    top, left = max(0, y + margin), max(0, x + margin)
    inside = original[top : y + height - margin, left : x + width - margin]
    bottom, right = y + height - top - inside.shape[0], x + width - left - inside.shape[1]
    pixels = cv2.copyMakeBorder(
        inside, top - y, bottom, left - x, right, cv2.BORDER_CONSTANT, value=colour
    )
    if zoom < 1:
        pixels = shrink(pixels, round(max(width, height) * zoom))
    elif zoom > 1:
        stepped = zoom > 1.5 and _is_two_level(inside)
        size = round(width * zoom), round(height * zoom)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
        if stepped:  # without anti-aliasing, each original pixel would show as a step
            pixels = cv2.GaussianBlur(pixels, (0, 0), 0.5 * zoom)
    return pixels, (x, y, width, height), zoom


def _is_two_level(pixels: Pixels) -> bool:
    return bool(((pixels == pixels.min()) | (pixels == pixels.max())).all())
