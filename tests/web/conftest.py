"""A real browser, and real server processes for it to talk to."""

import json
import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass

import pytest
from search_page import FORMULA, MARKUP, SearchPage


@pytest.fixture(scope="package")
def installed():
    def path_of(package, other_name):
        path = shutil.which(package) or shutil.which(other_name)
        if path is None:
            reason = f"browser tests skipped: no {package} on PATH (apt-get install {package})"
            warnings.warn(reason, stacklevel=1)
            pytest.skip(reason)
        return path

    return path_of


@pytest.fixture(scope="package")
def browser(installed):
    chromium = installed("chromium", "chromium-browser")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script error, or a breach of the page's security policy, fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    tab = context.new_page()
    problems = []
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
    yield tab
    context.close()
    assert problems == []


@pytest.fixture(scope="package")
def register(tmp_path_factory, invoke, marks):
    """The example marks, lettered marks and word marks, and some more names. Not to be changed."""
    folder, examples = tmp_path_factory.mktemp("web") / "register.idx", marks.parent
    inputs = marks, examples / "lettered", examples / "names.csv"
    invoke("hovw-index", "build", folder, *inputs, "--metadata", examples / "marks.csv")
    goods = "hats; " * 400 + "roasted coffee and <i>tea</i>"
    added = [
        name("kin-1", "VELUMARA", owner="Acme, Inc.", serial="97000001", goods=goods),
        name("kin-2", "BELUMAR", owner="ACME INC", serial="97000002", goods="boots"),
        name("kin-3", "VELUMER", owner="Other Ltd", serial="97000003", filed="2019-05-06"),
        name("wordy", f"{MARKUP} {'W' * 9000}"),
        {"hovw": 1, "id": f"={MARKUP}", "stage": "source"}
        | {"source": {"path": str(marks / "owl-original.png")}}
        | {"meta": {"owner": FORMULA, MARKUP: MARKUP}},
    ]
    invoke("hovw-index", "add", folder, input="\n".join(map(json.dumps, added)).encode())
    return folder


def name(mark_id, wording, **meta):
    return {"id": mark_id, "meta": {"wording": wording, "classes": "9", "status": "live", **meta}}


@pytest.fixture(scope="package")
def served(register, start_lasting_server):
    template = "https://office.example/marks/{serial}"
    return start_lasting_server("hovw-serve", register, "--record-url", template)


@pytest.fixture
def desk(page, served):
    return SearchPage(page, served.url)


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    port: int

    def kill(self):
        self.process.kill()
        self.process.wait()


def _servers():
    """`start_server("hovw-judge", "serve", votes)` returns once the command listens."""
    processes = []

    def start(*command, port=0):
        arguments = [*map(str, command), "--port", str(port)]
        process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
        processes.append(process)
        said = ""
        for line in process.stderr:
            said += line
            if address := re.search(r"http://\S+:(\d+)/\S*", line):
                return Server(process, address[0], int(address[1]))
        pytest.fail(f"the server did not start: {said}")

    yield start
    for process in processes:
        process.kill()
        process.communicate()


start_server = pytest.fixture(_servers, name="start_server")
start_lasting_server = pytest.fixture(_servers, name="start_lasting_server", scope="package")
