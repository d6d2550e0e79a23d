"""Backgrounds that are not one colour: uneven light, shadows and gradients."""

import cv2
import numpy as np

from .background import SAME_COLOUR, edge_samples
from .picture import Pixels, greatest_channel, shrink

_GRID = 64  # the light is modelled on a square of this many cells a side
_MAX_SIDE = 3072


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
    cells = cv2.resize(shrink(pixels, 8 * _GRID), (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    light = _model_light(cells.reshape(_GRID, _GRID, -1).astype(np.float32))
    if light is None:
        return None
    typical = np.median(light, axis=(0, 1))
    size = pixels.shape[1], pixels.shape[0]
    field = cv2.resize(light.clip(1, 255).round().astype(np.uint8), size)
    # Light multiplies: on paper, the ink's contrast falls with it.
    if np.mean(cells - light.reshape(cells.shape)) <= 0 and typical.min() > 96:
        return cv2.divide(pixels, field, scale=min(250.0, float(light.max())))
    level = np.full_like(pixels, typical.round().astype(np.uint8))
    return cv2.add(cv2.subtract(pixels, field, dtype=cv2.CV_16S), level, dtype=cv2.CV_8U)


def _model_light(cells: Pixels) -> Pixels | None:
    """The background under every cell: grown inwards from the edge, passing under the ink."""
    sides = np.stack([cells[0], cells[-1], cells[:, 0], cells[:, -1]])
    padded = np.pad(sides, ((0, 0), (7, 7), (0, 0)), mode="edge")
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(padded, 15, axis=1), axis=-1)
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
    for _ in range(16):
        error = cells - light
        tolerance = 3 + greatest_channel(light) / 25  # in shadow, ink is closer too
        bare = (greatest_channel(np.abs(error)) < tolerance)[..., None].astype(np.float32)
        spread = cv2.GaussianBlur(np.concatenate([error * bare, bare], axis=2), (0, 0), 2.5)
        light += spread[..., :-1] / (spread[..., -1:] + 0.002)
    result: Pixels = light
    return result
