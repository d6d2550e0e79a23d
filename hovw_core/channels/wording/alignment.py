"""The best stretches that a name shares with each of many others.

This is Smith and Waterman's local alignment with swaps of neighbouring letters, over names
written without spaces. A second stretch is then sought in what the first has left, which finds
swapped words and a changed middle.

Many names are aligned at once, one in each lane of the processor's vectors. A cell is an integer
that holds the score above the two places where its stretch starts, so one maximum keeps both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from .descriptor import MAX_LETTERS
from .words import CODES

Records = NDArray[np.void]
Integers = NDArray[np.int64]
Floats = NDArray[np.float32]
Cells = NDArray[np.int32]

# Ends are exclusive. A stretch that was not found is empty and scores 0.
STRETCH = np.dtype(
    [("score", np.float32)]
    + [(field, np.int32) for field in ("query_start", "query_end", "mark_start", "mark_end")]
)

_LANES = 64
_PLACE_BITS = MAX_LETTERS.bit_length()
_SHIFT = 2 * _PLACE_BITS
_STEPS = 128  # to a unit of score
_BLOCKED = -200 * _STEPS << _SHIFT
# A second stretch is sought only after a first of this score, and among so many letters.
_WORTH_A_SECOND, _FEWEST_LEFT = 1.0, 2

# The rows of a column of marks' letters. The first three have one for each kind of edge.
_OPENING, _CLOSING, _SPACE, _GAP, _FREE, _ROWS = 0, 3, 6, 9, 10, 11
_WEIGHT, _COVER, _SURE, _MAYBE = 0, 1, 2, 3


@kernel
def align(
    query: Records,
    worth: Floats,
    letters: Records,
    firsts: Integers,
    lengths: Integers,
    likeness: Floats,
    weights: Records,
    stretches: Records,
) -> None:
    """Fill `stretches`, (names, 2) zeros, for the names at `firsts` in `letters`.

    `worth` is what each letter of the query earns when it is shared.
    """
    profile = np.empty((len(query), CODES), np.float32)
    for i, letter in enumerate(query):
        own, other = likeness[letter["code"]], likeness[letter["other"]]
        for code in range(CODES):
            profile[i, code] = max(own[code] * letter["sure"], other[code] * letter["maybe"])
    order = _by_length(lengths)
    for turn in range(2):
        for start in range(0, len(order), _LANES):
            batch = order[start : start + _LANES]
            _sweep(query, worth, profile, letters, firsts, lengths, batch, weights, stretches, turn)
        left = 0
        for name in order:
            one = stretches[name, 0]
            spare = len(query) - one["query_end"] + one["query_start"]
            spare = min(spare, lengths[name] - one["mark_end"] + one["mark_start"])
            if one["score"] >= _WORTH_A_SECOND and spare >= _FEWEST_LEFT:
                order[left] = name
                left += 1
        order = order[:left]


@kernel
def _by_length(lengths: Integers) -> Integers:
    places = np.zeros(MAX_LETTERS + 2, np.int64)
    for length in lengths:
        places[length + 1] += 1
    for length in range(MAX_LETTERS):
        places[length + 1] += places[length]
    order = np.empty(len(lengths), np.int64)
    for name, length in enumerate(lengths):
        order[places[length]] = name
        places[length] += 1
    return order


@kernel
def _cell(score: float) -> np.int32:
    return np.int32(np.int32(np.float32(score) * np.float32(_STEPS)) << _SHIFT)


@kernel
def _edges(name: float, inside_one: float, inside_both: float) -> Cells:
    """(3, 3): the score of an edge of a stretch by where it is in each name."""
    edges = np.zeros((3, 3), np.int32)
    for kind in range(1, 3):
        edges[0, kind] = edges[kind, 0] = _cell(-inside_one)
    edges[0, 0], edges[2, 2] = _cell(-inside_both), _cell(name)
    return edges


@kernel
def _sweep(
    query: Records,
    worth: Floats,
    profile: Floats,
    letters: Records,
    firsts: Integers,
    lengths: Integers,
    batch: Integers,
    weights: Records,
    stretches: Records,
    turn: int,
) -> None:
    """Find one stretch for each name of the batch, clear of its first stretch."""
    w: Any = weights[0]
    size, lanes = len(query), (len(batch) + 15) // 16 * 16
    opening = _edges(w["first"], w["starts_inside_one"], w["starts_inside_both"])
    closing = _edges(w["last"], w["ends_inside_one"], w["ends_inside_both"])
    space = _cell(w["space"])
    # The last three columns, and the likeness of the last two; each has two rows of margin.
    cells = np.full((3, size + 2, lanes), _BLOCKED, np.int32)
    alike = np.zeros((2, size + 2, lanes), np.float32)
    column, facts = np.zeros((_ROWS, lanes), np.int32), np.zeros((4, lanes), np.float32)
    codes, free = np.zeros((2, lanes), np.uint8), np.full((size, lanes), -_BLOCKED * 4, np.int32)
    # What a loop writes has an array of its own, or the compiler fears overlap and uses no vectors.
    fresh, bests, best_ends = (
        np.empty(lanes, np.int32),
        np.full(lanes, _BLOCKED, np.int32),
        np.zeros(lanes, np.int32),
    )
    for lane in range(len(batch)):
        for i in range(
            stretches[batch[lane], 0]["query_start"], stretches[batch[lane], 0]["query_end"]
        ):
            free[i, lane] = _BLOCKED
    for j in range(lengths[batch[-1]]):
        doubtful = False
        for lane in range(len(batch)):
            name = batch[lane]
            taken = stretches[name, 0]
            if j >= lengths[name] or taken["mark_start"] <= j < taken["mark_end"]:
                column[_FREE, lane] = _BLOCKED
                continue
            letter = letters[firsts[name] + j]
            column[_FREE, lane], column[_GAP, lane] = -_BLOCKED * 4, _cell(letter["gap"])
            before, after = _cell(letter["opening"]) + j, _cell(letter["closing"])
            for kind in range(3):
                column[_OPENING + kind, lane] = opening[kind, letter["starts"]] + before
                column[_CLOSING + kind, lane] = closing[kind, letter["ends"]] + after
                column[_SPACE + kind, lane] = space * ((kind == 0) != (letter["starts"] == 0))
            facts[_WEIGHT, lane] = letter["weight"]
            facts[_COVER, lane] = letter["share"] * w["mark_cover"]
            facts[_SURE, lane], facts[_MAYBE, lane] = letter["sure"], letter["maybe"]
            codes[0, lane], codes[1, lane] = letter["code"], letter["other"]
            doubtful |= letter["sure"] < 1 or letter["maybe"] > 0
        now, last, earlier = j % 3, (j + 2) % 3, (j + 1) % 3
        here, there = j & 1, ~j & 1
        for i in range(size):
            if doubtful:
                for lane in range(lanes):
                    own = profile[i, codes[0, lane]] * facts[_SURE, lane]
                    other = profile[i, codes[1, lane]] * facts[_MAYBE, lane]
                    alike[here, i + 2, lane] = own if own > other else other
            else:
                for lane in range(lanes):
                    alike[here, i + 2, lane] = profile[i, codes[0, lane]]
            letter = query[i]
            earning = worth[i] * letter["weight"]
            change, swap = w["change"], w["change"] + w["swap"]
            fixed = letter["share"] * w["query_cover"] + change
            starts, ends = np.int64(letter["starts"]), np.int64(letter["ends"])
            before = np.int32(_cell(letter["opening"]) + (i << _PLACE_BITS))
            after, gap = _cell(letter["closing"]), _cell(letter["gap"])
            end = np.int32((i + 1 << 8) + j + 1)
            for lane in range(lanes):
                gain = earning * facts[_WEIGHT, lane] + facts[_COVER, lane] + fixed
                carried = np.int32(cells[last, i + 1, lane] - column[_SPACE + starts, lane])
                best = max(carried, np.int32(column[_OPENING + starts, lane] + before))
                best = np.int32(best + _cell(alike[here, i + 2, lane] * gain - change))
                crossed = alike[there, i + 2, lane] * alike[here, i + 1, lane]
                best = max(best, np.int32(cells[earlier, i, lane] + _cell(crossed * gain - swap)))
                best = max(best, np.int32(cells[last, i + 2, lane] - column[_GAP, lane]))
                best = max(best, np.int32(cells[now, i + 1, lane] - gap))
                fresh[lane] = min(best, min(free[i, lane], column[_FREE, lane]))
            for lane in range(lanes):
                cells[now, i + 2, lane] = fresh[lane]
                closed = np.int32(fresh[lane] + column[_CLOSING + ends, lane] + after)
                best_ends[lane] = end if closed > bests[lane] else best_ends[lane]
                bests[lane] = max(closed, bests[lane])
    for lane in range(len(batch)):
        best, end = bests[lane], best_ends[lane]
        score = (best >> _SHIFT) / _STEPS - turn * w["second"]
        if turn == 0 or score > 0:
            found = stretches[batch[lane], turn]
            found["score"] = score
            found["query_start"], found["query_end"] = best >> _PLACE_BITS & MAX_LETTERS, end >> 8
            found["mark_start"], found["mark_end"] = best & MAX_LETTERS, end & 255
