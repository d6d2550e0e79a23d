"""The shapes stage: a mask in, its objects and holes out."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import BadImageError
from ..imaging.contours import Contours, trace_layers
from ..imaging.params import TONE
from ..lettering.lines import Line, checked_lines
from ..lettering.stage import lettering_of
from ..params import ShapeParams
from ..presets import PRESETS
from ..records.schema import Record
from ..records.staging import at_stage, each_page
from .borders import largest_shapes
from .closure import implied_layers
from .layer import Layer, Layers
from .lettering import Lettering
from .mending import mended
from .parts import part_fields
from .strokes import without_stroke


@each_page
def extract_shapes(record: Record, params: ShapeParams, *, known: Layers | None = None) -> Record:
    """Replace `layers` by the ink's `shapes` and, under the default preset, the mark's `parts`.

    That preset also reads the `lettering`, unless the record has it. A busy picture keeps its
    largest shapes. The layers that were traced are added to `known`.
    """
    contours = trace_layers(record)
    height, width = contours["ink"].mask.shape
    shapes, left_out = largest_shapes(contours["ink"], params.min_area, params.max_shapes)
    if not len(shapes.parent):
        raise BadImageError("the mask has no ink")
    added: dict[str, Any] = {"canvas": [width, height], "shapes": shapes.entries()}
    if PRESETS[record["preset"]].finds_parts:
        if record.get("lettering") is None:
            lines = added["lettering"] = lettering_of(contours)
        else:
            lines = checked_lines(record["lettering"])
            if lines and not any("box" in line for line in lines):
                lines = lettering_of(contours)  # only to learn where the words are
        ink = Layer("ink", shapes)
        lines = [] if params.letters_as_devices else [line for line in lines if "box" in line]
        lettering = Lettering(lines, width, height)
        traced = [ink, *_other_layers(contours, ink, lines, params)]
        added |= part_fields(traced, lettering)
        if known is not None:
            known |= {layer.name: layer for layer in traced}
    if left_out:
        kept = len(shapes.parent)
        note = f"busy picture: kept the {kept} largest of {kept + left_out:,} shapes"
        added["notes"] = [*record.get("notes", ()), note]
    return at_stage(record, "shapes", added, "layers")


def _other_layers(
    given: Mapping[str, Contours], ink: Layer, lines: list[Line], params: ShapeParams
) -> Iterator[Layer]:
    mask = given["ink"].mask
    masks = [
        *implied_layers(mask, ink),
        *without_stroke(mask, ink),
        *mended(mask, ink, lines),
    ]
    implied = {name: Contours.of(mask) for name, mask in masks}
    for name, contours in {**implied, **given}.items():
        if name not in ("ink", TONE) and len(contours.measures):
            filled = name == "closed"
            yield Layer(
                name, largest_shapes(contours, params.min_area, params.max_shapes, filled)[0]
            )
