"""Options that several commands share. They fill in the `Stream` that `pass_stream` passes."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ._runner import Stream

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Only for shell completion: a path that cannot be read is bad data, not bad usage.
ANY_PATH = click.Path(readable=False, allow_dash=True)


def _stream(context: click.Context) -> Stream:
    stream: Stream = context.meta.setdefault("hovw.stream", Stream())
    return stream


def _keep(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    setattr(_stream(context), str(parameter.name), value)


def _option(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, expose_value=False, callback=_keep, **settings)


def stack(*decorators: Decorator) -> Decorator:
    """Several decorators as one, in the order in which they would be written."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def pass_stream(function: Callable[..., Any]) -> Callable[..., Any]:
    """Pass the keyword argument `stream`, and print its closing counts afterwards."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> None:
        stream = _stream(click.get_current_context())
        function(*arguments, stream=stream, **options)
        stream.finish()

    return run


inputs_argument: Decorator = click.argument(
    "inputs", nargs=-1, type=ANY_PATH, metavar="[INPUT]...", expose_value=False, callback=_keep
)
output_option = _option(
    "-o",
    "--output",
    type=ANY_PATH,
    metavar="FILE",
    help="Write to FILE, which appears only when it is complete.  [default: standard output]",
)
jobs_option = _option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    envvar="HOVW_JOBS",
    help="Use N processes; the output is the same.  [default: every core, where that pays]",
)
scheduler_option = _option(
    "--scheduler", metavar="ADDRESS", help="Work on the Dask cluster whose scheduler is at ADDRESS."
)
skip_bad_option = _option(
    "--skip-bad", is_flag=True, help="Report bad images and records, go on, and exit with 0."
)
verbose_option = _option("-v", "--verbose", is_flag=True, help="Print counts at the end.")
metadata_option = _option(
    "--metadata",
    "metadata_path",
    type=ANY_PATH,
    metavar="FILE",
    help="Join a CSV, TSV or JSON Lines table to the marks by id or file name.",
)
list_options = stack(
    _option(
        "--files-from",
        type=ANY_PATH,
        metavar="FILE",
        help="Also take the paths listed in FILE, one a line; - is standard input.",
    ),
    _option("-0", "--null", is_flag=True, help="The listed paths end with NUL (find -print0)."),
)

run_options = stack(jobs_option, scheduler_option, skip_bad_option, verbose_option)
# For a stage that reads records.
stream_options = stack(inputs_argument, output_option, run_options, pass_stream)
# For a command that also reads images. Add `output_option` and `metadata_option` as needed.
image_options = stack(inputs_argument, list_options, run_options, pass_stream)
