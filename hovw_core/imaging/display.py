"""Pictures for people to look at."""

import base64

import cv2

from .decode import decode
from .picture import Pixels, shrink


def display_picture(
    data: bytes, longest: int = 1024, page: int | None = None, *, untrusted: bool = False
) -> tuple[Pixels, tuple[int, int]]:
    """A file as the search sees it, upright and opaque, with no side over `longest`.

    Also returns the original's width and height, in which regions and boxes are given.
    """
    picture = decode(data, page, untrusted=untrusted)
    return shrink(picture.pixels, longest), picture.size


def encode_picture(pixels: Pixels, suffix: str = ".png", quality: int = 85) -> bytes:
    """Grey or RGB pixels as a ".png" or ".jpg" file."""
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def thumbnail(pixels: Pixels, longest: int) -> str:
    """A record's thumbnail: a JPEG in base64."""
    return base64.b64encode(encode_picture(shrink(pixels, longest), ".jpg", 80)).decode()
