"""The wording channel: names that are given in a mark's metadata, or read from its picture."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...errors import BadRecordError
from ...records.schema import Record
from ..protocol import Aim, Channel, Comparison, Integers, Keys, Probe, Reason

# Beyond this distance two names share nothing worth naming.
_WORTH_EXPLAINING = 0.9


class Wording(Channel[Sequence[bytes]]):
    """Imports are late, since the binarize stage loads every channel."""

    name = "wording"
    record_fields = ("lettering",)
    meta_fields = ("wording", "pseudo_mark")

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        from .descriptor import pack

        found = ((self._given(r.get("meta") or {}), r.get("lettering") or ()) for r in records)
        return [pack(given, lines) if given or lines else None for given, lines in found]

    def fields(self, descriptor: bytes) -> Record:
        from .descriptor import unpack

        lines = unpack(descriptor)[1]
        return {"lettering": lines} if lines else {}

    def read(self, descriptors: Sequence[bytes]) -> Sequence[bytes]:
        return descriptors

    def keys(self, descriptors: Sequence[bytes]) -> dict[str, Keys]:
        from .shortlist import rows

        return {self.name: Keys(*rows(descriptors))}

    def probes(self, query: bytes, k: int, aim: Aim) -> list[Probe]:
        from .shortlist import scan, shortlist_size

        return [Probe(self.name, shortlist_size(k), partial(scan, query))]

    def compare(self, query: bytes, marks: Sequence[bytes], aim: Aim) -> Comparison:
        return _Names(query, marks)

    def _given(self, meta: Mapping[str, Any]) -> list[str]:
        wordings = []
        for name, content in self.of_meta(meta).items():
            for value in content if isinstance(content, list | tuple) else [content]:
                if isinstance(value, dict | list):
                    raise BadRecordError(f'"{name}" must be text, or a list of texts')
                wordings += [] if value is None else [str(value)]
        return wordings


class _Names(Comparison):
    def __init__(self, query: bytes, marks: Sequence[bytes]) -> None:
        from .scoring import distances

        super().__init__(Wording.name, distances(query, marks))
        self._query, self._marks = query, marks

    def explain(self, chosen: Integers) -> list[Reason]:
        from .explanation import explain

        reasons = super().explain(chosen)
        close = np.flatnonzero(self.estimates[chosen] < _WORTH_EXPLAINING).tolist()
        if not close:
            return reasons
        explanations = explain(self._query, [self._marks[at] for at in chosen[close]])
        for at, found in zip(close, explanations, strict=True):
            reasons[at]["wording"] = {
                "query": found.query.wording,
                "query_source": found.query.source,
                "mark": found.mark.wording,
                "source": found.mark.source,
                "matches": [vars(match) for match in found.matches],
            }
        return reasons
