"""The one runner: input, workers, progress, reports of bad items, and output."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import click

from hovw_core.errors import BadRecordError, HovwError

from ._command import FAILED, Command, Group, program_name, say, set_status

if TYPE_CHECKING:
    from hovw_core.inputs.sources import Item, PassedOver
    from hovw_core.metadata.joining import Metadata
    from hovw_core.records.schema import Record
    from hovw_core.runtime.parallel import Workers

__all__ = ["Command", "Group", "Stream", "open_output", "progress", "run_stage", "say"]

Result = TypeVar("Result")


class Stream:
    """One run's shared options, which `_options` fills in, and its counts."""

    def __init__(self) -> None:
        self.inputs: tuple[str, ...] = ()
        self.files_from: str | None = None
        self.null = False
        self.metadata_path: str | None = None
        self.output: str | None = None
        self.jobs: int | None = None
        self.scheduler: str | None = None
        self.skip_bad = False
        self.verbose = False
        self.quiet = False  # whether to leave out the closing counts
        self.done = 0
        self.failed = 0
        self._metadata: Metadata | None = None
        self._passed_over: PassedOver | None = None

    @property
    def workers(self) -> Workers:
        from hovw_core.runtime.parallel import Workers

        return Workers(self.jobs, self.scheduler)

    @property
    def metadata(self) -> Metadata | None:
        """The --metadata table. Its unused rows are reported when the command ends."""
        if self._metadata is None and self.metadata_path is not None:
            from hovw_core.metadata.joining import Metadata

            self._metadata = Metadata.load(self.metadata_path)
        return self._metadata

    @property
    def lacks_input(self) -> bool:
        """Nothing is named, and standard input is a terminal."""
        named = self.inputs or self.files_from is not None
        return not named and sys.stdin is not None and sys.stdin.isatty()

    def paths(self) -> Iterable[str]:
        """The arguments, then the --files-from list; standard input if there is neither."""
        from hovw_core.inputs.sources import read_path_list

        if self.null and self.files_from is None:
            raise click.UsageError("-0 needs --files-from")
        if [*self.inputs, self.files_from, self.metadata_path].count("-") > 1:
            raise click.UsageError("standard input can be read only once")
        if self.files_from is not None:
            return chain(self.inputs, read_path_list(self.files_from, null=self.null))
        if self.lacks_input:
            raise click.UsageError("no input: name some, pipe it in, or give - to type it")
        return self.inputs or ("-",)

    def items(self, *, images: bool = True) -> Iterator[Item]:
        """The input with its metadata: images and unparsed lines, or only lines."""
        from hovw_core.inputs import sources
        from hovw_core.metadata.marks import attach_metadata, open_marks

        items: Iterator[Item]
        if images:
            self._passed_over = sources.PassedOver()
            items = open_marks(self.paths(), self._passed_over)
        else:
            items = sources.open_lines(self.paths())
        metadata = self.metadata
        return items if metadata is None else attach_metadata(items, metadata)

    def map(
        self,
        function: Callable[[Any], Result],
        items: Iterable[Item] | None = None,
        *,
        images: bool = False,
        local: bool = False,
    ) -> Iterator[Result]:
        """`function(image or record)` for each item that is not bad, in input order.

        `local` keeps the work in this process, whatever --jobs says.
        """
        from hovw_core.inputs.sources import apply
        from hovw_core.runtime.parallel import Failure, Workers, ordered_map

        outcomes = ordered_map(
            partial(apply, function),
            self.items(images=images) if items is None else items,
            Workers(1) if local else self.workers,
            forkable=True,
        )
        # A command that fails half-way still stops the workers before it exits.
        click.get_current_context().call_on_close(outcomes.close)
        with closing(outcomes):
            for item, result in progress(outcomes):
                if isinstance(result, Failure):
                    self.report(item.where, result.error)
                else:
                    self.done += 1
                    yield result

    def answers(
        self,
        search: Callable[[Any], Result],
        queries: Iterable[Item | str],
        failed: list[tuple[str, str]],
    ) -> Generator[Result, None, None]:
        """`search(input or indexed id)` for each query. A bad one is added to `failed`."""
        from hovw_core.runtime.parallel import Failure, ordered_map

        with closing(ordered_map(search, queries, self.workers)) as outcomes:
            for query, result in progress(outcomes):
                if isinstance(result, Failure):
                    where = query if isinstance(query, str) else query.where
                    self.report(where, result.error)
                    failed.append((where, str(result.error)))
                else:
                    self.done += 1
                    yield result

    def records(self) -> Iterator[Record]:
        """The input's records, for a command that needs them in this process."""
        return self.map(dict, local=True)

    def report(self, where: str, error: Exception) -> None:
        """A bad image is reported and the run goes on. A bad record ends it, as the input is
        then the wrong file or a cut-off one. --skip-bad forgives both."""
        if isinstance(error, BadRecordError) and not self.skip_bad:
            raise BadRecordError(f"{where}: {error}")
        say(f"{where}: {error}")
        self.failed += 1
        if not self.skip_bad:
            set_status(FAILED)

    def passed_over(self) -> str | None:
        """The files among the inputs that were not taken for images, if any."""
        counts = self._passed_over
        return counts.summary() if counts and counts.count else None

    def finish(self) -> None:
        """The closing counts."""
        if self.quiet:
            return
        if summary := self.passed_over():
            say(summary)
        for warning in self._metadata.warnings() if self._metadata else ():
            say(warning)
        if self.verbose:
            say(f"{self.done:,} done, {self.failed:,} bad")


def progress(
    items: Iterable[Result], total: int | None = None, unit: str = "marks"
) -> Iterable[Result]:
    """Show a bar after a second, on a terminal that the output is not also going to.

    In a pipeline only the first command, which alone reads no pipe, shows one.
    """
    context = click.get_current_context()
    stream = context.meta.get("hovw.stream")
    to_file = stream is not None and stream.output not in (None, "-")
    prints_as_it_goes = context.meta.get("hovw.writing") and not to_file and sys.stdout.isatty()
    reads_pipe = stream is not None and not (stream.inputs or stream.files_from)
    if sys.stderr is None or not sys.stderr.isatty() or prints_as_it_goes or reads_pipe:
        return items
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # With its thread, workers could not be forked.
    looks: dict[str, Any] = {"leave": False, "unit": f" {unit}", "dynamic_ncols": True}
    bar: Iterable[Result] = tqdm(items, program_name(), total, miniters=1, delay=1, **looks)
    return bar


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """An atomic file, or standard output for None and "-"."""
    if path is not None and path != "-":
        from hovw_core.runtime.atomic import atomic_write

        with atomic_write(path) as stream:
            yield stream
        return
    if sys.stdout is None:
        raise HovwError("standard output is closed")
    click.get_current_context().meta["hovw.writing"] = True
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = "<stdout>"
        raise


def run_stage(stream: Stream, function: Callable[[Any], Any], *, images: bool = False) -> None:
    """Write `function(record)` for each line of input; with `images`, for each image too.

    `function` returns a JSON object, a list of them, or finished text (str or bytes). Parsing
    and encoding happen where it runs, so with workers this process only moves bytes.
    """
    with open_output(stream.output) as output:
        for text in stream.map(partial(_encoded, function), images=images):
            output.write(text)
            output.flush()


def _encoded(function: Callable[[Any], Any], item: Any) -> bytes:
    from hovw_core.records.jsonl import dumps

    result = function(item)
    if isinstance(result, str):
        return result.encode()
    if isinstance(result, bytes):
        return result
    return dumps(result) if isinstance(result, dict) else b"".join(map(dumps, result))
