"""What sets the presets apart. Importing this module loads no numpy."""

from typing import NamedTuple

from .errors import OptionError


class Preset(NamedTuple):
    name: str
    channel: str | None  # the one that its stages lead to; without it there are no pictures
    finds_parts: bool = False  # crops to the ink, and compares a mark's parts
    learns_words: bool = False  # from the collection, and ranks cluster by cluster
    thumbnail_side: int = 128


# Its thumbnails keep the ink's working size, so that a later channel can be made from them.
DEFAULT = Preset("default", "shape", finds_parts=True, thumbnail_side=640)
PAPER = Preset("paper", "paper", learns_words=True)
VECTORS = Preset("vectors", None)  # of an index whose marks are only the user's own vectors

PRESETS = {preset.name: preset for preset in (DEFAULT, PAPER)}  # those that a user can name


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise OptionError(f"unknown preset {name!r}; use {' or '.join(PRESETS)}")
    return PRESETS[name]
