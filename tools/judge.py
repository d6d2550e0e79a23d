"""hovw-judge: pairs of marks in, judges' votes, ground truths out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import HovwError

from ._options import ANY_PATH, pass_stream, skip_bad_option
from ._runner import Group, Stream, open_output, progress, say
from ._web import run_server, server_options

if TYPE_CHECKING:
    from hovw_core.web.access import Access

_votes_argument = click.argument("votes", type=ANY_PATH)
_panel_option = click.option(
    "--judge", "judges", multiple=True, metavar="NAME", help="Count only these judges' votes."
)


@click.group("hovw-judge", cls=Group)
def main() -> None:
    """Let judges say which pairs of marks look alike, and make ground truths of their votes.

    \b
    Examples:
      hovw-judge init votes.db pairs.jsonl --images downloads/ --judge A --judge B --judge C
      hovw-judge serve votes.db
      hovw-judge export votes.db truth/
    """


@main.command()
@_votes_argument
@click.argument("pairs", type=ANY_PATH)
@click.option(
    "--judge", "judges", multiple=True, required=True, metavar="NAME", help="Repeat for each judge."
)
@click.option(
    "--images",
    multiple=True,
    type=ANY_PATH,
    metavar="PATH",
    help="Images by serial number, as for hovw-uspto. May be repeated.",
)
@click.option(
    "--controls",
    type=ANY_PATH,
    metavar="FILE",
    help="Pairs with a known answer (column answer, by default yes), hidden among the rest.",
)
@click.option(
    "--question",
    default="Does the claim rest on visual similarity?",
    show_default=True,
    help="What the judges are asked.",
)
@click.option(
    "--seed", type=click.IntRange(0, 2**62), default=0, metavar="N", help="For the judges' orders."
)
@skip_bad_option
@pass_stream
def init(stream: Stream, votes: str, pairs: str, **options: Any) -> None:
    """Make the file VOTES from a table of PAIRS, with a picture of each mark.

    PAIRS has the columns query and relevant, which hold serial numbers or image files, and may
    have query_name and relevant_name. An existing VOTES is never replaced.
    """
    from hovw_core.judging.study import Study
    from hovw_core.judging.votes import Votes
    from hovw_core.uspto.images import SerialImages

    def pictures() -> Iterator[tuple[str, bytes]]:
        yield from progress(study.pictures(stream.report))
        if stream.failed and not stream.skip_bad:
            raise HovwError(f"{votes} was not made; --skip-bad leaves out those images' pairs")

    images = SerialImages(options["images"]) if options["images"] else None
    study = Study(pairs, options["controls"], images)
    settings = options["judges"], options["question"], options["seed"]
    with closing(Votes.create(votes, study.pairs(), pictures(), *settings)) as made:
        kept = made.pairs().values()
    if study.repeated:
        say(f"pairs that are listed again, and judged once: {study.repeated:,}")
    answers = [pair.expected for pair in kept if pair.expected is not None]
    split = f" ({sum(answers):,} yes, {answers.count(False):,} no)" if answers else ""
    say(
        f"{len(kept):,} pairs, {len(answers):,} of them controls{split}; "
        f"next: hovw-judge serve {votes}"
    )


@main.command("add-judge")
@_votes_argument
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def add_judge(votes: str, names: tuple[str, ...]) -> None:
    """Add judges. Every pair then waits for their votes too."""
    from hovw_core.judging.votes import Votes

    with closing(Votes(votes)) as opened:
        opened.add_judges(names)


@main.command()
@_votes_argument
@server_options(default_port=8766)
def serve(votes: str, access: Access) -> None:
    """Serve the judging page. Each vote is on disk before the page moves on."""
    from hovw_core.judging.votes import Votes
    from hovw_core.web.judge import judge_app

    with closing(Votes(votes)) as opened:
        run_server(judge_app(opened, access), access)


@main.command()
@_votes_argument
@_panel_option
def status(votes: str, judges: tuple[str, ...]) -> None:
    """Print the progress, the record on the controls and the agreement, as JSON."""
    from hovw_core.judging.results import Results
    from hovw_core.judging.votes import Votes
    from hovw_core.records.jsonl import dumps

    with closing(Votes(votes)) as opened, open_output(None) as output:
        output.write(dumps(Results(opened, judges).report()))


@main.command()
@_votes_argument
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@_panel_option
def export(votes: str, folder: Path, judges: tuple[str, ...]) -> None:
    """Write the strict, majority and minority ground truths into FOLDER.

    They suit hovw-eval --pairs. A pair that someone has yet to judge is in none of them, but in
    pending.csv. votes.csv has every vote, and report.json what hovw-judge status prints.
    """
    from hovw_core.judging.results import Results
    from hovw_core.judging.votes import Votes

    with closing(Votes(votes)) as opened:
        results = Results(opened, judges)
    results.export(folder)
    for line in _summary(results.report()):
        say(line)


def _summary(report: dict[str, Any]) -> Iterable[str]:
    yield "{pairs} pairs: {strict} strict, {majority} majority, {minority} minority".format(
        **report
    )
    if report["pending"]:
        yield f"left out until everyone has judged them: {report['pending']} (pending.csv)"
    for judge in report["judges"]:
        yield (
            "{name}: {judged} judged, {left} left; controls right: {controls_right}/{controls_seen}"
        ).format(**judge)
    if report["fleiss_kappa"] is not None:
        yield f"agreement (Fleiss' kappa): {report['fleiss_kappa']:.2f}"
