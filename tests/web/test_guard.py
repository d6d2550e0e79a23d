import pytest
from starlette.routing import Route
from starlette.testclient import TestClient

from hovw_core import web
from hovw_core.errors import HovwError, OptionError
from hovw_core.web.access import Access
from hovw_core.web.app import json_response, make_app, read_json

TOKEN = "0123456789abcdef"
LOOPBACK = Access()


async def echo(request):
    return json_response(await read_json(request) if request.method == "POST" else {})


def client(access=LOOPBACK, address="http://127.0.0.1:8000"):
    """Calls the application in this process; nothing listens or connects."""
    app = make_app([Route("/", echo, methods=["GET", "POST"])], access, max_body_bytes=100)
    return TestClient(app, address)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "LocalHost:9000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "http://127.0.0.1:8000"}, 200),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "192.0.2.1"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
    ],
)
def test_only_the_servers_own_host_and_origin_pass(headers, status):
    response = client().get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_large_body_is_refused_whether_or_not_it_declares_its_size():
    assert client().post("/", json={"a": 1}).json() == {"a": 1}
    assert client().post("/", json={"a": "x" * 100}).status_code == 413
    assert client().post("/", content=iter([b" " * 60, b" " * 60, b"{}"])).status_code == 413
    assert client().post("/", content="[").json() == {"error": "the body must be a JSON object"}


def test_only_assets_are_served():
    assert client().get("/static/base.css").status_code == 200
    for path in ("/static/%2e%2e/app.py", "/static/", "/templates/base.html"):
        assert client().get(path).status_code == 404


def test_a_server_that_others_can_reach_always_has_a_token():
    assert Access.create("localhost", 0, None).token is None
    for host, names in [("0.0.0.0", []), ("", []), ("::", []), ("127.0.0.1", ["marks.example"])]:
        assert len(Access.create(host, 0, None, names).token) >= 32
    with pytest.raises(OptionError, match="needs a token"):
        Access("0.0.0.0")
    with pytest.raises(OptionError, match="16 or more"):
        Access.create("0.0.0.0", 0, "short")


def test_the_token_comes_as_a_bearer_or_once_in_the_address():
    visitor = client(Access("0.0.0.0", token=TOKEN), "http://192.0.2.1:8000")
    for path in ("/", "/static/base.css", "/?token=wröng"):
        assert visitor.get(path).status_code == 401
    bearer = {"authorization": f"Bearer {TOKEN}"}
    assert visitor.get("/", headers=bearer).status_code == 200
    assert visitor.get("/", headers=bearer | {"host": "other.example"}).status_code == 403
    assert visitor.get(f"/?token={TOKEN}&k=5").url == "http://192.0.2.1:8000/?k=5"
    assert visitor.post("/", json={}).status_code == 200


def test_a_browser_is_refused_with_a_page_and_a_program_with_json():
    for access, host in [(Access(token=TOKEN), "localhost"), (LOOPBACK, "other.example")]:
        assert "error" in client(access).get("/", headers={"host": host}).json()
        refusal = client(access).get("/", headers={"host": host, "accept": "text/html,*/*"})
        assert refusal.headers["content-type"].startswith("text/html")
        assert TOKEN not in refusal.text


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(web, "find_spec", lambda name: None)
    with pytest.raises(HovwError, match=r'pip install "\.\[web\]" in a clone'):
        web.require_web_extra()
