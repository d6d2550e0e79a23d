"""One whole clearance: in the browser, through a proxy, and as docs/clearance.md tells it."""

import http.client
import re
import shlex
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pypdfium2
import pytest
from search_page import SearchPage, expect

ROOT = Path(__file__).parents[2]
TOKEN = "0123456789abcdef"
NOTE, OPINION = "Same goods.\nExpect an opposition.", "Do not file in class 9."


def test_from_first_query_to_paper(desk, marks, tmp_path):
    page = desk.page
    desk.name.fill("Velumar")
    page.set_input_files("#file", marks / "anchor-redrawn.png")
    expect(desk.card("velumar-words")).to_be_visible(timeout=120_000)
    page.locator("#classes summary").click()
    page.get_by_label("Class 9:").check()
    expect(desk.card("velumar-words")).to_have_count(0)
    desk.tick("anchor-original.png")
    desk.card("kin-3").locator(".aside").click()
    desk.button("More like these").click()
    expect(page.locator("#notices")).to_contain_text("towards 1 mark and away from 1 mark")
    expect(desk.card("kin-3")).to_have_count(0)
    desk.card("kin-1").locator(".compare").click()
    page.locator("#judgement .risk").select_option("high")
    page.locator("#judgement .note").fill(NOTE)
    desk.close_comparison()
    page.get_by_label("Opinion").fill(OPINION)

    page.reload()
    expect(desk.card("kin-1").get_by_role("checkbox")).to_be_checked()
    (tmp_path / "list.json").write_bytes(desk.download("Save list"))
    desk.button("Remove the picture").click()
    page.once("dialog", lambda question: question.accept())
    desk.button("Clear list").click()
    expect(desk.entries).to_have_count(0)
    page.set_input_files("#list-file", tmp_path / "list.json")
    expect(desk.entries.locator(".note").last).to_have_value(NOTE)
    page.locator(".asked").first.click()
    expect(desk.card("anchor-original.png").get_by_role("checkbox")).to_be_checked()

    report = desk.report()
    searched = report.locator("#searched .query").first
    for words in ("“Velumar”, as given", "classes 9", "shape; wording", "Not compared", " UTC"):
        expect(searched).to_contain_text(words)
    expect(searched).to_contain_text(re.compile(r"\d+ of \d+ marks"))
    expect(report.locator("#opinion")).to_contain_text(OPINION)
    expect(report.locator(".rated tbody")).to_contain_text(re.compile("high risk.*VELUMARA", re.S))
    expect(report.locator(".note")).to_contain_text(NOTE)
    expect(report.locator(".none, .warning")).to_have_count(0)

    pages = pypdfium2.PdfDocument(report.pdf(format="A4"))
    printed = " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())
    assert (printed.count("hats;"), len(pages) <= 3) == (400, True)
    assert "https://office.example/marks/97000001" in printed


@pytest.fixture
def proxy(register, start_server, monkeypatch):
    """The port of a proxy that passes the Host header on, to a server with a token."""
    monkeypatch.setenv("HOVW_TOKEN", TOKEN)
    behind = start_server("hovw-serve", register, "--allow-host", "marks.localhost")

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, content = ask(behind.port, self.path, self.headers, self.command, body)
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def ask(port, path, headers, method="GET", body=None):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, body, dict(headers))
    with connection.getresponse() as response:
        answer = response.status, response.getheaders(), response.read()
    connection.close()
    return answer


def test_behind_a_proxy_with_a_token(proxy, page, marks):
    search, host = "/api/search?wording=Velumar", {"host": f"marks.localhost:{proxy}"}
    bearer = {"authorization": f"Bearer {TOKEN}"}
    asked = host, host | bearer, {"host": "other.example"} | bearer
    assert [ask(proxy, search, headers)[0] for headers in asked] == [401, 200, 403]

    address = f"http://{host['host']}/"  # a browser takes any such name for this machine
    page.goto(address)
    expect(page.locator("h1")).to_have_text("This page needs a token")
    desk = SearchPage(page, f"{address}?token={TOKEN}")
    assert page.url == address
    desk.upload(marks / "fox-original.png")
    desk.tick("fox-badge.png")
    expect(desk.report().locator(".store image")).to_have_count(2)


def test_the_walk_through(start_server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs" / "clearance.md").read_text(), re.S)
    for command in "".join(blocks).replace("\\\n", "").splitlines():
        if command.startswith("hovw-serve"):
            server = start_server(*shlex.split(command))
            assert b"VELOOMAR" in ask(server.port, "/api/search?wording=Velumar", {})[2]
        else:
            subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True)
    assert "VELOOMAR" in Path("clearance.html").read_text()
    assert Path("velumar.watch").exists()
