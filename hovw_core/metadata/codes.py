"""Classes of goods and design codes, as registers and spreadsheets write them in folded text."""

import re

LAST_NICE_CLASS = 45
LAST_DESIGN_CATEGORY = 29  # in the Vienna classification and at the USPTO

_LABEL = (
    r"(?<![a-z])(?:(?:int(?:l|ernational)?|nice)\.? ?)?"
    r"(?:class(?:es|e)?|clases?|klassen?|cls?|kl|ic|ncl(?: ?\([0-9-]+\))?|nice)"
    r"[.: ]*(?:nos?\.? ?)?(?=[0-9])"
)
_CLASS = r"[0-9]{1,3}(?:\.0)?(?![0-9])"
_BETWEEN = r"(?:[,;|/&+\u2013 -]|\.(?![0-9])|and|to)+"
_CLASSES = rf"{_CLASS}(?:{_BETWEEN}{_CLASS})*"
_BARE_CLASSES = re.compile(rf"{_CLASSES}[,;. ]*")
# Among other words: "IC 009. US 021 023. G & S: 3D printers" and "9 - Software; 25 - Hats".
_LABELLED = re.compile(rf"{_LABEL}({_CLASS}(?:(?:[,/&]|,? and|) ?{_CLASS}(?![a-z]))*)")
_HEADING = re.compile(rf"(?:^|[;|,] ?)({_CLASS})(?::| [-\u2013] | ?\()")
_RANGE = re.compile(r"(?<![0-9-])([0-9]+) ?(?:-|\u2013|to|\.\.) ?([0-9]+)(?![0-9-])")
_DOTTED_CODE = re.compile(r"a? ?([0-9]{1,2}(?:[.-][0-9]{1,2}){0,3})\.?")
_CODE_HEADING = re.compile(r"(?:^|[;|,] ?)([0-9.]{5,8})(?::| [-\u2013] | ?\()")


def without_class_labels(text: str) -> str:
    return re.sub(_LABEL, " ", text).strip()


def classes(text: str) -> list[int]:
    """The classes that a cell names; none if it is something else."""
    bare = without_class_labels(text)
    if _BARE_CLASSES.fullmatch(bare):
        listed = _RANGE.sub(_spelled_out, bare)
    else:
        listed = " ".join(_LABELLED.findall(text) or _HEADING.findall(text))
    return [int(number.removesuffix(".0")) for number in re.findall(_CLASS, listed)]


def design_code(text: str) -> str | None:
    """`26.01.21` for `26.1.21` and `260121`. It may stop at a higher level: `26.01`, `26`."""
    if dotted := _DOTTED_CODE.fullmatch(text):
        return ".".join(part.zfill(2) for part in re.split("[.-]", dotted[1]))
    if re.fullmatch(r"[0-9]{3,6}(\.0)?", text):
        digits = text.removesuffix(".0")
        digits = "0" * (len(digits) % 2) + digits  # a spreadsheet drops the leading zero
        return ".".join(re.findall("..", digits))
    return None


def design_codes(text: str) -> list[str]:
    """The codes that a cell names; none if it is something else."""
    words = [word for word in re.split("[,;|/ ]+", text) if word not in ("", "a")]
    if not all(map(design_code, words)):
        words = _CODE_HEADING.findall(text)
    return [code for code in map(design_code, words) if code]


def _spelled_out(ends: re.Match[str]) -> str:
    low, high = int(ends[1]), int(ends[2])
    return " ".join(map(str, range(low, high + 1))) if low < high else ends[0]
