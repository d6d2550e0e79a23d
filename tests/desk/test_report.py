import html
import io
import json
import os
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from hovw_core.search.reasons import likeness, odds, reason, shows_shape


@pytest.fixture(scope="module")
def hits(built, invoke, marks):
    queries = marks / "fox-badge.png", marks / "owl-turned.png"
    return invoke("hovw-search", built, *queries, "-k", 4, "--where", "status=live").stdout_bytes


def changed(hits, **fields):
    return json.dumps(json.loads(hits.splitlines()[0]) | fields).encode()


@pytest.mark.parametrize(
    ("match", "words"),
    [
        ({"rotation": 358}, "similar overall shape"),
        (
            {"query_part": "group", "part": "inside", "reversed": True},
            "the device inside this mark's frame resembles part of yours, "
            "with light and dark swapped",
        ),
        (
            {"mirrored": True, "rotation": 330, "channel": "outline"},
            "similar outline, mirrored, turned 30 degrees anticlockwise",
        ),
        (
            {"part": "group", "rotation": 180},
            "part of this mark resembles yours, turned 180 degrees",
        ),
        ({"channel": "tree", "rotation": None}, "similar pieces, arranged differently"),
    ],
)
def test_reasons(match, words):
    assert reason({"match": {"part": "whole", "query_part": "whole"} | match}) == words


def test_a_reason_names_the_pages():
    assert reason({"page": 2, "query_page": 3}) == "page 3 of your file, page 2 of this mark's file"


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        ("SANA", "SANAFOR", "“SANA” is found in “SANAFOR”"),
        ("SANAFOR", "SANA", "“SANAFOR” contains “SANA”"),
        ("{0}", "a" * 9000, f"“{{0}}” is found in “{'a' * 59}…”"),
    ],
    ids=["inside", "around", "long"],
)
def test_a_reason_says_which_name_holds_which(ours, theirs, words):
    matches = [{"query": ours, "mark": theirs, "how": "contains"}]
    assert reason({"by": ["wording"], "wording": {"matches": matches}}) == words


def test_grades_need_a_chance():
    assert (reason({}), likeness({"distance": 0}), odds({})) == ("", "", "")
    hit = {"distance": 0.3, "chance": 8.1e-5}
    assert (likeness(hit), odds(hit)) == ("close", "1 in 12,000")


def test_a_report_is_complete_and_self_contained(built, hits, invoke):
    text = invoke("hovw-report", built, input=hits).stdout
    found = [json.loads(line) for line in hits.splitlines()]
    assert text.count('<li class="hit">') == 8
    assert text.count('<rect class="part"') == 2 * sum(map(shows_shape, found))
    assert text.count("data:image/jpeg") == 2 + len({hit["id"] for hit in found})
    for hit in found:
        assert reason(hit) in html.unescape(text)
        assert hit["meta"]["owner"] in text
    assert "<dd>12 marks" in text
    assert 'class="warning"' not in text
    assert "only marks with status live" in text
    assert not re.search(r'<script|<link|src=|url\(|href="(?!#|data:)', text)
    assert invoke("hovw-report", built, input=hits).stdout == text


def test_what_could_not_be_searched_is_listed(index, invoke, marks, tmp_path):
    (tmp_path / "empty.png").touch()
    invoke("hovw-index", "add", index, tmp_path / "empty.png", status=1)
    failures = "--failures", tmp_path / "failures"
    hits = invoke("hovw-search", index, "gone.png", marks / "fox-badge.png", *failures, status=1)
    text = invoke("hovw-report", index, *failures, input=hits.stdout_bytes).stdout
    assert "1 query and 1 mark of the register" in text
    assert "<td>gone.png</td><td>No such file" in text
    assert "empty.png</td><td>the file is empty" in text


def test_a_changed_query_file_is_not_shown(built, invoke, marks, tmp_path):
    query = shutil.copy(marks / "owl-original.png", tmp_path / "query.png")
    hits = invoke("hovw-search", built, query, "-k", 1).stdout_bytes
    shutil.copy(marks / "fish-original.png", query)
    result = invoke("hovw-report", built, input=hits)
    assert "changed since the search" in result.stderr
    assert result.stdout.count("data:image/jpeg") == 1


def test_piped_and_indexed_queries_have_pictures(built, invoke, marks):
    image = (marks / "owl-original.png").read_bytes()
    hits = invoke("hovw-search", built, "-", "--id", marks / "key-badge.png", input=image)
    result = invoke("hovw-report", built, input=hits.stdout_bytes)
    assert "2 queries" in result.stdout
    assert "No picture" not in result.stdout


@pytest.mark.parametrize("kind", ["folder", "paper"])
def test_other_kinds_of_index(kind, invoke, marks, tmp_path):
    index = logos = tmp_path / "logos"
    logos.mkdir()
    for image in marks.glob("owl-o*"):
        shutil.copy(image, logos)
    if kind == "paper":
        invoke("hovw-index", "build", index := tmp_path / "index", logos, "--preset", "paper")
    hits = invoke("hovw-search", index, marks / "owl-turned.png").stdout_bytes
    assert invoke("hovw-report", index, input=hits).stdout.count("data:image/jpeg") == 3


def test_a_mark_that_has_left_the_index_stays_in_the_report(built, hits, invoke):
    result = invoke("hovw-report", built, input=changed(hits, id="withdrawn"))
    assert "no longer in the index" in result.stdout
    assert "withdrawn" in result.stderr


@pytest.mark.parametrize(
    "fields",
    [{"id": None}, {"distance": "1"}, {"meta": []}, {"match": {"box": ['"/><b>', 0, 1, 1]}}],
)
def test_a_malformed_hit_is_named(fields, built, hits, invoke, tmp_path):
    lines = hits + changed(hits, **fields)
    result = invoke("hovw-report", built, "-o", tmp_path / "r.html", input=lines, status=1)
    assert result.stderr.startswith("hovw-report: <stdin>:9: ")
    assert not list(tmp_path.iterdir())


def test_no_hits(built, invoke, tmp_path):
    assert invoke("hovw-report", built).stdout == ""
    invoke("hovw-report", built, "-o", tmp_path / "r.html")
    assert "No hits" in (tmp_path / "r.html").read_text()


def test_the_contact_sheet_has_a_row_for_each_query(built, hits, invoke, tmp_path):
    invoke("hovw-report", built, "-o", tmp_path / "sheet.PNG", input=hits)
    first = b"".join(hits.splitlines(keepends=True)[:4])
    one = invoke("hovw-report", built, "--format", "png", input=first).stdout_bytes
    both, one = Image.open(tmp_path / "sheet.PNG"), Image.open(io.BytesIO(one))
    assert both.width > 5 * 150
    assert both.height > one.height + 150
    assert (np.asarray(both.convert("L")) < 200).mean() > 0.05


def test_a_report_is_the_same_whether_or_not_its_templates_can_be_kept(built, hits, run, tmp_path):
    def report():
        return run("hovw-report", built, input=hits, env=os.environ | {"TMPDIR": str(tmp_path)})

    first = report().stdout
    [kept] = tmp_path.glob("hovw-cache-*")
    assert any(kept.iterdir())
    assert report().stdout == first
    shutil.rmtree(kept)
    kept.touch()
    assert report().stdout == first
