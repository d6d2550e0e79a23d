"""hovw-lettering."""

import click

from ._options import stream_options
from ._runner import Command, Stream, run_stage


@click.command("hovw-lettering", cls=Command)
@stream_options
def main(stream: Stream) -> None:
    """Read the lettering in binary images.

    Reads the records of hovw-binarize, and adds each mark's lines of lettering: their text, place
    and doubts. hovw-shapes does the same for a record that has no lettering yet, so this command
    is for seeing or correcting what is read. Any tool that adds that field can take its place.

    \b
    Examples:
      hovw-binarize logos/ | hovw-lettering | jq -c '[.id, .lettering[].text]'
      hovw-binarize logos/ | hovw-lettering | hovw-shapes
    """
    from hovw_core.lettering.stage import read_lettering

    run_stage(stream, read_lettering)
