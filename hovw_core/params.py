"""Settings and limits of the stages after binarising. No numpy here: `--help` reads this."""

from dataclasses import dataclass

from .errors import BadRecordError, OptionError

MAX_SHAPES = 500  # in one picture, and so in one tree: the edit distance is quartic at worst
CODEBOOK_WORDS = 800  # the paper's choice for MPEG-7 CE-1
CODEBOOK_SAMPLE = 20_000  # marks that a codebook is learned from
CLUSTER_SAMPLE = 2_000  # trees that mean shift runs on
MAX_CLUSTER_SAMPLE = 8_000  # it holds four matrices of this many squared: 2 GB

DEEP_NETWORK = "google/siglip2-base-patch16-224"
DEEP_VECTOR = "deep"  # its name among a record's `vectors`
# Under which an index keeps where its network comes from.
SIGLIP_SETTING, DINOV2_SETTING = "siglip", "deep"


@dataclass(frozen=True)
class ShapeParams:
    """Which shapes of a picture are kept."""

    min_area: float = 0.0005  # a fraction of the area that the outermost objects enclose
    max_shapes: int = 128
    letters_as_devices: bool = False  # as in an index of the first release

    def __post_init__(self) -> None:
        if not 0 <= self.min_area < 1:
            raise OptionError("the smallest area is a fraction of the mark, from 0 to below 1")
        if not 1 <= self.max_shapes <= MAX_SHAPES:
            raise OptionError(f"the number of shapes kept must be 1 to {MAX_SHAPES}")


def check_shape_count(shapes: int) -> None:
    if shapes > MAX_SHAPES:
        raise BadRecordError(
            f"{shapes:,} shapes are over the limit of {MAX_SHAPES}; "
            "keep the largest, as hovw-shapes does"
        )
