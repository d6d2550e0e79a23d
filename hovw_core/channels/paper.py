"""The paper preset's channel: the ordered edit distance between two trees of visual words."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from ..presets import Preset
from ..records.jsonl import dumps
from ..records.schema import Record
from ..records.staging import DESCRIBING_FIELDS
from .protocol import Aim, Channel, Comparison, Integers, Keys, Reason

if TYPE_CHECKING:
    from ..trees.forest import Forest

Trees = tuple["Forest", Integers]  # and the cluster of each


class Paper(Channel[Trees]):
    """It has no lanes: search/paper.py takes the nearest clusters instead of a shortlist."""

    name = "paper"
    record_fields = DESCRIBING_FIELDS

    @classmethod
    def belongs(cls, preset: Preset, settings: Mapping[str, Any]) -> bool:
        return preset.channel == cls.name

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        return [_packed(record) if "stage" in record else None for record in records]

    def fields(self, descriptor: bytes) -> Record:
        fields: Record = orjson.loads(zlib.decompress(descriptor))
        return fields

    def read(self, descriptors: Iterable[bytes]) -> Trees:
        from ..trees.forest import ForestBuilder

        builder, clusters = ForestBuilder(), []
        for fields in map(self.fields, descriptors):
            builder.add(fields)
            clusters.append(fields.get("cluster", -1))
        return builder.build(), np.array(clusters)

    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        return {}

    def compare(self, query: bytes, marks: Trees, aim: Aim) -> "EditDistances":
        return EditDistances(self.read([query])[0], *marks)


class EditDistances(Comparison):
    """In the paper's own units, and computed only for the chosen marks."""

    def __init__(self, query: "Forest", forest: "Forest", clusters: Integers) -> None:
        super().__init__(Paper.name, np.zeros(len(forest), np.float32))
        self.query, self.forest, self.clusters = query, forest, clusters

    def distances(self, chosen: Integers) -> Any:
        return self.forest.distances(self.query, 0, chosen).round(9)

    def explain(self, chosen: Integers) -> list[Reason]:
        return [{"cluster": cluster} for cluster in self.clusters[chosen].tolist()]


def _packed(record: Record) -> bytes:
    kept = {name: record[name] for name in ("stage", *DESCRIBING_FIELDS) if name in record}
    if "shapes" in kept:
        kept["shapes"] = [
            {name: shape[name] for name in shape if name != "points"} for shape in kept["shapes"]
        ]
    return zlib.compress(dumps(kept), 1)
