import pytest

from hovw_core.errors import HovwError
from hovw_core.metadata.joining import Metadata


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tables").mkdir()

    def load(text):
        (tmp_path / "tables/t.csv").write_text(text, encoding="utf-8")
        return Metadata.load("tables/t.csv")

    return load


def owner(table, mark_id):
    return table.attach({"id": mark_id}).get("meta", {}).get("owner")


@pytest.mark.parametrize(
    "cell",
    ["logos/é/007.png", "007.png", "007", "é/007.PNG", r".\logos\é\007.png", "../logos/é/007.png"],
)
def test_a_row_names_its_image_in_any_usual_way(load, cell):
    table = load(f"file,owner\n{cell},Acme\n7,Other\n")
    assert owner(table, "logos/e\u0301/007.png") == "Acme"
    assert list(table.unused()) == [(3, "7")]


def test_the_most_specific_row_wins_and_other_folders_do_not_match(load):
    table = load("file,owner\nlogo,Stem\na/logo.png,A\na/Logo.png,Capital\nc/mark.png,C\n")
    ids = ["a/logo.png", "a/Logo.png", "b/logo.png", "d/mark.png"]
    assert [owner(table, name) for name in ids] == ["A", "Capital", "Stem", None]


def test_an_id_beside_a_file_column_claims_no_file(load):
    table = load("id,file,owner\n2,1.png,Acme\n")
    assert [owner(table, name) for name in ("1.png", "2.png", "2")] == ["Acme", None, "Acme"]


def test_attach_keeps_the_record_and_joins_by_its_source(load):
    record = {"id": "x", "source": {"path": "a.zip", "member": "d/1.png"}, "meta": {"kind": "k"}}
    attached = load("file,class\n1.png,009\n").attach(record)
    assert attached == {**record, "meta": {"kind": "k", "file": "1.png", "class": "009"}}
    assert record["meta"] == {"kind": "k"}


def test_troubles_are_reported(load):
    table = load("id,owner\n1,Old\n2,Unused\n1,New\n,Nameless\n3,Shared\n")
    ids = ["1.png", "a/3.png", "b/3.png", "caf\udce9.png"]
    assert [owner(table, name) for name in ids] == ["New", "Shared", "Shared", None]
    assert [line.removeprefix("tables/t.csv: ") for line in table.warnings()] == [
        "rows that match no image: 1: 2 (line 3)",
        "rows that match several images: 1: 3 (line 6)",
        "rows with no id or file name: 1: line 5",
        "duplicate ids, of which the last row counts: 1: 1 (lines 2 and 4)",
        "images without a row: 1: caf\udce9.png",
    ]


@pytest.mark.parametrize(
    "dates",
    [
        ("01/02/2024", "25/12/2023"),
        ("2/1/2024", "12/25/2023"),
        ("01.02.2024", "25.12.2023"),
        ("1 Feb 2024", "2023/12/25"),
        ("2/1/24", "12/25/23"),
        ("01.02.24", "25.12.23"),
        ("2/1/2024 0:00", "12/25/2023 12:00:00 AM"),
        ("01-Feb-24", "25-Dec-23"),
        ("45323", "45285"),
    ],
)
def test_dates_become_iso(load, dates):
    table = load("id,filed,code\na,{},26.01.21\nb,{},01.01.03\n".format(*dates))
    assert table.find("a") == {"id": "a", "filed": "2024-02-01", "code": "26.01.21"}
    assert table.find("b")["filed"] == "2023-12-25"
    assert table.warnings() == []


def test_a_time_of_day_is_kept_and_other_numbers_are_no_dates(load):
    table = load("id,filed,zip\n20240201,2/21/2024 14:30,45323\n")
    assert table.find("20240201") == {"id": "20240201", "filed": "2024-02-21 14:30", "zip": "45323"}


def test_an_ambiguous_date_is_not_guessed(load):
    table = load("id,filed\na,01/02/2024\n")
    assert table.find("a")["filed"] == "01/02/2024"
    assert "day or the month first" in table.warnings()[0]


@pytest.mark.parametrize("text", ["", "id,owner\n", '{"owner": "Acme"}\n'])
def test_a_table_that_names_no_image_is_an_error(load, text):
    with pytest.raises(HovwError, match="no row has a value under file"):
        load(text)
