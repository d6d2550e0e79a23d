"""What every channel in the registry must do."""

import pickle

import numpy as np
import orjson
import pytest
from PIL import Image, ImageOps

from hovw_core import describe
from hovw_core.channels.deep import dinov2, siglip
from hovw_core.channels.protocol import Aim, Setup
from hovw_core.channels.registry import BUILT_IN
from hovw_core.channels.shape.model import builtin_model
from hovw_core.channels.vectors import OwnVectors
from hovw_core.codebook.stage import learn_codebook
from hovw_core.index.segments import scores_of
from hovw_core.pipeline import Settings, advance
from hovw_core.presets import DEFAULT, PAPER
from hovw_core.records.jsonl import dumps

INKS = {"fox": "#c02010", "owl": "#1040c0", "key": "#10a030", "anchor": "#000", "leaf": "#e0a000"}
SETTINGS = {"deep": "stand-in", "siglip": "stand-in"}


def pixels(view):
    """Stands in for a network."""
    return np.resize(view[::4, ::4].ravel()[::3], 768) - np.float32(view.mean())


@pytest.fixture(params=[*BUILT_IN, OwnVectors], ids=lambda kind: kind.__name__)
def kind(request, monkeypatch):
    monkeypatch.setattr(dinov2, "features", lambda source, view: pixels(view))
    monkeypatch.setattr(siglip, "vision", lambda source: None)
    monkeypatch.setattr(siglip, "outputs", lambda network, view: np.array([pixels(view)] * 2))
    return request.param


@pytest.fixture
def channel(kind):
    name = getattr(kind, "name", "vector:mine")
    return kind(Setup(name, kind.version, SETTINGS, builtin_model()))


@pytest.fixture
def records(kind, marks):
    """Five unlike marks that have something for every channel."""
    preset = DEFAULT if kind.belongs(DEFAULT, SETTINGS) else PAPER
    found = []
    for number, (name, ink) in enumerate(INKS.items()):
        grey = Image.open(marks / f"{name}-original.png").convert("L")
        record = describe(ImageOps.colorize(grey, ink, "white"), "features", preset=preset.name)
        own = {"meta": {"wording": name * 2}, "vectors": {"mine": np.eye(5)[number].tolist()}}
        found.append(record | own)
    model = learn_codebook(found) if preset.learns_words else None
    return [advance(record, "tree", Settings(model=model)) for record in found]


def test_a_mark_is_described_alike_in_any_batch_and_process(channel, records):
    together = channel.describe(records)
    assert all(isinstance(descriptor, bytes) for descriptor in together)
    in_a_worker = pickle.loads(pickle.dumps(channel))
    piped = [orjson.loads(dumps(record)) for record in records]
    assert [in_a_worker.describe([record])[0] for record in piped] == together


def test_a_mark_may_lack_the_channel(channel, records):
    bare = {"id": "bare", "meta": {"owner": "Example Owner"}}
    assert channel.describe([bare, records[0], bare]) == [
        None,
        *channel.describe(records[:1]),
        None,
    ]
    assert channel.describe([]) == []


def test_exported_fields_give_the_descriptor_back(channel, records):
    for record, descriptor in zip(records, channel.describe(records), strict=True):
        fields = orjson.loads(dumps(channel.fields(descriptor)))
        assert fields.keys() <= {"stage", "vectors", *channel.record_fields}
        assert channel.describe([{"id": "x", "meta": record["meta"], **fields}]) == [descriptor]


def test_a_copy_is_at_0_and_nothing_depends_on_the_other_marks(channel, records):
    descriptors, everyone = channel.describe(records), np.arange(len(records))
    for number, query in enumerate(descriptors):
        comparison = channel.compare(query, channel.read(descriptors), Aim())
        distances = comparison.distances(everyone)
        assert comparison.estimates.shape == distances.shape
        assert distances[number] == pytest.approx(0, abs=1e-5)
        assert (np.delete(distances, number) > 0.05).all()
        alone = [channel.compare(query, channel.read([mark]), Aim()) for mark in descriptors]
        assert [each.distances(everyone[:1])[0] for each in alone] == pytest.approx(
            distances, abs=1e-5
        )
        assert comparison.distances(everyone[::-2]) == pytest.approx(distances[::-2])


def test_every_hit_has_a_reason_under_every_aspect(channel, records):
    descriptors = channel.describe(records)
    for aspect in (None, *channel.aspects):
        comparison = channel.compare(descriptors[0], channel.read(descriptors), Aim(aspect=aspect))
        reasons = comparison.explain(np.array([3, 0]))
        assert len(reasons) == 2 and all(reasons)


def test_a_mark_leads_every_lane_for_itself(channel, records):
    descriptors = channel.describe(records)
    lanes = channel.keys(descriptors)
    for rows, owners in lanes.values():
        assert set(owners.tolist()) == set(range(len(records))) and len(rows) == len(owners)
        if rows.dtype == np.float32:
            lengths, firsts = np.linalg.norm(rows, axis=1), np.unique(owners, return_index=True)[1]
            assert np.allclose(lengths[firsts], 1, atol=1e-4) and lengths.max() < 1.0001
        assert rows.dtype in (np.uint8, np.float32)
    for number, query in enumerate(descriptors):
        probes = channel.probes(query, 10, Aim())
        assert {probe.lane for probe in probes} == lanes.keys()
        for lane, depth, wanted in probes:
            rows, owners = lanes[lane]
            assert depth >= 10 and owners[scores_of(wanted, rows)[0].argmax()] == number


def test_names_are_not_shared():
    for setting in SETTINGS:
        kinds = (k for k in BUILT_IN if any(k.belongs(p, {setting: ""}) for p in (DEFAULT, PAPER)))
        names = [name for kind in kinds for name in (kind.name, *kind.aspects)]
        assert len(names) == len(set(names))
