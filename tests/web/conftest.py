"""A real browser, and real server processes for it to talk to."""

import re
import shutil
import subprocess
import warnings
from dataclasses import dataclass

import pytest


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        reason = "browser tests skipped: no chromium on PATH (apt-get install chromium)"
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)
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
start_shared_server = pytest.fixture(_servers, name="start_shared_server", scope="module")
