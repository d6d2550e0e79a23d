"""What a build may be asked. Importing this module loads no numpy."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import OptionError
from ..presets import preset_named


@dataclass(frozen=True)
class BuildOptions:
    preset: str | None = None  # by default the first record's, and "default" for images
    model: str | os.PathLike[str] | None = None  # a file from hovw-words --fit
    thumbnails: bool = True
    vectors: Mapping[str, float] = field(default_factory=dict)  # the weight of each named vector
    words: int | None = None  # the size of the codebook that the paper preset learns
    bandwidth: float | None = None  # of the paper preset's clusters
    deep: str | bool | None = None  # True for the neural channel, or its network's name or folder

    def __post_init__(self) -> None:
        if self.preset is not None:
            preset_named(self.preset)
        if not all(0 <= weight < math.inf for weight in self.vectors.values()):
            raise OptionError("a vector's weight must be a number of at least 0")

    def settings(self) -> dict[str, Any]:
        """What the index keeps, so that later additions and searches follow it."""
        optional: dict[str, Any] = {"words": self.words, "bandwidth": self.bandwidth}
        if self.deep:
            from ..channels.deep.sources import setting_for

            optional |= setting_for(self.deep)
        return {"thumbnails": self.thumbnails, "vectors": dict(self.vectors)} | {
            name: value for name, value in optional.items() if value is not None
        }
