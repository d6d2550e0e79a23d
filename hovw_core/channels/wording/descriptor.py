"""What is stored of a mark's wording. It does not depend on the model.

A descriptor is a version byte, a count of names, the names, and then its source as JSON. A name
is one way to take the mark: a given wording, all its lines together, or either with its numerals
written out. It has:

- a header of flags, the lengths of its two views, its number of words, and a 16-bit checksum;
- its spelling, then its sound: a code a letter, with WORD_START set on the first of each word;
- if it was read, each word's size and confidence, then for each letter of the spelling its
  chance, the next likeliest code, that one's chance, and the chance that there is no letter.
"""

import struct
import unicodedata
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from ...errors import BadRecordError, HovwError
from ...lettering.lines import Line, checked_lines, text_of
from ...limits import MAX_WORDING_CHARACTERS, MAX_WORDINGS
from .words import Word, letter_codes, may_be_spoken, words_of

VERSION = 1

# A name's flags. A mark's lines are OUTRANKED if it has given wording too.
READ, SPOKEN, OUTRANKED = 1, 2, 4
WORD_START = 0x80
HEADER_BYTES, WORD_BYTES, LETTER_BYTES = 6, 2, 4
# Only so many letters are compared, of a given wording and of all lines.
MAX_LETTERS, MAX_READ_LETTERS = 127, 64

DAMAGED = "stored wording is damaged, or comes from a newer hovw"

_HEADER = struct.Struct("<BBBBH")
_SURE = bytes((255, 0, 0, 0))


class Name(NamedTuple):
    flags: int
    texts: Sequence[str]  # the wording, or each line
    words: list[Word]
    places: list[int]  # which of the texts each word is in


def pack(given: Sequence[str], lines: Sequence[Mapping[str, Any]] = ()) -> bytes | None:
    """The descriptor of a mark with these wordings and lines; None if none has a word."""
    wordings, read = _checked(given, lines)
    names = [_encode(name, read) for name in names_of(wordings, read)]
    if not names:
        return None
    try:
        source = orjson.dumps([wordings, read] if read else [wordings])
    except orjson.JSONEncodeError as error:
        raise BadRecordError("the wording is not valid Unicode") from error
    return b"".join((bytes((VERSION, len(names))), *names, source))


def unpack(descriptor: bytes) -> tuple[list[str], list[Line]]:
    """The given wordings and the lines, which pack to the same descriptor."""
    try:
        if descriptor[0] != VERSION:
            raise ValueError("unknown version")
        at = 2
        for _ in range(descriptor[1]):
            flags, letters, sounds, words, _ = _HEADER.unpack_from(descriptor, at)
            at += HEADER_BYTES + letters + sounds
            at += WORD_BYTES * words + LETTER_BYTES * letters if flags & READ else 0
        given, *rest = orjson.loads(descriptor[at:])
    except (IndexError, TypeError, ValueError, struct.error) as error:
        raise HovwError(DAMAGED) from error
    return given, rest[0] if rest else []


def names_of(given: Sequence[str], lines: Sequence[Line]) -> list[Name]:
    """The names in the order of the descriptor."""
    names = [name for wording in given for name in _forms(0, [wording], MAX_LETTERS)]
    if lines:
        flags = READ | OUTRANKED if names else READ
        names += _forms(flags, [text_of(line) for line in lines], MAX_READ_LETTERS)
    return names


def _checked(given: Sequence[str], lines: Sequence[object]) -> tuple[list[str], list[Line]]:
    if isinstance(given, str) or not all(isinstance(wording, str) for wording in given):
        raise BadRecordError("wording must be text")
    wordings = list(dict.fromkeys(wording for wording in given if wording.strip()))
    if len(wordings) > MAX_WORDINGS:
        raise BadRecordError(f"a mark may have at most {MAX_WORDINGS} wordings")
    read = checked_lines(lines)
    lettering = sum(len(line["text"]) + len(line.get("glyphs", "")) for line in read)
    for what, length in (("wording", sum(map(len, wordings))), ("lettering", lettering)):
        if length > MAX_WORDING_CHARACTERS:
            raise BadRecordError(
                f"the {what} has {length:,} characters; the limit is {MAX_WORDING_CHARACTERS:,}"
            )
    return wordings, read


def _forms(flags: int, texts: Sequence[str], room: int) -> Iterator[Name]:
    written = _name(flags, texts, room)
    if written.words:
        yield written
        if any(map(may_be_spoken, texts)):
            spoken = _name(flags | SPOKEN, texts, room)
            if spoken.words != written.words:
                yield spoken


def _name(flags: int, texts: Sequence[str], room: int) -> Name:
    name = Name(flags, texts, [], [])
    letters = sounds = room
    for place, text in enumerate(texts):
        for word in words_of(text, bool(flags & SPOKEN)):
            if len(word.spelling) > letters or len(word.sound) > sounds:
                word = word._replace(spelling=word.spelling[:letters], sound=word.sound[:sounds])
            name.words.append(word)
            name.places.append(place)
            letters, sounds = letters - len(word.spelling), sounds - len(word.sound)
            if not (letters and sounds):
                return name
    return name


def _encode(name: Name, lines: Sequence[Line]) -> bytes:
    spelling, sound = bytearray(), bytearray()
    for word in name.words:
        spelling += word.spelling
        spelling[-len(word.spelling)] |= WORD_START
        sound += word.sound
        sound[-len(word.sound)] |= WORD_START
    plain = " ".join(unicodedata.normalize("NFKC", " ".join(name.texts)).casefold().split())
    checksum = zlib.crc32(plain.encode(errors="replace")) & 0xFFFF
    header = _HEADER.pack(name.flags, len(spelling), len(sound), len(name.words), checksum)
    return header + spelling + sound + (_reading(name, lines) if name.flags & READ else b"")


def _reading(name: Name, lines: Sequence[Line]) -> bytes:
    tallest = max(lines[place].get("height", 0) for place in name.places)
    words, letters = bytearray(), bytearray()
    for word, place in zip(name.words, name.places, strict=True):
        line = lines[place]
        size = line.get("height", tallest) / tallest if tallest else 1
        words += bytes((_byte(size), _byte(line.get("confidence", 1))))
        doubts = line.get("doubts", ())[word.start : word.start + len(word.text)]
        letters += _doubts(word, doubts)
    return bytes(words + letters)


def _doubts(word: Word, doubts: Sequence[dict[str, float] | None]) -> bytes:
    if not any(doubts) or b"".join(map(letter_codes, word.text)) != word.spelling:
        return _SURE * len(word.spelling)
    encoded = bytearray()
    for character, doubt in zip(word.text, doubts, strict=True):
        codes = letter_codes(character)
        if not doubt or len(codes) != 1:
            encoded += _SURE * len(codes)
            continue
        chances: dict[bytes, float] = {}
        for reading, chance in doubt.items():
            read = letter_codes(reading)[:1] if reading else b""
            chances[read] = chances.get(read, 0) + chance
        own = chances.pop(codes, max(1 - sum(doubt.values()), *doubt.values()))
        absent = chances.pop(b"", 0)
        other = max(chances, key=chances.__getitem__, default=codes)
        encoded += bytes((_byte(own), other[0], _byte(chances.get(other, 0)), _byte(absent)))
    return bytes(encoded)


def _byte(share: float) -> int:
    return round(255 * min(share, 1))
