"""What a search may be asked. Importing this module loads no numpy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import OptionError

FORMATS = ("jsonl", "table", "csv", "trec")
DUPLICATE_DISTANCE = 0.1


@dataclass(frozen=True)
class SearchOptions:
    k: int | None = 10  # None ranks every mark
    exhaustive: bool = False
    expand: bool = False
    where: Sequence[str] = ()  # conditions on metadata, all of which must hold
    max_distance: float | None = None
    max_chance: float | None = None
    whole_only: bool = False
    channel: str | None = None
    region: tuple[int, int, int, int] | None = None  # x, y, width, height in the query image
    after_key: int = 0  # only marks added or replaced since the index's `last_key` was this

    def __post_init__(self) -> None:
        where = (self.where,) if isinstance(self.where, str) else tuple(self.where)
        object.__setattr__(self, "where", where)
        if self.k is not None and self.k < 1:
            raise OptionError("the number of hits must be at least 1")
        if self.max_distance is not None and math.isnan(self.max_distance):
            raise OptionError("the largest distance must be a number")
        if self.max_chance is not None and not 0 <= self.max_chance <= 1:
            raise OptionError("a chance lies between 0 and 1")
