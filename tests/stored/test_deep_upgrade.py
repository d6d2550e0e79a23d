"""Indexes and records with the vectors of DINOv2."""

import numpy as np
import pytest
from test_format1 import lines

from hovw_core import Index

DINOV2 = "facebook/dinov2-small"


def test_dinov2_gives_the_vectors_that_it_gave(released, invoke, dinov2_files):
    made = lines(invoke("hovw-embed", "--deep-model", DINOV2, "default-tree.jsonl").stdout)
    stored = lines((released / "deep.jsonl").read_text())
    for new, old in zip(made, stored, strict=True):
        assert np.array(new["vectors"]["deep"]) == pytest.approx(
            np.array(old["vectors"]["deep"]), abs=2e-3
        )
    (hit,) = lines(invoke("hovw-search", "deep.idx", "marks/fox-badge.png", "-k1").stdout)
    assert hit["id"] == hit["query"] and hit["scores"]["vector:deep"] < 0.01


def test_an_upgrade_to_siglip_keeps_the_earlier_vectors(released, siglip_files):
    with Index("deep.idx") as index:
        before = {record["id"]: record["vectors"]["deep"] for record in index.export()}
        index.remove(*list(before)[3:])
        assert index.upgrade(deep=True) == {"from their files": 3}
        index.check()
        for record in index.export():
            assert np.array_equal(record["vectors"]["earlier-deep"], before[record["id"]])
            (hit,) = index.search(record["id"], k=1)
            assert (hit["id"], hit["scores"]["deep"]) == (record["id"], 0)
        assert index.upgrade(deep=True) == {}
