"""Backgrounds that are not one colour: uneven light, shadows and gradients."""

import cv2
import numpy as np

from .background import SAME_COLOUR, Background, describe_ground, edge_samples
from .params import Box
from .picture import Pixels, greatest_channel, shrink
from .sheet import Sheet
from .threshold import square

_GRID = 64  # the light is modelled on a square of this many cells a side
_NEIGHBOURS = (np.arange(_GRID)[:, None] + np.arange(-7, 8)).clip(0, _GRID - 1)
_MAX_SIDE = 3072
_SETTLED = 1.0  # levels


def even_out(pixels: Pixels) -> Pixels | None:
    """`pixels` on a background of one colour, or None if its edge is no smooth backdrop.

    A very large picture comes back smaller.
    """
    if min(pixels.shape[:2]) < _GRID // 2:
        return None
    steps = np.abs(np.diff(edge_samples(pixels), axis=0)).max(axis=1)
    # Flat colours that meet at the edge are a tightly cropped mark.
    if np.count_nonzero(steps) < 0.2 * len(steps) and steps.max() > 2 * SAME_COLOUR:
        return None
    pixels = shrink(pixels, _MAX_SIDE)
    cells = _cells(pixels)
    light = _light_from_edge(cells)
    return None if light is None else _under_even_light(pixels, cells, _follow(cells, light))


def even_out_sheet(pixels: Pixels, sheet: Sheet) -> tuple[Pixels, Background, Box]:
    """The sheet's box in `pixels`, evenly lit and with nothing but its own colour around it."""
    scale = max(pixels.shape[:2]) / max(sheet.area.shape)
    x, y, width, height = cv2.boundingRect(sheet.area)
    area, bare = (mask[y : y + height, x : x + width] for mask in sheet)
    left, top = round(x * scale), round(y * scale)
    pixels = pixels[top : round((y + height) * scale), left : round((x + width) * scale)]
    box = left, top, pixels.shape[1], pixels.shape[0]
    pixels = shrink(pixels, _MAX_SIDE)
    cells, weights = _cells(pixels), _cells(bare * 255)[..., 0] / 255
    down, across = np.mgrid[-1 : 1 : _GRID * 1j, -1 : 1 : _GRID * 1j]
    terms = np.dstack([across**0, across, down, across * down, across**2, down**2])
    known = weights >= 0.95 * weights.max()
    light = terms @ np.linalg.lstsq(terms[known], cells[known], rcond=0.02)[0]
    # Outside the sheet, whatever has its colour is not it.
    cells = np.where(_cells(area * 255) > 250, cells, np.where(light > 128, 0, 255))
    light = _follow(cells.astype(np.float32), light.astype(np.float32))
    even = _under_even_light(pixels, np.where(_cells(area * 255) > 250, cells, light), light)
    background = describe_ground(cv2.resize(even, (width, height), interpolation=0)[bare > 0])
    inside = cv2.resize(cv2.erode(area, square(3), borderValue=(0,)), even.shape[1::-1])
    plain = np.empty_like(even)
    plain[0] = background.colour
    plain[1:] = plain[0]
    return cv2.copyTo(even, inside, plain), background, box


def _cells(pixels: Pixels) -> Pixels:
    cells = cv2.resize(shrink(pixels, 8 * _GRID), (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    return cells.reshape(_GRID, _GRID, -1).astype(np.float32)


def _under_even_light(pixels: Pixels, cells: Pixels, light: Pixels) -> Pixels:
    typical = np.sort(light.reshape(_GRID**2, -1)[::5], axis=0)[_GRID**2 // 10]
    size = pixels.shape[1], pixels.shape[0]
    field = cv2.resize(light.clip(1, 255).round().astype(np.uint8), size)
    # Light multiplies: on paper, the ink's contrast falls with it.
    if np.mean(cells - light) <= 0 and typical.min() > 96:
        return cv2.divide(pixels, field, scale=min(250.0, float(light.max())))
    level = np.full_like(pixels, typical.round().astype(np.uint8))
    return cv2.add(cv2.subtract(pixels, field, dtype=cv2.CV_16S), level, dtype=cv2.CV_8U)


def _light_from_edge(cells: Pixels) -> Pixels | None:
    """A first guess at the background under every cell, if the edge is smooth."""
    sides = np.stack([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
    smooth = np.sort(sides[:, _NEIGHBOURS], axis=2)[:, :, _NEIGHBOURS.shape[1] // 2]
    on_backdrop = np.abs(sides - smooth).max(axis=2) < SAME_COLOUR / 2
    if on_backdrop.mean() < 0.8 or np.abs(np.diff(smooth, axis=1)).max() > SAME_COLOUR:
        return None
    top, bottom, left, right = smooth
    across = np.linspace(0, 1, _GRID, dtype=np.float32)[None, :, None]
    down = across.reshape(-1, 1, 1)
    # A Coons patch: the smoothest surface through the four sides.
    light = (1 - down) * top + down * bottom
    light += (1 - across) * (left[:, None] - light[:, :1]) + across * (
        right[:, None] - light[:, -1:]
    )
    guess: Pixels = light
    return guess


def _follow(cells: Pixels, light: Pixels) -> Pixels:
    """The background, grown from where the guess `light` is right and passing under the ink."""
    for _ in range(16):
        error = cells - light
        tolerance = 3 + greatest_channel(light) / 25  # in shadow, ink is closer too
        bare = (greatest_channel(np.abs(error)) < tolerance)[..., None].astype(np.float32)
        spread = cv2.GaussianBlur(np.concatenate([error * bare, bare], axis=2), (15, 15), 2.5)
        step = spread[..., :-1] / (spread[..., -1:] + 0.002)
        light += step
        if np.abs(step).max() < _SETTLED:
            break
    return light
