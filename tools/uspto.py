"""hovw-uspto: the USPTO's bulk files in, marks or pairs out."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ._index_options import batch_of, index_argument, summarise, wait_option
from ._options import (
    ANY_PATH,
    Decorator,
    image_options,
    inputs_argument,
    list_options,
    output_option,
    pass_stream,
    skip_bad_option,
    stack,
)
from ._runner import Group, Stream, open_output, progress, say

if TYPE_CHECKING:
    from hovw_core.uspto.images import SerialImages
    from hovw_core.uspto.marks import Marks


def _bulk_options(purpose: str) -> Decorator:
    return stack(
        click.option(
            "--images",
            multiple=True,
            type=ANY_PATH,
            metavar="PATH",
            help=f"{purpose}, named by serial number: "
            "an archive, or a folder of images or archives. May be repeated.",
        ),
        inputs_argument,
        list_options,
        output_option,
        pass_stream,
    )


@click.group("hovw-uspto", cls=Group)
def main() -> None:
    """Read the USPTO's bulk trademark files, zipped or not.

    \b
    Examples:
      hovw-uspto update register.idx downloads/
      hovw-uspto oppositions tt*.zip --images downloads/ --sample 1000 -o pairs.jsonl
    """


@main.command()
@index_argument
@image_options
@wait_option
def update(stream: Stream, index: Path, wait: float) -> None:
    """Bring INDEX up to date with application files and images, making it if it is missing.

    INPUT is any mix of application files, archives of images, and folders of them. The days may
    come in any order and any number of times, and an image before or after its case file.

    \b
    Examples:
      hovw-uspto update register.idx downloads/
      hovw-uspto update register.idx apc250102.zip hrs250102?.zip
    """
    from hovw_core.errors import HovwError
    from hovw_core.uspto import updating
    from hovw_core.uspto.downloads import Downloads

    if not stream.inputs and stream.files_from is None:
        raise click.UsageError("name the downloaded files, or their folder")
    downloads = Downloads(stream.paths())
    if not (downloads.applications or downloads.images):
        raise HovwError("the input holds no application file and no image")
    if downloads.others and stream.verbose:
        say(f"other files, passed over: {len(downloads.others):,}, such as {downloads.others[0]}")
    images = _find_images(downloads.images)
    records = _read_marks(downloads.applications).records(images=images)
    summarise(stream, updating.update(index, records, batch_of(stream), wait))


@main.command()
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(["verbal", "non-verbal", "combined", "other"]),
    help="Keep only marks of this kind. May be repeated.",
)
@_bulk_options("The marks' images")
def marks(stream: Stream, images: tuple[str, ...], kinds: tuple[str, ...]) -> None:
    """Write the latest facts about each mark in application files.

    The lines suit hovw-index and --metadata. With --images a line also names the mark's image,
    unless that is only standard characters, and an image without a case file gets a line too.

    \b
    Examples:
      hovw-uspto marks apc250101.zip -o marks.jsonl
      hovw-uspto marks apc*.zip --images hrs250101a.zip | hovw-index add register
    """
    from hovw_core.records.jsonl import dumps

    found = _find_images(images)
    with open_output(stream.output) as output:
        cases = _read_marks(stream.paths())
        written = 0
        for record in cases.records(kinds, found):
            output.write(dumps(record))
            written += 1
    counts = [f"{len(cases):,} marks", *([] if found is None else [f"{len(found):,} images"])]
    say(f"{', '.join(counts)}, {written:,} written")


@main.command()
@click.option("--sample", "size", type=click.IntRange(1), metavar="N", help="Keep N at random.")
@click.option("--seed", type=int, default=0, show_default=True, help="The sample's seed.")
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True
)
@_bulk_options("Keep only pairs with both images here")
def oppositions(
    stream: Stream, images: tuple[str, ...], size: int | None, seed: int, form: str
) -> None:
    """Write the oppositions in TTAB files that set one mark against one other.

    The applicant's mark is the query, the opposer's the relevant one. The files state no ground
    of opposition, so these are candidates for hovw-judge, not labels. The count left after each
    step of the selection goes to standard error.

    \b
    Examples:
      hovw-uspto oppositions tt*.zip --images downloads/ --sample 1000 -o pairs.jsonl
    """
    from hovw_core.metadata.tables import csv_line
    from hovw_core.records.jsonl import dumps
    from hovw_core.uspto.oppositions import PAIR_FIELDS, Selection, sample

    found = _find_images(images)
    with open_output(stream.output) as output:
        selection = Selection(progress(stream.paths(), unit="files"), found)
        sampled = None if size is None else sample(selection, size, seed)
        if form == "csv":
            output.write(csv_line(PAIR_FIELDS).encode())
        for pair in selection if sampled is None else sampled:
            output.write(csv_line(pair.values()).encode() if form == "csv" else dumps(pair))
    for step, count in selection.counts.items():
        say(f"{count:7} {step}")
    if sampled is not None:
        say(f"{len(sampled):7} in the sample")


@main.command("images")
@click.argument("table", type=ANY_PATH)
@click.option(
    "--images",
    "paths",
    multiple=True,
    required=True,
    type=ANY_PATH,
    metavar="PATH",
    help="An archive, or a folder of images or archives. May be repeated.",
)
@skip_bad_option
@output_option
@pass_stream
def images_command(stream: Stream, table: str, paths: tuple[str, ...]) -> None:
    """Name the image of each serial number in TABLE, for hovw-search or hovw-index.

    TABLE is a list of serial numbers, one a line, or pairs, of which the queries are taken.

    \b
    Examples:
      hovw-uspto images truth/strict.csv --images downloads/ | hovw-search register -k 100
      hovw-uspto images data_10.txt --images downloads/ | hovw-index build register
    """
    from hovw_core.errors import BadImageError
    from hovw_core.records.jsonl import dumps
    from hovw_core.uspto.images import read_serials

    serials = read_serials(table)
    with open_output(stream.output) as output:
        for image in _find_images(paths) or ():
            if image.id in serials:
                serials.remove(image.id)
                output.write(dumps(image.source_record()))
    for serial in sorted(serials):
        stream.report(serial, BadImageError("no image has this serial number"))


def _read_marks(paths: Iterable[str]) -> Marks:
    from hovw_core.uspto.marks import Marks

    gc.set_threshold(50_000)  # parsing makes millions of objects, and no cycles
    cases = Marks(progress(paths, unit="files"))
    if cases.unnumbered:
        say(f"passed over {cases.unnumbered:,} case files without a serial number")
    return cases


def _find_images(paths: Sequence[str]) -> SerialImages | None:
    from hovw_core.errors import HovwError
    from hovw_core.uspto.images import SerialImages

    if not paths:
        return None
    images = SerialImages(paths)
    if not len(images):
        raise HovwError(f"no image in {', '.join(paths)} is named by a serial number of 8 digits")
    if images.unnumbered:
        say(f"passed over {images.unnumbered:,} images that are not named by a serial number")
    return images
