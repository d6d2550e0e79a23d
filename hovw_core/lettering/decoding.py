"""From the network's probabilities to characters, with their doubts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from .alphabet import BLANK, CLASSES, FIRST_LATIN, FIRST_SHAPE, SPACE

Floats = NDArray[np.float32]

SURE = 0.95
_LEAST_DOUBT, _MOST_DOUBTS = 0.04, 4
# A character that may not be there is kept, with that doubt, rather than lost.
_BLANK_WEIGHT = 0.6


class Character(NamedTuple):
    label: int  # FIRST_SHAPE stands for any character of another script
    frame: float  # where it lies along the strip
    belief: float  # that it is this letter, or that it is of another script
    odds: Floats  # for each class

    @property
    def is_latin(self) -> bool:
        return FIRST_LATIN <= self.label < FIRST_SHAPE

    @property
    def shape(self) -> int:
        """Its likeliest class among those of other scripts."""
        return FIRST_SHAPE + int(self.odds[FIRST_SHAPE:].argmax())

    def doubts(self) -> dict[str, float] | None:
        if self.belief >= SURE or not self.is_latin:
            return None
        odds = self.odds[:FIRST_SHAPE].tolist()
        odds[BLANK], odds[SPACE] = odds[BLANK] + odds[SPACE], 0
        likely = [label for label, share in enumerate(odds) if share >= _LEAST_DOUBT]
        likely.sort(key=lambda label: -odds[label])
        return {CLASSES[label]: round(odds[label], 2) for label in likely[:_MOST_DOUBTS]} or None


def decode(odds: Floats) -> list[Character]:
    """The best path through (frames, classes), spaces included."""
    return [
        Character(int(label), frame, belief, odds[int(peak)])
        for label, frame, belief, peak in _best_path(odds).tolist()
    ]


@kernel
def _best_path(odds: Floats) -> NDArray[np.float64]:
    """Rows of class, middle frame, belief and surest frame."""
    found, count, previous, began = np.zeros((len(odds), 4)), 0, BLANK, 0
    for frame in range(len(odds)):
        row = odds[frame]
        label, belief, other = SPACE, row[SPACE], row[FIRST_SHAPE]
        for each in range(FIRST_LATIN, FIRST_SHAPE):
            if row[each] > belief:
                label, belief = each, row[each]
        for each in range(FIRST_SHAPE + 1, len(row)):
            other += row[each]
        if other > belief:
            label, belief = FIRST_SHAPE, other
        if belief < _BLANK_WEIGHT * row[BLANK]:
            label = BLANK
        elif label != previous:
            count, began = count + 1, frame
        if label != BLANK:
            character = found[count - 1]
            character[1] = (began + frame + 1) / 2
            if belief > character[2]:
                character[0], character[2], character[3] = label, belief, frame
        previous = label
    return found[:count]
