"""What reports, CSV and the table say of a mark and of its wording."""

import csv
import html
import io
import json
import re

import pytest

from hovw_core.errors import OptionError
from hovw_core.report.claims import settings_in_words
from hovw_core.report.links import RecordUrl
from hovw_core.report.particulars import particulars

MARKUP = "=<b>VELUMAR</b> {0}"


@pytest.fixture(scope="module")
def register(tmp_path_factory, invoke, marks):
    folder, examples = tmp_path_factory.mktemp("worded") / "index", marks.parent
    pictures = examples / "lettered" / "velumar-typed.png", marks / "owl-original.png"
    invoke("hovw-index", "build", folder, examples / "names.csv", *pictures)
    meta = {"wording": f"{MARKUP} {'long ' * 1900}", "serial": "97/1&2", "goods": "<i>tea</i>"}
    invoke("hovw-index", "add", folder, input=json.dumps({"id": "odd", "meta": meta}).encode())
    return folder


@pytest.fixture(scope="module")
def panel(marks):
    return marks.parent / "lettered" / "velumar-panel.png"


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def test_fields_are_known_by_their_usual_names():
    meta = {"Application No": "018", "applicant": {"name": "Acme"}, "nice_classes": ["009", "025"]}
    meta |= {"Goods and services": "tea", "filing_date": "2020-01-02", "file": "a.png", "x_y": 1}
    about = particulars("scans/2020/a.png", meta)
    assert (about.heading, about.goods) == ("No. 018", "tea")
    assert about.leading == {
        "Serial": "018",
        "Owner": "Acme",
        "Classes": "9, 25",
        "Filed": "2020-01-02",
    }
    assert about.others == {"X y": "1", "Id": "scans/2020/a.png"}
    assert [particulars(name, {}).heading for name in ("a/b.png", "97/1.2")] == ["b.png", "97/1.2"]


def test_filters_are_stated_in_words():
    where = ["classes=9,25", "filed>=2020", "status!=dead", "goods=*tea*,*coffee*", "owner="]
    assert list(settings_in_words({"where": where})) == [
        "only marks with classes 9, 25 and filed from 2020 and status other than dead "
        "and goods containing tea or coffee and no owner"
    ]


def test_a_link_takes_values_as_text_and_needs_them_all():
    template = RecordUrl("https://office.example/?n={Serial}&i={id}")
    link = template.of("a b", {"application_number": "1&x=/2"})
    assert link == "https://office.example/?n=1%26x%3D%2F2&i=a%20b"
    assert template.of("a", {}) is None


@pytest.mark.parametrize(
    "template", ["javascript:{id}", "https://{id}/", "https://a.example/", "https://a.example/{id"]
)
def test_a_template_that_is_no_address_is_refused(template, invoke):
    with pytest.raises(OptionError):
        RecordUrl(template)
    assert "braces" in invoke("hovw-report", "index", "--record-url", template, status=2).stderr


def test_a_report_says_what_was_read_matched_and_compared(register, panel, invoke):
    page = invoke("hovw-search", register, panel, "-k", 5, "--format", "html").stdout
    assert "Wording “VELUMAR”, as read from the picture" in words(page)
    assert "Compared shape; wording, by spelling and sound" in words(page)
    assert "Not compared colour; the meaning of words" in words(page)
    assert "“VELUMAR” sounds like “VELOOMAR” (as read from your picture)" in words(page)
    assert "close at most 1 in 10,000 unrelated marks" in words(page)
    word_marks = [hit for hit in page.split('<li class="hit">') if "This mark (no picture)" in hit]
    assert word_marks
    assert not any("<rect" in hit for hit in word_marks)


def test_a_report_says_what_was_not_compared(register, marks, invoke):
    def report(*query):
        return words(invoke("hovw-search", register, *query, "--format", "html").stdout)

    for nothing in ((), ("--where", "status=gone")):
        named = report("--wording", "Velumar", *nothing)
        assert "“Velumar”, as given" in named
        assert "Not compared the look of the marks (no picture was given)" in named
    by_look = report(marks / "owl-original.png", "--wording", "Owl", "--channel", "shape")
    assert "Not compared wording; marks that have no picture" in by_look


def test_odd_wording_stays_text_and_whole(register, invoke):
    search = "hovw-search", register, "--wording", MARKUP, "-k", "all", "--format"
    page = invoke(*search, "html", "--record-url", "https://office.example/{serial}").stdout
    assert "<b>VELUMAR" not in page and "<i>" not in page
    assert f"{MARKUP} {'long ' * 1900}" in words(page)
    assert re.findall('href="(https[^"]*)', page) == ["https://office.example/97%2F1%262"]
    assert max(map(len, invoke(*search, "table").stdout.splitlines())) < 400
    assert invoke(*search, "png").stdout_bytes[1:4] == b"PNG"


def test_csv_and_the_table_have_the_wording(register, panel, invoke):
    def search(*options):
        return invoke("hovw-search", register, panel, "-k", 5, *options).stdout

    rows = list(csv.DictReader(io.StringIO(search("--wording", "Velumar", "--format", "csv"))))
    assert {(row["query_wording"], row["query_read"]) for row in rows} == {("Velumar", "VELUMAR")}
    assert {row["mark_read"][:2] for row in rows if row["id"].endswith("typed.png")} == {"VE"}
    assert all(row["grade"] for row in rows)
    heading, columns, *lines = search("--format", "table").splitlines()
    assert heading.endswith("(read as: VELUMAR)")
    assert "VELU MAR" in [line[columns.index("wording") :][:8] for line in lines]
