"""What the mark lies on, judged from the edge of the picture."""

from typing import NamedTuple

import cv2
import numpy as np

from .picture import Colour, Pixels, to_grey

SAME_COLOUR = 24  # the largest channel difference between two samples of one colour
_SAMPLES_A_SIDE = 64
_FRAME_DEPTH = 0.02  # of the longer side


class Background(NamedTuple):
    colour: Colour
    noise: float = 0.0  # the standard deviation of its grain, in levels
    share: float = 1.0  # how much of the edge has this colour


def edge_samples(pixels: Pixels, inset: int = 0) -> Pixels:
    """(n, channels) int16: samples once around the picture, clockwise from the top left."""
    if inset:
        pixels = pixels[inset:-inset, inset:-inset]
    sides = (pixels[0], pixels[:, -1], pixels[-1, ::-1], pixels[::-1, 0])
    step = max(1, (pixels.shape[0] + pixels.shape[1]) // (2 * _SAMPLES_A_SIDE))
    samples = np.concatenate([side[::step] for side in sides], dtype=np.int16)
    return samples.reshape(len(samples), -1)


def find_background(pixels: Pixels, polarity: str) -> Background:
    """The background's colour. With `polarity` "dark" it is the lighter candidate."""
    edge = edge_samples(pixels)
    if polarity != "auto":
        return _forced_background(pixels, edge, light=polarity == "dark")
    if (edge == edge[0]).all():
        return Background(tuple(edge[0].tolist()))
    lightness = edge.min(axis=1)
    is_light = lightness >= lightness.max() - SAME_COLOUR
    common = _describe(edge, _median(edge))
    if common.share > 0.97:
        if common.noise or _corner_share(pixels, common.colour):
            return common
        if is_light.all():
            return common
    light = _describe(edge, _median(edge[is_light]))
    rest = edge[~is_light]
    if not len(rest):
        return light
    other = _describe(edge, _median(rest))
    is_paper = min(light.colour) > 200
    if is_paper and (max(other.colour) - min(other.colour) > SAME_COLOUR or max(other.colour) > 96):
        # A colour that shares the edge with white is a full-bleed mark, unless it is all around.
        surrounds = other.share > 0.8 and _corner_share(pixels, other.colour) == 1
        return other if surrounds else light
    if not is_paper and max(light.share, other.share) < 0.4:
        return Background((255,) * edge.shape[1], share=0)  # the picture is all mark
    lead = _ground_score(pixels, light) - _ground_score(pixels, other)
    return light if lead + (1.0 if is_paper else 0) > 0 else other


def _forced_background(pixels: Pixels, edge: Pixels, light: bool) -> Background:
    grey = to_grey(pixels)
    cut, _ = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    on_edge = edge[(edge_samples(grey)[:, 0] > cut) == light]
    if len(on_edge) > 0.1 * len(edge):
        return _describe(edge, _median(on_edge))
    inside = pixels[(grey > cut) == light].reshape(-1, edge.shape[1])
    inside = inside[:: 1 + len(inside) // 4096].astype(np.int16) if len(inside) else edge
    return _describe(inside, _median(inside))._replace(share=0)


def _median(samples: Pixels) -> Pixels:
    """A colour that occurs in `samples` and lies in their middle."""
    middle = len(samples) // 2
    colour: Pixels = samples[samples.sum(axis=1).argpartition(middle)[middle]]
    return colour


def _describe(samples: Pixels, colour: Pixels) -> Background:
    distances = np.abs(samples - colour).max(axis=1)
    near = distances[distances <= SAME_COLOUR]
    near.sort()
    # 68% of normal noise lies within one standard deviation.
    noise = float(near[len(near) * 2 // 3])
    return Background(tuple(colour.tolist()), noise, len(near) / len(samples))


def _share_of(pixels: Pixels, colour: Colour) -> float:
    distances = np.abs(pixels.reshape(-1, len(colour)) - np.array(colour, np.int16)).max(axis=1)
    return np.count_nonzero(distances <= 2 * SAME_COLOUR) / len(distances)


def _corner_share(pixels: Pixels, colour: Colour) -> float:
    height, width = pixels.shape[:2]
    return _share_of(pixels[:: max(1, height - 1), :: max(1, width - 1)], colour)


def _ground_score(pixels: Pixels, candidate: Background) -> float:
    return candidate.share + _corner_share(pixels, candidate.colour)


def frame_depth(pixels: Pixels) -> int:
    """How many pixels to trim all round to lose a scanner's thin dark frame or edge, or 0."""
    height, width = pixels.shape[:2]
    depth = max(3, round(_FRAME_DEPTH * max(height, width)))
    if min(height, width) < 12 * depth:
        depth = min(height, width) // 12
        if depth < 3:
            return 0
    inner = edge_samples(pixels, depth).min(axis=1)
    paper = int(inner.max())
    clear = np.count_nonzero(inner > paper - 2 * SAME_COLOUR) / len(inner)
    if clear < 0.9 or paper < 128:
        return 0
    bands = (pixels[:depth], pixels[-depth:], pixels[:, :depth], pixels[:, -depth:])
    ruled = 0
    for side, band in enumerate(bands):
        marked = to_grey(band) < paper - 2 * SAME_COLOUR
        ruled += bool(marked.any()) and marked.any(axis=side // 2).mean() > 0.8
    return depth if ruled == 4 or (ruled and clear > 0.99) else 0
