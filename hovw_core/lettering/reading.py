"""Reading the bands that may hold lettering, and choosing among the readings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from ..imaging.contours import Contours
from .alphabet import FIRST_SHAPE, FRAME, GAP, MARGIN, SPACE, STRIP_HEIGHT
from .bands import (
    ANGLE,
    CELL,
    LAYER,
    LOWER,
    PROMISE,
    REVERSED,
    START,
    STOP,
    UPPER,
    Band,
    Pixels,
    X,
    Y,
    claim,
    lengthen,
    straighten,
)
from .decoding import Character, decode
from .finding import MIN_HEIGHT, find_bands
from .network import probabilities
from .strips import busiest_rows, strip_width

ROUNDS = 3
BUDGET = 800  # columns of strips, after which no more are cut for one mark: some 80 letters
_WIDEST = 1600  # columns of one strip
MIN_CONFIDENCE = 0.5
_PAIR_CONFIDENCE = 0.76
SETTLED = 0.9  # the confidence at which no other band is tried in a line's place
_TIGHTER = 0.85  # a band is read again if its letters fill no more of its height
# The share of a band that may be covered: by another of its round, by what is settled, and at
# last by a better reading.
_UNDER_RIVAL, _UNDER_SETTLED, _UNDER_BETTER = 0.5, 0.6, 0.4
# A confidence starts from half a letter's worth of middling belief, so short lines need more.
_PRIOR_LETTERS, _PRIOR_BELIEF = 0.5, 0.6
_LATIN_RUN = 2.6  # the summed belief from which letters among another script are a line


class Reading(NamedTuple):
    characters: list[Character]  # no space comes first or last
    band: Band  # from the first character to the last
    confidence: float
    worth: float  # the number of characters, less their doubts

    @property
    def height(self) -> float:
        return float(self.band[LOWER] - self.band[UPPER])


class _Strip(NamedTuple):
    pixels: Pixels
    band: Band
    start: float  # where its two ends lie on the band's path
    stop: float


def read_lines(layers: Sequence[Contours]) -> list[Reading]:
    """The lines of lettering in one mark's layers, none of which overlap.

    Each round reads the most promising bands that keep clear of each other and of what is settled.
    """
    waiting = find_bands(layers)
    if not waiting:
        return []
    height, width = layers[0].mask.shape
    settled = np.zeros((height // CELL + 1, width // CELL + 1), np.uint8)
    readings: list[Reading] = []
    budget = BUDGET
    tried: set[tuple[int, ...]] = set()
    for _ in range(ROUNDS):
        taken: dict[tuple[int, int], Pixels] = defaultdict(lambda: np.zeros_like(settled))
        strips, later = [], []
        for band in waiting:
            if budget <= 0:
                break
            if (likeness := _likeness(band)) in tried:
                continue
            if claim(taken[_rivalry(band)], band, _UNDER_RIVAL, True):
                tried.add(likeness)
                strips.append(_cut(layers[int(band[LAYER])].mask, band))
                budget -= strips[-1].pixels.shape[1] + GAP
            else:
                later.append(band)
        if not strips:
            break
        for reading in _read(strips):
            readings.append(reading)
            if reading.confidence >= SETTLED:
                claim(settled, reading.band, 1.0, True)
        later[:0] = [band for band in map(_tightened, strips) if band is not None]
        waiting = [band for band in later if claim(settled, band, _UNDER_SETTLED, False)]
    readings.sort(key=lambda reading: -reading.worth * reading.height**0.5)
    chosen = np.zeros_like(settled)
    best = [reading for reading in readings if claim(chosen, reading.band, _UNDER_BETTER, True)]
    return [reading for reading in best if not _is_doubtful_pair(reading)]


def _is_doubtful_pair(reading: Reading) -> bool:
    """Two eyes, wheels or loops of a device are easily read as two letters."""
    letters = [each for each in reading.characters if each.label != SPACE]
    is_pair = len(letters) == 2 and all(each.is_latin for each in letters)
    return is_pair and reading.confidence < _PAIR_CONFIDENCE


def _likeness(band: Band) -> tuple[int, ...]:
    """What two bands share if they would be read alike."""
    start, upper, lower = band[START], band[UPPER], band[LOWER]
    place = band[X] / 8, band[Y] / 8, 8 * band[ANGLE], start / (lower - upper) / 3
    return tuple(map(round, (*place, upper / 2, lower / 2, band[REVERSED], band[LAYER])))


def _rivalry(band: Band) -> tuple[int, int]:
    """A band that is far too tall, or upside down, must not keep the right one waiting."""
    return round(math.log2(band[LOWER] - band[UPPER])), round(band[ANGLE] * 2 / math.pi) % 4


def _tightened(strip: _Strip) -> Band | None:
    """The strip's band without its flourishes or frame, if it has any. It gets no third look."""
    top, bottom = busiest_rows(strip.pixels)
    inner, band = STRIP_HEIGHT - 2 * MARGIN, strip.band.copy()
    row = (band[LOWER] - band[UPPER]) / inner
    if not (band[PROMISE] and max(inner / 3, MIN_HEIGHT / row) <= bottom - top <= _TIGHTER * inner):
        return None
    upper = band[UPPER] - row * MARGIN
    band[UPPER], band[LOWER], band[PROMISE] = upper + row * top, upper + row * bottom, 0
    return band


def _cut(mask: Pixels, band: Band) -> _Strip:
    lengthen(mask, band)
    pixels, start, stop = straighten(mask, band)
    width = FRAME * min(max(round(strip_width(pixels) / FRAME), 4), _WIDEST // FRAME)
    strip = cv2.resize(pixels, (width, STRIP_HEIGHT), interpolation=cv2.INTER_AREA)
    return _Strip(np.asarray(strip, np.uint8), band, start, stop)


def _read(strips: list[_Strip]) -> Iterator[Reading]:
    gap = np.zeros((STRIP_HEIGHT, GAP), np.uint8)
    odds = probabilities(np.hstack([each for strip in strips for each in (strip.pixels, gap)][:-1]))
    at = 0
    for strip in strips:
        frames = strip.pixels.shape[1] // FRAME
        for characters in _by_script(decode(odds[at : at + frames])):
            beliefs = [each.belief for each in characters if each.label != SPACE]
            belief = sum(beliefs) + _PRIOR_LETTERS * _PRIOR_BELIEF
            confidence = belief / (len(beliefs) + _PRIOR_LETTERS)
            if confidence >= MIN_CONFIDENCE and len(beliefs) > 1:  # one letter is a device
                worth = sum(each**2 - MIN_CONFIDENCE**2 for each in beliefs)
                yield Reading(characters, _trimmed(strip, characters), confidence, worth)
        at += frames + GAP // FRAME


def _by_script(characters: list[Character]) -> Iterator[list[Character]]:
    """The runs of Latin and of other scripts. A few strays belong to the run that they lie in."""
    others = sum(each.label >= FIRST_SHAPE for each in characters)
    if others < 2 or 4 * others < len(characters):
        yield _stripped([each for each in characters if each.label < FIRST_SHAPE])
        return
    shapes: list[Character] = []
    for is_shape, group in groupby(characters, lambda each: each.label >= FIRST_SHAPE):
        run = _stripped(list(group))
        if is_shape or sum(each.belief for each in run) < _LATIN_RUN:
            shapes += run
        else:
            yield from (shapes, run)
            shapes = []
    yield shapes


def _stripped(characters: list[Character]) -> list[Character]:
    """Without spaces at the ends, or two in a row."""
    kept: list[Character] = []
    for each in characters:
        if each.label != SPACE or (kept and kept[-1].label != SPACE):
            kept.append(each)
    return kept[:-1] if kept and kept[-1].label == SPACE else kept


def _trimmed(strip: _Strip, characters: list[Character]) -> Band:
    """The part of the strip's band from the first character's ink to the last's."""
    first, last = characters[0].frame * FRAME, characters[-1].frame * FRAME
    pitch = max((last - first) / (len(characters) - 1), 2 * FRAME)
    inked = (strip.pixels[MARGIN + 1 : -MARGIN - 1].max(axis=0) > 48).tobytes()
    start = max(
        inked.rfind(0, 0, max(0, round(first - 0.25 * pitch))) + 1, round(first - 1.1 * pitch)
    )
    gap = inked.find(0, round(last + 0.25 * pitch))
    stop = min(gap if gap >= 0 else len(inked), round(last + 1.1 * pitch))
    if 1 in inked[start:stop]:
        start, stop = inked.find(1, start, stop), inked.rfind(1, start, stop) + 1
    band, scale = strip.band.copy(), (strip.stop - strip.start) / len(inked)
    band[START], band[STOP] = strip.start + start * scale, strip.start + stop * scale
    return band
