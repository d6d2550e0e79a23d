"""Further cuts through the ink, for what a single threshold merges."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from .blocks import drawn_on, is_blocks
from .ink import Ink
from .params import TONE
from .picture import Pixels, difference, greatest_channel, steps_in
from .threshold import above, square, standing_out

# A layer must differ from the ink by this share of it, and keep at least as much.
MIN_SHARE = 0.03
# Colours nearer than this, in 8-bit steps, are one ink.
COLOUR_GAP = 30
# The share of the ink's rim that must have one colour for that colour to be a badge's.
GROUND_SHARE = 0.8
# A step this high between neighbouring pixels is a border between inks, not shading.
SEAM_STEP = 14
# And so many times the steps within the flattest share of the ink, which are JPEG's noise.
_NOISE_STEPS, _FLAT_SHARE = 7, 0.4
_STRIDE = 3
_SAMPLE = np.s_[::_STRIDE, ::_STRIDE]
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def layers_of(ink: Ink) -> list[tuple[str, Pixels]]:
    """The layer "ink" and those within it. A solid block in several inks gets its drawing back."""
    layers = dict(extra_layers(ink.pixels, ink.contrast, ink.mask))
    mask = ink.mask
    if layers and is_blocks(mask, ink.borders):
        if "ground" in layers:
            mask = layers.pop("ground")
        else:
            mask = cv2.subtract(mask, drawn_on(ink.pixels, mask))
    return [("ink", mask), *layers.items()]


def extra_layers(pixels: Pixels, contrast: Pixels, mask: Pixels) -> list[tuple[str, Pixels]]:
    """Named 0/1 masks within `mask`, for a mark in several inks. One flat ink gives none.

    "ground" is a badge or an outline with whatever is drawn on it cut out. "strong" and "pale"
    split the other inks in two. "facets" is the ink with a gap wherever two colours meet, which
    is how designers draw the one-colour version of a mark. "tone" is for reading: it goes by
    lightness alone, which JPEG keeps sharp where it smears colour.
    """
    if _spread(pixels, cv2.erode(mask, square(5))) < MIN_SHARE**0.5 * COLOUR_GAP:
        return []
    core = cv2.erode(mask, square(3))
    ink = cv2.countNonZero(mask)
    layers = []
    rest = mask
    ground = _ground(pixels, mask, core)
    if ground is not None and _differs(ground, ink):
        layers.append(("ground", ground))
        rest = _solid(cv2.subtract(mask, ground), core)
    halves = _halves(pixels, rest)
    halves.sort(key=lambda half: -cv2.mean(contrast, half)[0])
    layers += [
        (name, half)
        for name, half in zip(("strong", "pale"), halves, strict=False)
        if _differs(half, cv2.countNonZero(rest))
    ]
    seams = _seams(pixels, rest)
    if cv2.countNonZero(seams) > 0.5 * ink**0.5:
        facets = cv2.morphologyEx(cv2.subtract(rest, seams), cv2.MORPH_OPEN, _CROSS)
        layers.append(("facets", facets))
    tone = _tone(pixels, mask)
    if _differs(tone, ink):
        layers.append((TONE, tone))
    return layers


def _tone(pixels: Pixels, mask: Pixels) -> Pixels:
    """The ink that is furthest from the background in lightness, by Otsu's cut."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
    depth = difference(np.asarray(grey, np.uint8), (int(grey[0, 0]),))
    sample = depth[_SAMPLE][cv2.dilate(mask, square(3))[_SAMPLE] > 0]
    return above(depth, cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0]) & mask


def _spread(pixels: Pixels, where: Pixels) -> float:
    """The greatest standard deviation of any channel under `where`."""
    # OpenCV is four times as slow when it is given the mask.
    means, deviations = cv2.meanStdDev(cv2.copyTo(pixels, where))
    scale = where.size / max(1, cv2.countNonZero(where))
    moments = zip(means.ravel().tolist(), deviations.ravel().tolist(), strict=True)
    return math.sqrt(max(0, *((d * d + m * m) * scale - (m * scale) ** 2 for m, d in moments)))


def _differs(layer: Pixels, ink: int) -> bool:
    return MIN_SHARE * ink <= cv2.countNonZero(layer) <= (1 - MIN_SHARE) * ink


def _colours(pixels: Pixels, where: Pixels) -> NDArray[np.float32]:
    """A regular sample of the colours under `where`, (n, channels)."""
    rows, columns = np.divmod(np.flatnonzero(where[_SAMPLE] > 0), where[_SAMPLE].shape[1])
    places = _STRIDE * (rows * where.shape[1] + columns)
    return np.asarray(pixels.reshape(where.size, -1).take(places, axis=0), np.float32)


def _ground(pixels: Pixels, mask: Pixels, core: Pixels) -> Pixels | None:
    """The ink that has the rim's colour, if the rim has just one."""
    rim = _colours(pixels, cv2.subtract(core, cv2.erode(core, square(5))))
    if len(rim) < 16:
        return None
    colour = np.sort(rim, axis=0)[len(rim) // 2]
    offsets = np.sort(greatest_channel(np.abs(rim - colour)))
    drift = offsets[int(GROUND_SHARE * len(rim))]
    if drift > COLOUR_GAP:
        return None
    away = difference(pixels, tuple(int(level) for level in colour))
    return cv2.subtract(mask, _solid(standing_out(away, COLOUR_GAP + float(drift)), core))


def _halves(pixels: Pixels, mask: Pixels) -> list[Pixels]:
    """Otsu's cut along the colours' principal axis, if it parts two distinct inks."""
    core = cv2.erode(mask, square(3))
    sample = _colours(pixels, core)
    if len(sample) < 16:
        return []
    spread = sample - np.ones(len(sample), np.float32) @ sample / len(sample)
    variances, axes = np.linalg.eigh(spread.T @ spread / len(sample))
    direction = axes[:, -1] * np.sign(axes[np.abs(axes[:, -1]).argmax(), -1])
    values = np.sort(sample @ direction).astype(np.float64)
    below = np.arange(1, len(values))
    sums = np.cumsum(values)[:-1]
    low, high = sums / below, (values.sum() - sums) / below[::-1]
    between = below * below[::-1] * (high - low) ** 2 / len(values) ** 2
    best = between.argmax()
    # An even gradient has 0.75 of its variance between its halves; flat inks have more.
    if high[best] - low[best] < COLOUR_GAP or between[best] < 0.78 * variances[-1]:
        return []
    upper = _beyond(pixels, direction.tolist(), float(low[best] + high[best]) / 2)
    return [_solid(mask & half, core) for half in (upper, upper ^ 1)]


def _beyond(pixels: Pixels, direction: list[float], cut: float) -> Pixels:
    """1 where a colour lies past `cut` along `direction`. cv2.transform is much slower."""
    if pixels.ndim == 2:
        return above(pixels, cut)
    red, green, blue = cv2.split(pixels)
    partial = cv2.addWeighted(red, direction[0], green, direction[1], 0, dtype=cv2.CV_16S)
    return above(cv2.addWeighted(partial, 1, blue, direction[2], 128 - cut, dtype=cv2.CV_8U), 127)


def _seams(pixels: Pixels, mask: Pixels) -> Pixels:
    """Where the colour changes abruptly inside `mask`, carried through to its edge."""
    deep = cv2.erode(mask, square(7))
    if not cv2.hasNonZero(deep):
        return deep
    steps = steps_in(pixels, _CROSS)
    counts = cv2.calcHist([steps], [0], deep, [256], [0, 256]).cumsum()
    usual = int(counts.searchsorted(_FLAT_SHARE * counts[-1]))
    abrupt = above(steps, max(SEAM_STEP, _NOISE_STEPS * usual))
    inner = cv2.bitwise_and(abrupt, deep)
    return cv2.bitwise_and(abrupt, cv2.dilate(inner, square(7)))


def _solid(layer: Pixels, core: Pixels) -> Pixels:
    """Anti-aliased rims pass for a paler ink: keep only what is broad and reaches the core."""
    broad = cv2.morphologyEx(cv2.bitwise_and(layer, core), cv2.MORPH_OPEN, _CROSS)
    return cv2.bitwise_and(layer, cv2.dilate(broad, square(3)))
