"""The lettering stage: layers in, the lines that they spell out."""

from collections.abc import Mapping

from ..imaging.contours import Contours, trace_layers
from ..imaging.params import TONE
from ..records.schema import Record
from ..records.staging import each_page
from .alphabet import CLASSES, FIRST_SHAPE, SPACE
from .bands import ANGLE, CURVE, LOWER, START, STOP, UPPER, Band, place
from .lines import Line
from .reading import Reading, read_lines

_ARC_STEP = 0.25  # radians between the corners of a curved line's outline


@each_page
def read_lettering(record: Record) -> Record:
    """`record`, which is from the binarize stage, with its `lettering`."""
    return record | {"lettering": lettering_of(trace_layers(record))}


def lettering_of(layers: Mapping[str, Contours]) -> list[Line]:
    """The record field `lettering`, the most prominent line first."""
    # The colour layers add a third to the cost, and next to nothing to what is read.
    readings = read_lines([layers[name] for name in ("ink", TONE) if name in layers])
    readings.sort(
        key=lambda each: -each.height * each.confidence * min(len(each.characters), 5) ** 0.5
    )
    return [_line(reading, *layers["ink"].mask.shape) for reading in readings]


def _line(reading: Reading, height: int, width: int) -> Line:
    characters, band = reading.characters, reading.band
    outline = _outline(band)
    xs, ys = outline[::2], outline[1::2]
    line: Line = {
        "text": "",
        "box": [max(min(xs), 0), max(min(ys), 0), min(max(xs), width), min(max(ys), height)],
        "height": round(reading.height / max(height, width), 3),
        "confidence": round(reading.confidence, 2),
    }
    if any(each.label >= FIRST_SHAPE for each in characters):
        line["glyphs"] = "".join(CLASSES[each.shape] for each in characters if each.label != SPACE)
    else:
        line["text"] = "".join(CLASSES[each.label] for each in characters)
        if any(doubts := [each.doubts() for each in characters]):
            line["doubts"] = doubts
    if band[ANGLE] or band[CURVE]:
        line["outline"] = outline
    return line


def _outline(band: Band) -> list[int]:
    """The band's corners as x0, y0, x1, y1, ...: along its top, and back along its foot."""
    start, stop = float(band[START]), float(band[STOP])
    steps = 1 + int(abs(band[CURVE]) * (stop - start) / _ARC_STEP)
    stations = [start + (stop - start) * step / steps for step in range(steps + 1)]
    corners = [place(band, along, band[UPPER]) for along in stations]
    corners += [place(band, along, band[LOWER]) for along in reversed(stations)]
    return [round(value) for corner in corners for value in corner]
