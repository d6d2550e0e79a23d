"""Nothing that is in an index is missed: copies, other spellings of an id, and later pages."""

import json
import unicodedata

import pytest
from PIL import Image

from hovw_core import Index, OptionError, SearchOptions, describe


def copies(record, name, count):
    return [record | {"id": f"{name}{number:03}"} for number in range(count)]


def test_each_of_many_copies_finds_itself(marks, tmp_path):
    records = copies(describe(marks / "fox-original.png"), "fox", 200)
    with Index.build(tmp_path / "index", records, jobs=1) as index:
        assert all(index.search_id(each["id"], k=1)[0]["id"] == each["id"] for each in records)


def test_copies_of_two_near_duplicates_are_one_group(marks, tmp_path):
    fox = Image.open(marks / "fox-original.png")
    smaller = describe(fox.resize((fox.width * 4 // 5, fox.height * 4 // 5)))
    records = [*copies(describe(fox), "a", 40), *copies(smaller, "b", 40), marks / "owl-badge.png"]
    with Index.build(tmp_path / "index", records, jobs=1) as index:
        assert [len(group) for group in index.duplicates()] == [80]


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_id_is_found_however_its_accents_are_spelled(index, mark, stored, typed):
    stored, typed = (
        unicodedata.normalize(form, "[é]tude*/café 한.png") for form in (stored, typed)
    )
    index.add(mark(50) | {"id": stored})
    assert index.search_id(typed)[0]["id"] == stored
    assert typed.replace("caf", "cap") not in index
    assert index.remove(typed) == 1


def test_keywords_change_the_options(index, mark):
    assert len(index.search(mark(1), SearchOptions(exhaustive=True), k=5)) == 5
    assert len(index.search_id("m1", SearchOptions(k=3))) == 3
    assert len(index.search(mark(1), k=None, max_distance=0.001)) == 1
    with pytest.raises(OptionError, match="kk"):
        index.search(mark(1), kk=5)


@pytest.fixture(params=["pdf", "tif"])
def letter(request, marks, tmp_path):
    """A blank page, a fox and an owl."""
    fox, owl = (Image.open(marks / f"{n}-original.png").convert("RGB") for n in ("fox", "owl"))
    path = tmp_path / f"letter.{request.param}"
    Image.new("RGB", (300, 300), "white").save(path, save_all=True, append_images=[fox, owl])
    return path


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_every_page_is_indexed_and_searched(invoke, letter, marks, tmp_path, preset):
    others = sorted(marks.glob("[abcfko]*-original.png"))
    invoke("hovw-index", "build", tmp_path / "index", "--preset", preset, letter, *others)
    with Index(tmp_path / "index") as index:
        assert len(index) == len(others) + 1
        for page, name in enumerate(("fox", "owl"), 2):
            path = marks / f"{name}-original.png"
            hits = index.search(path, k=None)
            assert len(hits) == len(index)
            assert (hits[1]["id"], hits[1]["page"]) == (str(letter), page)
            found = {hit["id"]: hit["query_page"] for hit in index.search(letter, k=3)}
            assert found[str(path)] == page
        assert index.remove(str(letter)) == 1
        index.check()


def test_pages_travel_through_pipes_and_exports(invoke, letter, tmp_path):
    invoke("hovw-index", "build", tmp_path / "fused", letter)
    exported = invoke("hovw-index", "export", tmp_path / "fused").stdout
    assert [page["page"] for page in json.loads(exported)["pages"]] == [3]
    piped = invoke("hovw-binarize", letter).stdout
    for stage in ("shapes", "features", "words", "tree"):
        piped = invoke(f"hovw-{stage}", input=piped).stdout
    for records in (piped, exported):
        invoke("hovw-index", "build", tmp_path / "again", input=records)
        assert invoke("hovw-index", "export", tmp_path / "again").stdout == exported
