"""Lines of lettering read from a picture, checked and rounded for storage."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import BadRecordError
from ..limits import MAX_LETTERING_LINES

Line = dict[str, Any]

_DECIMALS = 3
_MOST_CORNERS = 200


def checked_lines(lines: Any) -> list[Line]:
    if not _is_list(lines):
        raise BadRecordError("lettering must be a list of lines")
    if len(lines) > MAX_LETTERING_LINES:
        raise BadRecordError(f"a mark may have at most {MAX_LETTERING_LINES} lines of lettering")
    return [checked_line(line) for line in lines]


def checked_line(line: object) -> Line:
    """The fields of a line that are kept. Checking the result again changes nothing."""
    if not isinstance(line, Mapping) or not isinstance(line.get("text"), str):
        raise BadRecordError('a line of lettering must be an object with a string "text"')
    kept: Line = {"text": line["text"]}
    if (box := line.get("box")) is not None:
        if not _is_list(box) or len(box) != 4:
            raise BadRecordError('the "box" of a line of lettering must be four numbers')
        kept["box"] = [_number(side, "box", -1e9, 1e9) for side in box]
    if (outline := line.get("outline")) is not None:
        if not _is_list(outline) or len(outline) not in range(6, 2 * _MOST_CORNERS + 1, 2):
            raise BadRecordError(
                f'the "outline" of a line of lettering is x and y of 3 to {_MOST_CORNERS} corners'
            )
        kept["outline"] = [_number(value, "outline", -1e9, 1e9) for value in outline]
    for field, most in (("height", 1e9), ("confidence", 1)):
        if line.get(field) is not None:
            kept[field] = _number(line[field], field, 0, most)
    if (doubts := line.get("doubts")) is not None:
        if not _is_list(doubts) or len(doubts) != len(kept["text"]):
            raise BadRecordError(
                'the "doubts" of a line of lettering must have an entry for each character'
            )
        if any(doubt is not None for doubt in doubts):
            kept["doubts"] = [None if doubt is None else _readings(doubt) for doubt in doubts]
    if (glyphs := line.get("glyphs")) is not None:
        if not isinstance(glyphs, str):
            raise BadRecordError('the "glyphs" of a line of lettering must be a string')
        if glyphs:
            kept["glyphs"] = glyphs
    return kept


def text_of(line: Line) -> str:
    """What is compared of a line: its text or, in another script, its shapes."""
    text: str = line["text"] if line["text"].strip() else line.get("glyphs", "")
    return text


def _readings(doubt: object) -> dict[str, float]:
    if not isinstance(doubt, Mapping) or not all(
        isinstance(reading, str) and len(reading) <= 1 for reading in doubt
    ):
        raise BadRecordError(
            'an entry of "doubts" must be null, or chances by character such as {"O": 0.6}'
        )
    chances = {reading: _number(chance, "doubts", 0, 1) for reading, chance in doubt.items()}
    return dict(sorted(chances.items(), key=lambda item: (-item[1], item[0])))


def _number(value: Any, field: str, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        bounds = " from 0 to 1" if most == 1 else " of 0 or more" if least == 0 else ""
        raise BadRecordError(f'the "{field}" of a line of lettering takes only numbers{bounds}')
    rounded = round(float(value), _DECIMALS)
    return math.floor(rounded) if rounded.is_integer() else rounded


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)
