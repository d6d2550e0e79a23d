import json

import numpy as np
import pytest
from PIL import Image

from hovw_core import BadImageError, Index, OptionError


@pytest.fixture
def circle(tmp_path):
    """Marks at every tenth degree of a circle, named by their angle."""

    def mark(degrees):
        angle = np.radians(degrees)
        return {"id": str(degrees), "vectors": {"v": [np.cos(angle), np.sin(angle)]}}

    with Index.build(tmp_path / "index", map(mark, range(-170, 180, 10))) as index:
        yield index


def angles(hits):
    return [int(hit["id"]) for hit in hits]


def test_liked_marks_draw_the_search_their_way(circle):
    assert sorted(angles(circle.search_id("0", k=5))) == [-20, -10, 0, 10, 20]
    assert sorted(angles(circle.search_id("0", k=5, like="40"))) == [0, 10, 20, 30, 40]


def test_an_unliked_mark_goes_and_takes_its_neighbours_down(invoke, circle):
    result = invoke("hovw-search", circle.folder, "--id", "0", "--unlike", "20", "-k", "all")
    found = angles(map(json.loads, result.stdout.splitlines()))
    assert 20 not in found and len(found) == len(circle) - 1
    assert found.index(-40) < found.index(40) and found.index(-30) < found.index(30)


def test_feedback_must_name_marks_of_the_index(circle):
    for asked in ({"like": ["5"]}, {"unlike": ["5"]}, {"like": ["10"], "unlike": ["10"]}):
        with pytest.raises(OptionError, match=r'"(5|10)"'):
            circle.search_id("0", **asked)


@pytest.mark.parametrize("expand", [False, True])
def test_a_name_and_a_liked_picture_search_together(marks, tmp_path, expand):
    inputs = [marks.with_name("names.csv"), *marks.glob("[fo]*-o*.png")]
    with Index.build(tmp_path / "index", inputs) as index:
        liked = str(marks / "fox-original.png")
        hits = index.search(wording="VELUMAR", like=[liked], k=6, expand=expand)
    assert {liked, "velumar-words"} <= {hit["id"] for hit in hits}


def test_an_array_is_searched_as_its_picture(figure_index, marks):
    picture = Image.open(marks / "fox-original.png").convert("RGB")
    pixels = np.asarray(picture)
    expected = [(hit["id"], hit["distance"], hit["grade"]) for hit in figure_index.search(picture)]
    for array in (pixels, pixels / 255, pixels.astype(np.uint16) * 257):
        assert [
            (h["id"], h["distance"], h["grade"]) for h in figure_index.search(array)
        ] == expected
    for array in (pixels.astype(float), pixels.ravel(), pixels.transpose(2, 0, 1)):
        with pytest.raises(BadImageError, match="is no image"):
            figure_index.search(array)


def test_a_grade_is_of_the_likeness_to_the_query_alone(marks, tmp_path):
    with Index.build(tmp_path / "index", marks.glob("[fo]*.png")) as index:
        query, liked = marks / "fox-original.png", str(marks / "owl-original.png")
        plain = {hit["id"]: hit["grade"] for hit in index.search(query, k=None)}
        for asked in ({"like": liked}, {"expand": True}):
            assert {h["id"]: h["grade"] for h in index.search(query, k=None, **asked)} == plain
