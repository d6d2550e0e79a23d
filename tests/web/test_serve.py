"""The search API, in this process."""

import gc
import json
import shutil

import pytest
from starlette.testclient import TestClient

from hovw_core.index.snapshot import Snapshot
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
    assert (response.status_code, list(response.json())) == (400, ["error"])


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
