"""hovw-embed."""

from functools import partial

import click

from ._models import network_option
from ._options import stream_options
from ._runner import Command, Stream, open_output


@click.command("hovw-embed", cls=Command)
@network_option
@stream_options
def main(stream: Stream, network: str | None) -> None:
    """Add the neural channel's vectors to records.

    Reads default-preset records from hovw-shapes or any later stage, and adds vectors.deep: what
    SigLIP 2 makes of the record's thumbnail or, if it has none, of its ink. hovw-index build
    --deep does the same; this command lets the costly step be cached, or run on a machine with a
    GPU. Needs the deep extra, and downloads the network (1.5 GB) once.

    \b
    Examples:
      hovw-embed trees.jsonl -o deep.jsonl
      hovw-index build register.idx --deep deep.jsonl
    """
    from hovw_core.channels.registry import deep_channel
    from hovw_core.channels.vectors import with_vectors
    from hovw_core.records.jsonl import dumps

    channel = deep_channel(network or True)
    with open_output(stream.output) as output:
        output.writelines(map(dumps, stream.map(partial(with_vectors, channel))))
