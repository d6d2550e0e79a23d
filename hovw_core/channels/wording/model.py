"""The wording model: what is common in real names, and the weights of the comparison."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...runtime.modelfile import load_arrays, save_arrays
from .words import ALPHABET, CODES

KIND = "wording"

# The two views of a name.
SPELLING, SOUND = 0, 1

# Scores are in units of about one matched letter. benchmarks/wording/fit.py sets the weights.
WEIGHTS = np.dtype(
    [
        (name, np.float32)
        for name in (
            # What a shared letter earns: always, and by how surprising it is where it stands.
            *("letter", "surprise", "symbol"),
            # How fast that falls along a word, and for words that say less or are read less surely.
            *("fading", "common", "commoner", "descriptive", "long", "small", "unsure"),
            # What covering a whole name earns, and how its words share that.
            *("query_cover", "mark_cover", "modesty", "common_share", "long_share", "late_share"),
            *("descriptive_share", "small_share", "unsure_share"),
            # What edits cost, and how alike unequal letters are.
            *("change", "swap", "vowel_gap", "consonant_gap", "double_gap", "space"),
            *("vowels", "close", "related", "doubt"),
            # Where a shared stretch starts and ends.
            *("first", "starts_inside_one", "starts_inside_both", "known_head"),
            *("last", "ends_inside_one", "ends_inside_both", "known_tail", "leftover", "second"),
            # The whole.
            *("spelling", "sound", "pairs", "sound_pairs", "sound_lead"),
            *("query_length", "mark_length", "lone", "spoken", "read", "briefly_read", "outranked"),
            # From a score to a distance.
            *("middle", "spread"),
        )
    ]
)

# The table of words is addressed by a hash. A slot has more bits of the hash above a count's
# logarithm, in steps of 1 / COUNT_STEPS.
SLOT_BITS, CHECK_BITS, COUNT_BITS = 18, 9, 6
COUNT_STEPS = 8
# Added to the logarithm of a word that only describes, such as "Ltd" or "Pharmaceuticals".
DESCRIPTIVE = 1 << COUNT_BITS

_VOWELS = "aeiouy"
_CLOSE = ("iy ck kq cq sz cs fv vw uv o0", "kc cx sx cj gj vw fv bp dt gk mn uw")
_RELATED = ("bp dt gk mn lr xs xk xc gj bv il i1 l1 s5", "lr bv cs ct fp ij")


@dataclass(frozen=True, eq=False)
class Model:
    weights: NDArray[np.void]  # (1,) of WEIGHTS
    # Common words of both views; the descriptive and the commonest last.
    word_hashes: NDArray[np.uint32]
    word_counts: NDArray[np.uint16]
    word_describes: NDArray[np.bool_]
    # Common runs of letters, as `count_runs` gives them: (2, n), keys above counts.
    spelling_runs: NDArray[np.uint32]
    sound_runs: NDArray[np.uint32]
    pairs: NDArray[np.float16]  # the `pair_rarities` of each view

    @cached_property
    def word_table(self) -> NDArray[np.uint16]:
        """Where two words want one slot, the later has it."""
        slots = self.word_hashes >> (32 - SLOT_BITS)
        checks = self.word_hashes >> (32 - SLOT_BITS - CHECK_BITS) & (1 << CHECK_BITS) - 1
        steps = np.round(np.log(self.word_counts, dtype=np.float64) * COUNT_STEPS)
        entries = np.minimum(steps, DESCRIPTIVE - 1).astype(np.uint32) | checks << COUNT_BITS + 1
        entries[self.word_describes] |= DESCRIPTIVE
        used, last = np.unique(slots[::-1], return_index=True)
        table = np.zeros(1 << SLOT_BITS, np.uint16)
        table[used] = entries[::-1][last]
        return table

    @cached_property
    def rarities(self) -> NDArray[np.float32]:
        return self.pairs.astype(np.float32)

    @cached_property
    def likeness(self) -> NDArray[np.float32]:
        """(2, CODES, CODES): how alike two letters are in each view, from 0 to 1."""
        weights = self.weights[0]
        table = np.zeros((2, CODES, CODES), np.float32)
        vowels = [ALPHABET.index(vowel) for vowel in _VOWELS]
        for view in (SPELLING, SOUND):
            table[view][np.ix_(vowels, vowels)] = weights["vowels"]
            for degree, pairs in (("close", _CLOSE), ("related", _RELATED)):
                for pair in pairs[view].split():
                    one, other = map(ALPHABET.index, pair)
                    table[view, one, other] = table[view, other, one] = weights[degree]
            np.fill_diagonal(table[view], 1)
        return table

    def to_bytes(self) -> bytes:
        return save_arrays(KIND, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        return cls(**load_arrays(KIND, data))


@cache
def builtin_model() -> Model:
    return Model.from_bytes(Path(__file__).with_name("wording.model").read_bytes())
