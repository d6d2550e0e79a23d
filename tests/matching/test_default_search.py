import figures
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from hovw_core import BadRecordError, BuildOptions, Index, OptionError, SearchOptions, describe


def test_a_mark_finds_itself_at_no_distance_and_as_a_whole(figure_index):
    first, second = figure_index.search(figures.boot(), k=2)
    assert (first["id"], first["distance"]) == ("boot", 0)
    assert (first["match"]["part"], first["match"]["rotation"]) == ("whole", 0)
    assert second["distance"] > 0.2
    assert first["chance"] < 1e-4 < second["chance"]


@pytest.mark.parametrize("degrees", [37, 90, 180, 251])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_turned_query_is_told_how_to_turn_back(figure_index, degrees, mirrored):
    query = figures.turned(figures.flag(), -degrees)
    (hit,) = figure_index.search(ImageOps.mirror(query) if mirrored else query, k=1)
    assert (hit["id"], hit["match"]["mirrored"]) == ("flag", mirrored)
    assert hit["match"]["rotation"] == pytest.approx(degrees, abs=2)


def test_the_upright_match_comes_before_the_turned_one(tmp_path):
    marks = {"a-turned": figures.turned(figures.flag(), 180), "upright": figures.flag()}
    records = [describe(picture) | {"id": name} for name, picture in marks.items()]
    with Index.build(tmp_path / "index", records) as index:
        hits = index.search(figures.outlined(figures.flag()))
    assert [hit["id"] for hit in hits] == ["upright", "a-turned"]


def test_a_stretched_query_is_called_skewed(figure_index):
    (hit,) = figure_index.search(figures.boot().resize((340, 200)), k=1)
    assert (hit["id"], hit["match"]["skewed"]) == ("boot", True)


DRESSINGS = {
    "words": (figures.beside_words, "group", False),
    "ring": (figures.in_ring, "inside", False),
    "badge": (figures.on_badge, "inside", True),
    "colours": (lambda picture: figures.on_badge(picture, "red", "navy"), "inside", True),
}


@pytest.mark.parametrize("dressing", DRESSINGS)
def test_a_device_is_found_in_a_composite_either_way_round(
    tmp_path, figure_index, figure_records, dressing
):
    dress, kind, reversed_ = DRESSINGS[dressing]
    (hit,) = figure_index.search(dress(figures.flag()), k=1)
    match = hit["match"]
    assert (hit["id"], match["query_part"], match["reversed"]) == ("flag", kind, reversed_)
    offset = 0 if dressing == "words" else 80
    assert match["query_box"] == pytest.approx([30 + offset, 20 + offset, 150, 165], abs=6)

    others = [record for name, record in figure_records.items() if name != "flag"]
    composite = describe(dress(figures.flag())) | {"id": "composite"}
    with Index.build(tmp_path / "index", [*others, composite]) as index:
        (hit,) = index.search(figures.flag(), k=1)
    assert (hit["id"], hit["match"]["part"]) == ("composite", kind)


def test_the_same_ring_does_not_outweigh_the_device(tmp_path, figure_records):
    ringed = [describe(figures.in_ring(figures.blob(seed))) for seed in range(6)]
    with Index.build(tmp_path / "index", [*ringed, figure_records["boot"]]) as index:
        assert index.search(figures.in_ring(figures.boot()))[0]["id"] == "boot"


def test_an_outline_drawing_finds_the_solid_figure(figure_index):
    assert figure_index.search(figures.outlined(figures.blob(3)))[0]["id"] == "blob-3"


def test_a_striped_figure_finds_the_solid_one(figure_index):
    striped = figures.blob(5)
    for y in range(8, 200, 22):
        ImageDraw.Draw(striped).rectangle((0, y, 200, y + 5), fill=255)
    assert figure_index.search(striped)[0]["id"] == "blob-5"


def test_rearranged_pieces_are_found_by_the_tree(figure_index):
    (hit,) = figure_index.search(figures.rearranged(figures.pieces()), k=1)
    assert hit["id"] == "pieces"
    assert hit["scores"]["tree"] < 0.4


def test_whole_compares_no_parts(figure_index):
    query = figures.beside_words(figures.flag())
    hits = figure_index.search(query, SearchOptions(k=None, whole_only=True))
    assert {hit["match"]["query_part"] for hit in hits} == {"whole"}
    assert hits[0]["distance"] > 2 * figure_index.search(query)[0]["distance"]


@pytest.mark.parametrize("channel", ["grid", "outline", "tree"])
def test_each_channel_can_rank_alone(figure_index, channel):
    hits = figure_index.search(figures.turned(figures.flag(), 70), SearchOptions(channel=channel))
    assert (hits[0]["id"], hits[0]["match"]["channel"]) == ("flag", channel)
    assert hits[0]["distance"] == pytest.approx(hits[0]["scores"][channel], abs=1e-3)


def test_an_unknown_channel_names_the_known_ones(figure_index):
    with pytest.raises(OptionError, match="grid, outline, tree"):
        figure_index.search(figures.flag(), SearchOptions(channel="texture"))


def test_a_distance_does_not_depend_on_the_other_marks(tmp_path, figure_index, figure_records):
    query = figures.outlined(figures.boot())
    with Index.build(tmp_path / "index", [figure_records["boot"]]) as alone:
        (hit,) = alone.search(query)
    among_others = figure_index.search(query)[0]
    assert hit["distance"] == pytest.approx(among_others["distance"], abs=2e-5)
    assert hit["chance"] == among_others["chance"]


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    records = (describe(figures.blob(seed)) | {"id": str(seed)} for seed in range(260))
    with Index.build(tmp_path_factory.mktemp("crowd") / "index", records) as index:
        yield index


def test_the_shortlist_keeps_the_exhaustive_best(crowd):
    for seed in range(8):
        query = figures.turned(figures.outlined(figures.blob(seed)), 40 * seed)
        short, full = (crowd.search(query, SearchOptions(k=3, exhaustive=e)) for e in (False, True))
        assert [hit["id"] for hit in short] == [hit["id"] for hit in full]


def test_expanding_keeps_a_copy_first_and_returns_every_mark_once(crowd):
    hits = crowd.search(figures.blob(7), SearchOptions(k=None, expand=True))
    assert (hits[0]["id"], hits[0]["distance"]) == ("7", 0)
    assert sorted(int(hit["id"]) for hit in hits) == list(range(260))


def test_expanding_obeys_a_filter(tmp_path, figure_records):
    records = [r | {"meta": {"blob": "blob" in name}} for name, r in figure_records.items()]
    with Index.build(tmp_path / "index", records) as index:
        hits = index.search(figures.blob(1), SearchOptions(expand=True, where="blob=false"))
    assert {hit["id"] for hit in hits} == {"flag", "boot", "pieces"}


@pytest.mark.parametrize(("weight", "first"), [(0, "flag"), (4, "boot")])
def test_a_vector_of_ones_own_counts_by_its_weight(tmp_path, figure_records, weight, first):
    vectors = {"flag": [1, 0], "boot": [0, 1]}
    records = [figure_records[name] | {"vectors": {"mine": vectors[name]}} for name in vectors]
    query = describe(figures.outlined(figures.flag())) | {"vectors": {"mine": [0, 1]}}
    with Index.build(tmp_path / "index", records, BuildOptions(vectors={"mine": weight})) as index:
        assert index.search(query)[0]["id"] == first


@pytest.mark.parametrize("size", [(8, 8), (300, 1), (1, 300)])
def test_a_dot_or_a_line_is_searchable(figure_index, size):
    picture = ImageOps.expand(Image.new("L", size, 0), 20, 255)
    distances = [hit["distance"] for hit in figure_index.search(picture, k=5)]
    assert len(distances) == 5
    assert np.isfinite(distances).all()


@pytest.mark.parametrize("signature", ["", "not base64!", 7, "AQEBAQ=="])
def test_a_damaged_signature_is_refused(figure_index, figure_records, signature):
    with pytest.raises(BadRecordError, match="signature"):
        figure_index.search(figure_records["flag"] | {"signature": signature})
