"""How a word is said: a respelling in which sound-alikes agree, and numerals as words.

The respelling follows English, with what most European languages share. It writes "c" for the
sound of "ch" and "x" for that of "sh". Sounds that are merely close, such as "b" and "p", stay
apart here; the alignment knows them.
"""

import re

_VOWEL, _CONSONANT = "[aeiouy]", "[^aeiouy0-9]"

# At each place the first rule that fits is applied.
_RULES = (
    (r"^[kgp]n", "n"),
    (r"^wr", "r"),
    (r"^ps|^x(?=[aeiouy])", "s"),
    (r"wh", "w"),
    (r"ph|pf", "f"),
    (r"eigh", "e"),
    (r"igh", "i"),
    (rf"(?<={_VOWEL})gh(?!{_VOWEL})", ""),
    (r"mb$", "m"),
    (r"ch(?=[rln]|em)|que$|c[kq]u?(?=[aeio])|ck|qu(?=o)", "k"),
    (r"t?ch|cz", "c"),
    (r"sc?h|(?<=.)(?:ss?|t)i(?=on)", "x"),
    (r"s?c(?=[eiy])|z", "s"),
    (rf"qu(?={_VOWEL})", "kw"),
    (r"[cq]", "k"),
    (r"x+", "ks"),
    (r"dg(?=[eiy])|ge$", "j"),
    (r"gu(?=[aei])", "g"),
    (r"dt", "t"),
    (rf"(?<=[bdgjklrt])h|(?<={_VOWEL})h(?!{_VOWEL})", ""),
    (r"eau|oa|ow$|oe$|au|aw(?![aeiou])", "o"),
    (r"ee|ea|ie|ey$|y", "i"),
    (r"oo|ou|ew|ue$|wo$", "u"),
    (r"a[iy]|ae|ei", "e"),
    (rf"(?<={_CONSONANT})le$", "l"),
    (rf"(?:(?<={_VOWEL}{_CONSONANT})|(?<={_VOWEL}{_CONSONANT}{{2}}))e(?=s?$)", ""),
)
_ANY_RULE = re.compile("|".join(f"({pattern})" for pattern, _ in _RULES))
_REPEATS = re.compile(r"([a-z])\1+")

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SAID = {
    **{"&": "and", "+": "plus", "@": "at", "%": "percent"},
    **{"1st": "first", "2nd": "second", "3rd": "third", "4th": "fourth", "5th": "fifth"},
    **{"ii": "two", "iii": "three", "iv": "four", "vii": "seven", "viii": "eight"},
}


def respell(word: str) -> str:
    """`word`, of a to z and digits, as it sounds. Never empty, and at most twice as long."""
    sounds = _ANY_RULE.sub(lambda found: _RULES[(found.lastindex or 0) - 1][1], word)
    return _REPEATS.sub(r"\1", sounds) or word


def said(word: str) -> str | None:
    """A numeral or a sign in English words, run together; None for anything else."""
    if word.isascii() and word.isdigit() and len(word) <= 4:
        return (
            "".join(_ONES[int(digit)] for digit in word) if word[0] == "0" else _number(int(word))
        )
    return _SAID.get(word)


def _number(value: int) -> str:
    if value < 20:
        return _ONES[value]
    if value < 100:
        head, rest = _TENS[value // 10 - 2], value % 10
    elif value < 1000:
        head, rest = _ONES[value // 100] + "hundred", value % 100
    elif value % 1000 < 10:
        head, rest = _ONES[value // 1000] + "thousand", value % 1000
    else:  # As a year is said.
        head, rest = _number(value // 100) + ("" if value % 100 else "hundred"), value % 100
    return head + (_number(rest) if rest else "")
