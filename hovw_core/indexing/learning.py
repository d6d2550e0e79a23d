"""The paper preset learns its codebook and its clusters from the collection, as published."""

from collections.abc import Iterator

from ..codebook.stage import learn_codebook
from ..index.snapshot import in_batches
from ..index.writer import Writer
from ..records.schema import Record
from ..trees.clusters import learn_clusters
from .describer import Describer, unlearned


def learn(writer: Writer) -> None:
    """Bring the stored marks to the cluster stage, within the writer's open transaction."""
    view, state = writer.view(), writer.state

    def stored() -> Iterator[Record]:
        for keys in in_batches(view.keys()):
            yield from (record for record in view.records(keys) if "stage" in record)

    def advance_all() -> None:
        describer = Describer.for_marks(writer.view())
        for record in stored():
            if record.get("codebook") not in (None, state.model):
                state.relearned = sorted({*state.relearned, record["codebook"]})
                record = unlearned(record)
            if mark := writer.find(record["id"]):
                writer.set_pages(mark, describer.entry(record).pages)

    if state.model is None:
        size = {"k": state.settings["words"]} if "words" in state.settings else {}
        codebook = learn_codebook(stored(), **size)
        writer.set_blob("model", codebook.to_bytes())
        state.model = codebook.hash
    advance_all()
    clusters = learn_clusters(stored(), state.settings.get("bandwidth"))
    writer.set_blob("clusters", clusters.to_bytes())
    advance_all()
