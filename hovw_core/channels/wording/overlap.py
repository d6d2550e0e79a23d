"""The pairs of neighbouring letters that two names share, wherever they stand.

This is the cosine of their TF-IDF vectors. It sees the scattered likeness that an alignment
misses, and how rare the rest of each name is. The edges of words count as letters.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from .words import CODES

Records = NDArray[np.void]
Integers = NDArray[np.int64]
Floats = NDArray[np.float32]

_EDGE, _BASE = CODES, CODES + 1


def pair_rarities(names: Iterable[Iterable[bytes]]) -> NDArray[np.float16]:
    """For each pair, the logarithm of one in how many of `names` has it."""
    counts, total = np.ones(_BASE * _BASE), 1
    for words in names:
        pairs = (zip((_EDGE, *word), (*word, _EDGE), strict=True) for word in words)
        counts[list({one * _BASE + two for word in pairs for one, two in word})] += 1
        total += 1
    rarities: NDArray[np.float16] = np.log(total / counts).astype(np.float16)
    return rarities


@kernel
def overlaps(
    query: Records,
    letters: Records,
    firsts: Integers,
    lengths: Integers,
    rarities: Floats,
) -> Floats:
    """From 0 to 1, for the names at `firsts` in `letters`."""
    asked = np.zeros(len(rarities), np.float32)
    seen = np.zeros(len(rarities), np.int32)  # by which name last, since a pair counts once
    cosines = np.empty(len(firsts) + 1, np.float32)
    asked_square = np.float32(0)
    for name in range(len(cosines)):
        source = letters if name else query
        first, length = (firsts[name - 1], lengths[name - 1]) if name else (0, len(query))
        product = square = np.float32(0)
        previous = _EDGE
        for place in range(first, first + length):
            letter = source[place]
            code = int(letter["code"])
            for turn in range(2 if letter["ends"] else 1):
                pair = code * _BASE + _EDGE if turn else previous * _BASE + code
                if seen[pair] <= name:
                    seen[pair] = name + 1
                    value = rarities[pair] * letter["weight"]
                    product += value * asked[pair]
                    square += value * value
                    if not name:
                        asked[pair] = value
            previous = _EDGE if letter["ends"] else code
        if not name:
            asked_square = square
        cosines[name] = product / np.sqrt(square * asked_square)
    return cosines[1:]
