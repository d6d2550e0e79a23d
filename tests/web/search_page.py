"""The search page as a searcher works it."""

import csv
import io
import re
from contextlib import contextmanager

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="alert(1)">'
FORMULA = '=HYPERLINK("x")'
SEARCH = re.compile("/api/search")


class SearchPage:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.cards, self.entries = page.locator(".hit"), page.locator(".entry")
        self.name, self.alert = page.locator("[name=wording]"), page.get_by_role("alert")
        page.goto(url)
        expect(page.locator("#index")).to_contain_text("marks")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def card(self, id_end):
        return self.page.locator(f'.hit[data-id$="{id_end}"]')

    def ids(self):
        ids = self.cards.evaluate_all("cards => cards.map(card => card.dataset.id)")
        return [mark_id.rpartition("/")[2] for mark_id in ids]

    def settle(self):
        expect(self.page.locator("#desk")).to_have_attribute("aria-busy", "false")

    def searched(self, action):
        """The answer to the search that `action` starts, once its hits are on the page."""
        # The first search may have to compile.
        with self.page.expect_response(SEARCH, timeout=90_000) as answer:
            action()
        self.settle()
        return answer.value.json()

    def upload(self, path):
        return self.searched(lambda: self.page.set_input_files("#file", path))

    def enter(self, field, text):
        field.fill(text)
        return self.searched(lambda: field.press("Enter"))

    def add_filter(self, field, comparison, value):
        self.page.locator("#more").evaluate("more => more.open = true")
        self.page.get_by_label("Field").select_option(field)
        self.page.get_by_label("Comparison").select_option(label=comparison)
        return self.enter(self.page.get_by_label("Value"), value)

    def tick(self, id_end):
        self.card(id_end).get_by_role("checkbox").check()

    def close_comparison(self):
        self.page.keyboard.press("Escape")
        self.wait_until("!history.state.compared")

    def wait_until(self, condition):
        """Playwright's own wait needs eval, which the page's policy forbids."""
        for _ in range(600):
            if self.page.evaluate(condition):
                return
            self.page.wait_for_timeout(50)
        raise AssertionError(f"never true: {condition}")

    def download(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_bytes()

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.download("Export CSV").decode("utf-8-sig"))))

    def report(self):
        """The exported report, in a tab of its own."""
        content, tab = self.download("Export report").decode(), self.page.context.new_page()
        tab.set_content(content)
        return tab

    @contextmanager
    def holding(self, pattern=SEARCH):
        """Requests get no answer meanwhile. Gives a function that waits for one, and returns it."""
        held = []

        def next_request():
            while not held:
                self.page.wait_for_timeout(20)
            return held.pop(0)

        self.page.route(pattern, lambda route: held.append(route))
        yield next_request
        self.page.unroute(pattern)
