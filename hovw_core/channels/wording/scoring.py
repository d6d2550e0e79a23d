"""The distance between two marks' wording: that of the best pair of their names."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.jit import kernel
from .alignment import STRETCH, align
from .descriptor import OUTRANKED, READ, SPOKEN, WORD_BYTES, WORD_START
from .letters import Bytes, Names, Records, letters_of, parse
from .model import SOUND, SPELLING, Model, builtin_model
from .overlap import overlaps
from .surprise import surprises
from .words import ALPHABET

Floats = NDArray[np.float32]

# The distance of names that differ only in spaces, accents or punctuation, and the least for
# any others.
RESPELLED, DIFFERENT = 0.01, 0.02
# Lettering counts as the same name only if it is this long and this surely read, since a
# device is easily misread as a letter or two.
_FEWEST_READ, _LEAST_CONFIDENCE = 3, 0.5

# Many ideographs sound alike, so their sound stands in for their spelling by this much less.
_HOMOPHONY = 0.3
_LETTERS, _RING = len(ALPHABET), ALPHABET.index("o")

_CHUNK = 2048


class Comparison(NamedTuple):
    """Of each of a query's names with each name of some marks."""

    scores: Floats  # (query names, mark names)
    distances: Floats  # the same
    stretches: Records  # (query names, view, mark names, 2) of STRETCH
    owners: NDArray[np.int64]  # (mark names,)


class Query:
    def __init__(self, descriptor: bytes, model: Model | None = None) -> None:
        self.model = model or builtin_model()
        self.parsed = parse([descriptor])
        self.letters = [letters_of(self.parsed, view, self.model) for view in (SPELLING, SOUND)]
        weights, runs = self.model.weights[0], (self.model.spelling_runs, self.model.sound_runs)
        # A row of equal shapes is more likely a pattern than a name.
        self.worth = [
            np.where(
                letters["code"] < _LETTERS,
                weights["letter"] + weights["surprise"] * surprises(letters, common),
                weights["symbol"] * (letters["code"] != np.roll(letters["code"], 1)),
            )
            for letters, common in zip(self.letters, runs, strict=True)
        ]

    def compare(self, marks: Names) -> Comparison:
        asked, model = self.parsed.names, self.model
        stretches = np.zeros((len(asked), 2, len(marks.names), 2), STRETCH)
        scores = np.zeros((len(asked), len(marks.names)), np.float32)
        pair_weights = model.weights[0]["pairs"], model.weights[0]["sound_pairs"]
        for view in (SPELLING, SOUND):
            letters = letters_of(marks, view, model)
            firsts, lengths = (marks.names[field][:, view].copy() for field in ("first", "length"))
            for name, found, score in zip(asked, stretches[:, view], scores, strict=True):
                own = slice(name["first"][view], name["first"][view] + name["length"][view])
                query = self.letters[view][own], self.worth[view][own]
                align(*query, letters, firsts, lengths, model.likeness[view], model.weights, found)
                score += pair_weights[view] * overlaps(
                    query[0], letters, firsts, lengths, model.rarities[view]
                )
        found = np.empty_like(scores)
        _combine(*self.parsed, *marks, stretches, model.weights, scores, found)
        return Comparison(scores, found, stretches, marks.names["owner"])


@lru_cache(maxsize=4)
def prepared(query: bytes, model: Model | None) -> Query:
    """One search scans, measures and explains with the same query."""
    return Query(query, model)


def distances(query: bytes, marks: Sequence[bytes], model: Model | None = None) -> Floats:
    """0 for the same wording, 0.5 as close as 1 in 1,000 unrelated names, nearly 1 for most.

    A pair's distance does not depend on the other marks.
    """
    asked = prepared(query, model)
    nearest = np.ones(len(marks), np.float32)
    for start in range(0, len(marks), _CHUNK):
        found = asked.compare(parse(marks[start : start + _CHUNK]))
        np.minimum.at(nearest, found.owners + start, found.distances.min(axis=0))
    if asked.parsed.names[0]["flags"] & READ:  # However badly it was read, a mark is itself.
        nearest[[place for place, mark in enumerate(marks) if mark == query]] = 0
    return nearest


@kernel
def _combine(
    asked_data: Bytes,
    asked: Records,
    data: Bytes,
    names: Records,
    stretches: Records,
    weights: Records,
    scores: Floats,
    found: Floats,
) -> None:
    w: Any = weights[0]
    for row, query in enumerate(asked):
        own = _discount(query, w) + w["query_length"] * np.log(query["length"][0])
        certain = _is_certain(asked_data, query)
        ideographic, rings = _has_ideographs(asked_data, query), _is_rings(asked_data, query)
        for column, name in enumerate(names):
            score = scores[row, column] - own - _discount(name, w)
            score -= w["mark_length"] * np.log(name["length"][0])
            spelling = sound = 0.0
            shared = 0
            for turn in range(2):
                stretch = stretches[row, SPELLING, column, turn]
                shared += stretch["query_end"] - stretch["query_start"]
                spelling += stretch["score"]
                sound += stretches[row, SOUND, column, turn]["score"]
            if shared == 1 and sound <= spelling + w["sound_lead"]:
                score -= w["lone"]  # One letter says nothing, though it be all that was read.
            # Names that sound the same are close, however they are spelled.
            heard = sound - w["sound_lead"]
            if heard > spelling and (ideographic or _has_ideographs(data, name)):
                heard -= _HOMOPHONY * (sound - spelling)
            score += w["spelling"] * max(spelling, heard) + w["sound"] * sound
            # "nineteeneightyfive" and "nineteeneightynine" are no closer than their digits.
            if query["flags"] & name["flags"] & SPOKEN or rings or _is_rings(data, name):
                scores[row, column], found[row, column] = -np.inf, 1
                continue
            lead = (score - w["middle"]) / w["spread"]
            distance = DIFFERENT + (1 - DIFFERENT) * (1 - lead / np.sqrt(1 + lead * lead)) / 2
            if certain and _same_letters(asked_data, query, data, name) and _is_certain(data, name):
                written = not (query["flags"] | name["flags"]) & SPOKEN
                distance = 0 if written and query["checksum"] == name["checksum"] else RESPELLED
            scores[row, column], found[row, column] = score, distance


@kernel
def _discount(name: Any, w: Any) -> float:
    total = w["spoken"] * (name["flags"] & SPOKEN > 0)
    if name["flags"] & READ:
        total += w["read"] + w["briefly_read"] / name["length"][SPELLING]
    return float(total + w["outranked"] * (name["flags"] & OUTRANKED > 0))


@kernel
def _has_ideographs(data: Bytes, name: Any) -> bool:
    count = 0
    for place in range(name["length"][SPELLING]):
        count += data[name["at"] + place] % WORD_START >= _LETTERS
    return count > 0


@kernel
def _is_rings(data: Bytes, name: Any) -> bool:
    """Dots, wheels and buttons are read as a row of O's."""
    count = 0
    for place in range(name["length"][SPELLING]):
        count += data[name["at"] + place] % WORD_START == _RING
    return bool(name["flags"] & READ and count == name["length"][SPELLING])


@kernel
def _is_certain(data: Bytes, name: Any) -> bool:
    if not name["flags"] & READ:
        return True
    if name["flags"] & OUTRANKED or name["length"][0] < _FEWEST_READ:
        return False
    reading = name["at"] + name["length"][0] + name["length"][1]
    for word in range(name["words"]):
        if data[reading + WORD_BYTES * word + 1] < 255 * _LEAST_CONFIDENCE:
            return False
    return True


@kernel
def _same_letters(one_data: Bytes, one: Any, other_data: Bytes, other: Any) -> bool:
    if one["length"][0] != other["length"][0]:
        return False
    for place in range(one["length"][0]):
        if (one_data[one["at"] + place] ^ other_data[other["at"] + place]) % WORD_START:
            return False
    return True
