"""hovw-shapes."""

from functools import partial

import click

from hovw_core.params import MAX_SHAPES, ShapeParams

from ._options import stream_options
from ._runner import Command, Stream, run_stage


@click.command("hovw-shapes", cls=Command)
@click.option(
    "--min-area",
    default=ShapeParams.min_area,
    show_default=True,
    metavar="FRACTION",
    help="Drop shapes that enclose less than this fraction of the mark.",
)
@click.option(
    "--max-shapes",
    type=click.IntRange(1, MAX_SHAPES),
    default=ShapeParams.max_shapes,
    show_default=True,
    metavar="N",
    help="Of a busier picture keep the N largest shapes, and say so in its notes.",
)
@stream_options
def main(stream: Stream, min_area: float, max_shapes: int) -> None:
    """Split binary images into nested objects and holes.

    Reads the records of hovw-binarize, and replaces each mask by its shapes: their borders,
    their areas, and which encloses which.

    \b
    Examples:
      hovw-binarize logo.png | hovw-shapes
      hovw-binarize logos/ | hovw-shapes --min-area 0.01 | jq '.shapes | length'
    """
    params = ShapeParams(min_area, max_shapes)

    from hovw_core.shapes.stage import extract_shapes

    run_stage(stream, partial(extract_shapes, params=params))
