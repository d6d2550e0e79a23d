"""The settings of the binarize stage. Importing this module loads neither numpy nor OpenCV."""

from dataclasses import dataclass

from ..errors import OptionError
from ..presets import DEFAULT, preset_named

POLARITIES = ("auto", "dark", "light")
TONE = "tone"  # the name of a layer that later stages look for

Box = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True)
class BinarizeParams:
    preset: str = DEFAULT.name
    polarity: str = "auto"  # whether the ink is darker or lighter than its background
    thumbnails: bool = True
    region: Box | None = None  # in the pixels of the upright original

    def __post_init__(self) -> None:
        preset_named(self.preset)
        if self.polarity not in POLARITIES:
            raise OptionError(f"unknown polarity {self.polarity!r}; use {', '.join(POLARITIES)}")
        if self.region is not None and (min(self.region) < 0 or 0 in self.region[2:]):
            raise OptionError("a region needs X and Y of at least 0, and W and H of at least 1")


def parse_region(text: str) -> Box:
    """The box that "X,Y,W,H" names."""
    try:
        x, y, width, height = (round(float(number)) for number in text.split(","))
    except (ValueError, OverflowError):
        raise OptionError(f"a region is four numbers, X,Y,W,H in pixels, not {text!r}") from None
    return x, y, width, height
