"""Learning a model for either preset from feature records."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ...codebook.codebook import Codebook
from ...codebook.stage import learn_codebook, read_features
from ...errors import BadRecordError, HovwError
from ...params import CODEBOOK_SAMPLE
from ...presets import PRESETS
from ...records.sampling import sample_by_id
from ...records.schema import Record
from ...shapes.parts import read_parts
from ..chances import Chances
from .describe import describe
from .learning import MIN_MARKS, learn_model, ordinary_marks
from .matcher import Matcher, Pairing
from .model import Model
from .signature import Signatures

_CALIBRATION_QUERIES = 500
_USED_FIELDS = ("id", "stage", "preset", "meta", "canvas", "shapes", "parts", "layer_shapes")


def learn(records: Iterable[Record], k: int) -> Model | Codebook:
    """The paper's codebook of `k` words, or the default preset's model, as the records say."""
    records = iter(records)
    first = next(records, None)
    if first is None:
        raise HovwError("there are no records to learn a codebook from")
    records = (_same_preset(record, first) for record in chain([first], records))
    if PRESETS[first["preset"]].learns_words:
        return learn_codebook(records, k)
    sample = sample_by_id(((record["id"], _slim(record)) for record in records), CODEBOOK_SAMPLE)
    model = learn_model(sample, k)
    return calibrate(model, ordinary_marks(sample)) if len(sample) >= MIN_MARKS else model


def calibrate(model: Model, records: Sequence[Record]) -> Model:
    """The model with `chances` counted among these marks, of which any two are unrelated."""
    described = [describe(record, record["features"], model) for record in records]
    marks, matcher = Signatures.join(described), Matcher(model)
    rows = []
    for number in range(0, len(described), max(1, len(described) // _CALIBRATION_QUERIES)):
        others = np.delete(np.arange(len(described)), number)
        rows.append(Pairing(matcher, described[number], marks).match(others).distance)
    return replace(model, chances=np.array(Chances.counted(np.concatenate(rows))))


def _same_preset(record: Record, first: Record) -> Record:
    if record["preset"] != first["preset"]:
        raise BadRecordError("the records mix the default and paper presets; fit them apart")
    return record


def _slim(record: Record) -> Record:
    """What learning needs of a record, with its borders as arrays, which are far smaller."""
    slim = {name: record[name] for name in _USED_FIELDS if name in record}
    for name in {part.layer.name for part in read_parts(record)}:
        for shape in record["shapes"] if name == "ink" else record["layer_shapes"][name]:
            shape["points"] = np.asarray(shape["points"], np.int16)
    return slim | {"features": read_features(record)}
