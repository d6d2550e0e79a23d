"""Learning the default preset's model from feature records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...codebook.codebook import Codebook, fit_codebook
from ...errors import BadRecordError
from ...features.grid import polar_grids
from ...records.schema import Record
from ...shapes.parts import read_parts
from ..protocol import Floats, unit_rows
from .describe import node_inputs, sketch
from .lanes import lanes, summed_waves, turn_free, unit_grids
from .model import Model, Projection, builtin_model
from .projections import Pairs, discriminant, harmonic_discriminant, principal_axes
from .rarity import LANE_SIZE
from .signature import MAX_NODES, NODE_SIZE, Signatures

# With fewer than these, the built-in model's projections and common parts are kept.
MIN_PAIRS, MIN_MARKS = 2000, 1000
COMMON_PARTS, COMMON_PIECES = 3072, 512
_ORDINARY = 3000
_LEADING_PARTS = 3
# Members of a family count as look-alikes within this range of first-guess cosines.
_ALIKE, _COPY = 0.45, 0.98
_LARGEST_FAMILY = 50
_NODE_SPREAD = 2.4  # the usual distance between two shapes, where 2 or more means unrelated
_WAVES, _WAVE_NUMBER = 256, 1.6


def learn_model(records: Sequence[Record], k: int) -> Model:
    """A model of `k` words, still with the built-in calibration.

    Records that share a `meta.family` are drawings of one thing, and teach the projections.
    """
    features = [np.asarray(record["features"], np.float64) for record in records]
    if len({rows.shape[1] for rows in features}) > 1:
        raise BadRecordError("the records differ in their number of features")
    codebook = fit_codebook(np.concatenate(features), k)
    model = _with_projections(records, features, codebook) or replace(
        builtin_model(), codebook=codebook
    )
    if len(model.node.mean) != len(codebook.mean):  # the features are the user's own
        model = replace(model, node=_node_projection(features, None))
    if len(records) < MIN_MARKS:
        return model
    marks = [sketch(r, r["features"], model.grid, model.node) for r in ordinary_marks(records)]
    vectors = lanes(Signatures.join(marks), model)
    return replace(
        model,
        common_parts=_spread(vectors["upright"], COMMON_PARTS).T.copy(),
        common_pieces=_spread(vectors["pieces"], COMMON_PIECES).T.copy(),
    )


def ordinary_marks(records: Sequence[Record]) -> list[Record]:
    """A sample of the marks outside any family or, if those are few, of them all."""
    loose = [record for record in records if _family(record) is None]
    pool = loose if len(loose) >= MIN_MARKS else records
    return [pool[at] for at in _spread(np.arange(len(pool)), _ORDINARY)]


def _with_projections(
    records: Sequence[Record], features: list[NDArray[np.float64]], codebook: Codebook
) -> Model | None:
    families = defaultdict(list)
    for number, record in enumerate(records):
        families[_family(record)].append(number)
    families.pop(None, None)
    if sum(len(members) ** 2 for members in families.values()) < 2 * MIN_PAIRS:
        return None
    leading = [polar_grids(read_parts(record)[:_LEADING_PARTS])[:, 0] for record in records]
    starts = np.cumsum([0, *map(len, leading)])
    grids = np.concatenate(leading)
    # Random pairs teach nothing but the spread, which is enough to tell which drawings agree.
    everyone = np.arange(len(grids))
    rough, _ = harmonic_discriminant(grids, (everyone, _random().permutation(everyone)))
    alike = _look_alikes(unit_rows(rough(grids)), starts, list(families.values()))
    if len(alike) < MIN_PAIRS:
        return None
    mark_pairs, part_pairs = (alike[:, 0], alike[:, 1]), (alike[:, 2], alike[:, 3])

    def rows(firsts: NDArray[Any]) -> Pairs:
        return firsts[mark_pairs[0]] + part_pairs[0], firsts[mark_pairs[1]] + part_pairs[1]

    grid, frequencies = harmonic_discriminant(grids, rows(starts))
    wholes = alike[(alike[:, 2:] == 0).all(axis=1)]
    alike_wholes = wholes[:, 0], wholes[:, 1]
    node = _node_projection(features, alike_wholes)
    marks = Signatures.join(
        [sketch(*mark, grid, node) for mark in zip(records, features, strict=True)]
    )
    harmonics, pairs = unit_grids(marks.parts["grid"]), rows(marks.starts("parts"))
    wave_numbers = _random().normal(0, _WAVE_NUMBER, (NODE_SIZE, _WAVES)).astype(np.float32)
    waves = Projection(np.zeros(NODE_SIZE, np.float32), wave_numbers)
    pieces = summed_waves(marks.nodes, marks.starts("nodes")[:-1], waves)
    nothing = np.empty((LANE_SIZE, 0), np.float32)
    return Model(
        codebook,
        grid,
        frequencies,
        node,
        waves,
        upright=principal_axes(harmonics.reshape(len(harmonics), -1), LANE_SIZE),
        turned=discriminant(turn_free(harmonics, frequencies), pairs, LANE_SIZE),
        pieces=discriminant(pieces, alike_wholes, LANE_SIZE, caution=10, flatten=0.4),
        common_parts=nothing,
        common_pieces=nothing,
        chances=np.array([[0.0, 2.0], [1e-9, 1.0]]),
    )


def _family(record: Record) -> str | None:
    family = (record.get("meta") or {}).get("family")
    return None if family in (None, "") else str(family)


def _look_alikes(
    vectors: Floats, starts: NDArray[np.int64], families: list[list[int]]
) -> NDArray[np.intp]:
    """Rows of two marks and the part of each that looks like the other's. One part is a whole."""
    found = []
    for members in families:
        for place, a in enumerate(members):
            for b in members[place + 1 : place + _LARGEST_FAMILY]:
                cosines = vectors[starts[a] : starts[a + 1]] @ vectors[starts[b] : starts[b + 1]].T
                cosines[1:, 1:] = -1
                i, j = divmod(0 if cosines[0, 0] > _ALIKE else cosines.argmax(), cosines.shape[1])
                if _ALIKE < cosines[i, j] < _COPY:
                    found.append((a, b, i, j))
    return np.array(found, np.intp).reshape(-1, 4)


def _node_projection(features: list[NDArray[np.float64]], alike: Pairs | None) -> Projection:
    """From the largest shapes of `alike` marks or, without any, the features' spread alone."""
    kept = [rows[:MAX_NODES] for rows in features]
    inputs = node_inputs(np.concatenate(kept)).astype(np.float32)
    strangers = np.arange(len(inputs)), _random().permutation(len(inputs))
    firsts = np.cumsum([0, *map(len, kept)])
    pairs = strangers if alike is None else (firsts[alike[0]], firsts[alike[1]])
    node = discriminant(inputs, pairs, NODE_SIZE, caution=0.3, flatten=0.25)
    vectors = node(inputs)
    usual = float(np.median(np.linalg.norm(vectors - vectors[strangers[1]], axis=1)))
    return replace(node, matrix=node.matrix * (_NODE_SPREAD / (usual or 1.0)))


def _spread(rows: NDArray[Any], count: int) -> NDArray[Any]:
    chosen: NDArray[Any] = rows[np.sort(_random().permutation(len(rows))[:count])]
    return chosen


def _random() -> np.random.Generator:
    return np.random.default_rng(0)
