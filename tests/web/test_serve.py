"""The search API, in this process."""

import gc
import json
import shutil
from dataclasses import replace

import pytest
from starlette.testclient import TestClient

from hovw_core.index.snapshot import Snapshot
from hovw_core.search.searcher import Searcher
from hovw_core.web.access import Access
from hovw_core.web.search import search_app

LIMIT = 100_000


@pytest.fixture(scope="module")
def index(tmp_path_factory, invoke, marks):
    folder = tmp_path_factory.mktemp("serve") / "index"
    table = marks.parent / "marks.csv"
    invoke("hovw-index", "build", folder, *sorted(marks.glob("f*")), "--metadata", table)
    return folder


def client_of(index, access=None):
    return TestClient(search_app(index, access or Access(), LIMIT), "http://127.0.0.1")


@pytest.fixture(scope="module")
def client(index):
    return client_of(index)


@pytest.fixture(scope="module")
def fox(marks):
    return (marks / "fox-badge.png").read_bytes()


def test_the_hits_are_those_of_the_command(client, fox, index, invoke, marks):
    options = "-k", 5, "--where", "status=live", "--region", "20,20,200,200"
    printed = invoke("hovw-search", index, marks / "fox-badge.png", *options).stdout
    address = "/api/search?k=5&where=status=live&region=20,20,200,200"
    for body in ({"content": fox}, {"files": {"image": ("fox.png", fox)}}):
        served = client.post(address, **body).json()["hits"]
        for hit, line in zip(served, map(json.loads, printed.splitlines()), strict=True):
            assert all(hit[name] == line[name] for name in line if not name.startswith("query"))
    assert client.get(served[0]["thumbnail"]).headers["content-type"] == "image/jpeg"


def test_search_by_id_and_offset(client, marks):
    asked = {"id": str(marks / "fox-badge.png"), "k": 6}
    hits = client.get("/api/search", params=asked).json()["hits"]
    assert hits[0]["id"] == asked["id"]
    assert (
        client.get("/api/search", params=asked | {"k": 2, "offset": 4}).json()["hits"] == hits[4:]
    )


@pytest.mark.parametrize(
    "options",
    ["k=0", "k=x", "k=1001", "offset=-1", "wehre=a=1", "where=a=1", "region=1", "whole=x"],
)
def test_bad_options_are_explained(options, client, fox):
    response = client.post(f"/api/search?{options}", content=fox)
    assert (response.status_code, type(response.json()["error"])) == (400, str)


def test_bad_uploads(client):
    for path in ("/api/search", "/api/picture"):
        assert "not an image" in client.post(path, content=b"hello").json()["error"]
        assert client.post(path, content=bytes(LIMIT + 1)).status_code == 413
        assert client.post(path, content=iter([bytes(LIMIT)] * 2)).status_code == 413


def test_only_thumbnails_and_assets_are_served(client, index, invoke, marks):
    unindexed = marks / "owl-original.png"
    for path in ("/api/thumbnail", "/api/mark", "/api/search"):
        assert client.get(path, params={"id": str(unindexed)}).status_code == 404
    for path in ("/static/%2e%2e/search.py", "/hovw-index.json", str(unindexed)):
        assert client.get(path).status_code == 404
    hit = json.loads(invoke("hovw-search", index, unindexed, "-k", 1).stdout)
    assert client.post("/api/export", json={"hits": [hit]}).text.count("data:image/jpeg") == 1


def test_the_guard_stands_before_every_route(client, index):
    assert client.get("/api/info", headers={"host": "example.org"}).status_code == 403
    assert client.get("/api/info", headers={"origin": "http://example.org"}).status_code == 403
    guarded = client_of(index, Access(token="t" * 16))
    assert guarded.get("/api/info").status_code == 401
    assert guarded.get("/api/info", headers={"authorization": "Bearer " + "t" * 16}).is_success


def test_hits_can_be_sent_back_for_export(client, fox):
    hits = client.post("/api/search?k=3", content=fox).json()["hits"]
    html, csv, png = (
        client.post("/api/export", json={"hits": hits, "format": layout}).content
        for layout in ("html", "csv", "png")
    )
    assert (html.count(b"data:image/jpeg"), csv.count(b"\n"), png[1:4]) == (4, 4, b"PNG")
    for body in ({}, {"hits": [1]}, {"hits": hits, "format": "pdf"}):
        assert client.post("/api/export", json=body).status_code == 400


def test_updates_and_rebuilds_show_without_a_restart(index, invoke, marks, tmp_path):
    client = client_of(copy := shutil.copytree(index, tmp_path / "index"))
    owl = marks / "owl-original.png"
    for change, count in (("add", 13), ("build", 1)):
        invoke("hovw-index", change, copy, owl)
        answer = client.post("/api/search", content=owl.read_bytes()).json()
        assert (answer["marks"], answer["hits"][0]["id"]) == (count, str(owl))
        assert client.get(answer["hits"][0]["thumbnail"]).is_success


def test_old_versions_of_the_index_are_let_go(index, invoke, fox, marks, tmp_path):
    client = client_of(copy := shutil.copytree(index, tmp_path / "index"))
    for image in sorted(marks.glob("key-o*")):
        client.post("/api/search", content=fox)
        invoke("hovw-index", "add", copy, image)
    client.get("/api/info")
    assert client.post("/api/search", content=fox).json()["marks"] == 14
    kept = (each for each in gc.get_objects() if type(each) is Snapshot and each.folder == copy)
    assert {snapshot.count for snapshot in kept} == {14}


@pytest.fixture(scope="module")
def worded(register):
    return client_of(register)


def test_a_name_alone_or_with_a_picture(worded, marks):
    answer = worded.get("/api/search", params={"wording": "Velumar", "k": 9}).json()
    by_id = {hit["id"]: hit for hit in answer["hits"]}
    assert by_id["velumar-sound"]["about"]["heading"] == "VELOOMAR"
    assert "thumbnail" not in by_id["velumar-sound"]
    assert not any(hit["shows_shape"] for hit in answer["hits"])
    assert answer["search"]["searched"]["channels"] == ["wording"]
    picture = (marks.parent / "lettered" / "velumar-panel.png").read_bytes()
    answer = worded.post("/api/search?wording=Plenavid&channel=wording", content=picture).json()
    assert answer["search"]["query_read"][0].startswith("VE")
    assert "plenavid" in answer["hits"][0]["id"]


@pytest.mark.parametrize("wording", ["", "  ", "a" * 10_001], ids=["empty", "blank", "long"])
def test_wording_that_makes_no_sense(wording, worded):
    response = worded.get("/api/search", params={"wording": wording})
    assert (response.status_code, "10,000 characters" in response.json()["error"]) == (400, True)


def test_a_search_without_hits_can_be_reported(worded):
    answer = worded.get("/api/search", params={"wording": "<b>x", "where": "classes=44"}).json()
    assert answer["hits"] == []
    text = worded.post("/api/export", json=answer | {"hits": [answer["search"]]}).text
    assert "“&lt;b&gt;x”, as given" in text
    assert f"Date of search</dt><dd>{answer['searched_at'][:10]}" in text


def test_each_rejected_filter_is_named(worded):
    where = ["classes=99", "status=live", "filed>=soon"]
    answer = worded.get("/api/search", params={"wording": "a", "where": where}).json()
    assert set(answer["rejected"]) == {"classes=99", "filed>=soon"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("00003", ["anchor-badge.png"]),
        ("3", ["anchor-badge.png"]),
        ("0/00,03", ["anchor-badge.png"]),
        ("1-9", ["crown-original.png"]),  # number 19, and no range
        ("Owl-Badge.PNG", ["owl-badge.png"]),
        ("marks\\owl-badge", ["owl-badge.png"]),
        ("velumar-sound", ["velumar-sound"]),
        *((text, []) for text in ("badge.png", "owl_badge.png", "%", "2..999", "99999")),
    ],
)
def test_a_serial_or_a_file_name_finds_a_mark(text, found, worded):
    answer = worded.get("/api/find", params={"text": text}).json()
    assert [mark["id"].rpartition("/")[2] for mark in answer["marks"]] == found


def test_pages_neither_skip_nor_repeat_a_mark(worded, monkeypatch):
    search_for = Searcher.search_for

    def with_a_shortlist(self, query, options):
        """A shallow search misses the best mark."""
        hits = search_for(self, query, replace(options, k=options.k + 1))
        return hits[1:] if options.k < 10 else hits[:-1]

    monkeypatch.setattr(Searcher, "search_for", with_a_shortlist)
    asked = {"wording": "Velumar", "k": 5}
    pages = (worded.get("/api/search", params=asked | {"offset": n}) for n in range(0, 20, 5))
    hits = [hit for page in pages for hit in page.json()["hits"]]
    at_once = worded.get("/api/search", params=asked | {"k": 20}).json()["hits"]
    assert sorted(hit["id"] for hit in hits) == sorted(hit["id"] for hit in at_once)
    assert [hit["rank"] for hit in hits] == list(range(1, 21))


def test_feedback(worded):
    asked = {"wording": "Velumar", "like": "trisoden-sound", "unlike": "velumar-words", "k": 12}
    ids = [hit["id"] for hit in worded.get("/api/search", params=asked).json()["hits"]]
    assert ("trisoden-words" in ids, "velumar-words" in ids) == (True, False)


@pytest.mark.parametrize("fields", [{"risk": "grave"}, {"note": 1}, {"searched_at": "today"}])
def test_an_export_refuses_what_no_searcher_gives(fields, client, fox):
    hit = client.post("/api/search?k=1", content=fox).json()["hits"][0]
    assert client.post("/api/export", json={"hits": [hit | fields]}).status_code == 400
