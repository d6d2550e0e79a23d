"""hovw-binarize: images in, records with ink masks out."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from hovw_core.errors import BadRecordError
from hovw_core.imaging.params import POLARITIES, BinarizeParams, parse_region
from hovw_core.presets import PRESETS
from hovw_core.records.schema import Record

from ._options import image_options, metadata_option, output_option
from ._runner import Command, Stream, run_stage


@click.command("hovw-binarize", cls=Command)
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    default=BinarizeParams.preset,
    show_default=True,
    help="The method for this and all later stages; paper is the published one.",
)
@click.option(
    "--polarity",
    type=click.Choice(POLARITIES),
    default=BinarizeParams.polarity,
    show_default=True,
    help="Whether the ink is darker or lighter than its background.",
)
@click.option("--region", metavar="X,Y,W,H", help="Use only this box of each upright picture.")
@click.option(
    "--masks",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also write each layer into DIR, as a black-on-white NAME-HASH.LAYER.png.",
)
@click.option("--no-thumbnails", is_flag=True, help="Leave out the pictures that reports show.")
@metadata_option
@output_option
@image_options
def main(
    stream: Stream,
    preset: str,
    polarity: str,
    region: str | None,
    masks: Path | None,
    no_thumbnails: bool,
) -> None:
    """Find the ink in images, and write one record for each.

    INPUT is an image, a folder, a zip or tar archive, or - for standard input. PNG, JPEG,
    JPEG 2000, GIF, TIFF, BMP, WebP, AVIF, HEIC, ICO, PNM, PSD, SVG, SVGZ, PDF and EPS are told
    apart by their content. EPS needs Ghostscript.

    \b
    Examples:
      hovw-binarize logos/ | hovw-shapes | hovw-features > features.jsonl
      hovw-binarize --masks masks/ scan.tif > /dev/null
    """
    box = None if region is None else parse_region(region)
    params = BinarizeParams(preset, polarity, not no_thumbnails, box)
    if masks is not None:
        if any(masks.resolve().is_relative_to(Path(path).resolve()) for path in stream.inputs):
            raise click.UsageError("--masks must lie outside the input, or it would be read too")
        masks.mkdir(parents=True, exist_ok=True)
    run_stage(stream, partial(_binarize, params, masks), images=True)


def _observe(ink: Any) -> Record:
    """The paper preset never asks, and so loads no channel."""
    from hovw_core.channels.registry import observe

    return observe(ink)


def _binarize(params: BinarizeParams, masks: Path | None, item: Any) -> Record:
    from hovw_core.imaging.stage import binarize

    if isinstance(item, dict):
        if "stage" not in item:  # a mark with no picture
            return item
        raise BadRecordError("the record is past this stage; give this command images")
    record = binarize(item, params, _observe)
    if masks is not None:
        from hovw_core.imaging.masks import write_masks

        write_masks(record, masks)
    return record
