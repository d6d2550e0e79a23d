"""hovw-features."""

import click

from ._options import stream_options
from ._runner import Command, Stream, run_stage


@click.command("hovw-features", cls=Command)
@stream_options
def main(stream: Stream) -> None:
    """Describe each shape by numbers that ignore its position, size and rotation.

    Reads the records of hovw-shapes. Each shape gets 29 features: the magnitudes of the 25
    Zernike moments of orders 0 to 8, then circularity, bending energy, eccentricity and convexity.

    \b
    Examples:
      hovw-binarize logos/ | hovw-shapes | hovw-features -o features.jsonl
    """
    from hovw_core.features.stage import extract_features

    run_stage(stream, extract_features)
