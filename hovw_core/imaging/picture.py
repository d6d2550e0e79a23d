"""A decoded picture, the limits on its size, and the resampling that every step shares."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..errors import BadImageError
from ..limits import MAX_PAGES
from .params import Box

MAX_PIXELS = 100_000_000
MAX_SIDE = 65_535
_STRIP_PIXELS = 2**18

# (h, w) grey or (h, w, 3) RGB, uint8. OpenCV's stubs do not keep the dtype, hence Any.
Pixels = NDArray[Any]
Colour = tuple[int, ...]  # one level for each channel of the pixels


class Picture(NamedTuple):
    """An upright, opaque picture."""

    pixels: Pixels
    backdrop: Colour | None = None  # what was put behind the mark, if it lay on transparency
    notes: tuple[str, ...] = ()
    page: int | None = None  # counted from 1; None in a file of one page

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


Page = Callable[[], Picture]  # decodes it


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise BadImageError(
            f"the picture is too large: {width} x {height} pixels, over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels or {MAX_SIDE} a side; scale it down"
        )


def to_array(image: Image.Image, convert: Callable[[Image.Image], Pixels] = np.asarray) -> Pixels:
    """`convert(image)`, strip by strip: each whole copy of a large picture takes hundreds of MB."""
    width, height = image.size
    rows = _STRIP_PIXELS // width
    if height <= rows:
        return convert(image)
    first = convert(image.crop((0, 0, width, rows)))
    pixels = np.empty((height, *first.shape[1:]), first.dtype)
    pixels[:rows] = first
    for top in range(rows, height, rows):
        pixels[top : top + rows] = convert(image.crop((0, top, width, min(height, top + rows))))
    return pixels


def check_page_count(pages: int) -> None:
    if pages > MAX_PAGES:
        raise BadImageError(
            f"the file has more than {MAX_PAGES} pages, the limit; split it into smaller files"
        )


def cut_region(picture: Picture, region: Box | None) -> tuple[Pixels, Box]:
    """The pixels inside `region`, and the part of the region that lies in the picture."""
    full_width, full_height = picture.size
    x, y, width, height = region or (0, 0, full_width, full_height)
    pixels = picture.pixels[y : y + height, x : x + width]
    if not pixels.size:
        raise BadImageError(
            f"the region {x},{y},{width},{height} lies outside the picture, which is "
            f"{full_width} x {full_height} pixels"
        )
    return pixels, (x, y, pixels.shape[1], pixels.shape[0])


def shrink(pixels: Pixels, longest: int) -> Pixels:
    """`pixels` with no side over `longest`. Every pixel counts, so that thin lines survive."""
    height, width = pixels.shape[:2]
    scale = longest / max(height, width)
    if scale >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Halving is many times as fast as averaging over any other ratio.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = halve(pixels)
    slight = pixels.shape[1] < 1.4 * size[0] and pixels.shape[0] < 1.4 * size[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR if slight else cv2.INTER_AREA)


def halve(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def greatest_channel(levels: Pixels) -> Pixels:
    """`levels.max(axis=-1)`, which is many times slower along so short an axis."""
    greatest = levels[..., 0]
    for channel in range(1, levels.shape[-1]):
        greatest = np.maximum(greatest, levels[..., channel])
    return greatest


def difference(pixels: Pixels, colour: Colour) -> Pixels:
    """(h, w): the largest difference from `colour` in any channel."""
    if pixels.ndim == 2:
        return _plane_difference(pixels, colour[0])
    red, green, blue = cv2.split(pixels)
    if min(colour) == 255:
        return cv2.bitwise_not(cv2.min(cv2.min(red, green), blue))
    red, green, blue = map(_plane_difference, (red, green, blue), colour)
    return cv2.max(cv2.max(red, green), blue)


def steps_in(pixels: Pixels, window: Pixels) -> Pixels:
    """(h, w): the largest range of any channel within `window` of each pixel."""
    return largest_plane(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, window))


def largest_plane(pixels: Pixels) -> Pixels:
    """(h, w): the largest of each pixel's channels."""
    return reduce(cv2.max, cv2.split(pixels))


def _plane_difference(plane: Pixels, level: int) -> Pixels:
    if level == 255:
        return cv2.bitwise_not(plane)
    return cv2.absdiff(plane, np.full_like(plane, level))
