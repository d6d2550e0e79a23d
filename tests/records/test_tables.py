import csv
import io
import os
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hovw_core.errors import HovwError
from hovw_core.metadata.tables import csv_line, read_table, safe_cell


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


EXPECTED = [
    {"id": "0012", "owner": "Müller, Inc", "design_codes": "26.01.21"},
    {"id": "0013", "owner": "Acme"},
]
CLEAN = 'id,owner,design_codes\n0012,"Müller, Inc",26.01.21\n0013,Acme,\n'
SEMICOLONS = "id;owner;design_codes\n0012;Müller, Inc;26.01.21\n0013;Acme;\n"
FORMS = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Marks of 2024, by id;;\nFile;export.csv\n;;\n" + SEMICOLONS,
    "header case": CLEAN.replace("id,owner,design_codes", "ID , Owner,Design Codes"),
    "empty rows": SEMICOLONS.replace("\n0013", "\n;;\n\n  \n0013") + ";;\n",
    "joined files": CLEAN.replace("\n0013", "\nid,owner,design_codes\n0013"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "unicode text": SEMICOLONS.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "workbook": workbook(
        Notes=[["Exported in May"]],
        Hidden=[["id"], ["old"]],
        Marks=[
            [],
            [None, "Our marks"],
            [None, "ID", "Owner", "Design\nCodes"],
            [None, "0012", "Müller, Inc", "26.01.21"],
            [],
            [None, "0013", "Acme"],
        ],
    ),
    "json lines": '{"ID":"0012","owner":"Müller, Inc","design codes":"26.01.21"}\n\n'
    '{"id":"0013","stage":"tree","meta":{"owner":"Acme","design_codes":null}}\n',
}


@pytest.fixture
def read(tmp_path):
    def read(content, keys=("id", "file"), **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table(path, keys, **options))

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(read, form):
    assert [row for _, row in read(FORMS[form])] == EXPECTED


def test_line_numbers_count_titles_and_cells_of_several_lines(read):
    assert [line for line, _ in read('Title\n\nid,note\n1,"a\nb"\n2,c\n')] == [4, 6]


def test_a_workbook_gives_numbers_and_dates_as_they_are_written(read):
    cells = [85000001, 9, 0.1 + 0.2, date(2024, 2, 1), datetime(2024, 2, 1, 14, 30), True]
    ((line, row),) = read(workbook(A=[[], ["id", *"abcde"], cells]))
    assert line == 3
    assert [*row.values()] == ["85000001", "9", "0.3", "2024-02-01", "2024-02-01 14:30:00", "True"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_table_may_be_longer_than_what_tells_its_encoding(read, monkeypatch, encoding):
    text = "id,owner\n" + "".join(f"{number},ééé €\n" for number in range(50))
    for size in range(60, 66):
        for module in ("tables", "decoding"):
            monkeypatch.setattr(f"hovw_core.metadata.{module}.START_BYTES", size)
        assert [row["owner"] for _, row in read(text.encode(encoding))] == ["ééé €"] * 50


def test_a_file_without_a_header_takes_the_given_columns(read):
    rows = read("0071,0072\n0073,0074\n", keys=["query"], headerless=["query", "relevant"])
    assert rows[0] == (1, {"query": "0071", "relevant": "0072"})
    rows = read(workbook(A=[[71, 72]]), keys=["query"], headerless=["query", "relevant"])
    assert rows == [(1, {"query": "71", "relevant": "72"})]
    with pytest.raises(HovwError, match="no header row"):
        read("left,right\n1,2\n", keys=["query"], headerless=["query", "relevant"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,owner\n1,「株式会社」 東京商事\n".encode("shift_jis"), "CSV UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "CSV UTF-8"),
        (workbook(Marks=[["id"], [1]])[:900], "cannot be read as a workbook"),
        (workbook(A=[["id"], [1]], B=[["file"], [2]]), "sheets 'A', 'B' each hold a table"),
        (workbook(A=[["number", "owner"], [1, "a"]]), "no header row .* 'number, owner'"),
        ("id,owner\n1,Müller, Inc\n", r":2: 3 cells under 2 columns"),
        ('id,owner\n1,"Acme\n2,Bolt\n', r":2: .*quote is unbalanced"),
        ("id,Owner,owner\n1,a,b\n", 'two columns are named "owner"'),
        ("number,owner\n1,a\n", "no header row with a column named id, file"),
    ],
    ids=lambda value: "table" if isinstance(value, bytes) else None,
)
def test_doubtful_tables_are_refused_with_the_cause(read, content, message):
    with pytest.raises(HovwError, match=message):
        read(content)


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", " @A1", "-2", "\t=1", -2.5, None, ["009", "025"], "a=b"]
    expected = ["'=1+1", "' @A1", "'-2", "'\t=1", "-2.5", "", "009; 025", "a=b"]
    assert [safe_cell(cell) for cell in cells] == expected
    assert csv_line(["a;=1+1", "b"]) == "a;'=1+1,b\n"


def test_guarded_cells_read_back_unchanged(read):
    assert read(csv_line(["id", "owner"]) + csv_line(["-a", "=b"])) == [
        (2, {"id": "-a", "owner": "=b"})
    ]


@given(st.lists(st.text(alphabet="=+-@\t\r\n ,;\"'a1"), min_size=2, max_size=4))
def test_no_written_cell_starts_a_formula(cells):
    (row,) = csv.reader(io.StringIO(csv_line(cells), newline=""))
    assert len(row) == len(cells)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


@pytest.mark.parametrize("form", ["clean", "json lines", "unicode text", "workbook"])
def test_a_table_may_come_through_a_pipe(form):
    reading, writing = os.pipe()
    os.write(writing, FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode())
    os.close(writing)
    assert [row for _, row in read_table(f"/dev/fd/{reading}", ["id"])] == EXPECTED
    os.close(reading)
