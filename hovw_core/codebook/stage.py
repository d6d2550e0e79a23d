"""The words stage: each shape's nearest word in a codebook."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..channels.shape.describe import describe
from ..channels.shape.model import Model, builtin_model
from ..channels.shape.signature import NODE_STEP, as_text
from ..errors import BadRecordError, HovwError
from ..params import CODEBOOK_SAMPLE, CODEBOOK_WORDS, check_shape_count
from ..records.sampling import sample_by_id
from ..records.schema import Record, require_stage
from ..records.staging import at_stage
from ..shapes.layer import Layers
from .codebook import Codebook, fit_codebook

# Node vectors lie this far apart on average, where 2 or more means unrelated.
_NODE_SPREAD = 2.0


def assign_words(
    record: Record, model: Model | Codebook | None, known: Layers | None = None
) -> Record:
    """Add `words`, and what the distances need, so that they can do without the model."""
    features = read_features(record)
    if model is None and record["preset"] == "default":
        model = builtin_model()
    if model is None:
        raise BadRecordError(
            "the paper preset learns its words from the collection: run "
            "hovw-words --fit -o words.model on these records, then give --model words.model"
        )
    if isinstance(model, Model) != (record["preset"] == "default"):
        raise BadRecordError(
            f"the model is not for the {record['preset']} preset; fit one on such records"
        )
    codebook = model.codebook if isinstance(model, Model) else model
    words = codebook.assign(features)
    added: dict[str, Any] = {
        "words": words,
        "codebook": model.hash,
        "centres": codebook.centres[words],
        "spacing": codebook.spacing,
    }
    if isinstance(model, Model):
        mark = describe(record, features, model, known)
        added["nodes"] = mark.nodes["vector"] * NODE_STEP
        added["signature"] = as_text(b"".join(section.tobytes() for section in mark))
    else:
        nodes = codebook.standardise(features) * (_NODE_SPREAD / codebook.spacing)
        added["nodes"] = nodes.round(3) + 0.0
    return at_stage(record, "words", added)


def read_features(record: Record) -> NDArray[np.float64]:
    """A record's `features`, checked. A stage of the user's own may give any number of columns."""
    require_stage(record, "features", "features")
    try:
        features = np.asarray(record["features"], np.float64)
        sound = features.ndim == 2 and features.size and np.abs(features).max() < 1e30
        sound = sound and len(features) == len(record.get("shapes", features))
    except (TypeError, ValueError, OverflowError):
        sound = False
    if not sound:
        raise BadRecordError(
            'field "features" must hold one row of numbers for each shape; run hovw-features again'
        )
    check_shape_count(len(features))
    return features


def checked_features(record: Record) -> Record:
    """The record, with its `features` checked and as an array."""
    return {**record, "features": read_features(record)}


def learn_codebook(records: Iterable[Record], k: int = CODEBOOK_WORDS) -> Codebook:
    """Fit a codebook to feature records: to a sample of them, if there are very many."""
    marks = ((record["id"], read_features(record)) for record in records)
    sample = sample_by_id(marks, CODEBOOK_SAMPLE)
    if not sample:
        raise HovwError("there are no records to learn a codebook from")
    if len({features.shape[1] for features in sample}) > 1:
        raise BadRecordError("the records differ in their number of features")
    return fit_codebook(np.concatenate(sample), k)
