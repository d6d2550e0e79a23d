"""The stages in order: the one place that chains them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .channels.registry import observe
from .channels.shape.model import Model
from .channels.shape.stage import assign_words, can_sign, sign
from .codebook.codebook import Codebook, check_codebook
from .errors import OptionError
from .features.stage import extract_features
from .imaging.params import BinarizeParams
from .inputs.images import ImageSource
from .params import ShapeParams
from .records.schema import SOURCE_STAGE, STAGES, Record, check_record, require_stage
from .shapes.layer import Layers
from .shapes.stage import extract_shapes
from .trees.clusters import Clusters, assign_cluster
from .trees.stage import build_tree


@dataclass(frozen=True)
class Settings:
    """What the stages need. The preset in `binarize` is for images; a record names its own."""

    binarize: BinarizeParams = field(default_factory=BinarizeParams)
    shapes: ShapeParams = field(default_factory=ShapeParams)
    model: Model | Codebook | None = None
    clusters: Clusters | None = None
    signature_only: bool = False  # an index keeps no other field of the later stages


def advance(item: ImageSource | Record, until: str, settings: Settings) -> Record:
    """Run whichever stages remain, up to and including `until`.

    A record that is already further comes back as it is, if its words are those of the model.
    """
    *_, record = stage_by_stage(item, until, settings)
    return record


def stage_by_stage(item: ImageSource | Record, until: str, settings: Settings) -> Iterator[Record]:
    """`advance`, giving the record at the start and after each stage. Only the last is for use."""
    if until not in STAGES:
        raise OptionError(f"unknown stage {until!r}; use one of {', '.join(STAGES)}")
    if isinstance(item, dict):
        check_record(item)
        if item.get("stage") == SOURCE_STAGE:
            item = ImageSource.from_record(item)
    if isinstance(item, dict):
        record = item
    else:
        from .imaging.stage import binarize  # late, as work on records needs no decoder

        record = binarize(item, settings.binarize, observe, encoded=until == "binarize")
    if "stage" not in record:  # a mark with no picture
        yield record
        return
    require_stage(record, "binarize")
    reached, wanted = STAGES.index(record["stage"]), STAGES.index(until)
    if settings.model is not None and min(reached, wanted) >= STAGES.index("words"):
        check_codebook(record.get("codebook"), settings.model.hash)
    yield record
    known: Layers = {}
    for stage in STAGES[reached + 1 : wanted + 1]:
        if settings.signature_only and known and can_sign(settings.model, record):
            yield sign(record, settings.model, known)
            return
        record = _run(stage, record, settings, known)
        yield record


def _run(stage: str, record: Record, settings: Settings, known: Layers) -> Record:
    match stage:
        case "shapes":
            return extract_shapes(record, settings.shapes, known=known)
        case "features":
            return extract_features(record, known=known)
        case "words":
            return assign_words(record, settings.model, known=known)
        case "tree":
            return build_tree(record)
    if settings.clusters is None:
        raise OptionError("the cluster stage needs a model from hovw-cluster --fit")
    return assign_cluster(record, settings.clusters)
