"""What hovw-words and hovw-cluster share: each either learns a model or applies one."""

import sys

import click
from click.core import ParameterSource

from ._runner import Stream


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
