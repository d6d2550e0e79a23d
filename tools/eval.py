"""hovw-eval: hits and a ground truth in, scores out."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import HovwError
from hovw_core.evaluation.metric_names import CURVE_METRICS, DEFAULT_METRICS, parse_metric

from ._command import FAILED, set_status
from ._options import ANY_PATH, inputs_argument, output_option, pass_stream
from ._runner import Command, Stream, open_output, say

if TYPE_CHECKING:
    from hovw_core.evaluation.truth import Truth

_CLASS_OPTIONS = ("class_column", "catch_all", "unlabelled")


@click.command("hovw-eval", cls=Command)
@click.option(
    "--pairs",
    type=ANY_PATH,
    metavar="FILE",
    help="Right answers from a table with the columns query and relevant, or of bare pairs.",
)
@click.option(
    "--direction",
    type=click.Choice(["forward", "reverse", "both"]),
    help="Which side of a pair is the query.  [default: forward]",
)
@click.option(
    "--classes",
    type=ANY_PATH,
    metavar="names|folders|FILE",
    help="Classes from file names (apple-1.png), from folders (apple/1.png) or from a table.",
)
@click.option("--class-column", metavar="NAME", help="The table's column.  [default: class]")
@click.option(
    "--class-pattern", metavar="REGEX", help="Classes from REGEX's first group in the id."
)
@click.option("--catch-all", multiple=True, metavar="CLASS", help="Treat CLASS as no class.")
@click.option(
    "--unlabelled",
    type=click.Choice(["keep", "drop"]),
    help="Keep marks without a class as distractors, or drop them.  [default: keep]",
)
@click.option("--count-self", is_flag=True, help="Count a query's hit on itself.")
@click.option(
    "--collection",
    type=ANY_PATH,
    metavar="PATH|hits",
    help="All that was searched: an index, a folder, a list of ids, or just what was hit.",
)
@click.option(
    "--queries",
    type=ANY_PATH,
    metavar="PATH|hits",
    help="Score exactly these queries: a folder, a list of ids, or those that have hits.",
)
@click.option(
    "-m",
    "--metrics",
    multiple=True,
    metavar="NAME,...",
    help=f"Also recall@k, P@k and any R@k.  [default: {', '.join(DEFAULT_METRICS)}]",
)
@click.option("--curve", is_flag=True, help="Add the precision at every 5% of recall.")
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Break down by class, query or a table's column."
)
@click.option(
    "--fail-under", multiple=True, metavar="METRIC=VALUE", help="Exit with 1 if a score is lower."
)
@click.option("--fail-over", multiple=True, metavar="NAR=VALUE", help="The same, for NAR.")
@click.option("--each-group", is_flag=True, help="Apply the limits to each group of --by too.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "jsonl", "csv"]),
    help="[default: table on a terminal, else jsonl]",
)
@inputs_argument
@output_option
@pass_stream
def main(stream: Stream, **options: Any) -> None:
    """Score the hits of hovw-search against classes or pairs.

    Nothing in doubt counts in a score's favour: wrong answers come first in a tie, right answers
    beyond the end of a list are missed, and a query without hits scores zero. R@k is the share of
    queries with a right answer in the top k. NAR is the normalised average rank.

    \b
    Examples:
      hovw-search marks/ marks/ -k all | hovw-eval --classes names
      hovw-eval hits.jsonl --pairs pairs.tsv --by kind --fail-under R@10=0.9
    """
    from hovw_core.evaluation.files import read_ids, read_run
    from hovw_core.evaluation.report import Gate, format_rows, score_rows
    from hovw_core.evaluation.scoring import evaluate

    chosen = [name for names in options["metrics"] for name in names.split(",")]
    metrics = [str(parse_metric(name)) for name in chosen or DEFAULT_METRICS]
    gates = [Gate.parse(text, metrics[0]) for text in options["fail_under"]]
    gates += [Gate.parse(text, "NAR", at_most=True) for text in options["fail_over"]]
    if options["curve"]:
        metrics = [*(name for name in metrics if name not in CURVE_METRICS), *CURVE_METRICS]
    metrics = list(dict.fromkeys(metrics + [gate.metric for gate in gates]))
    if options["each_group"] and not (gates and options["by"]):
        raise click.UsageError("--each-group needs --by and a limit")
    truth = _truth(options)

    run = read_run(stream.paths())
    if not run.lists and gates:
        raise HovwError("there are no hits to score")
    rows, notes = [], []
    if run.lists:
        if collection := options["collection"]:
            run = run.within(() if collection == "hits" else read_ids(collection))
        if queries := options["queries"]:
            hit = queries == "hits"
            run = replace(run, queries_named=True) if hit else run.asking(read_ids(queries))
        scores = evaluate(run, truth, options["count_self"])
        rows = list(score_rows(scores, metrics, options["by"]))
        notes = scores.notes
    on_terminal = stream.output in (None, "-") and sys.stdout is not None and sys.stdout.isatty()
    form = options["form"] or ("table" if on_terminal else "jsonl")
    with open_output(stream.output) as output:
        output.write(format_rows(rows, metrics, form) if rows else b"")
    for note in notes:
        say(note)
    for row in rows if options["each_group"] else rows[:1]:
        for failure in filter(None, (gate.failure(row) for gate in gates)):
            say(failure)
            set_status(FAILED)


def _truth(options: dict[str, Any]) -> Truth:
    from hovw_core.evaluation import classes
    from hovw_core.evaluation.pairs import Pairs

    if sum(options[name] is not None for name in ("pairs", "classes", "class_pattern")) != 1:
        raise click.UsageError("give one ground truth: --pairs, --classes or --class-pattern")
    if options["pairs"] is not None:
        if misplaced := next((name for name in _CLASS_OPTIONS if options[name]), None):
            raise click.UsageError(f"--{misplaced.replace('_', '-')} is for classes, not --pairs")
        pairs = replace(Pairs.read(options["pairs"]), all_queries=options["queries"] is None)
        if options["direction"] == "both":
            return pairs.both_ways()
        return pairs.reversed() if options["direction"] == "reverse" else pairs

    rules = {"names": classes.class_in_name, "folders": classes.class_in_folder}
    if options["direction"]:
        raise click.UsageError("--direction is for --pairs")
    if options["class_pattern"] is not None:
        truth = classes.Classes(classes.class_by_pattern(options["class_pattern"]))
    elif options["classes"] in rules:
        truth = classes.Classes(rules[options["classes"]])
    else:
        truth = classes.Classes.read(options["classes"], options["class_column"])
    if truth.rule and options["class_column"]:
        raise click.UsageError("--class-column needs a table after --classes")
    keep = options["unlabelled"] != "drop"
    return replace(truth, catch_all=options["catch_all"], distractors=keep)
