"""Transparency: choosing a backdrop on which the whole mark shows, and laying the mark on it."""

import cv2
import numpy as np
from PIL import Image

from .picture import Picture, Pixels, to_array

_PROBE_SIDE = 512
_VISIBLE = 48  # the contrast at which a colour stands out from a backdrop
_BACKDROPS = (255, 0, 128, 192, 64)  # grey levels, the preferred one first


def flatten(image: Image.Image) -> Picture:
    """An image of any mode that has transparency, made opaque."""
    level, surrounds = _choose_backdrop(_rgba(_sample(image)))
    pixels = to_array(image, lambda strip: _blend(_rgba(strip), level))
    return Picture(pixels, (level,) * 3 if surrounds else None)


def flatten_palette(image: Image.Image) -> Picture:
    """The same for an image with a palette, which is all that needs blending."""
    swatch = image.crop((0, 0, 1, 256))
    swatch.frombytes(bytes(range(256)))
    palette = _rgba(swatch)
    level, surrounds = 255, False
    if palette[..., 3].min() < 255:
        level, surrounds = _choose_backdrop(_rgba(_sample(image)))
    table, indices = _blend(palette, level), to_array(image)
    if (table == table[..., :1]).all():
        return Picture(cv2.LUT(indices, table[:, 0, 0].copy()), (level,) if surrounds else None)
    return Picture(cv2.applyColorMap(indices, table), (level,) * 3 if surrounds else None)


def _rgba(image: Image.Image) -> Pixels:
    return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))


def _sample(image: Image.Image) -> Image.Image:
    step = -(-max(image.size) // _PROBE_SIDE)
    size = -(-image.width // step), -(-image.height // step)
    return image.resize(size, Image.Resampling.NEAREST)


def _blend(rgba: Pixels, level: int) -> Pixels:
    colour = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    cover = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
    cv2.multiply(colour, cover, colour, 1 / 255)
    return cv2.addWeighted(colour, 1, cover, -level / 255, level, colour)


def _choose_backdrop(rgba: Pixels) -> tuple[int, bool]:
    """A grey level, and whether transparency reaches the edge and so is the mark's background.

    White is what most logos are drawn for. Another level is taken only if white would hide
    a piece of the mark.
    """
    red, green, blue, alpha = cv2.split(rgba)
    if alpha.min() == 255:
        return 255, False
    solid = (alpha > alpha.max() // 2).view(np.uint8)
    surrounds = not (solid[[0, -1]].all() and solid[:, [0, -1]].all())
    darkest = cv2.min(cv2.min(red, green), blue)
    if not _white_hides_a_piece(solid, solid & (darkest > 255 - _VISIBLE)):
        return 255, surrounds
    rim = solid > cv2.erode(solid, np.ones((5, 5), np.uint8))
    if not rim.any():
        return 255, surrounds
    colours = rgba[rim][:, :3].astype(np.int16)
    hidden = [(np.abs(colours - level).max(axis=1) < _VISIBLE).mean() for level in _BACKDROPS]
    return _BACKDROPS[int(np.argmax(np.array(hidden) <= min(hidden) + 0.02))], surrounds


def _white_hides_a_piece(solid: Pixels, white: Pixels) -> bool:
    """Whether white pieces, other than a card with something printed on it, are a fair share."""
    enough = 0.05 * cv2.countNonZero(solid)
    if cv2.countNonZero(white) <= enough:
        return False
    count, labels = cv2.connectedComponents(solid)
    areas = np.bincount(labels[solid > 0], minlength=count)
    white_areas = np.bincount(labels[white > 0], minlength=count)
    hidden = white_areas > 0.7 * areas
    for piece in np.flatnonzero(hidden & (white_areas < areas) & (areas > enough)):
        hull = cv2.convexHull(cv2.findNonZero((labels == piece).view(np.uint8)))
        hidden[piece] = areas[piece] < 0.9 * cv2.contourArea(hull)
    return bool(areas[hidden].sum() > enough)
