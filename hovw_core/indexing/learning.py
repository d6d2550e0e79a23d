"""The paper preset learns its codebook and its clusters from the collection, as published."""

from collections.abc import Iterator

from ..codebook.stage import learn_codebook
from ..index.entries import make_entry
from ..index.snapshot import in_batches
from ..index.writer import Writer
from ..records.schema import Record
from ..trees.clusters import learn_clusters
from .describer import Describer, unlearned


def learn(writer: Writer) -> None:
    """Bring the stored marks to the cluster stage, within the writer's open transaction."""
    view, state = writer.view(), writer.state

    def stored() -> Iterator[tuple[int, Record]]:
        for keys in in_batches(view.keys()):
            yield from zip(keys.tolist(), view.records(keys), strict=True)

    def advance_all(describer: Describer) -> None:
        for key, record in stored():
            if record.get("codebook") not in (None, state.model):
                state.relearned = sorted({*state.relearned, record["codebook"]})
                record = unlearned(record)
            writer.set_signature(key, make_entry(describer.describe(record, False), "paper"))

    if state.model is None:
        size = {"k": state.settings["words"]} if "words" in state.settings else {}
        codebook = learn_codebook((record for _, record in stored()), **size)
        writer.set_blob("model", codebook.to_bytes())
        state.model = codebook.hash
    advance_all(Describer.for_marks(writer.view()))
    clusters = learn_clusters((record for _, record in stored()), state.settings.get("bandwidth"))
    writer.set_blob("clusters", clusters.to_bytes())
    advance_all(Describer.for_marks(writer.view()))
