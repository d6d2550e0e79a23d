"""Asking on the search page, and reading its hits, in a real browser."""

import re

import pytest
from PIL import Image, ImageOps
from search_page import MARKUP, expect

INK = """() => {
    const canvas = document.querySelector("#overlay");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let both = 0, either = 0;
    for (let at = 0; at < data.length; at += 4) {
        const [ours, theirs] = [data[at] < 128, data[at + 2] < 128];
        both += data[at + 3] && ours && theirs;
        either += data[at + 3] && (ours || theirs);
    }
    return both / either;
}"""


def shared_ink(page):
    """The share of the overlay's ink that both marks have, once it is drawn."""
    for _ in range(600):
        if (share := page.evaluate(INK)) > 0:
            return share
        page.wait_for_timeout(50)
    pytest.fail("the overlay stays empty")


def test_a_name_a_picture_or_both(desk, marks):
    page = desk.page
    desk.button("Search").click()
    expect(desk.alert).to_have_text("Type a name, or add a picture.")
    desk.enter(desk.name, "Velumar")
    word_mark = desk.card("velumar-sound")
    expect(word_mark.locator(".picture")).to_have_text("VELOOMAR")
    expect(word_mark.locator(".reason")).to_have_text("“Velumar” sounds like “VELOOMAR”")
    expect(desk.card("velumar-typed.png").locator("h3")).to_have_text(
        re.compile(r"VE\w+ \(as read\)")
    )
    expect(page.locator(".hit rect")).to_have_count(0)
    word_mark.locator(".compare").click()
    expect(page.locator(".views .picture")).to_have_text(["Velumar", "VELOOMAR"])
    expect(page.locator("#overlaid")).to_be_hidden()
    desk.close_comparison()

    desk.upload(marks / "anchor-redrawn.png")
    expect(desk.name).to_have_value("Velumar")
    assert {"anchor-redrawn.png", "velumar-words"} <= set(desk.ids()[:15])

    desk.upload(marks.parent / "lettered" / "granopil-panel.png")
    expect(page.locator("#read")).to_contain_text("Read from the picture as “GRA")
    desk.button("Correct it").click()
    expect(desk.name).to_have_value(re.compile("^GRA"))
    desk.enter(desk.name, "PLENAVID")
    expect(page.locator("#read")).to_contain_text("replaced by the name above")
    assert "plenavid-words" in desk.ids()[:15]
    desk.searched(desk.button("Remove the picture").click)
    assert desk.ids()[0].startswith("plenavid")


def test_odd_wording_stays_text_or_gets_an_error(desk):
    desk.enter(desk.name, f"{MARKUP} {'W' * 9000}")
    expect(desk.card("wordy").locator("h3")).to_contain_text(MARKUP)
    assert desk.card("wordy").bounding_box()["height"] < 600
    desk.tick("wordy")
    for tab in (desk.page, desk.report()):
        expect(tab.locator("img[src=x]")).to_have_count(0)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 1280
    desk.enter(desk.name, "語" * 10_001)
    expect(desk.alert).to_contain_text("1 to 10,000 characters")
    expect(desk.cards).to_have_count(0)


def test_a_serial_finds_a_mark_that_cards_show_by_its_particulars(desk):
    find = desk.page.get_by_label("Or an indexed mark")
    desk.enter(find, "97/000,001")
    card = desk.cards.first
    expect(card.locator("h3")).to_have_text("VELUMARA")
    expect(card.locator("dt")).to_have_text(["Serial", "Owner", "Status", "Classes"])
    expect(card.locator("dd")).to_have_text(["97000001", "Acme, Inc.", "live", "9"])
    expect(card.locator("a")).to_have_attribute("href", "https://office.example/marks/97000001")
    desk.page.get_by_label("Group by owner").check()
    expect(desk.page.locator(".owner").first).to_have_text("Acme, Inc.2 hits")
    assert desk.ids()[:2] == ["kin-1", "kin-2"]
    desk.enter(find, "key-badge")
    assert desk.ids()[0] == "key-badge.png"
    find.fill("nothing.png")
    find.press("Enter")
    expect(desk.alert).to_contain_text("No mark in the index")


def test_the_filter_controls(desk):
    page = desk.page
    desk.enter(desk.name, "Velumar")
    page.locator("#classes summary").click()
    desk.searched(page.get_by_label("Class 25: Clothing").check)
    assert "velumar-words" in desk.ids() and "velumar-sound" not in desk.ids()
    desk.searched(page.get_by_label("Class 9:").check)
    desk.searched(lambda: page.locator("[name=status]").select_option(label="Live"))
    desk.searched(lambda: page.locator("[name=to]").fill("2019-12-31"))
    assert desk.ids()[0] == "kin-3"
    desk.searched(lambda: page.locator("[name=to]").fill(""))
    desk.enter(page.get_by_label("Goods containing"), "coffee, boots")
    assert sorted(desk.ids()) == ["kin-1", "kin-2"]
    expect(desk.card("kin-1").locator("summary mark")).to_have_text("coffee")
    desk.card("kin-1").locator("summary").click()
    expect(desk.card("kin-1").locator(".goods p")).to_contain_text("<i>tea</i>")

    desk.searched(page.reload)
    expect(page.locator("#classes summary")).to_have_text("Classes: 9, 25")
    expect(page.locator("[name=status]")).to_have_value("=live")
    expect(page.get_by_label("Goods containing")).to_have_value("coffee, boots")
    expect(page.locator(".chip")).to_have_count(0)
    assert desk.add_filter("classes", "contains", "2")["hits"] == []
    expect(page.locator("#notices")).to_contain_text("no mark has 2; the nearest")


def test_a_rejected_filter_is_marked_and_breaks_no_search(desk):
    desk.enter(desk.name, "Velumar")
    desk.add_filter("filed", "from", "yesterday")
    for name in ("Trisoden", "Plenavid"):
        expect(desk.page.locator(".chip")).to_have_attribute("aria-invalid", "true")
        expect(desk.page.locator("#notices")).to_contain_text("filed>=yesterday was not applied")
        desk.enter(desk.name, name)
        assert desk.ids()[0].startswith(name.lower())
    desk.tick("plenavid-words")
    assert desk.rows()[0]["filters"] == ""


def test_crop_by_pointer_part_and_keyboard(desk, marks, tmp_path):
    def region(action):
        answer = desk.searched(action)
        return answer["search"]["settings"].get("region"), answer["hits"][0]["meta"]["family"]

    both, page = Image.new("RGB", (600, 300), "white"), desk.page
    for x, name in ((20, "key"), (320, "fish")):
        mark = Image.open(marks / f"{name}-original.png").convert("RGB")
        both.paste(mark.resize((256, 256)), (x, 20))
    both.save(tmp_path / "both.tif")
    desk.upload(tmp_path / "both.tif")
    box = page.locator("#stage image").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"] + box["height"] + 9)
    assert region(page.mouse.up) == (pytest.approx([300, 2, 300, 298], abs=4), "fish")

    # The stage now shows the region's surroundings, so the key is elsewhere on the screen.
    on_the_key = page.locator("#stage svg").evaluate(
        "svg => { const at = new DOMPoint(200, 140).matrixTransform(svg.getScreenCTM());"
        " return [at.x, at.y]; }"
    )
    (x, _, width, _), _ = region(lambda: page.mouse.click(*on_the_key))
    assert x + width < 300
    assert region(lambda: page.locator("#stage").press("ArrowRight"))[0][0] > x
    assert region(desk.button("Whole mark").click)[0] is None


@pytest.mark.parametrize("alone", [True, False])
def test_a_logo_on_a_sheet_of_paper_fills_the_crop_box(alone, desk, marks, tmp_path):
    def drag(*box):
        """Gives the width on the screen of this box of the sheet."""
        script = """([x, y, width, height]) => [[x, y], [x + width, y + height]].map(([u, v]) =>
            new DOMPoint(u, v).matrixTransform(document.querySelector("#stage svg").getScreenCTM())
        ).map(({ x, y }) => [x, y])"""
        start, end = desk.page.evaluate(script, box)
        desk.page.mouse.move(*start)
        desk.page.mouse.down()
        desk.page.mouse.move(*end)
        hits = desk.searched(desk.page.mouse.up)["hits"]
        assert hits[0]["meta"]["family"] == "fish"
        return end[0] - start[0]

    sheet = Image.new("RGB", (1654, 2339), "white")
    sheet.paste(Image.open(marks / "fish-original.png").resize((256, 256)), (1200, 150))
    if not alone:
        sheet.paste("black", (150, 2000, 1500, 2100))
    sheet.save(tmp_path / "a4.png")
    desk.upload(tmp_path / "a4.png")
    if not alone:
        drag(1190, 140, 276, 276)
    assert drag(1200, 150, 256, 256) > 70  # of 240


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_paste_and_drop(gesture, desk, marks):
    script = """([gesture, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "logo.png"));
        dispatchEvent(gesture === "paste" ? new ClipboardEvent("paste", { clipboardData: data })
                                          : new DragEvent("drop", { dataTransfer: data }));
    }"""
    desk.page.evaluate(script, [gesture, list(b"words")])
    expect(desk.alert).to_contain_text("logo.png: not an image")
    logo = list((marks / "bolt-badge.png").read_bytes())
    desk.searched(lambda: desk.page.evaluate(script, [gesture, logo]))
    assert desk.ids()[0] == "bolt-badge.png"


def test_compare_by_keyboard_on_a_narrow_screen(desk, marks, tmp_path):
    page = desk.page
    bird = ImageOps.mirror(Image.open(marks / "bird-original.png").convert("RGB"))
    bird.rotate(-70, Image.Resampling.BICUBIC, True, fillcolor="white").save(tmp_path / "bird.png")
    page.set_viewport_size({"width": 340, "height": 700})
    desk.upload(tmp_path / "bird.png")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    desk.card("bird-original.png").locator(".compare").press("Enter")
    expect(page.locator("#verdict")).to_contain_text(re.compile(r"mirrored, turned \d+ degrees"))
    expect(page.locator("#compare rect")).to_have_count(2)
    assert shared_ink(page) > 0.85
    page.get_by_label("Align the matched parts").press("Space")
    assert shared_ink(page) < 0.7
    title = page.locator("#compare-title").text_content()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#compare-title")).not_to_have_text(title)
    desk.close_comparison()
    expect(page.locator("#compare")).to_be_hidden()
