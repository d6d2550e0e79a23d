"""What the first release stored still opens, whole. make_samples.py froze it and its answers."""

import json
from pathlib import Path

import pytest

INDEXES = ("default", "own-model", "paper", "deep", "vectors", "mixed")
STAGES = ("binarize", "shapes", "features", "words", "tree")
PORTFOLIO = ("marks/owl-original.png", "marks/key-original.png")


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def answer(name):
    return lines(Path(f"answers/{name}.jsonl").read_text())


def assert_same_hits(found, expected):
    assert [(hit["query"], hit["id"]) for hit in found] == [(h["query"], h["id"]) for h in expected]
    distances = [hit["distance"] for hit in expected]
    assert [hit["distance"] for hit in found] == pytest.approx(distances, abs=2e-3)


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_opens_whole(released, invoke, name):
    index = f"{name}.idx"
    (info,), (before,) = lines(invoke("hovw-index", "info", index).stdout), answer(f"{name}-info")
    kept = ("marks", "failures", "preset", "model", "settings", "fields", "vectors", "last_key")
    assert [info[field] for field in kept] == [before[field] for field in kept]
    assert lines(invoke("hovw-index", "check", index).stdout)[0]["marks"] == before["marks"]
    assert lines(invoke("hovw-index", "export", index).stdout) == answer(f"{name}-export")
    hits = lines(invoke("hovw-search", index, "--all-ids", "-k", 5).stdout)
    assert_same_hits(hits, answer(f"{name}-hits"))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_records_of_every_stage_are_indexed_and_found(released, invoke, preset):
    for stage in STAGES:
        invoke("hovw-index", "build", f"{stage}.idx", f"{preset}-{stage}.jsonl")
        hits = lines(invoke("hovw-search", f"{stage}.idx", f"{preset}-{stage}.jsonl", "-k1").stdout)
        assert [hit["id"] for hit in hits] == [hit["query"] for hit in hits]
        assert len(hits) == 18


@pytest.mark.parametrize("name", ["default", "deep", "mixed", "vectors"])
def test_exported_records_are_indexed_and_found(released, invoke, name):
    records = f"answers/{name}-export.jsonl"
    invoke("hovw-index", "build", "again.idx", records)
    hits = lines(invoke("hovw-search", "again.idx", records, "-k1").stdout)
    assert [hit["id"] for hit in hits] == [record["id"] for record in answer(f"{name}-export")]


def test_models_give_the_words_and_clusters_that_they_gave(released, invoke):
    words = lines(invoke("hovw-words", "--model", "paper.model", "paper-features.jsonl").stdout)
    expected = lines(Path("paper-words.jsonl").read_text())
    assert [record["words"] for record in words] == [record["words"] for record in expected]
    found = lines(invoke("hovw-cluster", "--model", "clusters.model", "paper-tree.jsonl").stdout)
    assert found == lines(Path("paper-cluster.jsonl").read_text())
    own = lines(invoke("hovw-words", "--model", "default.model", "default-features.jsonl").stdout)
    assert {record["codebook"] for record in own} == {answer("own-model-info")[0]["model"]}


def test_trees_are_as_far_apart_as_they_were(released, invoke):
    found = lines(invoke("hovw-ted", "paper-tree.jsonl").stdout)
    for row, expected in zip(found, answer("ted"), strict=True):
        assert row["distances"] == pytest.approx(expected["distances"])


def test_votes_are_all_there(released, invoke):
    assert lines(invoke("hovw-judge", "status", "votes.db").stdout) == answer("votes")


def test_a_watch_goes_on_from_its_place(released, invoke):
    watch = "hovw-watch", "default.idx", *PORTFOLIO, "--state", "default.watch"
    alerts = lines(invoke(*watch, "--max-chance", 0.001, status=3).stdout)
    assert_same_hits(alerts, answer("alerts"))
    assert not invoke(*watch, "--max-chance", 0.001).stdout
    watch = "hovw-watch", "vectors.idx", "--id", PORTFOLIO[0], "--state", "vectors.watch"
    assert not invoke(*watch, "--max-distance", 0.5).stdout
