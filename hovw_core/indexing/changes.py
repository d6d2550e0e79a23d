"""The changes that a user can make to an index. Each gives the counts of what it did."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import BadRecordError, HovwError, OptionError
from ..index.database import State
from ..index.entries import VECTORS_ONLY, make_entry, to_record
from ..index.lifecycle import building, create_if_missing, updating
from ..index.reader import Reader
from ..index.snapshot import Snapshot, in_batches, load_model
from ..index.writer import Writer
from ..inputs.sources import Item, Line
from ..metadata.versions import laid_over
from ..records.schema import PRESETS
from ..runtime.batch import Batch
from .describer import Describer, unlearned
from .ingest import Ingest
from .options import BuildOptions

if TYPE_CHECKING:
    from ..metadata.joining import Metadata

log = logging.getLogger("hovw")


def build(
    folder: Path, items: Iterable[Item], options: BuildOptions, batch: Batch, wait: float = 0
) -> Counter[str]:
    """Make an index of exactly these inputs, going on from where an interrupted build stopped."""
    remaining = iter(items)
    first = list(islice(remaining, 1))
    state, blobs = _new_state(options.preset or _preset_of(first), options)
    with building(folder, state, blobs, wait) as writer:
        writer.clear_failures(name for name, _ in writer.view().failures())
        ingest = Ingest(writer, batch, from_scratch=True)
        ingest.run(chain(first, remaining))
        view = writer.view()
        for mark_id in view.ids(np.setdiff1d(view.keys(), np.fromiter(ingest.seen, np.int64))):
            writer.delete(mark_id)
        _learn_if_due(writer)
        for name in options.vectors.keys() - writer.state.dimensions.keys():
            log.warning('no record has a vector named "%s"', name)
    return writer.counts


def add(folder: Path, items: Iterable[Item], batch: Batch, wait: float = 0) -> Counter[str]:
    """Add new marks and replace changed ones. This also completes an interrupted first build."""
    with updating(folder, wait) as writer:
        Ingest(writer, batch).run(items)
        _learn_if_due(writer)
        writer.state.complete = True
    return writer.counts


def remove(
    folder: Path, ids: Iterable[str], where: tuple[str, ...], batch: Batch, wait: float = 0
) -> Counter[str]:
    """Remove the named marks, and those that meet all of `where`, in one transaction."""
    with updating(folder, wait) as writer:
        view = writer.view()
        selected = view.ids(view.keys(view.select(where))) if where else []
        for mark_id in dict.fromkeys(chain(selected, ids)):
            failed_once = writer.clear_failures([mark_id])
            if writer.delete(mark_id):
                writer.counts["removed"] += 1
            elif not failed_once:
                batch.report(mark_id, HovwError("no such id in the index"))
    return writer.counts


def update_metadata(
    folder: Path, table: "Metadata", replace_all: bool = False, wait: float = 0
) -> Counter[str]:
    """Lay the table's rows over their marks' metadata, or put them in its place."""
    with updating(folder, wait) as writer:
        view = writer.view()
        for keys in in_batches(view.keys()):
            for mark in view.marks(keys):
                bare = {**mark, "meta": None}
                joined = table.attach(bare)
                if joined is not bare and (stored := writer.find(mark["id"])):
                    meta = laid_over({} if replace_all else mark["meta"], joined["meta"])
                    writer.counts["updated" if writer.set_meta(stored, meta) else "unchanged"] += 1
    return writer.counts


def merge(folder: Path, shards: list[Path], batch: Batch, wait: float = 0) -> Counter[str]:
    """Add other indexes' marks. A missing index is made with the first shard's settings."""
    for snapshot in _snapshots(shards):
        if not snapshot.state.complete:
            raise HovwError(f"{snapshot.folder}: its build did not finish; run it again first")
        if folder.exists() and folder.samefile(snapshot.folder):
            raise OptionError(f"{folder}: an index cannot be merged into itself")
    with Reader(shards[0]) as index, index.snapshot(searchable=False) as first:
        shared_model = first.state.model if first.preset == "default" else None
        blobs = {"model": first.blob("model")} if shared_model else {}
        create_if_missing(folder, State(first.preset, first.settings, shared_model), blobs, wait)
    with updating(folder, wait) as writer:
        for snapshot in _snapshots(shards):
            _require_alike(writer.state, snapshot)
        ingest = Ingest(writer, batch)
        for snapshot in _snapshots(shards):
            _copy_marks(snapshot, ingest)
        _learn_if_due(writer)
        writer.state.complete = True
    return writer.counts


def _snapshots(folders: list[Path]) -> Iterator[Snapshot]:
    for folder in folders:
        with Reader(folder) as index, index.snapshot(searchable=False) as snapshot:
            yield snapshot


def _require_alike(state: State, shard: Snapshot) -> None:
    pairs = {
        "another preset": (state.preset, shard.preset),
        "another model": (
            state.model,
            shard.state.model if shard.preset == "default" else state.model,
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


def _copy_marks(shard: Snapshot, ingest: Ingest) -> None:
    writer = ingest.writer
    describer = Describer.for_marks(writer.view())
    for name, message in shard.failures():
        writer.note_failure(name, message)
    for keys in in_batches(shard.keys()):
        entries = shard.entries(keys, writer.state.settings["thumbnails"])
        if shard.preset == "paper":  # each shard has learned its own words
            records = (unlearned(to_record(entry, "paper")) for entry in entries)
            entries = [make_entry(describer.describe(record, False), "paper") for record in records]
        for entry in entries:
            if error := ingest.store(entry):
                ingest.fail(entry.id, str(shard.folder), error)
        writer.commit_when_due()


def _preset_of(items: list[Item]) -> str:
    if items and isinstance(items[0], Line):
        with suppress(BadRecordError):
            preset = items[0].record().get("preset")
            return str(preset) if preset in PRESETS else VECTORS_ONLY
    return "default"


def _new_state(preset: str, options: BuildOptions) -> tuple[State, dict[str, bytes]]:
    if preset != "paper" and (options.words or options.bandwidth):
        raise OptionError("--words and --bandwidth belong to --preset paper")
    if options.deep:
        from ..channels.deep.dinov2 import require_extra

        if preset != "default":
            raise OptionError("--deep belongs to the default preset")
        require_extra()
    state = State(preset, options.settings())
    if options.model is not None:
        from ..runtime.modelfile import read_model

        model = read_model(Path(options.model), lambda data: load_model(preset, data))
    elif preset == "default":
        from ..channels.shape.model import builtin_model

        model = builtin_model()
    else:
        return state, {}
    return replace(state, model=model.hash), {"model": model.to_bytes()}


def _learn_if_due(writer: Writer) -> None:
    if writer.state.count and not writer.view().learned:
        from .learning import learn

        writer.commit()
        learn(writer)
