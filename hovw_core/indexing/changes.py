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

from ..channels.registry import channels_for
from ..channels.vectors import PREFIX
from ..errors import BadRecordError, HovwError, OptionError
from ..index.database import State
from ..index.entries import to_record
from ..index.lifecycle import building, create_if_missing, updating
from ..index.reader import Reader
from ..index.snapshot import Snapshot, in_batches, load_model
from ..index.writer import Writer
from ..inputs.sources import Item, Line
from ..metadata.names import KEY_COLUMNS
from ..metadata.versions import laid_over
from ..presets import DEFAULT, PRESETS, VECTORS, Preset
from ..runtime.batch import Batch
from .describer import unlearned
from .ingest import Ingest
from .options import BuildOptions
from .rebuilding import predecessor

if TYPE_CHECKING:
    from ..metadata.joining import Metadata

log = logging.getLogger("hovw")


def build(
    folder: Path, items: Iterable[Item], options: BuildOptions, batch: Batch, wait: float = 0
) -> Counter[str]:
    """Make an index of exactly these inputs, going on from where an interrupted build stopped."""
    remaining = iter(items)
    first = list(islice(remaining, 1))
    state, blobs = _new_state(
        PRESETS[options.preset] if options.preset else _preset_of(first), options
    )
    with building(folder, state, blobs, wait) as writer:
        writer.clear_failures(name for name, _ in writer.view().failures())
        ingest = Ingest(writer, batch, from_scratch=True)
        with predecessor(writer, ingest) as old:
            ingest.run(chain(first, remaining), old.note_failure if old else None)
            writer.commit()
            view = writer.view()
            for mark_id in view.ids(np.setdiff1d(view.keys(), np.fromiter(ingest.seen, np.int64))):
                writer.delete(mark_id)
            if old:
                old.hand_over()
        _learn_if_due(writer)
        known = {*writer.state.dimensions, *(each.vector for each in view.channels.values())}
        for name in options.vectors.keys() - known:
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
        chosen = view.select(where)
        if chosen and chosen.notices and len(chosen) == view.count:
            raise OptionError("that would remove every mark, by a value that none of them has")
        selected = [] if chosen is None else view.ids(chosen.keys)
        spelled = (view.ids([key])[0] if (key := view.key_of(name)) else name for name in ids)
        for mark_id in dict.fromkeys(chain(selected, spelled)):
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
        view, ingest, amended = writer.view(), Ingest(writer, Batch()), {*writer.state.amended}
        for keys in in_batches(view.keys()):
            for mark in view.marks(keys):
                bare = {**mark, "meta": None}
                joined = table.attach(bare)
                if joined is not bare and (stored := writer.find(mark["id"])):
                    meta = laid_over({} if replace_all else mark["meta"], joined["meta"])
                    try:
                        ingest.set_meta(stored, meta)
                    except BadRecordError as error:
                        raise BadRecordError(f'{table.path}: id "{stored.id}": {error}') from None
                    amended |= joined["meta"].keys()
        writer.state.amended = sorted(amended.difference(KEY_COLUMNS))
    return writer.counts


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
        _learn_if_due(writer)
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


def _preset_of(items: list[Item]) -> Preset:
    if items and isinstance(items[0], Line):
        with suppress(BadRecordError):
            record = items[0].record()
            if "stage" in record:
                return PRESETS.get(str(record.get("preset")), DEFAULT)
            return VECTORS if "vectors" in record else DEFAULT
    return DEFAULT


def _new_state(preset: Preset, options: BuildOptions) -> tuple[State, dict[str, bytes]]:
    if not preset.learns_words and (options.words or options.bandwidth):
        raise OptionError("--words and --bandwidth belong to --preset paper")
    if options.deep and not preset.finds_parts:
        raise OptionError("--deep belongs to the default preset")
    settings = options.settings()
    state = State(preset.name, settings, channels=channels_for(preset, settings))
    if options.model is not None:
        from ..runtime.modelfile import read_model

        model = read_model(Path(options.model), lambda data: load_model(preset, data))
    elif preset.finds_parts:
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
