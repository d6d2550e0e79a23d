"""hovw-tree."""

from functools import partial

import click

from ._options import stream_options
from ._runner import Command, Stream, run_stage


@click.command("hovw-tree", cls=Command)
@click.option(
    "--format",
    "notation",
    type=click.Choice(["jsonl", "indented", "bracket", "dot"]),
    default="jsonl",
    show_default=True,
    help="Records for the next stage, an indented tree, bracket notation, or Graphviz.",
)
@stream_options
def main(stream: Stream, notation: str) -> None:
    """Arrange each mark's words into its hierarchy.

    Reads the records of hovw-words, or its own. The root is the background, a shape's children
    are the shapes that it encloses, and larger siblings come first.

    \b
    Examples:
      hovw-words --model words.model features.jsonl | hovw-tree > trees.jsonl
      hovw-tree --format indented trees.jsonl
      head -1 trees.jsonl | hovw-tree --format dot | dot -Tsvg > tree.svg
    """
    from hovw_core.trees.stage import build_tree, write_tree

    run_stage(stream, build_tree if notation == "jsonl" else partial(write_tree, notation=notation))
