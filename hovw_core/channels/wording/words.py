"""Text to words, each spelled in a small alphabet that ignores case, accents and script.

The alphabet has the codes 0 to 25 for a to z and 26 to 35 for the digits. The rest, up to 127,
stand for characters that have no spelling: Chinese characters, symbols, and shapes in a picture.
"""

import re
import unicodedata
from functools import cache, lru_cache
from string import ascii_lowercase, digits
from typing import NamedTuple

from anyascii import anyascii

from .sound import respell, said

ALPHABET = ascii_lowercase + digits
CODES = 128

_SPARE = CODES - len(ALPHABET)
_TO_CODES = bytes.maketrans(ALPHABET.encode(), bytes(range(len(ALPHABET))))
_NOT_SPELLING = re.compile("[^a-z0-9]+")
_SIGNS = "&+@%"
# Over the kinds of `_kind`: Latin or other letters, digits, ideographs, shapes, a sign.
_WORD = re.compile(r"a(?:[am]|'(?=a))*|b(?:[bm]|'(?=b))*|0+|h[hm]*|g+|s")
_ORDINAL = re.compile(r"(?<!\w)\d(?:st|nd|rd|th)(?!\w)", re.IGNORECASE)
_SPOKEN = re.compile(r"[0-9&+@%]|[^\x00-\u024f]|\b[iv]{2,4}\b|[²³¹¼-¾]", re.IGNORECASE)
# Kana are transliterated one by one, but a small one changes its neighbour.
_SMALL_KANA = re.compile("[っッ]|(.)([ぁぃぅぇぉゃゅょァィゥェォャュョ])")


class Word(NamedTuple):
    start: int  # where it is in the text
    text: str
    spelling: bytes
    sound: bytes


def words_of(text: str, spoken: bool = False) -> list[Word]:
    """The words of `text`. If `spoken`, numerals, signs and ideographs are written out.

    Punctuation and symbols only part words, unless the text has nothing else.
    """
    kinds = "".join(map(_kind, text))
    if spoken:
        for found in _ORDINAL.finditer(text):
            kinds = f"{kinds[: found.start()]}aaa{kinds[found.end() :]}"
    words = []
    for found in _WORD.finditer(kinds):
        written = text[found.start() : found.end()]
        spelling, sound = _spell(written, found[0][0], spoken)
        if spelling:
            words.append(Word(found.start(), written, spelling, sound))
    if words:
        return words
    return [
        Word(found.start(), found[0], codes, codes)
        for found in re.finditer(r"\S+", text)
        if (codes := _spare_codes("".join(c for c in found[0] if c.isprintable())))
    ]


def may_be_spoken(text: str) -> bool:
    """False for most texts whose spoken words are just their words."""
    return _SPOKEN.search(text) is not None


@cache
def letter_codes(character: str) -> bytes:
    """The spelling of one letter or digit; empty for anything else."""
    return _codes(_romanised(character)) if _kind(character) in "ab0" else b""


@cache
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if character in "'’`´ʼ":  # noqa: RUF001
        return "'"
    if category[0] == "M" or category == "Cf":  # Accents, soft hyphens and joiners.
        return "m"
    if category[0] == "N":
        return "0"
    if category == "Co":
        return "g"
    if category[0] != "L":
        return "s" if unicodedata.normalize("NFKC", character) in _SIGNS else " "
    name = unicodedata.name(character, "")
    if name.startswith("CJK"):
        return "h"
    # Japanese names change script without a space; others mix look-alike letters in a word.
    return "b" if "KANA" in name or name.startswith(("HIRAGANA", "HANGUL")) else "a"


@lru_cache(maxsize=1 << 15)
def _spell(written: str, kind: str, spoken: bool) -> tuple[bytes, bytes]:
    if kind == "g":
        shapes = bytes(len(ALPHABET) + ord(shape) % _SPARE for shape in written)
        return shapes, shapes
    if kind == "s":
        roman = said(unicodedata.normalize("NFKC", written)) if spoken else ""
        return _codes(roman or ""), _codes(respell(roman or ""))
    roman = _romanised(written)
    if spoken:
        roman = said(roman) or roman
    elif kind == "h":
        return _spare_codes(written), _codes(respell(roman)) or _spare_codes(written)
    if not roman:
        return _spare_codes(written), _spare_codes(written)
    return _codes(roman), _codes(respell(roman))


def _romanised(written: str) -> str:
    if not written.isascii():
        written = anyascii(_SMALL_KANA.sub(_blend_kana, unicodedata.normalize("NFKC", written)))
    return _NOT_SPELLING.sub("", written.lower())


def _blend_kana(found: re.Match[str]) -> str:
    if not found[1]:
        return ""
    consonant, glide = anyascii(found[1]).rstrip("aeiou"), anyascii(found[2])
    return consonant + (glide[-1] if consonant in ("sh", "ch", "j") else glide)


def _codes(roman: str) -> bytes:
    return roman.encode().translate(_TO_CODES)


def _spare_codes(written: str) -> bytes:
    """Two codes a character, both of which differ between neighbours in Unicode."""
    points = map(ord, unicodedata.normalize("NFKC", written))
    return bytes(len(ALPHABET) + point % base for point in points for base in (_SPARE, _SPARE - 1))
