"""What the commands that learn or apply a model share."""

import sys

import click
from click.core import ParameterSource

from hovw_core.params import DEEP_NETWORK

from ._options import stack
from ._runner import Stream

network_option = click.option(
    "--deep-model",
    "network",
    metavar="NAME|FOLDER",
    help="The network, from the model hub or a folder: SigLIP 2, or the lighter "
    f"facebook/dinov2-small.  [default: {DEEP_NETWORK}]",
)
deep_options = stack(
    click.option(
        "--deep",
        is_flag=True,
        help="Add the neural channel, which searches then use too. It needs the deep extra, and "
        "downloads its network (1.5 GB) once. No mark leaves the machine.",
    ),
    network_option,
)


def check_mode(stream: Stream, fit: bool, model: str | None, *fit_options: str) -> None:
    """Refuse options that the chosen mode would ignore, before any input is read."""
    context = click.get_current_context()
    if fit and model is not None:
        raise click.UsageError("--fit learns a model and --model applies one; write it with -o")
    if fit and stream.output in (None, "-") and sys.stdout is not None and sys.stdout.isatty():
        raise click.UsageError("a model is not text; write it to a file with -o")
    for option in context.command.params:
        if not fit and option.name in fit_options:
            given = context.get_parameter_source(option.name) is not ParameterSource.DEFAULT
            if given:
                raise click.UsageError(f"{option.opts[0]} needs --fit")
