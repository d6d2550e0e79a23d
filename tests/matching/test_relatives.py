"""Marks that look like the best hits move up."""

import figures
import numpy as np
import pytest

from hovw_core import Index, describe
from hovw_core.search.relatives import moved


def test_a_mark_follows_a_trusted_example_and_stays_behind_it():
    direct, apart = np.array([0.9, 0.9, 0.9, 0.3]), np.array([[0.0, 0.8, np.nan, 0.0]])
    assert moved(direct, np.array([0.4]), apart) == pytest.approx([0.401, 0.64, 0.9, 0.3])
    assert moved(direct, np.array([0.85]), apart) == pytest.approx(direct)


@pytest.fixture(scope="module")
def index(tmp_path_factory, marks):
    folder = tmp_path_factory.mktemp("relatives") / "index"
    with Index.build(folder, marks, metadata=marks.parent / "marks.csv") as built:
        yield built


def by_id(hits, field):
    return {hit["id"]: hit[field] for hit in hits}


def test_relatives_move_up_but_keep_their_grades(index, marks):
    gains = []
    for query in marks.glob("*-redrawn.png"):
        usual, direct = (index.search(query, k=None, direct=each) for each in (False, True))
        for field in ("chance", "grade", "scores"):
            assert by_id(usual, field) == by_id(direct, field)
        gains += [hit["distance"] - by_id(usual, "distance")[hit["id"]] for hit in direct]
    assert min(gains) == 0 and max(gains) > 0.05


def test_a_filter_changes_no_distance_and_a_chance_limit_goes_by_the_direct_one(index, marks):
    query = marks / "bird-redrawn.png"
    usual, direct = (index.search(query, k=None, direct=each) for each in (False, True))
    assert by_id(usual, "distance") != by_id(direct, "distance")
    filtered = by_id(index.search(query, k=None, where="status=live"), "distance")
    assert filtered.items() < by_id(usual, "distance").items()
    limited = index.search(query, k=None, max_chance=0.1)
    assert [hit["id"] for hit in limited] == [h["id"] for h in direct if h["chance"] <= 0.1]


@pytest.mark.parametrize("like", [(), ("boot",)])
def test_a_hit_by_its_name_brings_no_look_alikes(tmp_path, figure_records, like):
    named = describe(figures.pieces()) | {"id": "named", "meta": {"wording": "Velmoras"}}
    alike = describe(figures.turned(figures.pieces(), 10)) | {"id": "alike"}
    with Index.build(tmp_path / "index", [named, alike, figure_records["boot"]]) as index:
        usual, direct = (
            by_id(index.search(figures.flag(), wording="Velmora", like=like, direct=d), "distance")
            for d in (False, True)
        )
    assert usual["named"] < 0.7 < direct["alike"]
    assert usual["alike"] == pytest.approx(direct["alike"], abs=1e-4)
