"""hovw-show: a picture of what the stages see."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hovw_core.errors import HovwError
from hovw_core.presets import PRESETS

from ._options import ANY_PATH, inputs_argument, output_option, pass_stream, skip_bad_option
from ._runner import Command, Stream, open_output, say

if TYPE_CHECKING:
    from hovw_core.drawing.layout import Panel
    from hovw_core.inputs.sources import ImageSource
    from hovw_core.records.schema import Record

_OF_EACH = ("mask", "shapes", "parts", "tree")
_OF_ALL = ("codebook", "clusters", "mapping")
_MARKS, _GROUPS = 20, 100


@click.command("hovw-show", cls=Command)
@inputs_argument
@output_option
@click.option(
    "--view",
    "views",
    type=click.Choice(_OF_EACH + _OF_ALL),
    multiple=True,
    help="What to draw. The first four are of each mark, and may be combined.  "
    "[default: the model if there is one, else all that each mark's stage allows]",
)
@click.option(
    "--model",
    "model_path",
    type=ANY_PATH,
    metavar="FILE",
    help="A codebook or cluster model. An input that ends in .model counts as this.",
)
@click.option(
    "--distance",
    type=click.Choice(("ordered", "unordered")),
    default="ordered",
    show_default=True,
    help="The edit distance of --view mapping, as in hovw-ted.",
)
@click.option(
    "--preset",
    type=click.Choice(PRESETS),
    default="default",
    show_default=True,
    help="For inputs that are images.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Draw at most N.  [default: {_MARKS} marks, or {_GROUPS} words or clusters]",
)
@skip_bad_option
@pass_stream
def main(
    stream: Stream,
    views: tuple[str, ...],
    model_path: str | None,
    distance: str,
    preset: str,
    limit: int | None,
) -> None:
    """Draw records, a codebook, clusters, or the edits between two trees, as a PNG picture.

    An input is a file of records from any stage, or an image, which is run through the stages.
    A codebook is shown by the inputs' shapes, and clusters by the inputs' marks.

    \b
    Examples:
      hovw-show logo.png -o stages.png
      hovw-binarize logos/ | hovw-show -o masks.png
      hovw-show --model words.model features.jsonl -o codebook.png
      hovw-show --view clusters clustered.jsonl -o clusters.png
      hovw-show --view mapping a.png b.png -o edits.png
    """
    if stream.output in (None, "-") and sys.stdout is not None and sys.stdout.isatty():
        raise click.UsageError("write the picture to a file, such as with -o picture.png")
    if Path(stream.output or "").suffix.lower() in (".svg", ".html", ".pdf", ".jpg", ".jpeg"):
        raise click.UsageError("the picture is a PNG; name a .png file")
    if len(views) > 1 and set(views) & set(_OF_ALL):
        raise click.UsageError(f"--view {', '.join(_OF_ALL)} cannot be combined with another")
    models = [path for path in stream.inputs if path.endswith(".model")]
    stream.inputs = tuple(path for path in stream.inputs if path not in models)
    models += filter(None, [model_path])
    if len(models) > 1:
        raise click.UsageError("give one model")
    from hovw_core.drawing.layout import as_png
    from hovw_core.drawing.models import any_model
    from hovw_core.runtime.modelfile import read_model
    from hovw_core.trees.clusters import Clusters

    model: Any = read_model(models[0], any_model) if models else None
    clusters, codebook = (model, None) if isinstance(model, Clusters) else (None, model)
    if model and not views:
        views = ("clusters" if clusters else "codebook",)
    if model and bool(clusters) != (views == ("clusters",)):
        raise click.UsageError(f"--view {views[0]} has no use for this kind of model")
    stages = partial(_staged, preset, codebook)
    with open_output(stream.output) as output:
        if views == ("mapping",):
            sections = _mapping(stream, stages, distance)
        elif views in (("codebook",), ("clusters",)):
            sections = _groups(stream, stages, views[0], model, limit or _GROUPS)
        else:
            sections = _marks(stream, stages, views, limit or _MARKS)
        if sections:
            output.write(as_png(sections))


def _staged(preset: str, model: Any, item: ImageSource | Record) -> tuple[Record, Record | None]:
    """A record as it is. Of an image, its last record and its first."""
    from hovw_core.imaging.params import BinarizeParams
    from hovw_core.pipeline import Settings, advance

    if isinstance(item, dict):
        return item, None
    settings = Settings(BinarizeParams(preset), model=model)
    first = advance(item, "binarize", settings)
    return advance(
        first, "features" if PRESETS[preset].learns_words and not model else "tree", settings
    ), first


def _marks(stream: Stream, stages: Any, views: Sequence[str], limit: int) -> list[Panel]:
    from hovw_core.drawing.marks import draw_record

    def draw(item: Any) -> Panel:
        record, first = stages(item)
        return draw_record(record, views, first)

    items = stream.items()
    sections = list(stream.map(draw, islice(items, limit), local=True))
    if next(items, None) is not None:
        say(f"drew only the first {limit}; see --limit")
    return sections


def _groups(stream: Stream, stages: Any, view: str, model: Any, limit: int) -> list[Panel]:
    from hovw_core.drawing.models import ClustersPicture, WordsPicture

    picture = WordsPicture(model) if view == "codebook" else ClustersPicture(model)
    if stream.inputs or not (model and sys.stdin is not None and sys.stdin.isatty()):
        for _ in stream.map(lambda item: picture.add(stages(item)[0]), images=True, local=True):
            pass
    return [picture.draw(limit)] if model or stream.done else []


def _mapping(stream: Stream, stages: Any, distance: str) -> list[Panel]:
    from hovw_core.drawing.mapping import draw_mapping
    from hovw_core.trees.stage import build_tree

    trees: Iterator[Record] = stream.map(
        lambda item: build_tree(stages(item)[0]), islice(stream.items(), 3), local=True
    )
    if len(pair := list(trees)) != 2:
        raise HovwError("--view mapping needs exactly two marks")
    return [draw_mapping(pair[0], pair[1], distance)]
