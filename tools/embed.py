"""hovw-embed."""

from itertools import islice

import click

from hovw_core.params import DEEP_NETWORK

from ._models import network_option
from ._options import stream_options
from ._runner import Command, Stream, open_output


@click.command("hovw-embed", cls=Command)
@network_option
@stream_options
def main(stream: Stream, network: str | None) -> None:
    """Add the neural channel's vectors to records.

    Reads default-preset records from hovw-shapes or any later stage, and adds vectors.deep: the
    whitened DINOv2 features of the whole mark and its main parts. hovw-index build --deep does
    the same; this command lets the costly step be cached, or run on a machine with a GPU.
    Needs the deep extra.

    \b
    Examples:
      hovw-embed trees.jsonl -o deep.jsonl
      hovw-index build register.idx --deep deep.jsonl
    """
    from hovw_core.channels.deep.dinov2 import Dinov2, require_extra
    from hovw_core.channels.protocol import Setup
    from hovw_core.channels.vectors import with_vectors
    from hovw_core.records.jsonl import dumps

    require_extra()
    channel = Dinov2(Setup(Dinov2.name, Dinov2.version, {"deep": network or DEEP_NETWORK}, None))
    with open_output(stream.output) as output:
        records = stream.records()
        while batch := list(islice(records, channel.least_batch)):
            output.writelines(map(dumps, with_vectors(channel, batch)))
