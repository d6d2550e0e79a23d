"""What a network is shown of a mark: a grey square, dark on light."""

import io
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...errors import BadRecordError
from ...records.runs import MAX_LAYER_SIDE
from ...records.schema import Record, picture_of
from ..protocol import Floats

if TYPE_CHECKING:
    from ...shapes.parts import Part

Grey = NDArray[np.uint8]

_MARGIN = 4  # pixels
_STRETCH = 0.7  # how far a long mark is drawn out towards a square, so that its letters are large
_DRAWN_MARGIN = 0.08  # of the side


def view_of(record: Record, side: int) -> Grey:
    """The mark's own picture or, in a record without one, its ink."""
    if not (jpeg := picture_of(record)):
        from ...shapes.parts import read_parts

        return squared(drawn(read_parts(record)[0], 2 * side, margin=0.01, square=False), side)
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
            if max(picture.size) > MAX_LAYER_SIDE:
                raise ValueError
            picture.draft("L", picture.size)
            grey = np.asarray(picture.convert("L"))
    except (OSError, ValueError, Image.DecompressionBombError):
        raise BadRecordError('"thumbnail" is not a sound JPEG; run hovw-binarize again') from None
    return squared(grey, side)


def squared(grey: Grey, side: int) -> Grey:
    """`grey` has some of its background along the top."""
    height, width = grey.shape
    room, shortness = side - 2 * _MARGIN, min(height, width) / max(height, width)
    short = max(1, round(room * shortness ** (1 - _STRETCH)))
    size = (room, short) if width > height else (short, room)
    small = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.float32)
    ground, darkest, lightest = np.median(grey[0].astype(np.float32)), small.min(), small.max()
    view = np.full((side, side), ground, np.float32)
    top, left = (side - size[1]) // 2, (side - size[0]) // 2
    view[top : top + size[1], left : left + size[0]] = small
    view = (view - darkest) * (255 / max(lightest - darkest, 1))
    view = view if 2 * ground >= darkest + lightest else 255 - view
    return np.asarray(view.clip(0, 255).round(), np.uint8)


def drawn(part: "Part", side: int, margin: float = _DRAWN_MARGIN, square: bool = True) -> Grey:
    """A part's shapes, black on white."""
    left, top, right, bottom = part.box
    large = 3 * side  # averaged down afterwards, for smooth edges
    scale = large * (1 - 2 * margin) / max(right - left, bottom - top, 1)
    extent = np.array([right - left, bottom - top]) * scale / 3 + 2 * margin * side
    width, height = (side, side) if square else map(int, np.ceil(extent))
    centre, middle = ((left + right) / 2, (top + bottom) / 2), (1.5 * width, 1.5 * height)
    borders = [
        (((part.layer.edges.of(shape) - centre) * scale + middle) * 8).astype(np.int32)
        for shape in part.members
    ]
    picture = cv2.fillPoly(np.full((3 * height, 3 * width), 255, np.uint8), borders, (0,), shift=3)
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def patches_of(view: Grey, across: int) -> Floats:
    """(1, patches, levels from 0 to 1), row by row."""
    side = len(view) // across
    patches = view.reshape(across, side, across, side).swapaxes(1, 2)
    return np.asarray(patches.reshape(1, across**2, -1) / 255, np.float32)
