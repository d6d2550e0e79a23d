"""Remake docs/desk.png from the example marks. Needs the test extra, and chromium on PATH.

Usage: python docs/make_screenshot.py
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
EXAMPLES = DOCS.parent / "examples"
QUERY = "anchor-redrawn.png"


def photograph(url: str, path: Path) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 880})
        page.goto(f"{url}?wording=Velumar&where=status=live")
        page.set_input_files("#file", EXAMPLES / "marks" / QUERY)
        page.locator("#read").wait_for(timeout=120_000)
        for place, risk in enumerate(("high", "medium")):
            page.locator(".hit input").nth(place).check()
            page.locator(".entry .risk").nth(place).select_option(risk)
        page.locator(".entry .note").first.fill("Expect an opposition.")
        page.locator("#chosen-title").focus()
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)  # for the thumbnails
        page.screenshot(path=path)
    Image.open(path).save(path, optimize=True)


def main() -> None:
    os.environ["PATH"] = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    images = [f"marks/{path.name}" for path in sorted(EXAMPLES.glob("marks/*.png"))]
    images.remove(f"marks/{QUERY}")
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "examples.idx")
        build = ["hovw-index", "build", index, *images, "names.csv", "--metadata", "marks.csv"]
        subprocess.run(build, cwd=EXAMPLES, check=True)
        serve = ["hovw-serve", index, "--port", "0"]
        with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
            try:
                addresses = (re.search(r"http://\S+", line) for line in server.stderr)
                photograph(next(filter(None, addresses))[0], DOCS / "desk.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
