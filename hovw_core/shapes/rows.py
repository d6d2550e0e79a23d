"""Shapes of one height in a row are a word even if it was not read, and the rest is the device."""

from .layer import Box, Layer

MIN_LETTERS = 3
_MAX_SIBLINGS = 32
_ALIGNED = 0.15  # the share of a letter's height by which tops and bottoms may differ
_OVERHANG = 0.5  # and by which other letters of the word may rise or fall
_WIDEST = 1.6  # of a letter, in heights
_DEVICE_HEIGHT = 1.8  # the least, in letter heights


def without_row(layer: Layer, siblings: list[int]) -> list[int]:
    """The siblings that are left of a larger device when a level word across or beside it is
    taken away. Empty if there is no such word."""
    if not MIN_LETTERS < len(siblings) <= _MAX_SIBLINGS:
        return []
    boxes = [layer.box([shape]) for shape in siblings]
    letters = [box for box in boxes if box[2] - box[0] < _WIDEST * (box[3] - box[1])]
    row = max((_row_of(letter, letters) for letter in letters), key=len, default=[])
    if len(row) < MIN_LETTERS:
        return []
    _, top, _, bottom = row[0]
    slack = _OVERHANG * (bottom - top)
    rest = [
        shape
        for shape, box in zip(siblings, boxes, strict=True)
        if box[1] < top - slack or box[3] > bottom + slack
    ]
    if not rest:
        return []
    _, highest, _, lowest = layer.box(rest)
    return rest if lowest - highest > _DEVICE_HEIGHT * (bottom - top) else []


def _row_of(letter: Box, letters: list[Box]) -> list[Box]:
    _, top, _, bottom = letter
    slack = _ALIGNED * (bottom - top)
    return [box for box in letters if abs(box[1] - top) < slack > abs(box[3] - bottom)]
