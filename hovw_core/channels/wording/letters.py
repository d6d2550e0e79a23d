"""Descriptors to letters, each with what it is worth and what it costs to leave it out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import HovwError
from ...runtime.jit import kernel
from .descriptor import (
    DAMAGED,
    HEADER_BYTES,
    LETTER_BYTES,
    MAX_LETTERS,
    READ,
    VERSION,
    WORD_BYTES,
    WORD_START,
)
from .model import CHECK_BITS, COUNT_BITS, COUNT_STEPS, DESCRIPTIVE, SLOT_BITS, SPELLING, Model
from .words import ALPHABET, CODES

Bytes = NDArray[np.uint8]
Records = NDArray[np.void]

# Where a letter is, seen from its start or its end.
INSIDE, WORD_EDGE, NAME_EDGE = 0, 1, 2

NAME = np.dtype(
    [
        ("at", np.int64),  # of its spelling in the joined descriptors; its sound follows
        ("first", np.int64, 2),  # letter, in each view
        ("length", np.int64, 2),
        ("owner", np.int64),
        ("flags", np.int64),
        ("words", np.int64),
        ("checksum", np.int64),
    ]
)
LETTER = np.dtype(
    [
        ("code", np.uint8),
        ("other", np.uint8),  # the next likeliest reading
        ("starts", np.uint8),
        ("ends", np.uint8),
        ("sure", np.float32),  # how much a match of `code` counts
        ("maybe", np.float32),  # and one of `other`
        ("weight", np.float32),  # scales what a match earns
        ("share", np.float32),  # of the name's distinctive mass
        ("gap", np.float32),
        ("opening", np.float32),  # the score of starting a stretch here
        ("closing", np.float32),
    ]
)

_VOWELS = sum(1 << ALPHABET.index(vowel) for vowel in "aeiouy")
_LOGS = np.log(np.arange(256).clip(0.5)).astype(np.float32)
_HASH_BASE, _HASH_MIX = 0x01000193, 0x1E3779B1
# A word is common from about this count on; a part of a word needs so many letters to be one.
_COMMON_COUNT, _SHORTEST_PART = 10, 3
_USUAL_LETTERS, _LONGEST_ABBREVIATION = 5, 3
_COMMONNESS = np.log1p(np.exp(np.arange(1 << COUNT_BITS) / COUNT_STEPS) / _COMMON_COUNT)
_COMMONNESS = (_COMMONNESS - _COMMONNESS[0]).astype(np.float32)


class Names(NamedTuple):
    data: Bytes
    names: Records  # of NAME, by owner


def parse(descriptors: Sequence[bytes]) -> Names:
    data = np.frombuffer(b"".join(descriptors), np.uint8)
    ends = np.fromiter(map(len, descriptors), np.int64, len(descriptors)).cumsum()
    names = np.empty(_count_names(data, ends), NAME)
    if not _find_names(data, ends, names):
        raise HovwError(DAMAGED)
    return Names(data, names)


def letters_of(parsed: Names, view: int, model: Model) -> Records:
    """The letters of all the names in one view."""
    letters = np.empty(parsed.names["length"][:, view].sum(), LETTER)
    _weigh(parsed.data, parsed.names, view, model.weights, model.word_table, letters)
    return letters


def word_hash(codes: bytes, view: int) -> int:
    """The key of a word in the model."""
    total = 0
    for code in codes:
        total = (total * _HASH_BASE + code + 1) & 0xFFFFFFFF
    return (total * 2 + view) * _HASH_MIX & 0xFFFFFFFF


@kernel
def _count_names(data: Bytes, ends: NDArray[np.int64]) -> int:
    count = start = 0
    for end in ends:
        if end - start >= 2:
            count += int(data[start + 1])
        start = end
    return count


@kernel
def _find_names(data: Bytes, ends: NDArray[np.int64], names: Records) -> bool:
    """False unless every name lies within its descriptor, which the other kernels rely on."""
    count = at = letters = sounds = 0
    for owner, end in enumerate(ends):
        if end - at < 2 or data[at] != VERSION or data[at + 1] == 0:
            return False
        at += 2
        for _ in range(data[at - 1]):
            if end - at < HEADER_BYTES:
                return False
            name = names[count]
            flags, spelled, said, words = data[at], data[at + 1], data[at + 2], data[at + 3]
            name["owner"], name["flags"], name["words"] = owner, flags, words
            name["checksum"] = data[at + 4] + 256 * data[at + 5]
            name["first"][0], name["first"][1] = letters, sounds
            name["length"][0], name["length"][1] = spelled, said
            name["at"] = at = at + HEADER_BYTES
            at += np.int64(spelled) + said
            if flags & READ:
                at += WORD_BYTES * words + LETTER_BYTES * spelled
            if at > end or min(spelled, said, words) == 0 or max(spelled, said) > MAX_LETTERS:
                return False
            count, letters, sounds = count + 1, letters + spelled, sounds + said
        at = end
    return True


@kernel
def _weigh(
    data: Bytes,
    names: Records,
    view: int,
    weights: Records,
    table: NDArray[np.uint16],
    letters: Records,
) -> None:
    w: Any = weights[0]
    fading = np.exp(-w["fading"] * _LOGS[1:])
    trust = np.exp(w["doubt"] * (_LOGS - _LOGS[255]))
    trust[0] = 0
    for name in names:
        length, first = name["length"][view], name["first"][view]
        at = name["at"] + (name["length"][0] if view else 0)
        reading = name["at"] + name["length"][0] + name["length"][1]
        start, spelled_end, word, total = 0, 0, 0, w["modesty"]
        rarest = _COMMONNESS[-1]
        while start < length:
            end = start + 1
            while end < length and not data[at + end] & WORD_START:
                end += 1
            _cut_word(data, at + start, end - start, view, w, table, letters, first + start)
            # How common a word is goes by its spelling in both views: "ink" is no legal form.
            spelled, key = spelled_end, 0
            while spelled_end < name["length"][SPELLING] and (
                spelled_end == spelled or not data[name["at"] + spelled_end] & WORD_START
            ):
                key = (
                    key * _HASH_BASE + data[name["at"] + spelled_end] % WORD_START + 1
                ) & 0xFFFFFFFF
                spelled_end += 1
            entry = _look_up(key, SPELLING, table)
            count = entry % DESCRIPTIVE
            rarest = min(rarest, _COMMONNESS[count])
            weight = -(w["common"] + w["commoner"]) * _COMMONNESS[count] - w["long"] * (
                _LOGS[end - start] - _LOGS[_USUAL_LETTERS]
            )
            mass = w["long_share"] * _LOGS[end - start] - w["late_share"] * _LOGS[word + 1]
            mass -= w["common_share"] * _COMMONNESS[count]
            # At the head of a name, "AB" or "Co" is no legal form either.
            if entry >= DESCRIPTIVE and (word or spelled_end > _LONGEST_ABBREVIATION):
                weight, mass = weight - w["descriptive"], mass - w["descriptive_share"]
            if name["flags"] & READ:
                facts = reading + WORD_BYTES * min(word, name["words"] - 1)
                size, sure = _LOGS[data[facts]] - _LOGS[255], _LOGS[data[facts + 1]] - _LOGS[255]
                weight += w["small"] * size + w["unsure"] * sure
                mass += w["small_share"] * size + w["unsure_share"] * sure
            weight, mass = np.exp(weight), np.exp(mass) / (end - start)
            for place in range(start, end):
                letter = letters[first + place]
                letter["weight"] = weight * fading[place - start]
                letter["share"] = mass * fading[place - start]
                total += letter["share"]
            start, word = end, word + 1
        letters[first]["starts"] = letters[first + length - 1]["ends"] = NAME_EDGE
        # A common word counts for less still beside a rarer one.
        restored = np.exp(w["commoner"] * rarest)
        for place in range(length):
            letter = letters[first + place]
            letter["weight"] *= restored
            letter["share"] /= total
            if name["flags"] & READ and view == SPELLING:
                doubt = reading + WORD_BYTES * name["words"] + LETTER_BYTES * place
                letter["sure"], letter["maybe"] = trust[data[doubt]], trust[data[doubt + 2]]
                letter["other"] = data[doubt + 1] % CODES
                letter["gap"] *= 1 - trust[data[doubt + 3]]


@kernel
def _cut_word(
    data: Bytes,
    at: int,
    length: int,
    view: int,
    w: Any,
    table: NDArray[np.uint16],
    letters: Records,
    first: int,
) -> None:
    """Set the letters' codes, gaps and edges.

    A stretch may start or end inside a word more cheaply if the rest is short, or is a word.
    """
    head, previous = 0, CODES
    for place in range(length):
        letter = letters[first + place]
        code = data[at + place] % WORD_START
        letter["code"] = letter["other"] = code
        letter["sure"], letter["maybe"] = 1, 0
        letter["starts"] = WORD_EDGE if place == 0 else INSIDE
        letter["ends"] = WORD_EDGE if place == length - 1 else INSIDE
        vowel = code < 32 and _VOWELS >> code & 1
        gap = w["vowel_gap"] if vowel else w["consonant_gap"]
        letter["gap"] = w["double_gap"] if code == previous else gap
        known = _look_up(head, view, table) % DESCRIPTIVE if place >= _SHORTEST_PART else 0
        letter["opening"] = w["known_head"] * known / COUNT_STEPS - w["leftover"] * _LOGS[place + 1]
        head, previous = (head * _HASH_BASE + code + 1) & 0xFFFFFFFF, code
    tail, power = 0, 1
    for after in range(length):
        letter = letters[first + length - 1 - after]
        known = _look_up(tail, view, table) % DESCRIPTIVE if after >= _SHORTEST_PART else 0
        letter["closing"] = w["known_tail"] * known / COUNT_STEPS - w["leftover"] * _LOGS[after + 1]
        tail = (tail + power * (letter["code"] + 1)) & 0xFFFFFFFF
        power = power * _HASH_BASE & 0xFFFFFFFF


@kernel
def _look_up(total: int, view: int, table: NDArray[np.uint16]) -> int:
    key = ((total * 2 + view) * _HASH_MIX & 0xFFFFFFFF) >> (32 - SLOT_BITS - CHECK_BITS)
    entry = np.int64(table[key >> CHECK_BITS])
    found = entry // (2 * DESCRIPTIVE) == key & (1 << CHECK_BITS) - 1
    return int(entry % (2 * DESCRIPTIVE)) if found else 0
