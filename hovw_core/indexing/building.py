"""Making an index anew."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..channels.registry import channels_for
from ..errors import BadRecordError, OptionError
from ..index.database import State
from ..index.lifecycle import building
from ..index.snapshot import load_model
from ..inputs.sources import Item, Line
from ..presets import DEFAULT, PRESETS, VECTORS, Preset
from ..runtime.batch import Batch
from .changes import learn_if_due
from .ingest import Ingest
from .options import BuildOptions
from .rebuilding import predecessor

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
        learn_if_due(writer)
        known = {*writer.state.dimensions, *(each.vector for each in view.channels.values())}
        for name in options.vectors.keys() - known:
            log.warning('no record has a vector named "%s"', name)
    return writer.counts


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
