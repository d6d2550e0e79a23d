"""hovw-words."""

from functools import partial

import click

from hovw_core.params import CODEBOOK_WORDS

from ._models import check_mode
from ._options import ANY_PATH, stream_options
from ._runner import Command, Stream, open_output, run_stage


@click.command("hovw-words", cls=Command)
@click.option("--fit", is_flag=True, help="Learn a model from the input, and write that instead.")
@click.option(
    "-k",
    "--words",
    "k",
    type=click.IntRange(min=1),
    default=CODEBOOK_WORDS,
    show_default=True,
    metavar="N",
    help="With --fit, the number of words. Fewer distinct shapes give fewer.",
)
@click.option(
    "--model",
    type=ANY_PATH,
    metavar="FILE",
    help="A model from --fit. The paper preset needs one.  [default: the built-in model]",
)
@stream_options
def main(stream: Stream, fit: bool, k: int, model: str | None) -> None:
    """Give each shape its nearest visual word, or learn the words.

    Reads the records of hovw-features. The codebook is k-means over the standardised features.
    Each record names its codebook, and marks of different codebooks are never compared.

    The default preset also gets each mark's signature, which is what a search compares. Its
    built-in model needs no training. With --fit it learns the words, from 1,000 marks what is
    common among them too, and its projections where records share a meta.family.

    \b
    Examples:
      hovw-words features.jsonl | hovw-tree > trees.jsonl
      hovw-words --fit -k 200 -o words.model features.jsonl
      hovw-words --model words.model features.jsonl | hovw-tree > trees.jsonl
    """
    check_mode(stream, fit, model, "k")

    from hovw_core.channels.shape.model import either_model
    from hovw_core.channels.shape.stage import assign_words
    from hovw_core.codebook.stage import checked_features
    from hovw_core.runtime.modelfile import read_model

    if fit:
        from hovw_core.channels.shape.training import learn

        with open_output(stream.output) as output:
            output.write(learn(stream.map(checked_features, local=True), k).to_bytes())
        return
    loaded = None if model is None else read_model(model, either_model)
    run_stage(stream, partial(assign_words, model=loaded))
