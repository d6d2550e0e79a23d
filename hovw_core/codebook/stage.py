"""The words stage: each shape's nearest word in a codebook."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError, HovwError
from ..params import CODEBOOK_SAMPLE, CODEBOOK_WORDS, check_shape_count
from ..records.sampling import sample_by_id
from ..records.schema import Record, require_stage
from ..records.staging import at_stage
from .codebook import Codebook, fit_codebook

# Node vectors lie this far apart on average, where 2 or more means unrelated.
_NODE_SPREAD = 2.0


def assign_words(record: Record, codebook: Codebook) -> Record:
    """Add `words`, and what the tree distances need, so that they can do without the codebook."""
    features = read_features(record)
    nodes = codebook.standardise(features) * (_NODE_SPREAD / codebook.spacing)
    return at_stage(
        record, "words", word_fields(features, codebook) | {"nodes": nodes.round(3) + 0.0}
    )


def word_fields(features: NDArray[np.float64], codebook: Codebook) -> dict[str, Any]:
    words = codebook.assign(features)
    return {
        "words": words,
        "codebook": codebook.hash,
        "centres": codebook.centres[words],
        "spacing": codebook.spacing,
    }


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
