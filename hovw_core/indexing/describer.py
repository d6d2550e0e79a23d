"""From an input to its entry: the remaining stages, and then every channel of an index."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..channels.protocol import Setup
from ..channels.vectors import PREFIX, OwnVectors
from ..errors import BadImageError, BadRecordError
from ..imaging.params import BinarizeParams, Box
from ..index.entries import Channels, Entry, Meta, to_page
from ..index.snapshot import Snapshot
from ..inputs.images import ImageSource
from ..inputs.sources import Item, blaming, load
from ..pipeline import Settings, stage_by_stage
from ..presets import Preset
from ..records.schema import Record
from ..records.staging import at_stage, each_page
from ..runtime.threads import one_blas_thread
from ..runtime.worker import Failure, Together, attempt, in_lockstep
from ..trees.clusters import Clusters

log = logging.getLogger("hovw")


@each_page
def unlearned(record: Record) -> Record:
    """A paper-preset record as it was before any codebook saw it."""
    return at_stage(record, "features", {})


@dataclass(frozen=True)
class Describer:
    """Picklable, so that workers need not see the index."""

    preset: Preset
    channels: Channels
    model: Any
    relearned: Sequence[str] = ()
    clusters: Clusters | None = None
    pictures: bool = True  # whether entries keep them
    region: Box | None = None
    left_out: Collection[str] = ()  # channels whose descriptors are not needed

    @classmethod
    def for_queries(cls, snapshot: Snapshot) -> "Describer":
        return cls(snapshot.preset, snapshot.channels, snapshot.model, snapshot.state.relearned)

    @classmethod
    def for_marks(cls, snapshot: Snapshot) -> "Describer":
        describer = replace(cls.for_queries(snapshot), pictures=snapshot.settings["thumbnails"])
        if snapshot.preset.learns_words and snapshot.learned:
            return replace(describer, clusters=Clusters.from_bytes(snapshot.blob("clusters")))
        return describer

    @one_blas_thread()
    def entry(self, item: ImageSource | Record) -> Entry:
        """Under the paper preset it stays at the features stage while there is no codebook."""
        *_, record = self._stages(item)
        return self._entries([record])[0]

    @property
    def in_batches(self) -> Together:
        """`entry`, for inputs in workers."""
        return Together(self._many)

    def prepare(self) -> None:
        for channel in self._describing.values():
            channel.prepare()

    @property
    def _describing(self) -> Channels:
        return {name: each for name, each in self.channels.items() if name not in self.left_out}

    def with_meta(self, entry: Entry, meta: Meta | None) -> Entry:
        """The entry under other metadata, which some channels describe."""
        pages = list(entry.pages)
        for name, channel in self.channels.items():
            for number, page in enumerate(pages if channel.meta_fields else ()):
                others = dict(page.descriptors)
                fields = channel.fields(others.pop(name)) if name in others else {}
                (found,) = channel.describe([fields | {"id": entry.id, "meta": meta or {}}])
                pages[number] = page._replace(descriptors=others | ({name: found} if found else {}))
        return Entry(entry.id, meta, tuple(pages))

    @one_blas_thread()
    def _many(self, items: Sequence[Item]) -> list[Entry | Failure]:
        outcomes = in_lockstep([self._stages_of_input(item) for item in items])
        records = [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
        try:
            entries: Iterator[Any] = iter(self._entries(records))
        except (BadRecordError, LookupError, TypeError, ValueError):  # find out whose fault it is
            alone = partial(blaming, lambda record: self._entries([record])[0])
            entries = (attempt(alone, record) for record in records)
        return [outcome if isinstance(outcome, Failure) else next(entries) for outcome in outcomes]

    def _stages_of_input(self, item: Item) -> Iterator[Record]:
        given = load(item)
        if isinstance(given, ImageSource):
            yield from self._stages(given)
        else:
            yield blaming(lambda record: [*self._stages(record)][-1], given)

    def _stages(self, item: ImageSource | Record) -> Iterator[Record]:
        if not self.preset.channel:
            if isinstance(item, ImageSource):
                raise BadImageError("this index holds only vectors; give records that have them")
            if not item.get("vectors"):
                raise BadRecordError('no field "vectors", and this index holds nothing else')
            return iter([item])
        if isinstance(item, dict) and "stage" in item:
            item = self._accepted(item)
        pictures = self.pictures or any(each.sees_picture for each in self._describing.values())
        binarize = BinarizeParams(self.preset.name, thumbnails=pictures, region=self.region)
        settings = Settings(binarize, model=self.model, clusters=self.clusters, signature_only=True)
        for channel in self.channels.values():
            settings = replace(settings, **older) if (older := channel.staging()) else settings
        return stage_by_stage(item, self._last_stage, settings)

    @property
    def _last_stage(self) -> str:
        if not self.preset.learns_words:
            return "words"  # the signature has its own tree
        return "cluster" if self.clusters else "tree" if self.model else "features"

    def _accepted(self, record: Record) -> Record:
        if record.get("preset", self.preset.name) != self.preset.name:
            raise BadRecordError(
                f"the record has the {record['preset']} preset and the index has the "
                f"{self.preset.name} preset; run hovw-binarize --preset {self.preset.name}, "
                "or give the image"
            )
        is_old = record["stage"] != "binarize" and not record.keys() & {"lettering", "palette"}
        if is_old and "wording" in self.channels:
            log.info("records of an earlier release have no lettering; run hovw-shapes anew for it")
        if record.get("codebook") in self.relearned:
            return unlearned(record)
        # Its cluster may be one of another model's.
        return _unclustered(record) if record["stage"] == "cluster" else record

    def _entries(self, records: Sequence[Record]) -> list[Entry]:
        pages = [
            [record, *(page | {"meta": record.get("meta")} for page in record.get("pages", ()))]
            for record in records
        ]
        flat = [page for own in pages for page in own]
        given = {name for page in flat for name in page.get("vectors") or ()}
        own = sorted(PREFIX + name for name in given - {c.vector for c in self.channels.values()})
        channels = {name: OwnVectors(Setup(name, 1, {}, None)) for name in own}
        described: list[dict[str, bytes]] = [{} for _ in flat]
        for name, channel in (channels | dict(self.channels)).items():
            if name in self.left_out:
                continue
            for descriptors, found in zip(described, channel.describe(flat), strict=True):
                if found is not None:
                    descriptors[name] = found
        made = (to_page(*each, self.channels) for each in zip(flat, described, strict=True))
        if not self.pictures:
            made = (page._replace(picture=None) for page in made)
        return [
            Entry(record["id"], record.get("meta"), tuple(next(made) for _ in own))
            for record, own in zip(records, pages, strict=True)
        ]


@each_page
def _unclustered(record: Record) -> Record:
    return at_stage(record, "tree", {})
