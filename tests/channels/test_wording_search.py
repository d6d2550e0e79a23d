"""Names through every door: tables, records, --wording, pictures, the watch and reports."""

import json
from pathlib import Path

import pytest

from hovw_core import BadRecordError, Index, OptionError, describe
from hovw_core.search.reasons import likeness, reason

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES, LETTERED = EXAMPLES / "names.csv", EXAMPLES / "lettered"


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def name(mark_id, wording, **meta):
    return {"id": mark_id, "meta": {"wording": wording, **meta}}


def family(hit):
    return Path(hit["id"]).name.split("-")[0]


@pytest.fixture(scope="module")
def register(tmp_path_factory, marks):
    inputs = [NAMES, LETTERED, *sorted(marks.glob("*-original.png"))]
    with Index.build(tmp_path_factory.mktemp("names") / "index", inputs, jobs=1) as index:
        yield index


@pytest.fixture
def index(tmp_path):
    with Index.build(tmp_path / "index", NAMES) as built:
        yield built


def test_a_name_finds_word_marks_and_pictures(invoke, register):
    hits = lines(invoke("hovw-search", register.folder, "--wording", "Trisodan", "-k", 5))
    assert [family(hit) for hit in hits] == ["trisoden"] * 5
    assert {hit["wording"]["source"] for hit in hits} == {"given", "read"}
    assert all(hit["by"] == ["wording"] and hit["query"] == "Trisodan" for hit in hits)
    assert [hit["id"] for hit in hits] == [
        h["id"] for h in register.search(wording="Trisodan", k=5)
    ]


def test_a_picture_finds_word_marks_and_says_what_was_read(register):
    hits = {hit["id"]: hit for hit in register.search(LETTERED / "velumar-panel.png", k=5)}
    assert hits["velumar-sound"]["query_read"] == ["VELUMAR"]
    assert reason(hits["velumar-sound"]) == (
        "“VELUMAR” sounds like “VELOOMAR” (as read from your picture)"
    )


def test_either_ground_is_enough_and_both_are_better(register, marks):
    hits = register.search(marks / "anchor-redrawn.png", wording="VELUMAR", k=7)
    assert hits[0]["id"].endswith("velumar-device.png") and len(hits[0]["by"]) == 2
    by = {Path(hit["id"]).name: hit["by"] for hit in hits}
    assert by["anchor-original.png"] == ["shape"] and by["velumar-words"] == ["wording"]
    assert [hit["chance"] for hit in hits] == sorted(hit["chance"] for hit in hits)


def test_given_wording_outranks_what_is_read(invoke, register, tmp_path):
    (tmp_path / "wording.tsv").write_text("File\tWording\nvelumar-typed.png\tPlenavid\n")
    picture = LETTERED / "velumar-typed.png"
    for given in (("--wording", "Plenavid"), ("--metadata", tmp_path / "wording.tsv")):
        hits = lines(
            invoke("hovw-search", register.folder, picture, *given, "--channel", "wording")
        )
        assert family(hits[0]) == "plenavid"


def test_lines_in_one_font_are_not_alike(register):
    hits = register.search(LETTERED / "granopil-typed.png", k=None)
    assert {likeness(hit) for hit in hits if family(hit) != "granopil"} == {"remote"}


def test_tables_records_and_pipes_make_one_index(invoke, index, tmp_path):
    exported = invoke("hovw-index", "export", index.folder).stdout
    piped = invoke("hovw-binarize", NAMES).stdout
    for stage in ("lettering", "shapes", "features", "words", "tree"):
        piped = invoke(f"hovw-{stage}", input=piped).stdout
    for records in (exported, piped):
        invoke("hovw-index", "build", tmp_path / "again", input=records)
        assert invoke("hovw-index", "export", tmp_path / "again").stdout == exported
    hits = lines(invoke("hovw-search", index.folder, NAMES, "-k", 1))
    assert [(hit["id"], hit["distance"]) for hit in hits] == [(hit["query"], 0) for hit in hits]


def test_a_table_may_be_a_plain_list_under_another_heading(invoke, index, tmp_path):
    (tmp_path / "asked.csv").write_text("Names to clear\n\nWord Mark;Class\nVelumar;9\n;25\n")
    result = invoke("hovw-search", index.folder, tmp_path / "asked.csv", "-k", 1, status=1)
    assert [(hit["query"], family(hit)) for hit in lines(result)] == [("Velumar", "velumar")]
    assert "asked.csv:5: the row has no wording" in result.stderr


def test_new_metadata_changes_the_wording(index, tmp_path):
    (tmp_path / "new.csv").write_text("id,wording,pseudo_mark\nvelumar-sound,QX-7,KWIKSEVEN\n")
    index.update_metadata(tmp_path / "new.csv")
    assert index.search(wording="QUICKSEVEN")[0]["id"] == "velumar-sound"
    assert "velumar-sound" not in [hit["id"] for hit in index.search(wording="VELOOMAR", k=3)][:1]
    index.check()


def test_a_picture_and_its_name_may_come_in_either_order(index, marks):
    picture = describe(marks / "owl-original.png")
    index.add([name("a", "STRIXO"), picture | {"id": "b"}])
    index.add([picture | {"id": "a"}, name("b", "STRIXO")])
    for hits in (index.search(wording="STRIXO", k=2), index.search(picture, k=2)):
        assert [(hit["id"], hit["distance"]) for hit in hits] == [("a", 0), ("b", 0)]


def test_a_watch_reports_a_like_name_once(invoke, index, tmp_path):
    (tmp_path / "ours.csv").write_text("id,wording\nours,SANAFOR\n")
    watch = "hovw-watch", index.folder, tmp_path / "ours.csv", "--state", tmp_path / "state"
    assert not invoke(*watch).stdout
    index.add([name("new", "ZANAPHOR"), name("other", "BLUE KETTLE")])
    assert [hit["id"] for hit in lines(invoke(*watch, status=3))] == ["new"]
    assert not invoke(*watch).stdout
    (tmp_path / "ours.csv").write_text("id,wording\nours,BLUE KETTLES\n")
    assert [hit["id"] for hit in lines(invoke(*watch, status=3))] == ["other"]


def test_markup_stays_text(invoke, index, tmp_path):
    wording = "=1+1 <script>alert(1)</script> {0} %s"
    index.add(name("odd", wording))
    for suffix in ("html", "csv"):
        invoke("hovw-search", index.folder, "--wording", wording, "-o", tmp_path / f"hits.{suffix}")
    page, table = ((tmp_path / f"hits.{suffix}").read_text() for suffix in ("html", "csv"))
    assert "<script>" not in page and "&lt;script&gt;alert(1)" in page
    assert table.splitlines()[1].startswith("'=1+1")


def test_wording_that_makes_no_sense_gets_a_clear_error(invoke, index):
    for wording in ("", "  ", "a" * 20_000):
        with pytest.raises(OptionError, match="1 to 10,000 characters"):
            index.search(wording=wording)
    with pytest.raises(BadRecordError, match="the limit is 10,000"):
        index.add(name("long", "a" * 20_000))
    with pytest.raises(BadRecordError, match="must be text"):
        index.add(name("nested", {"a": 1}))
    result = invoke("hovw-search", index.folder, input=json.dumps(name("q", " ")), status=1)
    assert "the query has no shape or wording" in result.stderr


def test_lines_are_shown_in_reading_order(index, marks):
    boxes = {"KETTLE": [90, 52, 200, 90], "THE": [10, 10, 40, 20], "BLUE": [10, 50, 80, 90]}
    lines = [{"text": text, "box": box} for text, box in boxes.items()]
    query = describe(marks / "owl-original.png", "binarize") | {"lettering": lines}
    assert index.search(query)[0]["query_read"] == ["THE", "BLUE", "KETTLE"]


def test_one_name_under_two_pictures_is_close_but_no_copy(register, marks):
    hits = register.search(marks / "peak-original.png", wording="VELUMAR", k=6)
    grades = {Path(hit["id"]).name: hit["grade"] for hit in hits}
    assert (grades["peak-original.png"], grades["velumar-panel.png"]) == ("near copy", "close")
