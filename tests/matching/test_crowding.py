"""A crowd of like names does not hide a like device, nor the other way round."""

import figures
import numpy as np
import pytest

from hovw_core import Index, describe
from hovw_core.search.crowding import uncrowded
from hovw_core.search.finder import Scored


def places(look, name):
    look, name = np.float32(look), np.float32(name)
    distances = np.minimum(look, name)
    assert (np.diff(distances) >= 0).all()
    found = uncrowded(
        Scored(np.arange(len(look)), distances, None, np.array([look, name])), distances
    )
    assert (np.diff(found.distances) >= 0).all()
    return np.argsort(found.keys).tolist(), found.distances


CROWD, NONE = np.linspace(0.35, 0.45, 20).tolist(), [1] * 20


def test_the_best_three_on_the_other_ground_reach_the_first_ten():
    few, none = [0.5, 0.51, 0.52, 0.53], [1] * 4
    assert places(NONE + few, CROWD + none)[0][20:] == [3, 6, 9, 23]
    assert places(CROWD + none, NONE + few)[0][20:] == [3, 6, 9, 23]


def test_a_remote_mark_gets_no_place_and_none_is_moved_among_near_copies():
    assert places([*NONE, 0.75], [*CROWD, 1])[0][20] == 20
    order, distances = places([*NONE, 0.6], [0.05] * 20 + [1])
    assert order[20] == 20 and distances[20] == pytest.approx(0.3)


def test_relatives_do_not_push_the_best_six_out_of_the_first_ten():
    direct = np.linspace(0.4, 0.99, 30, dtype=np.float32)
    moved = np.where(np.arange(30) < 10, direct, 0.39 + np.arange(30) / 900)
    first = uncrowded(Scored(np.arange(30), direct), moved).keys[:10]
    assert first.tolist() == [0, 10, 11, 12, 13, 1, 2, 3, 4, 5]
    grounds = np.float32([np.where(np.arange(30) > 26, 0.6, 1), direct])
    assert set(uncrowded(Scored(np.arange(30), direct, None, grounds), moved).keys[:10]) > {
        *range(6)
    }


@pytest.mark.parametrize("options", [{}, {"exhaustive": True}, {"where": "status=live"}])
def test_a_like_device_is_shown_among_many_like_names(tmp_path, options):
    live = {"status": "live"}
    names = [
        {"id": name, "meta": live | {"wording": name}}
        for name in (f"Velmora{one}{two}" for one in "bcdfgklmnprst" for two in "aeiouyhjqvwxz")
    ]
    device = describe(figures.in_ring(figures.outlined(figures.turned(figures.flag(), 100))))
    with Index.build(tmp_path / "index", [*names, device | {"id": "flag", "meta": live}]) as index:
        usual, direct = (
            index.search(figures.flag(), wording="Velmora", k=10, direct=each, **options)
            for each in (False, True)
        )
    assert "flag" not in [hit["id"] for hit in direct]
    assert (usual[3]["id"], usual[3]["by"]) == ("flag", ["shape"])
    assert usual[3]["chance"] > usual[4]["chance"]
