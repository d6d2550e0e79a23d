import json

import pytest


@pytest.fixture(scope="module")
def search(invoke, staged, tmp_path_factory):
    index = tmp_path_factory.mktemp("paper") / "index"
    features = staged / "features.jsonl"
    invoke("hovw-index", "build", index, "--preset", "paper", features, "-j", 1)

    def hits(*options, status=0):
        result = invoke("hovw-search", index, features, "-j", 1, *options, status=status)
        found = {}
        for hit in map(json.loads, result.stdout.splitlines()):
            found.setdefault(hit["query"], []).append(hit)
        return found if status == 0 else result.stderr

    hits.export = invoke("hovw-index", "export", index).stdout_bytes
    return hits


def test_exhaustive_hits_are_the_rows_of_the_matrix(invoke, search):
    found = search("-k", "all", "--exhaustive")
    rows = list(map(json.loads, invoke("hovw-ted", input=search.export).stdout.splitlines()))
    assert len(rows) == len(found) > 0
    for row in rows:
        distances = [hit["distance"] for hit in found[row["id"]]]
        assert distances == pytest.approx(sorted(row["distances"]), abs=1e-5)


def test_the_query_s_cluster_comes_first_and_others_only_fill_up(search):
    everything, found = search("-k", "all"), search("-k", 4)
    filled_up = 0
    for query, hits in found.items():
        assert len(hits) == 4
        assert (hits[0]["id"], hits[0]["distance"]) == (query, 0)
        own = [hit["id"] for hit in everything[query] if hit["cluster"] == hits[0]["cluster"]]
        if len(own) >= 4:
            assert [hit["id"] for hit in hits] == own[:4]
        else:
            filled_up += 1
    assert 0 < filled_up < len(found)


def test_options_of_the_default_preset_are_refused(search):
    assert "default preset" in search("--expand", status=2)
