"""A report accounts for the whole search, and claims only what it knows."""

import base64
import io
import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from hovw_core.inputs.images import ImageSource

INCOMPLETE = "This report is incomplete"
PICTURE = "data:image/jpeg"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(invoke, tmp_path):
    def write(command, *arguments, **options):
        invoke(command, *arguments, "-o", "r.html", **options)
        return (tmp_path / "r.html").read_text()

    return write


@pytest.fixture(scope="module")
def lines(built, invoke, marks):
    queries = marks / "fox-badge.png", marks / "key-turned.png"
    return invoke("hovw-search", built, *queries, "-k", 3).stdout_bytes.splitlines(keepends=True)


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_query_and_filter_is_accounted_for(jobs, built, invoke, marks, report, tmp_path):
    (folder := tmp_path / "portfolio").mkdir()
    shutil.copy(marks / "fox-original.png", folder / "found.png")
    shutil.copy(marks / "fish-original.png", folder / "lonely.png")
    (folder / "broken.png").touch()
    (folder / "notes.txt").write_text("notes")
    live = invoke("hovw-search", built, folder / "found.png", "-k", "all", "--where", "status=live")
    count = live.stdout.count("\n")
    days = {datetime.now(UTC).date()}
    options = "--where", "status=live", "--max-distance", 0.01, "--title", "<Acme>", "-j", jobs
    text = report("hovw-search", built, "portfolio", *options, status=1)
    days.add(datetime.now(UTC).date())
    assert any(f"Date of search</dt><dd>{day}" in text for day in days)
    assert "<h1>&lt;Acme&gt;</h1>" in text
    found, lonely = text.split('<section class="search"')[1:]
    assert ("found.png" in found, "No hits" in found) == (True, False)
    assert all(words in lonely for words in ("lonely.png", "No hits", "<use href"))
    for section in found, lonely:
        assert "only marks with status live; distance at most 0.01" in section
        assert f"{count} of 12 marks" in section
    assert "broken.png</td><td>the file is empty" in text
    assert "passed over 1 file" in text
    assert INCOMPLETE not in text


@pytest.mark.parametrize("kind", ["piped", "record", "id"])
def test_any_query_without_hits_keeps_its_picture(kind, built, invoke, marks, report):
    image = marks / "key-badge.png"
    given = {"piped": image.read_bytes(), "id": b""}.get(kind)
    if given is None:
        given = invoke("hovw-binarize", input=image.read_bytes()).stdout_bytes
    query = ("--id", image) if kind == "id" else ()
    text = report("hovw-search", built, *query, "--where", "status=", input=given)
    assert (text.count(PICTURE), "No hits" in text) == (1, True)
    assert "0 of 12 marks" in text
    assert "compared with no mark" in text


def test_a_value_that_no_mark_has_is_named(built, marks, report):
    query = "hovw-search", built, marks / "key-badge.png", "--where"
    assert "Filter: classes=9,2: no mark has 2; the nearest" in report(*query, "classes=9,2")
    assert "no mark has 2; the nearest" in report(*query, "classes=2")


def test_a_searched_folder_is_named_and_a_date_can_be_fixed(marks, monkeypatch, report, tmp_path):
    (tmp_path / "logos").mkdir()
    query = shutil.copy(marks / "owl-original.png", "logos")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    text = report("hovw-search", "logos", query)
    assert "<dd>logos</dd>" in text
    assert re.findall(r"[\d-]+ [\d:]+ UTC", text) == ["1970-01-02 00:00 UTC"]


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("out.HTML", b"<!doctype"),
        ("out.htm", b"<!doctype"),
        ("out.Png", b"\x89PNG"),
        ("out.CSV", b"query,rank"),
        ("out.trec", b"q.png Q0"),
        ("out.jsonl", b'{"query"'),
        ("out.2024", b'{"query"'),
        ("out.html --format csv", b"query,rank"),
        ("out.pdf --format html", b"<!doctype"),
    ],
)
def test_the_suffix_picks_the_format(arguments, start, built, invoke, marks, tmp_path):
    shutil.copy(marks / "fox-badge.png", "q.png")
    invoke("hovw-search", built, "q.png", "-k", 1, "-o", *arguments.split())
    assert (tmp_path / arguments.split()[0]).read_bytes().lstrip().startswith(start)


@pytest.mark.parametrize("command", ["hovw-search", "hovw-report", "hovw-watch --state s"])
@pytest.mark.parametrize("name", ["out.PDF", "out.xlsx", "out.jsonl.gz"])
def test_a_format_that_cannot_be_written_is_refused_first(command, name, invoke, tmp_path):
    result = invoke(*command.split(), "no-index", "q.png", "-o", name, status=2)
    assert "cannot write" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_sheet_never_replaces_its_query(built, invoke, marks):
    shutil.copy(marks / "fox-badge.png", "q.png")
    assert "is an input" in invoke("hovw-search", built, "q.png", "-o", "./q.png", status=2).stderr


@pytest.mark.parametrize("command", ["hovw-search", "hovw-report"])
def test_empty_input_leaves_a_good_report(command, built, lines, report):
    good = report("hovw-report", built, input=b"".join(lines))
    assert report(command, built, status=1) == good


def test_only_the_whole_of_finished_runs_looks_complete(built, lines, report):
    def complete(kept):
        return INCOMPLETE not in report("hovw-report", built, input=b"".join(kept))

    assert ["run" in json.loads(line) for line in lines] == [False] * 5 + [True]
    assert all(map(complete, (lines, lines + lines, lines[::-1])))
    assert not any(map(complete, (lines[:3], lines[3:], lines[:3] + lines, lines + lines[:3])))


def test_counts_may_come_back_as_floats(built, lines, report):
    floats = "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in lines)
    text = report("hovw-report", built, input=floats.encode())
    assert ("<dd>12 marks" in text, INCOMPLETE in text) == (True, False)


def test_queries_that_left_no_hit_are_counted(built, invoke, marks, report):
    queries = marks / "fox-badge.png", marks / "fish-original.png", "gone.png"
    hits = invoke("hovw-search", built, *queries, "--max-distance", 0.01, status=1).stdout_bytes
    text = report("hovw-report", built, input=hits)
    assert "1 more query, not named in the hits, found nothing" in text
    assert "1 query, not named in the hits, could not be searched" in text


def test_a_search_that_fails_midway_keeps_its_hits_but_not_its_tally(built, invoke, marks, report):
    record = invoke("hovw-binarize", marks / "fox-badge.png").stdout_bytes
    hits = invoke("hovw-search", built, "-k", 2, input=record + b"{oops}\n", status=1).stdout_bytes
    assert hits.count(b"\n") == 2
    assert "did not finish" in report("hovw-report", built, input=hits)


def test_a_program_gets_all_its_hits_before_its_next_query(built, marks, report):
    record = json.dumps(ImageSource.from_path(marks / "fox-badge.png").source_record())
    command = "hovw-search", built, "-k", "2", "-j", "1"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as search:
        os.write(search.stdin.fileno(), record.encode() + b"\n")
        hits = search.stdout.readline() + search.stdout.readline()
        search.kill()
    assert INCOMPLETE in report("hovw-report", built, input=hits)


def test_saved_hits_show_the_index_as_it_was(index, invoke, marks, report):
    shutil.copy(marks / "owl-original.png", "owl.png")
    invoke("hovw-index", "add", index, "owl.png")
    hits = invoke("hovw-search", index, "--id", "owl.png", "-k", 1).stdout_bytes
    assert PICTURE in report("hovw-report", index, input=hits)
    shutil.copy(marks / "fish-original.png", "owl.png")
    invoke("hovw-index", "add", index, "owl.png", marks / "bolt-badge.png")
    text = report("hovw-report", index, input=hits)
    assert ("13 marks" in text, "14 marks" in text, "UTC" in text) == (True, False, False)
    assert "replaced since the search" in text
    assert PICTURE not in text


def test_hits_of_the_first_release_say_what_is_unknown(built, lines, report):
    new = "searched", "digest", "run"
    old = [{k: v for k, v in json.loads(line).items() if k not in new} for line in lines]
    text = report("hovw-report", built, input="\n".join(map(json.dumps, old)).encode())
    assert (text.count('<li class="hit">'), "No picture" in text) == (6, False)
    assert "Size when searched</dt><dd>not recorded" in text
    assert "whether the search finished" in text


def test_a_name_without_a_picture_is_shown_as_text(built, invoke, report):
    hit = {"query": "q", "rank": 1, "id": "m", "distance": 0.1}
    hit |= {"query_meta": {"wording": "SANA<FOR"}, "meta": {"wording": "SANIFOR"}}
    text = report("hovw-report", built, input=json.dumps(hit).encode())
    assert re.findall('picture wording"><bdi>([^<]*)', text) == ["SANA&lt;FOR"] * 2 + ["SANIFOR"]
    invoke("hovw-report", built, "-o", "r.png", input=json.dumps(hit).encode())


@pytest.mark.parametrize("piped", [False, True])
def test_each_hit_shows_the_page_that_matched(piped, built, marks, report, tmp_path):
    first, second = (Image.open(marks / f"{name}-badge.png") for name in ("fox", "key"))
    first.convert("L").save("two.tif", save_all=True, append_images=[second.convert("L")])
    data = (tmp_path / "two.tif").read_bytes()
    text = report("hovw-search", built, "-" if piped else "two.tif", "-k", 2, input=data)
    assert (text.count(PICTURE), "No picture" in text) == (4, False)
    assert "page 2 of your file" in text


@pytest.mark.parametrize("piped", [False, True])
def test_a_query_without_hits_shows_its_first_page_with_a_mark(piped, built, marks, report):
    fox = Image.open(marks / "fox-badge.png").convert("L")
    Image.new("L", fox.size, 255).save("two.tif", save_all=True, append_images=[fox])
    query, data = "-" if piped else "two.tif", Path("two.tif").read_bytes()
    text = report("hovw-search", built, query, "--where", "status=", input=data)
    shown = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]+)', text)[1])))
    assert shown.convert("L").getextrema()[0] < 128


def test_a_watch_report_names_the_quiet_queries(built, marks, report):
    portfolio = marks / "fox-original.png", marks / "fish-original.png"
    shutil.copy(portfolio[0], "ours.png")
    watched = "ours.png", portfolio[1], "--state", "state", "--max-distance", 0.01
    text = report("hovw-watch", built, *watched, status=3)
    assert re.search("Nothing new for 1 query</h2>\\s*<ul><li>[^<]*fish-original.png", text)
    assert re.search(r"Date of search</dt><dd>\d{4}", text)


def test_a_second_watch_under_one_name_keeps_the_first_alerts(built, marks, report, tmp_path):
    options = "--state", "state", "--max-distance", 0.01
    texts = []
    for name in "fox", "key":
        ours = shutil.copy(marks / f"{name}-original.png", f"{name}.png")
        texts.append(report("hovw-watch", built, ours, *options, status=3))
    assert (tmp_path / "r.1.html").read_text() == texts[0] != texts[1]


def test_an_idle_filter_and_piped_queries_are_pointed_out(built, invoke, marks, report):
    record = invoke("hovw-binarize", marks / "fox-badge.png").stdout_bytes
    text = report("hovw-search", built, "--where", "owner!~nobody", input=record)
    assert re.search('class="warning">Filters: owner!~nobody: no mark', text)
    assert "came through a pipe" in text
    assert 'class="warning"' not in report("hovw-search", built, "--id", marks / "fox-badge.png")
