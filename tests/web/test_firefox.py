"""A short clearance in the system's own Firefox, which Playwright cannot drive."""

import socket

import pytest

marionette_driver = pytest.importorskip("marionette_driver")


class Firefox:
    def __init__(self, client, downloads):
        self.client, self._downloads = client, downloads
        client.timeout.implicit = 90  # the first search may have to compile

    def __call__(self, selector):
        return self.client.find_element("css selector", selector)

    def wait(self, condition):
        return marionette_driver.Wait(self.client, timeout=30).until(lambda _: condition())

    def download(self, selector, name):
        self(selector).click()
        path = self._downloads / name
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path


@pytest.fixture
def firefox(installed, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    client = marionette_driver.marionette.Marionette(
        port=port,
        bin=installed("firefox-esr", "firefox"),
        headless=True,
        prefs=preferences,
        gecko_log=str(tmp_path / "gecko.log"),
    )
    try:
        client.start_session({"unhandledPromptBehavior": "ignore"})
        client.set_window_rect(width=1366, height=900)
        yield Firefox(client, tmp_path)
    finally:
        client.cleanup()


def test_a_clearance(firefox, served, marks):
    settled, client = '#desk[aria-busy="false"]', firefox.client
    client.navigate(served.url)
    firefox("#classes:not([hidden]) summary").click()
    firefox('[name=classes][value="9"]').click()
    firefox("[name=wording]").send_keys("Velumar")
    firefox("#file").send_keys(str(marks / "anchor-redrawn.png"))
    firefox(f'{settled} [data-id$="anchor-original.png"] input').click()
    firefox('[data-id="kin-1"] .compare').click()
    firefox('#judgement [value="high"]').click()
    firefox("#judgement .note").send_keys("Same goods")
    client.go_back()
    firefox("#compare:not([open])")

    client.refresh()
    assert firefox(f'{settled} [data-id="kin-1"] input').is_selected()
    saved = firefox.download("#save", "hovw-list.json")
    firefox("#clear").click()
    client.switch_to_alert().accept()
    firefox("#entries:empty")
    firefox("#list-file").send_keys(str(saved))
    firefox(".entry")
    report = firefox.download('[data-export="html"]', "hovw-report.html")
    assert not firefox("#trouble").is_displayed()

    client.navigate(report.as_uri())
    text = firefox("body").text
    assert all(words in text for words in ("“Velumar”", "classes 9", "VELUMARA", "Same goods"))
    assert firefox(".rated .high").is_displayed()
    assert len(client.find_elements("css selector", ".store image")) == 2
