"""A quick pass over all marks, which finds those worth aligning.

A row is a set of bits, one for each short run of a name's letters or sounds. Rows depend on no
model; the query weighs its own bits. `shortlist_size` says how many marks to take from a scan.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import interpreted_if_brief, kernel
from ..protocol import as_columns
from .descriptor import WORD_START
from .letters import Bytes, Names, Records, parse
from .model import SOUND, SPELLING, Model
from .scoring import prepared
from .words import ALPHABET, CODES

Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Levels = NDArray[np.uint16]

WIDTH = 64  # bytes in a row

# The last byte of a row is how many of its other bits are set.
_BIT_COUNT = 8 * (WIDTH - 1)
# A name goes on in a new row at the first word past so many letters. Rows past a mark's
# share are laid over its earlier ones.
_ROW_LETTERS, _MOST_ROWS = 18, 6
_RUNS_A_LETTER = 4
# A row that the query covers wholly gains as much as from so many shared runs.
_ROW_COVER = np.float32(18)
_LEVELS = 64  # what the run earns that is worth most to the query
_TILE = 8192  # rows at a time, whose sums stay in the processor's cache
_REPEATED = 0.75  # the share of their bits that two rows have in common, if one scan does for both
_SECONDS_A_BYTE = 2e-6  # of a descriptor, to find its runs without compiled code

# Consonants that sound alike, for runs that pass over the vowels.
_FAMILIES = np.arange(CODES, dtype=np.int64)
for _family in ("bp", "dt", "gk", "fvw", "mn", "scx"):
    _FAMILIES[[ALPHABET.index(letter) for letter in _family]] = ALPHABET.index(_family[0])
_FAMILIES[[ALPHABET.index(letter) for letter in "aeiou"]] = -1


def shortlist_size(hits: int) -> int:
    return 1200 + 10 * hits


def rows(descriptors: Sequence[bytes]) -> tuple[Bytes, Integers]:
    """(n, WIDTH) rows, and for each the position of its descriptor, ascending."""
    with interpreted_if_brief(_SECONDS_A_BYTE * sum(map(len, descriptors))):
        owners, bits, places, _ = _runs_of(parse(descriptors))
    unpacked = np.zeros((len(owners), 8 * WIDTH), np.bool_)
    unpacked[places, bits] = True
    table = np.packbits(unpacked, axis=1, bitorder="little")
    table[:, -1] = np.bitwise_count(table).sum(axis=1).clip(max=255)
    return table, owners


def scan(query: bytes, table: Bytes, model: Model | None = None) -> Floats:
    """How promising each row is: the worth of the runs that it shares with the query."""
    asked = prepared(query, model)
    owners, bits, places, letters = _runs_of(asked.parsed)
    cover = asked.model.weights[0]["query_cover"]
    worth = np.concatenate(
        [
            worth * view["weight"] + cover * view["share"]
            for worth, view in zip(asked.worth, asked.letters, strict=True)
        ]
    )
    weights = np.zeros((len(owners), 8 * WIDTH), np.float32)
    np.maximum.at(weights, (places, bits), worth[letters].mean(axis=1))
    levels = np.ceil(_distinct(weights) * (_LEVELS / weights.max(initial=1e-6)))
    return _scan(levels.astype(np.uint16), as_columns(table))


def _distinct(weights: Floats) -> Floats:
    """Without the rows that repeat an earlier one, as a name that was both given and read does."""
    kept, bits = [0], weights > 0
    for row in range(1, len(bits)):
        shared, either = (bits[kept] & bits[row]).sum(axis=1), (bits[kept] | bits[row]).sum(axis=1)
        kept += [row] if (shared < _REPEATED * either).all() else []
    return weights[kept]


def _runs_of(parsed: Names) -> tuple[Integers, Integers, Integers, Integers]:
    """Each row's owner; and each run's bit, its row, and its first and last letter."""
    letters = int(parsed.names["length"].sum())
    runs = np.empty((_RUNS_A_LETTER * letters, 4), np.int64)
    owners = np.empty(letters, np.int64)
    row_count, run_count = _find_runs(parsed.data, parsed.names, owners, runs)
    runs = runs[:run_count]
    return owners[:row_count].copy(), runs[:, 0], runs[:, 1], runs[:, 2:]


@kernel
def _find_runs(data: Bytes, names: Records, owners: Integers, runs: Integers) -> tuple[int, int]:
    row_count = count = base = used = 0
    spelled = 0
    for name in names:
        spelled += name["length"][SPELLING]
    for name in names:
        if row_count and owners[row_count - 1] != name["owner"]:
            base, used = row_count, 0
        letters, sounds = name["length"][SPELLING], name["length"][SOUND]
        at, sound_at = name["at"], name["at"] + letters
        start = sound_start = 0
        while start < letters and sound_start < sounds:
            end, sound_end = start, sound_start
            while end < min(letters, start + _ROW_LETTERS) and sound_end < sounds:
                end = _next_word(data, at, end, letters)
                sound_end = _next_word(data, sound_at, sound_end, sounds)
            row, used = base + used % _MOST_ROWS, used + 1
            owners[row], row_count = name["owner"], max(row_count, row + 1)
            first = name["first"][SPELLING] + start
            count = _add_runs(data[at + start : at + end], SPELLING, row, first, runs, count)
            first = spelled + name["first"][SOUND] + sound_start
            said = data[sound_at + sound_start : sound_at + sound_end]
            count = _add_runs(said, SOUND, row, first, runs, count)
            start, sound_start = end, sound_end
    return row_count, count


@kernel
def _next_word(data: Bytes, at: int, place: int, length: int) -> int:
    place += 1
    while place < length and not data[at + place] & WORD_START:
        place += 1
    return place


@kernel
def _add_runs(codes: Bytes, view: int, row: int, first: int, runs: Integers, count: int) -> int:
    """Runs go on across spaces, so that joined and split words agree; edges have runs too."""
    consonant = -1
    for place in range(len(codes)):
        code = codes[place] % WORD_START + 1
        one = codes[place - 1] % WORD_START + 1 if place > 0 else 0
        two = codes[place - 2] % WORD_START + 1 if place > 1 else 0
        starts = codes[place] >= WORD_START
        ends = place + 1 == len(codes) or codes[place + 1] >= WORD_START
        keys = (0, 0, 0, 0)
        if view == SPELLING:
            second = place > 0 and codes[place - 1] >= WORD_START
            keys = (
                one << 8 | code if one else 0,
                two << 16 | one << 8 | code if two else 0,
                code if starts else one << 8 | code if second else 0,
                code if ends else 0,
            )
        else:
            family = _FAMILIES[code - 1]
            keys = (
                one << 8 | code if one else 0,
                consonant + 2 << 8 | family + 1 if family >= 0 else 0,
                code if starts else 0,
                0,
            )
            consonant = family if family >= 0 else consonant
        for kind in range(_RUNS_A_LETTER):
            if keys[kind]:
                mixed = (keys[kind] << 3 | view << 2 | kind) * 0x9E3779B1 & 0xFFFFFFFF
                mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6D & 0xFFFFFFFF
                runs[count, 0], runs[count, 1] = mixed * _BIT_COUNT >> 32, row
                runs[count, 2] = first + (place if starts else place - 1 if place else 0)
                runs[count, 3] = first + place
                count += 1
    return count


@kernel
def _scan(levels: Levels, columns: Bytes) -> Floats:
    """Each row's best score with any of the query's, whose bits are worth these `levels`."""
    scores, earned = np.zeros(columns.shape[1], np.float32), np.empty(_TILE, np.uint16)
    for first in range(0, len(scores), _TILE):
        best, sizes = scores[first : first + _TILE], columns[WIDTH - 1][first:]
        for asked in levels:
            by_chance = np.float32(_earn(asked, columns, first, earned[: len(best)]) / _BIT_COUNT)
            for row in range(len(best)):
                size = np.float32(sizes[row])
                beyond = np.float32(earned[row]) - by_chance * size
                score = beyond + beyond * _ROW_COVER / (size + np.float32(1))
                best[row] = score if score > best[row] else best[row]
    return scores


@kernel
def _earn(asked: Levels, columns: Bytes, first: int, earned: Levels) -> int:
    """Sum the levels of each row's bits, and give the sum of all. Only the columns that hold the
    query's bits are read, four in a pass, since storing the sums is what takes the time."""
    bits = np.full(len(asked) + 3, _BIT_COUNT)  # which is worth nothing
    count = total = 0
    for bit in range(_BIT_COUNT):
        if asked[bit]:
            bits[count] = bit
            count, total = count + 1, total + int(asked[bit])
    for row in range(len(earned)):
        earned[row] = 0
    for at in range(0, count, 4):
        a, b, c, d = bits[at], bits[at + 1], bits[at + 2], bits[at + 3]
        one, two = _column(asked, columns, first, a), _column(asked, columns, first, b)
        three, four = _column(asked, columns, first, c), _column(asked, columns, first, d)
        for row in range(len(earned)):
            earned[row] += _of(one, row) + _of(two, row) + _of(three, row) + _of(four, row)
    return total


@kernel
def _column(asked: Levels, columns: Bytes, first: int, bit: int) -> tuple[Bytes, np.uint8, int]:
    return columns[bit >> 3][first:], np.uint8(1 << (bit & 7)), asked[bit]


@kernel
def _of(column: tuple[Bytes, np.uint8, int], row: int) -> int:
    values, mask, level = column
    return level * int(np.uint8(values[row] & mask) != 0)
