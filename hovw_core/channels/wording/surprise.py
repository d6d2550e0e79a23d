"""How surprising each letter of a name is, given those before it in its word.

Sharing "xylo" says more than sharing "tion" or "master", also in the middle of a word.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from .words import CODES

ORDER = 6
MOST_SURPRISE = 6.0

# Rarer runs are forgotten, and so many are taken from the counts of the others.
_DISCOUNT = 3
_SMOOTHING = 20
_WORD_EDGE = CODES
_BASE, _MASK = 0x01000193, 0xFFFFFFFF


def count_runs(words: Iterable[bytes]) -> NDArray[np.uint32]:
    """(2, n): the hashes of the common runs of letters, ascending, above their counts."""
    counts: Counter[int] = Counter()
    for word, times in Counter(words).items():
        codes = (_WORD_EDGE, *word)
        counts[0] += times * len(word)
        for start in range(len(codes)):
            key = 0
            for code in codes[start : start + ORDER]:
                key = (key * _BASE + code + 1) & _MASK
                counts[key] += times
    kept = sorted((key, count - _DISCOUNT) for key, count in counts.items() if count > _DISCOUNT)
    return np.array(kept, np.uint32).T.copy()


@kernel
def surprises(letters: NDArray[np.void], runs: NDArray[np.uint32]) -> NDArray[np.float32]:
    """In nats. Each longer context refines the chance that the shorter one gave."""
    found = np.empty(len(letters), np.float32)
    start = 0
    for at in range(len(letters)):
        if letters[at]["starts"]:
            start = at
        chance, context, power = 1 / CODES, 0, 1
        for before in range(at - 1, max(at - ORDER, start - 2) - 1, -1):
            run = _count((context * _BASE + letters[at]["code"] + 1) & _MASK, runs)
            chance = (run + _SMOOTHING * chance) / (_count(context, runs) + _SMOOTHING)
            code = letters[before]["code"] if before >= start else _WORD_EDGE
            context, power = (context + power * (code + 1)) & _MASK, power * _BASE & _MASK
        found[at] = min(-np.log(chance), MOST_SURPRISE)
    return found


@kernel
def _count(key: int, runs: NDArray[np.uint32]) -> int:
    keys, counts = runs[0], runs[1]
    low, high = 0, len(keys) - 1
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return int(counts[low]) if keys[low] == key else 0
