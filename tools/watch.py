"""hovw-watch: a portfolio against the marks added since the last run."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.report import REPORT_FORMATS
from hovw_core.search.options import WATCH_CHANCE

from ._command import set_status
from ._formats import choose_format, format_option, record_url_option, title_option
from ._index_options import index_argument
from ._options import Decorator, image_options, metadata_option, output_option
from ._runner import Command, Stream, open_output, say
from ._search_options import where_option

if TYPE_CHECKING:
    from hovw_core.index.reader import Reader
    from hovw_core.report.links import RecordUrl
    from hovw_core.watching.watch import Outcome, Watch

NEW_HITS = 3
_FORMATS = ("jsonl", "table", "csv", *REPORT_FORMATS)


def _pair_option(name: str, purpose: str) -> Decorator:
    return click.option(name, nargs=2, multiple=True, metavar="QUERY ID", help=purpose)


@click.command("hovw-watch", cls=Command)
@index_argument
@click.option(
    "--state",
    "state_path",
    required=True,
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="Where this watch remembers its runs. The first run makes it.",
)
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="Watch an indexed mark. May be repeated."
)
@click.option(
    "--max-chance",
    type=float,
    metavar="P",
    help="Report marks that at most this share of unrelated marks would equal.  "
    f"[default: {WATCH_CHANCE}, unless --max-distance is given]",
)
@click.option("--max-distance", type=float, metavar="D", help="Report marks no farther than D.")
@where_option
@click.option(
    "--own",
    multiple=True,
    metavar="CONDITION",
    help="Leave out marks that meet CONDITION, such as owner~acme. May be repeated.",
)
@click.option(
    "--own-field",
    metavar="FIELD",
    help="Leave out marks whose FIELD, such as owner, is the same as the portfolio mark's.",
)
@click.option("--exhaustive", is_flag=True, help="Compare with every new mark, however many.")
@click.option("--again", is_flag=True, help="Also report what earlier runs have reported.")
@click.option("--catch-up", is_flag=True, help="Take the hits so far as seen, and write nothing.")
@_pair_option("--dismiss", "Never report this pair again. Nothing is searched. May be repeated.")
@_pair_option("--restore", "Undo --dismiss.")
@format_option(_FORMATS, "table on a terminal; else jsonl")
@title_option("Trademark watch report")
@record_url_option
@output_option
@metadata_option
@image_options
def main(
    stream: Stream,
    index: Path,
    state_path: Path,
    ids: tuple[str, ...],
    catch_up: bool,
    dismiss: tuple[tuple[str, str], ...],
    restore: tuple[tuple[str, str], ...],
    layout: str | None,
    title: str,
    record_url: RecordUrl | None,
    **rules: Any,
) -> None:
    """Report the marks added to INDEX since the last run that resemble a portfolio.

    The inputs are the portfolio: images, folders, archives or records. One that is new to the
    watch is compared with the whole index. The state is saved only after the hits are written, so
    after a crash the next run reports them.

    A mark that was reported comes up again when it is published for opposition.

    The exit status is 3 if there are new hits. Otherwise it is 0, and nothing is printed.

    \b
    Examples:
      hovw-watch register.idx portfolio/ --state acme.watch --own owner~acme
      hovw-watch register.idx portfolio/ --state acme.watch -o "alerts-$(date +%F).html"
      hovw-watch register.idx --state acme.watch --dismiss portfolio/owl.png 97123456
    """
    if (dismiss or restore) and (stream.inputs or stream.files_from or ids):
        raise click.UsageError("--dismiss and --restore search nothing; give no portfolio")
    if stream.output and Path(stream.output).resolve() == state_path.resolve():
        raise click.UsageError("-o and --state must be different files")
    if layout is None and (stream.output or "").lower().endswith(".txt"):
        layout = "table"
    layout = choose_format(stream, layout, _FORMATS)
    from hovw_core.index.reader import Reader
    from hovw_core.search.searcher import Searcher
    from hovw_core.watching.state import open_state
    from hovw_core.watching.watch import Rules, Watch

    with Reader(index) as opened, open_state(state_path) as state:
        for query, mark_id in dismiss:
            state.dismiss(query, mark_id)
            with opened.snapshot(searchable=False) as snapshot:
                if snapshot.key_of(mark_id) is None:
                    say(f'dismissed, but "{mark_id}" is not in the index')
        for pair in restore:
            state.restore(*pair)
        if not (dismiss or restore):
            with _held_notices() as notices:
                watch = Watch(Searcher(opened), state, Rules(**rules))
                outcomes, failed = _look(stream, watch, ids)
            # Cron mails whatever is printed, so notices wait for a run that has a reader.
            is_read = stream.verbose or (sys.stderr is not None and sys.stderr.isatty())
            stream.quiet = not (is_read or failed or any(outcome.hits for outcome in outcomes))
            for notice in () if stream.quiet else notices:
                say(notice)
            if not catch_up:
                look = {"title": title, "record_url": record_url}
                _deliver(stream, opened, layout, look, rules["where"], outcomes, failed)
            state.queries |= {outcome.query: outcome.progress for outcome in outcomes}
        state.save()


@contextmanager
def _held_notices() -> Iterator[dict[str, None]]:
    """Gathers what the library logs, each message once, instead of showing it."""
    import logging

    notices: dict[str, None] = {}

    def hold(record: logging.LogRecord) -> bool:
        notices[record.getMessage()] = None
        return False

    logging.getLogger("hovw").addFilter(hold)
    try:
        yield notices
    finally:
        logging.getLogger("hovw").removeFilter(hold)


def _look(
    stream: Stream, watch: Watch, ids: tuple[str, ...]
) -> tuple[list[Outcome], list[tuple[str, str]]]:
    from hovw_core.errors import HovwError
    from hovw_core.records.jsonl import printable

    inputs = stream.items() if stream.inputs or stream.files_from or not ids else ()
    queries: Iterable[Any] = chain(map(printable, ids), inputs)
    failed: list[tuple[str, str]] = []
    outcomes = list(stream.answers(watch.look, queries, failed))
    if not (outcomes or failed):
        raise HovwError("the portfolio is empty, so nothing is being watched")
    return outcomes, failed


def _deliver(
    stream: Stream,
    index: Reader,
    layout: str,
    look: dict[str, Any],
    where: Sequence[str],
    outcomes: list[Outcome],
    failed: list[tuple[str, str]],
) -> None:
    from hovw_core.runtime.atomic import keep_copy
    from hovw_core.search.formats import Layout
    from hovw_core.search.stream import HitStream

    if not any(outcome.hits for outcome in outcomes):
        return
    with open_output(stream.output) as output, index.snapshot(searchable=False) as snapshot:
        if layout in REPORT_FORMATS:
            from hovw_core.report.occasion import Occasion, now
            from hovw_core.report.writing import collect, render

            quiet = [outcome.query for outcome in outcomes if not outcome.hits]
            occasion = Occasion.of(snapshot, searched_at=now(), quiet_queries=quiet, **look)
            occasion.add_filter_notices(snapshot, where)
            occasion.add_unsearched(failed, stream.passed_over())
            hits = collect((hit for outcome in outcomes for hit in outcome.hits), layout)
            output.write(render(snapshot, hits, layout, occasion))
        else:
            encoder = Layout(layout, snapshot.fields())
            lines = HitStream(output, encoder)
            for outcome in outcomes:
                lines.add(encoder.encode(outcome.query, outcome.hits) if outcome.hits else b"")
            lines.finish(len(failed))
        output.flush()
        with suppress(OSError):  # pipes cannot be synced
            os.fsync(output.fileno())
        # An alert is given once, so a second run under one name must not destroy the first's.
        if stream.output and stream.output != "-" and (copy := keep_copy(stream.output)):
            say(f"the earlier {stream.output} is kept as {copy}")
    # This outranks a bad image's status, so that one bad file cannot silence every alert.
    set_status(NEW_HITS)
