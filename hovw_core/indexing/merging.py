"""Adding other indexes' marks to an index."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..channels.registry import channels_for
from ..channels.vectors import PREFIX
from ..errors import HovwError, OptionError
from ..index.database import State
from ..index.entries import to_record
from ..index.lifecycle import create_if_missing, updating
from ..index.reader import Reader
from ..index.snapshot import Snapshot, in_batches
from ..index.writer import Writer
from ..runtime.batch import Batch
from .changes import learn_if_due
from .describer import unlearned
from .ingest import Ingest


def merge(folder: Path, shards: list[Path], batch: Batch, wait: float = 0) -> Counter[str]:
    """Add other indexes' marks. A missing index is made with the first shard's settings."""
    for snapshot in _snapshots(shards):
        if not snapshot.state.complete:
            raise HovwError(f"{snapshot.folder}: its build did not finish; run it again first")
        if folder.exists() and folder.samefile(snapshot.folder):
            raise OptionError(f"{folder}: an index cannot be merged into itself")
    with Reader(shards[0]) as index, index.snapshot(searchable=False) as first:
        shared_model = None if first.preset.learns_words else first.state.model
        blobs = {"model": first.blob("model")} if shared_model else {}
        channels = channels_for(first.preset, first.settings)
        state = State(first.preset.name, first.settings, shared_model, channels=channels)
        create_if_missing(folder, state, blobs, wait)
    with updating(folder, wait) as writer:
        for snapshot in _snapshots(shards):
            _require_alike(writer.state, snapshot)
        for snapshot in _snapshots(shards):
            _take_channels(writer, snapshot)
        ingest = Ingest(writer, batch)
        for snapshot in _snapshots(shards):
            _copy_marks(snapshot, ingest)
        learn_if_due(writer)
        writer.state.complete = True
    return writer.counts


def _snapshots(folders: list[Path]) -> Iterator[Snapshot]:
    for folder in folders:
        with Reader(folder) as index, index.snapshot(searchable=False) as snapshot:
            yield snapshot


def _require_alike(state: State, shard: Snapshot) -> None:
    pairs = {
        "another preset": (state.preset, shard.preset.name),
        "another model": (
            state.model,
            state.model if shard.preset.learns_words else shard.state.model,
        ),
        "other settings": [
            {**each, "thumbnails": None} for each in (state.settings, shard.settings)
        ],
    }
    for what, (ours, theirs) in pairs.items():
        if ours != theirs and shard.count:
            raise HovwError(
                f"{shard.folder}: built with {what}; "
                "build all shards with the same options and release"
            )


def _take_channels(writer: Writer, shard: Snapshot) -> None:
    """A channel is only as new as its oldest descriptors, so an upgrade will see to the shard's."""
    ours, theirs = writer.state.channels, shard.state.channels
    for name in (ours | theirs) if shard.count else ():
        if name not in ours:
            writer.add_channel(name, int(name.startswith(PREFIX)))
        elif not name.startswith(PREFIX) and theirs.get(name, 0) < ours[name]:
            ours[name], writer.state.upgraded_key = theirs.get(name, 0), 0


def _copy_marks(shard: Snapshot, ingest: Ingest) -> None:
    writer = ingest.writer
    for name, message in shard.failures():
        writer.note_failure(name, message)
    for keys in in_batches(shard.keys()):
        for entry in shard.entries(keys, writer.state.settings["thumbnails"]):
            if shard.preset.learns_words:  # each shard has learned its own
                record = unlearned(to_record(entry, shard.preset, shard.channels))
                entry = ingest.describer.entry(record)
            if error := ingest.store(entry):
                ingest.fail(entry.id, str(shard.folder), error)
        writer.commit_when_due()
