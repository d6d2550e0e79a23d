"""Searching by description, on the page and in its report."""

from playwright.sync_api import expect
from search_page import SearchPage


def test_only_a_deep_index_offers_a_description(desk):
    expect(desk.page.locator("[name=describe]")).to_be_hidden()


def test_a_description_is_searched_kept_and_reported(page, start_server, deep_index):
    desk = SearchPage(page, start_server("hovw-serve", deep_index).url)
    field = page.locator("[name=describe]")
    desk.enter(field, "an anchor")
    desk.tick("anchor-original.png")
    desk.searched(page.reload)
    expect(field).to_have_value("an anchor")
    expect(desk.cards.first).to_contain_text("fits the description", ignore_case=True)
    assert desk.ids()[0] == "anchor-original.png"
    expect(page.locator("#chosen")).to_contain_text("a picture of “an anchor”")
    expect(desk.report().locator("#searched")).to_contain_text("marks that show “an anchor”")
