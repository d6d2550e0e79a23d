"""The metrics' names. No numpy here, so that a command can check its options at once."""

import re
from typing import NamedTuple

from ..errors import OptionError

DEFAULT_METRICS = ("mAP", "MRR", "R@1", "R@10", "bullseye", "P@100%", "F1", "NAR")
CURVE_METRICS = tuple(f"P@{recall}%" for recall in range(5, 101, 5))

_PLAIN = {name.lower(): name for name in ("mAP", "MRR", "bullseye", "F1", "NAR")}
_AT = {"r": "R@", "recall": "recall@", "p": "P@"}


class Metric(NamedTuple):
    kind: str
    level: int = 0

    def __str__(self) -> str:
        return self.kind.replace("@", f"@{self.level}")


def parse_metric(name: str) -> Metric:
    text = re.sub(r"[\s'-]", "", name.lower())
    if text in _PLAIN:
        return Metric(_PLAIN[text])
    if found := re.fullmatch(r"(r|recall|p)@([1-9]\d{0,11})", text):
        return Metric(_AT[found[1]], int(found[2]))
    if found := re.fullmatch(r"p@([1-9]\d?|100)%", text):
        return Metric("P@%", int(found[1]))
    raise OptionError(
        f'no metric "{name}"; there are {", ".join(_PLAIN.values())}, R@k, recall@k, P@k, '
        "and precision at a level of recall, such as P@55%"
    )
