"""The search page and its reports, in a real browser."""

import csv
import json
import re

import pytest
from PIL import Image, ImageOps

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)  # the first search may have to compile

MARKUP = '<img src=x onerror="alert(1)">'
FORMULA = '=HYPERLINK("x")'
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


@pytest.fixture(scope="module")
def index(tmp_path_factory, invoke, marks):
    folder = tmp_path_factory.mktemp("page") / "index"
    invoke("hovw-index", "build", folder, marks, "--metadata", marks.parent / "marks.csv")
    source = {"path": str(marks / "owl-original.png")}
    odd = {"hovw": 1, "id": f"={MARKUP}", "stage": "source", "source": source}
    odd["meta"] = {"owner": FORMULA, MARKUP: MARKUP}
    invoke("hovw-index", "add", folder, input=json.dumps(odd).encode())
    return folder


@pytest.fixture(scope="module")
def server(index, start_shared_server):
    return start_shared_server("hovw-serve", index)


@pytest.fixture
def desk(page, server):
    page.goto(server.url)
    return page


def searched(page, action):
    """The hits of the search that `action` starts, once they are on the page."""
    with page.expect_response(re.compile("/api/search"), timeout=120_000) as answer:
        action()
    expect(page.locator("#desk")).to_have_attribute("aria-busy", "false")
    return answer.value.json()["hits"]


def upload(page, path):
    return searched(page, lambda: page.set_input_files("#file", path))


def shared_ink(page):
    """The share of the overlay's ink that both marks have, once it is drawn."""
    for _ in range(600):
        if (share := page.evaluate(INK)) > 0:
            return share
        page.wait_for_timeout(50)
    pytest.fail("the overlay stays empty")


def exported(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return path


def test_filters_take_classes_whole_and_say_what_no_mark_has(desk, marks):
    def filtered(comparison, value):
        desk.get_by_label("Comparison").select_option(label=comparison)
        desk.get_by_label("Value").fill(value)
        hits = searched(desk, lambda: desk.keyboard.press("Enter"))
        return [set(hit["meta"].get("classes", "").split(";")) for hit in hits]

    upload(desk, marks / "fox-original.png")
    desk.get_by_label("Field").select_option("classes")
    left = filtered("lacks", "9, 42")
    assert left
    assert not any(classes & {"9", "42"} for classes in left)
    expect(desk.locator("#notices")).to_be_empty()
    assert filtered("contains", "2") == []
    expect(desk.locator("#notices")).to_contain_text("no mark has 2; the nearest")


def test_upload_filter_page_and_search_from_a_hit(desk, server, marks):
    assert server.url.startswith("http://127.0.0.1:")
    upload(desk, marks / "fox-original.png")
    names = desk.locator(".hit h3")
    expect(names.first).to_have_text("fox-original.png")
    seen = names.all_text_contents()
    for first in (21, 41, 61):
        desk.get_by_role("button", name="Next", exact=True).click()
        expect(desk.locator("#status")).to_contain_text(f"Hits {first} ")
        seen += names.all_text_contents()
    assert len(set(seen)) == len(seen) == 61

    desk.get_by_label("Field").select_option("family")
    desk.get_by_label("Value").fill("key")
    searched(desk, lambda: desk.keyboard.press("Enter"))
    assert [name[:4] for name in names.all_text_contents()] == ["key-"] * 6
    searched(desk, desk.get_by_label("Search this: key-badge.png").click)
    expect(names.first).to_have_text("key-badge.png")
    searched(desk, desk.get_by_label("Remove the filter family is key").click)
    expect(names).to_have_count(20)
    searched(desk, desk.go_back)
    expect(names.first).to_have_text("fox-original.png")


def test_crop_by_pointer_part_and_keyboard(desk, marks, tmp_path):
    both = Image.new("RGB", (600, 300), "white")
    for x, name in ((20, "key"), (320, "fish")):
        both.paste(
            Image.open(marks / f"{name}-original.png").convert("RGB").resize((256, 256)), (x, 20)
        )
    both.save(tmp_path / "both.tif")
    upload(desk, tmp_path / "both.tif")
    box = desk.locator("#stage image").bounding_box()
    desk.mouse.move(box["x"] + box["width"] / 2, box["y"] + 1)
    desk.mouse.down()
    desk.mouse.move(box["x"] + box["width"] + 30, box["y"] + box["height"] + 9)
    best = searched(desk, desk.mouse.up)[0]
    assert best["settings"]["region"] == pytest.approx([300, 2, 300, 298], abs=4)
    assert best["meta"]["family"] == "fish"

    on_the_key = box["x"] + box["width"] / 4, box["y"] + box["height"] / 2
    best = searched(desk, lambda: desk.mouse.click(*on_the_key))[0]
    x, _, width, _ = best["settings"]["region"]
    assert x + width < 300
    moved = searched(desk, lambda: desk.locator("#stage").press("ArrowRight"))[0]
    assert moved["settings"]["region"][0] > x
    assert (
        "region"
        not in searched(desk, desk.get_by_label("Whole mark", exact=True).click)[0]["settings"]
    )


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_paste_and_drop(gesture, desk, marks):
    script = """([gesture, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "logo.png"));
        dispatchEvent(gesture === "paste" ? new ClipboardEvent("paste", { clipboardData: data })
                                          : new DragEvent("drop", { dataTransfer: data }));
    }"""
    desk.evaluate(script, [gesture, list(b"words")])
    expect(desk.get_by_role("alert")).to_contain_text("logo.png: not an image")
    desk.evaluate(script, [gesture, list((marks / "bolt-badge.png").read_bytes())])
    expect(desk.locator(".hit h3").first).to_have_text("bolt-badge.png")


def test_compare_by_keyboard_on_a_narrow_screen(desk, marks, tmp_path):
    bird = ImageOps.mirror(Image.open(marks / "bird-original.png").convert("RGB"))
    bird.rotate(-70, Image.Resampling.BICUBIC, True, fillcolor="white").save(tmp_path / "bird.png")
    desk.set_viewport_size({"width": 340, "height": 700})
    upload(desk, tmp_path / "bird.png")
    assert desk.evaluate("document.documentElement.scrollWidth") <= 340
    desk.get_by_label("Compare with bird-original.png").press("Enter")
    expect(desk.locator("#verdict")).to_contain_text(re.compile(r"mirrored, turned \d+ degrees"))
    expect(desk.locator("#compare rect")).to_have_count(2)
    assert shared_ink(desk) > 0.85
    desk.get_by_label("Align the matched parts").press("Space")
    assert shared_ink(desk) < 0.7
    title = desk.locator("#compare-title").text_content()
    desk.keyboard.press("ArrowRight")
    expect(desk.locator("#compare-title")).not_to_have_text(title)
    desk.keyboard.press("Escape")
    expect(desk.locator("#compare")).to_be_hidden()


def test_export_keeps_markup_and_formulas_as_text(desk, marks, tmp_path):
    upload(desk, marks / "owl-original.png")
    odd = desk.locator(".hit", has_text=MARKUP)
    odd.get_by_role("checkbox").check()
    odd.locator(".compare").click()
    expect(desk.locator("#details")).to_contain_text(MARKUP)
    desk.keyboard.press("Escape")
    searched(desk, odd.locator(".onward").click)
    desk.get_by_label("Tick owl-turned.png").check()
    expect(desk.locator("img[src=x]")).to_have_count(0)

    with exported(desk, "Export CSV", tmp_path / "hits.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["id"], first["owner"]) == (f"'={MARKUP}", f"'{FORMULA}")
    assert (second["query"], second["family"]) == (f"'={MARKUP}", "owl")

    desk.goto(exported(desk, "Export report", tmp_path / "report.html").as_uri())
    expect(desk.locator(".search")).to_have_count(2)
    expect(desk.locator(".hit h3").first).to_contain_text(MARKUP)
    expect(desk.locator("dd", has_text=MARKUP)).to_have_count(2)
    expect(desk.locator("img, .none")).to_have_count(0)
