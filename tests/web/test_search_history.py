"""The search page under Back, reload, and a server that is slow or gone."""

import re

from search_page import SEARCH, expect


def test_back_returns_to_the_same_hit_under_the_same_filters(desk, marks):
    page = desk.page
    desk.upload(marks / "fox-original.png")
    desk.searched(desk.button("Show more hits").click)
    expect(desk.cards.nth(60)).to_be_visible()
    listed, onward = desk.ids(), desk.cards.nth(62).locator(".onward")
    assert len(set(listed)) == len(listed)
    last_picture = page.locator(".hit image").last
    expect(last_picture).not_to_have_attribute("href", re.compile("thumbnail"))
    last_picture.scroll_into_view_if_needed()
    expect(last_picture).to_have_attribute("href", re.compile("thumbnail"))
    onward.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    desk.searched(onward.click)
    assert page.evaluate("scrollY") == 0 < place
    desk.add_filter("family", "is", "key")
    assert [name[:4] for name in desk.ids()] == ["key-"] * 6
    desk.searched(lambda: page.evaluate("history.go(-2)"))
    assert (desk.ids(), page.evaluate("scrollY")) == (listed, place)
    expect(page.locator(".chip")).to_have_count(0)
    desk.searched(page.reload)
    assert (desk.ids(), page.evaluate("scrollY")) == (listed, place)


def test_a_new_crop_or_filter_starts_at_the_top(desk, marks):
    desk.upload(marks / "fox-wordmark.png")
    part, status = desk.page.locator("#parts button").nth(1), desk.page.locator("[name=status]")
    for change in (part.click, lambda: status.select_option("=live")):
        desk.page.evaluate("scrollTo(0, 1500)")
        desk.searched(change)
        assert desk.page.evaluate("scrollY") == 0


def test_the_comparison_steps_past_the_hits_shown_and_back_closes_it(desk, marks):
    page, title = desk.page, desk.page.locator("#compare-title")
    desk.upload(marks / "fox-original.png")
    desk.cards.last.locator(".compare").click()
    for rank in (51, 52):
        page.keyboard.press("ArrowRight")
        expect(title).to_contain_text(f"Hit {rank}:")
    desk.searched(page.locator("#compare-onward").click)
    expect(title).to_be_hidden()
    desk.searched(page.go_back)
    expect(title).to_be_visible()
    expect(title).to_contain_text("Hit 52:")
    page.go_back()
    expect(title).to_be_hidden()
    assert desk.ids()[0] == "fox-original.png"


def test_old_hits_cannot_be_ticked_while_a_new_query_loads(desk, marks):
    desk.upload(marks / "fox-original.png")
    box = desk.cards.first.get_by_role("checkbox").bounding_box()
    with desk.holding() as next_request:
        desk.page.set_input_files("#file", marks / "key-original.png")
        slow = next_request()
        desk.page.mouse.click(box["x"] + 5, box["y"] + 5)
        desk.page.set_input_files("#file", marks / "bolt-original.png")
        desk.searched(lambda: next_request().continue_())
        slow.continue_()
    expect(desk.entries).to_have_count(0)
    assert desk.ids()[0] == "bolt-original.png"


def test_after_an_outage_the_same_click_works(desk, marks):
    desk.upload(marks / "fox-wordmark.png")
    part = desk.page.locator("#parts button").nth(1)
    failures = {
        "does not answer": lambda route: route.abort(),
        "bad gateway": lambda route: route.fulfill(status=502, body="<h1>Proxy</h1>"),
    }
    for (said, fail), again in zip(failures.items(), (part, desk.button("Try again")), strict=True):
        desk.page.route(SEARCH, fail, times=1)
        part.click()
        expect(desk.alert).to_contain_text(said, ignore_case=True)
        expect(desk.cards).to_have_count(0)
        assert "region" in desk.searched(again.click)["search"]["settings"]
        expect(desk.alert).to_be_hidden()

    desk.cards.first.get_by_role("checkbox").check()
    desk.page.route(re.compile("/api/export"), lambda route: route.abort(), times=1)
    desk.button("Export CSV").click()
    expect(desk.alert).to_contain_text("does not answer")
    assert desk.download("Try again").count(b"\n") == 2


def test_a_hung_server_gets_a_message_until_it_answers(desk):
    desk.page.clock.install()
    with desk.holding() as next_request:
        desk.name.fill("Velumar")
        desk.name.press("Enter")
        hung = next_request()
        desk.page.clock.fast_forward(10_000)
        expect(desk.alert).to_contain_text("has not answered yet")
        expect(desk.button("Try again")).to_be_visible()
        desk.searched(hung.continue_)
    expect(desk.alert).to_be_hidden()
