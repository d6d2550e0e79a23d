"""Running the remaining stages on a mark or a query, with an index's own preset and model."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..errors import BadImageError, BadRecordError
from ..imaging.params import BinarizeParams, Box
from ..index.entries import VECTORS_ONLY, Entry, make_entry
from ..index.snapshot import Snapshot
from ..inputs.images import ImageSource
from ..inputs.sources import Item, apply
from ..pipeline import Settings, advance, stage_by_stage
from ..records.schema import Record
from ..records.staging import at_stage
from ..runtime.threads import one_blas_thread
from ..trees.clusters import Clusters, assign_cluster

if TYPE_CHECKING:
    from ..channels.deep.dinov2 import Prepared


def unlearned(record: Record) -> Record:
    """A paper-preset record as it was before any codebook saw it."""
    return at_stage(record, "features", {})


@dataclass(frozen=True)
class Describer:
    """Picklable, so that workers need not see the index."""

    preset: str
    settings: dict[str, Any]
    model: Any
    relearned: list[str]
    clusters: Clusters | None = None

    @classmethod
    def for_queries(cls, snapshot: Snapshot) -> "Describer":
        return cls(snapshot.preset, snapshot.settings, snapshot.model, snapshot.state.relearned)

    @classmethod
    def for_marks(cls, snapshot: Snapshot) -> "Describer":
        describer = cls.for_queries(snapshot)
        if snapshot.preset == "paper" and snapshot.learned:
            return replace(describer, clusters=Clusters.from_bytes(snapshot.blob("clusters")))
        return describer

    @one_blas_thread()
    def describe(
        self, item: ImageSource | Record, thumbnail: bool, region: Box | None = None
    ) -> Record:
        """The record that rankers take; at the features stage while there is no codebook."""
        if self.preset == VECTORS_ONLY:
            if isinstance(item, ImageSource):
                raise BadImageError("this index holds only vectors; give records that have them")
            if not item.get("vectors"):
                raise BadRecordError('no field "vectors", and this index holds nothing else')
            return item
        if not isinstance(item, ImageSource):
            item = self._accepted(item)
        record = advance(item, self._last_stage, self._settings(thumbnail, region))
        if self.clusters is not None:
            return assign_cluster(record, self.clusters)
        return record

    @one_blas_thread()
    def prepare(self, item: ImageSource | Record) -> Entry:
        """All the work on a new mark that can be done outside the writer."""
        return self.finish(self.describe(item, self.settings["thumbnails"]))

    def prepare_in_steps(self, item: Item) -> Generator[None, None, Entry]:
        """`prepare` for an input, pausing after each stage of an image."""
        if not isinstance(item, ImageSource) or self.preset != "default":
            return apply(self.prepare, item)
        settings = self._settings(self.settings["thumbnails"])
        for record in stage_by_stage(item, self._last_stage, settings):  # noqa: B007
            yield
        return self.finish(record)

    def prepare_for_network(self, item: ImageSource | Record) -> "Prepared":
        from ..channels.deep.dinov2 import prepared

        return prepared(self.describe(item, self.settings["thumbnails"]))

    def with_deep_vectors(self, record: Record) -> Record:
        """A query as the index's deep channel needs it, if it has one."""
        if "deep" not in self.settings:
            return record
        from ..channels.deep.dinov2 import embed, prepared

        return embed([prepared(record)], self.settings["deep"])[0]

    def finish(self, record: Record) -> Entry:
        entry = make_entry(record, self.preset)
        return entry if self.settings["thumbnails"] else entry._replace(thumbnail=None)

    @property
    def _last_stage(self) -> str:
        if self.preset == "default":
            return "words"  # the signature has its own tree
        return "tree" if self.model else "features"

    def _settings(self, thumbnail: bool, region: Box | None = None) -> Settings:
        binarize = BinarizeParams(self.preset, thumbnails=thumbnail, region=region)
        return Settings(binarize=binarize, model=self.model)

    def _accepted(self, record: Record) -> Record:
        preset = record.get("preset")
        if preset != self.preset:
            found = f"has the {preset} preset" if preset else "has only vectors"
            raise BadRecordError(
                f"the record {found} and the index has the {self.preset} preset; "
                f"run hovw-binarize --preset {self.preset}, or give the image"
            )
        return unlearned(record) if record.get("codebook") in self.relearned else record
