"""The words stage, which under the default preset also makes the signature."""

from typing import TypeGuard

from ...codebook import stage as codebook
from ...codebook.codebook import Codebook
from ...errors import BadRecordError
from ...features.vector import FEATURES, shape_features
from ...presets import PRESETS
from ...records.schema import Record
from ...records.staging import at_stage, each_page
from ...shapes.layer import Layers
from .describe import describe
from .model import Model, builtin_model
from .signature import MAX_NODES, NODE_STEP, as_text


@each_page
def assign_words(
    record: Record, model: Model | Codebook | None, *, known: Layers | None = None
) -> Record:
    features, preset = codebook.read_features(record), PRESETS[record["preset"]]
    if model is None and preset.learns_words:
        raise BadRecordError(
            "the paper preset learns its words from the collection: run "
            "hovw-words --fit -o words.model on these records, then give --model words.model"
        )
    model = model or builtin_model()
    if isinstance(model, Codebook) != preset.learns_words:
        raise BadRecordError(
            f"the model is not for the {preset.name} preset; fit one on such records"
        )
    if isinstance(model, Codebook):
        return codebook.assign_words(record, model)
    added = codebook.word_fields(features, model.codebook)
    mark = describe(record, features, model, known)
    added["codebook"] = model.hash
    added["nodes"] = mark.nodes["vector"] * NODE_STEP
    added["signature"] = as_text(mark.packed())
    return at_stage(record, "words", added)


def can_sign(model: Model | Codebook | None, record: Record) -> TypeGuard[Model]:
    return isinstance(model, Model) and len(model.node.mean) == FEATURES and "pages" not in record


def sign(record: Record, model: Model, known: Layers) -> Record:
    """From the shapes stage to the signature alone, for a record that stays in this process."""
    mark = describe(record, shape_features(known["ink"].shapes.first(MAX_NODES)), model, known)
    return at_stage(record, "words", {"codebook": model.hash, "signature": mark.packed()})
