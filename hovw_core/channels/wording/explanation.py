"""Which words of two marks matched, and how."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Literal

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix

from .descriptor import READ, SPOKEN, Name, names_of, unpack
from .letters import Records, parse
from .model import SOUND, SPELLING
from .scoring import prepared
from .words import Word, words_of

How = Literal[
    "same",
    "joined or split",
    "swapped",
    "written out",
    "one letter apart",
    "sounds alike",
    "contains",
    "same start",
    "same ending",
    "spelled alike",
    "same shapes",
]

# So many shared letters make a start, an ending or a contained name worth naming.
_TELLING = 3
_WORTH_NAMING = 1.0  # the score of a second stretch


@dataclass(frozen=True)
class Side:
    source: Literal["given", "read"]
    wording: str  # the wording that matched, or the lines that were read, parted by " / "


@dataclass(frozen=True)
class Match:
    query: str  # words as they are written; empty for shapes that could not be read
    mark: str
    how: How


@dataclass(frozen=True)
class Explanation:
    distance: float
    query: Side
    mark: Side
    matches: tuple[Match, ...]  # one or two, the strongest first


def explain(query: bytes, marks: Sequence[bytes]) -> Iterator[Explanation]:
    """For each mark, the best pair of names. Unrelated marks have one too: its distance tells."""
    found, names = prepared(query, None).compare(parse(marks)), names_of(*unpack(query))
    for owner, mark in enumerate(marks):
        own = slice(*found.owners.searchsorted((owner, owner + 1)))
        distances = found.distances[:, own]
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        asked, other = names[row], names_of(*unpack(mark))[column]
        matches = _best_matches(asked, other, found.stretches[row, :, own.start + column])
        yield Explanation(float(distances[row, column]), _side(asked), _side(other), matches)


def _best_matches(asked: Name, other: Name, stretches: Records) -> tuple[Match, ...]:
    view = (
        SPELLING if stretches["score"][SPELLING].sum() >= stretches["score"][SOUND].sum() else SOUND
    )
    spans = [
        (_span(asked, view, stretch, "query"), _span(other, view, stretch, "mark"))
        for turn, stretch in enumerate(stretches[view])
        if turn == 0 or stretch["score"] >= _WORTH_NAMING
    ]
    if _letters(asked.words, SPELLING) == _letters(other.words, SPELLING):
        spans = [(range(len(asked.words)), range(len(other.words)))]
    return tuple(_matches(asked, other, spans))


def _side(name: Name) -> Side:
    readable = (text for text in name.texts if text.strip() and not _is_shapes(text))
    return Side("read" if name.flags & READ else "given", " / ".join(readable))


def _span(name: Name, view: int, stretch: Records, side: str) -> range:
    """The words that a stretch touches."""
    ends = list(accumulate(len(word.sound if view else word.spelling) for word in name.words))
    first, last = np.searchsorted(ends, [stretch[f"{side}_start"] + 1, stretch[f"{side}_end"]])
    return range(first, last + 1)


def _matches(asked: Name, other: Name, spans: list[tuple[range, range]]) -> list[Match]:
    if len(spans) == 2:
        (mine, theirs), (my_rest, their_rest) = spans
        both = _joined(mine, my_rest), _joined(theirs, their_rest)
        crossed = (mine.start - my_rest.start) * (theirs.start - their_rest.start) < 0
        exact = all(_how(asked, other, *span) in ("same", "joined or split") for span in spans)
        if (crossed and exact) or _is_turned(asked, other, *both):
            return [Match(_written(asked, both[0]), _written(other, both[1]), "swapped")]
        if set(mine) & set(my_rest) or set(theirs) & set(their_rest):
            spans = [both]
    return [_match(asked, other, mine, theirs) for mine, theirs in spans]


def _match(asked: Name, other: Name, mine: range, theirs: range) -> Match:
    how = _how(asked, other, mine, theirs)
    if how in ("same start", "same ending", "spelled alike"):
        # Words that both have whole say more than a loose likeness around them.
        one, two = (
            [word.spelling for word in words]
            for words in (_words(asked, mine), _words(other, theirs))
        )
        at, there, count = SequenceMatcher(None, one, two).find_longest_match()
        if len(b"".join(one[at : at + count])) > _TELLING:
            mine, theirs, how = mine[at : at + count], theirs[there : there + count], "same"
    return Match(_written(asked, mine), _written(other, theirs), how)


def _is_turned(asked: Name, other: Name, mine: range, theirs: range) -> bool:
    """Whether the two halves have changed places, with or without a space between them."""
    one, two = _letters(_words(asked, mine), SPELLING), _letters(_words(other, theirs), SPELLING)
    cuts = range(_TELLING, len(one) - _TELLING + 1)
    return one != two and any(one[cut:] + one[:cut] == two for cut in cuts)


def _how(asked: Name, other: Name, mine: range, theirs: range) -> How:
    words, others = _words(asked, mine), _words(other, theirs)
    one, two = _letters(words, SPELLING), _letters(others, SPELLING)
    if any(_is_shapes(word.text) for word in words):
        return "same shapes"
    if one == two:
        if (asked.flags | other.flags) & SPOKEN and _has_numeral(words) != _has_numeral(others):
            return "written out"
        spaced_alike = [word.spelling for word in words] == [word.spelling for word in others]
        return "same" if spaced_alike else "joined or split"
    said, heard = _letters(words, SOUND), _letters(others, SOUND)
    edits = OSA.distance(one, two)
    if edits == 1:
        return "one letter apart"
    if said == heard:
        return "sounds alike"
    if min(len(one), len(two)) >= _TELLING and (one in two or two in one):
        return "contains"
    sound_edits = OSA.distance(said, heard)
    if sound_edits < edits and _TELLING * sound_edits <= min(len(said), len(heard)):
        return "sounds alike"
    start, ending = Prefix.similarity(one, two), Postfix.similarity(one, two)
    if max(start, ending) >= _TELLING and _TELLING * edits >= min(len(one), len(two)):
        return "same start" if start >= ending else "same ending"
    return "spelled alike"


def _written(name: Name, span: range) -> str:
    """The words with whatever stands between them on their lines."""
    by_text: dict[int, list[Word]] = {}
    for number in span:
        if not _is_shapes(name.words[number].text):
            by_text.setdefault(name.places[number], []).append(name.words[number])
    return " ".join(
        name.texts[place][words[0].start : words[-1].start + len(words[-1].text)]
        for place, words in by_text.items()
    )


def _words(name: Name, span: range) -> list[Word]:
    return name.words[span.start : span.stop]


def _letters(words: list[Word], view: int) -> bytes:
    return b"".join(word.sound if view else word.spelling for word in words)


def _joined(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))


def _has_numeral(words: list[Word]) -> bool:
    return any(words_of(word.text)[0].spelling != word.spelling for word in words)


def _is_shapes(text: str) -> bool:
    return unicodedata.category(text.lstrip()[0]) == "Co"
