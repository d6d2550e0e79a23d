"""The default preset's binarisation: find the mark, bring it to the working size, mask it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import BlankImageError
from .background import (
    Background,
    edge_samples,
    find_background,
    frame_depth,
    plain_colour,
    share_of,
)
from .checkerboard import without_checkerboard
from .contours import Borders
from .lighting import even_out, even_out_sheet
from .pale import deepen_pale_pieces
from .params import BinarizeParams, Box
from .picture import Colour, Picture, Pixels, cut_region, difference, shrink, steps_in
from .prose import figure_among_prose
from .shading import find_shading
from .sheet import find_sheet
from .specks import remove_specks
from .threshold import above, cut_ink, square

WORKING_SIDE = 256  # doubled for a long or a busy mark, so that a small device keeps its detail
_BUSY = 0.18  # the share of pixels at which the colour steps
_FEW_COLOURS = 5  # of 64; the blends of two inks take no more
_MARGIN = 3
_SMALLEST = 8  # pixels across in the original; anything smaller is a speck
_FLOOR = 32  # the contrast under which a tint beside stronger ink is paper, shadow or JPEG noise
_FAINTEST = 6  # the floor for a mark that is faint all over
_GRAIN = 4.5  # standard deviations of the background's noise that are never ink
_PROSE_NOTE = "a page of text: only its chief figure was read; --region reads another"


class Ink(NamedTuple):
    """A mark at the working size, with a few pixels of background all round."""

    pixels: Pixels  # (h, w) grey or (h, w, 3) RGB: opaque and evenly lit
    background: Colour
    contrast: Pixels  # (h, w) the largest channel difference from the background
    mask: Pixels  # (h, w) 1 for ink
    borders: Borders  # of the mask
    crop: Box  # what these cover in the original; the margin may reach past its edges
    notes: tuple[str, ...] = ()

    @property
    def light(self) -> bool:
        """Whether the ink is lighter than its background, on the whole."""
        if min(self.background) == 255:
            return False
        return sum(cv2.mean(self.pixels, self.mask)) > sum(self.background)


def find_ink(picture: Picture, params: BinarizeParams) -> Ink:
    """The mark in `picture`. A picture with none is BlankImageError."""
    pixels, (x, y, _, _) = cut_region(picture, params.region)
    backdrop = None
    if params.polarity == "auto":
        backdrop = _backdrop_of_region(picture, pixels) if params.region else picture.backdrop
    ground = backdrop
    if params.polarity == "auto" and not backdrop:
        edge = edge_samples(pixels)
        ground = plain_colour(edge)
        if not ground and (ink := _ink_in_scene(pixels, edge)):
            return _moved(ink, x, y)
    trim = frame_depth(pixels)
    ink = _ink_within(pixels, trim, backdrop if trim else ground, params.polarity)
    ink = ink or _ink_within(pixels, 0, backdrop, params.polarity)
    if ink is None:
        raise BlankImageError(
            f"the {'region' if params.region else 'picture'} is blank: "
            "nothing in it stands out from the background"
        )
    if params.polarity == "auto" and (trim_of_rim := _rim_around_page(ink, pixels)):
        # Dithered paper becomes a tint when it is blurred.
        smooth = cv2.GaussianBlur(pixels, (0, 0), 1.5) if _is_two_level(pixels) else pixels
        ink = _ink_within(smooth, trim_of_rim, None, "auto") or ink
    elif params.polarity == "auto" and not backdrop and _is_framed_card(ink, pixels):
        ink = _ink_within(pixels, 0, find_background(pixels, "dark").colour, "dark") or ink
    return _moved(ink, x, y)


def _ink_in_scene(pixels: Pixels, edge: Pixels) -> Ink | None:
    """The ink, if it lies on a checkerboard, or on a sheet in a photograph."""
    if board := without_checkerboard(pixels, edge):
        return _ink_on(board[0], Background((board[1],) * edge.shape[1]))
    if not (sheet := find_sheet(pixels, edge)):
        return None
    even, background, (x, y, width, _) = even_out_sheet(pixels, sheet)
    ink = _ink_on(even, background)
    return ink and _moved(ink, x, y, width / even.shape[1])


def _backdrop_of_region(picture: Picture, region: Pixels) -> Colour | None:
    """The whole picture's plain background, if the region lies on it: a tight box shows little."""
    whole = find_background(picture.pixels, "auto")
    if picture.backdrop is None and (whole.share < 0.97 or whole.noise):
        return None
    colour = picture.backdrop or whole.colour
    return colour if share_of(edge_samples(region), colour) > 0.2 else None


def _moved(ink: Ink, x: int, y: int, scale: float = 1) -> Ink:
    if (x, y, scale) == (0, 0, 1):
        return ink
    left, top, width, height = (round(length * scale) for length in ink.crop)
    return ink._replace(crop=(x + left, y + top, width, height))


def _rim_around_page(ink: Ink, pixels: Pixels) -> int:
    """What to trim if the "ink" is a sheet that fills the picture but for a thin rim, or else 0.

    The sheet is pale, or it has square corners and one colour all round.
    """
    height, width = pixels.shape[:2]
    inset, slack = 3 * _MARGIN, 0.03 * max(width, height)
    if ink.crop[2] < width - slack or ink.crop[3] < height - slack:
        return 0
    if min(ink.mask.shape) < 8 * inset or min(height, width) <= 8 * _MARGIN:
        return 0
    if edge_samples(ink.mask, inset).mean() <= 0.9:
        return 0
    trim = max(min(height, width) // 40 + 1, 3)
    if edge_samples(ink.contrast, inset).mean() < 3 * _FLOOR:
        return trim
    corners = [2 * _MARGIN, -2 * _MARGIN - 1]
    if not ink.mask[corners][:, corners].all():
        return 0
    ground = find_background(pixels[trim:-trim, trim:-trim], "auto")
    is_own_colour = share_of(np.array(ink.background), ground.colour) == 0
    return trim if ground.share > 0.97 and is_own_colour else 0


def _is_framed_card(ink: Ink, pixels: Pixels) -> bool:
    """Whether the "ink" is the paper inside a dark rectangle, to which the picture was cropped."""
    height, width = pixels.shape[:2]
    rim = max(width - ink.crop[2], height - ink.crop[3]) / 2
    if max(ink.background) > 3 * _FLOOR or rim > 0.06 * max(width, height):
        return False
    x, y, width, height = cv2.boundingRect(ink.mask)
    card = ink.mask[y : y + height, x : x + width]
    return bool(
        min(width, height) > 8 * _MARGIN
        and edge_samples(card, 2).mean() > 0.98
        and 0.55 < card.mean() < 0.98
    )


def _ink_within(pixels: Pixels, trim: int, backdrop: Colour | None, polarity: str) -> Ink | None:
    """The ink, leaving out `trim` pixels all round."""
    pixels = pixels[trim : pixels.shape[0] - trim, trim : pixels.shape[1] - trim]
    background = Background(backdrop) if backdrop else find_background(pixels, polarity)
    scale = 1.0
    if (background.share < 0.97 or background.noise > 3) and (even := even_out(pixels)) is not None:
        scale = max(pixels.shape[:2]) / max(even.shape[:2])
        pixels, background = even, find_background(even, polarity)
    ink = _ink_on(pixels, background)
    return ink and _moved(ink, trim, trim, scale)


def _ink_on(pixels: Pixels, background: Background) -> Ink | None:
    """The ink on a background of one colour. Of a page of text, that is only its figure."""
    if found := figure_among_prose(pixels, background.colour):
        figure, (x, y, _, _) = found
        if ink := _close_in(figure, background):
            return _moved(ink, x, y)._replace(notes=(_PROSE_NOTE,))
    return _close_in(pixels, background)


def _close_in(pixels: Pixels, background: Background) -> Ink | None:
    """Close in on the mark: a first box may be wide because of specks, which the mask drops."""
    faintest = max(_FAINTEST, round(_GRAIN * background.noise))
    if background.noise < 2:
        pixels = deepen_pale_pieces(pixels, background.colour, _FLOOR)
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
        # Across a picture thinner than one working pixel, rounding can miss it altogether.
        if not (-box[2] < left < pixels.shape[1] and -box[3] < top < len(pixels)):
            break
        ink = _ink_in(pixels, background, box)
    return ink


def _box_around(pixels: Pixels, colour: Colour, tolerance: int) -> Box | None:
    """The box of everything that differs from `colour` by more than `tolerance`."""
    if min(colour) == max(colour) >= 255 - tolerance:
        # Only darker counts on white, so the channels can pass as one wide grey picture: faster.
        channels, levels = len(colour), pixels.reshape(len(pixels), -1)
        marked = cv2.threshold(levels, min(colour) - tolerance - 1, 1, cv2.THRESH_BINARY_INV)[1]
    else:
        channels, marked = 1, above(difference(pixels, colour), tolerance)
    x, y, width, height = cv2.boundingRect(marked)
    left, right = x // channels, -(-(x + width) // channels)
    return (left, y, right - left, height) if width else None


def _ink_in(original: Pixels, background: Background, box: Box) -> Ink | None:
    if max(box[2:]) < _SMALLEST:
        return None
    side = WORKING_SIDE * (2 if max(box[2:]) > 2 * min(box[2:]) else 1)
    pixels, crop, zoom = _to_working_size(original, background.colour, box, side)
    if side == WORKING_SIDE and zoom < 0.55 and _is_busy(pixels):
        pixels, crop, zoom = _to_working_size(original, background.colour, box, 2 * side)
    contrast = difference(pixels, background.colour)
    peak = int(contrast.max())
    # Averaging pixels calms the grain, though less than if it were independent in each.
    grain = _GRAIN * background.noise * min(1, 1.5 * zoom)
    floor = round(max(min(_FLOOR, 0.4 * peak), _FAINTEST * min(1, 4 * zoom), grain))
    # A black line of one original pixel keeps a contrast of at least 128 * zoom.
    line_floor = round(max(min(floor, 90 * zoom, 0.15 * peak + 4), 3, grain))
    if peak <= 1.5 * floor:
        return None
    mask = cut_ink(contrast, peak, floor, line_floor, zoom)
    borders = Borders.of(mask)
    if (shading := find_shading(mask, borders.points)) is not None:
        mask |= shading
        borders = Borders.of(mask)
        pixels = cv2.copyTo(cv2.GaussianBlur(pixels, (0, 0), 2.5), shading, pixels.copy())
        contrast = difference(pixels, background.colour)
    if remove_specks(mask, borders.points, contrast, zoom):
        borders = Borders.of(mask)
    return Ink(pixels, background.colour, contrast, mask, borders, crop) if borders.points else None


def _is_busy(pixels: Pixels) -> bool:
    """Whether there is fine detail in several inks over much of it, as on a label."""
    if pixels.ndim == 2 or cv2.mean(above(steps_in(pixels, square(2)), _FLOOR))[0] < _BUSY:
        return False
    colours = np.unique(pixels[::8, ::8].reshape(-1, 3) // 64 @ (16, 4, 1), return_counts=True)[1]
    return bool(np.count_nonzero(colours > 0.005 * colours.sum()) > _FEW_COLOURS)


def _to_working_size(
    original: Pixels, colour: Colour, box: Box, side: int
) -> tuple[Pixels, Box, float]:
    """The pixels of `box` and a margin, the box that they cover, and the enlargement."""
    x, y, width, height = box
    zoom = side / max(width, height)
    if 0.84 < zoom < 1.16:
        zoom = 1  # resampling would cost time and sharpness for nothing
    margin = max(2 if 1 < zoom < 6 else 1, math.ceil(_MARGIN / zoom))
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
