"""What the mark lies on, judged from the edge of the picture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from .picture import Colour, Pixels, difference, greatest_channel, shrink, to_grey

SAME_COLOUR = 24  # the largest channel difference between two samples of one colour
_PAPER_PRIOR = 0.7  # in doubt, the mark is dark on white
_SAMPLES_A_SIDE = 64
# As shares of the longer side: a frame is thin, but the dark edge of a skewed page need not be.
_FRAME_DEPTH = 0.02
_EDGE_DEPTH = 0.045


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


def plain_colour(edge: Pixels) -> Colour | None:
    """The colour of these samples, if they have just one."""
    first = edge[0]
    return tuple(first.tolist()) if edge.tobytes() == first.tobytes() * len(edge) else None


def find_background(pixels: Pixels, polarity: str) -> Background:
    """The background's colour. With `polarity` "dark" it is the lighter candidate."""
    edge = edge_samples(pixels)
    if polarity != "auto":
        return _forced_background(pixels, edge, light=polarity == "dark")
    if plain := plain_colour(edge):
        return Background(plain)
    lightness = edge.min(axis=1)
    is_light = lightness >= lightness.max() - SAME_COLOUR
    common = _describe(edge, _median(edge))
    if common.share > 0.97 and _corner_share(pixels, common.colour):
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
    return light if _lead(pixels, light, other) + (_PAPER_PRIOR if is_paper else 0) > 0 else other


def _forced_background(pixels: Pixels, edge: Pixels, light: bool) -> Background:
    grey = to_grey(pixels)
    cut, _ = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    on_edge = edge[(edge_samples(grey)[:, 0] > cut) == light]
    if len(on_edge) > 0.1 * len(edge):
        return _describe(edge, _median(on_edge))
    inside = pixels[(grey > cut) == light]
    return describe_ground(inside if len(inside) else edge)._replace(share=0)


def describe_ground(samples: Pixels) -> Background:
    """The background that these (n,) or (n, channels) pixels are of."""
    samples = samples.reshape(len(samples), -1)[:: 1 + len(samples) // 4096].astype(np.int16)
    return _describe(samples, _median(samples))


def _median(samples: Pixels) -> Pixels:
    """A colour that occurs in `samples` and lies in their middle."""
    middle = len(samples) // 2
    colour: Pixels = samples[samples.sum(axis=1).argpartition(middle)[middle]]
    return colour


def _describe(samples: Pixels, colour: Pixels) -> Background:
    distances = greatest_channel(np.abs(samples - colour))
    near = distances[distances <= SAME_COLOUR]
    near.sort()
    # Two thirds of normal noise lie within one standard deviation. On white paper half of it is
    # clipped away, which only a higher quantile shows.
    noise = max(float(near[len(near) * 2 // 3]), float(near[len(near) * 9 // 10]) / 1.3)
    return Background(tuple(colour.tolist()), noise, len(near) / len(samples))


def share_of(pixels: Pixels, colour: Colour) -> float:
    """How many of `pixels` are near `colour`, from 0 to 1."""
    distances = greatest_channel(
        np.abs(pixels.reshape(-1, len(colour)) - np.array(colour, np.int16))
    )
    return np.count_nonzero(distances <= 2 * SAME_COLOUR) / len(distances)


def _corner_share(pixels: Pixels, colour: Colour) -> float:
    height, width = pixels.shape[:2]
    return share_of(pixels[:: max(1, height - 1), :: max(1, width - 1)], colour)


def _lead(pixels: Pixels, first: Background, second: Background) -> float:
    """Above 0 if `first` looks more like the background of a tight crop than `second` does.

    The background has more of the edge and of the corners, and the mark cuts it into pieces.
    """
    small = shrink(pixels, 64)
    nearer = difference(small, first.colour) < difference(small, second.colour)
    pieces = [max(1, cv2.connectedComponents(m.view(np.uint8))[0] - 1) for m in (nearer, ~nearer)]
    corners = _corner_share(pixels, first.colour) - _corner_share(pixels, second.colour)
    splitting = max(-1.1, min(1.1, math.log(pieces[0] / pieces[1])))
    return first.share - second.share + corners / 2 + splitting / 3


def frame_depth(pixels: Pixels) -> int:
    """How many pixels to trim all round to lose a scanner's thin dark frame or edge, or 0."""
    longest: int = max(pixels.shape[:2])
    deepest: int = min(pixels.shape[:2]) // 12
    if deepest < 3:
        return 0
    depth = min(deepest, max(3, round(_FRAME_DEPTH * longest)))
    sides, clear = _ruled_sides(pixels, depth, depth)
    if (sides == 4 and clear >= 0.9) or (sides and clear > 0.99):
        return depth
    if sides:
        depth = min(deepest, round(_EDGE_DEPTH * longest))
        sides, clear = _ruled_sides(pixels, 1, max(depth, 1))
        if 0 < sides < 4 and clear > 0.99:
            return depth
    return 0


def _ruled_sides(pixels: Pixels, within: int, depth: int) -> tuple[int, float]:
    """The sides with a line `within` pixels of the edge, and the share of paper at `depth`."""
    plane = pixels if pixels.ndim == 2 else pixels[..., 1]
    columns, rows = plane[:, :: 1 + plane.shape[1] // 16].T, plane[:: 1 + len(plane) // 16]
    bands = (columns[:, :within], columns[:, -within:], rows[:, :within], rows[:, -within:])
    # Of 16 places along each side, the third lightest: most of a ruled side is darker still.
    levels = [sorted(band.min(axis=1).tolist())[-3] for band in bands]
    if min(levels) >= 255 - 2 * SAME_COLOUR:
        return 0, 0
    inner = edge_samples(plane, depth)
    if inner.max() < 128:  # on a dark ground it is a light line that is left from cropping
        levels = [255 - sorted(band.max(axis=1).tolist())[2] for band in bands]
        inner = 255 - inner
    paper = int(inner.max())
    sides = sum(level < paper - 2 * SAME_COLOUR for level in levels)
    return sides, np.count_nonzero(inner > paper - 2 * SAME_COLOUR) / inner.size
