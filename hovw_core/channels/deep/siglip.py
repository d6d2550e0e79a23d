"""SigLIP 2's two halves, and the statistics of real marks that turn its outputs into vectors."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import OptionError
from ...runtime.modelfile import load_arrays
from ..protocol import Floats, unit_rows
from .sessions import has_gpu, opened
from .sources import SIGLIP, Weights, fetch
from .views import Grey, patches_of

KIND = "siglip"
ACROSS = 12  # patches; it was trained on 14, which cost two fifths more
SIDE = 16 * ACROSS

_PROMPT = "a logo showing {}"
_TEXT_TOKENS, _PADDING = 64, 0  # it was trained on lower-case texts that were padded so


class Statistics(NamedTuple):
    """benchmarks/siglip.py learns them."""

    usual: Floats  # see EightBitSteps
    means: Floats  # (2, 768) of the pooled output and the mean patch token, each at length 1
    naming: Floats  # (768, n) from the former to what a mark says and shows
    drawing: Floats  # (768, d) from the latter to how it is drawn
    lettering: Floats  # (d + 1,) a linear test of that for lettering, and its offset
    text_mean: Floats  # (768,)


@cache
def statistics() -> Statistics:
    arrays = load_arrays(KIND, Path(__file__).with_name("siglip.model").read_bytes())
    return Statistics(*(arrays[name].astype(np.float32) for name in Statistics._fields))


def outputs(network: Any, view: Grey) -> Floats:
    """(2, 768): the pooled output and the mean patch token, each at length 1."""
    pooled, tokens, *_ = network.run(None, {"patches": patches_of(view, ACROSS)})
    return unit_rows(np.array([pooled[0, 0], tokens[0].mean(axis=0)]))


def vector_of_picture(source: str, view: Grey) -> Floats:
    """Two unit vectors, one after the other. Pictures go through one at a time, which is no slower
    on a processor, and gives a mark the same numbers in any company."""
    known = statistics()
    pooled, patches = outputs(vision(source), view) - known.means
    return np.append(unit_rows(pooled @ known.naming), unit_rows(patches @ known.drawing))


def vector_of_text(source: str, description: str) -> Floats:
    """A unit vector, to set beside the first of a picture's."""
    known = statistics()
    return unit_rows((text_output(source, description) - known.text_mean) @ known.naming)


def text_output(source: str, description: str) -> Floats:
    tokenizer, weights, network = _text_half(source)
    numbers = tokenizer.encode(_PROMPT.format(" ".join(description.lower().split()))).ids
    if len(numbers) > _TEXT_TOKENS:
        raise OptionError("the description is too long; use at most 40 words or so")
    numbers = [*numbers, *[_PADDING] * (_TEXT_TOKENS - len(numbers))]
    tokens = np.array([weights.rows("text_model.embeddings.token_embedding.weight", numbers)])
    return unit_rows(network.run(None, {"tokens": tokens})[0][0, 0])


@cache
def vision(source: str) -> Any:
    """In floats on a GPU, and otherwise in 8 bits."""
    on_gpu = has_gpu()

    def convert() -> bytes:
        from .conversion import siglip_vision

        usual = None if on_gpu else statistics().usual
        return siglip_vision(Weights(SIGLIP, source), ACROSS, usual)

    return opened(f"siglip-{SIDE}-{32 if on_gpu else 8}bit", convert, on_gpu)


@cache
def _text_half(source: str) -> tuple[Any, Weights, Any]:
    weights = Weights(SIGLIP, source)

    def convert() -> bytes:
        from .conversion import siglip_text

        return siglip_text(weights)

    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(fetch(source, "tokenizer.json")))
    return tokenizer, weights, opened("siglip-text", convert)
