"""The list of chosen hits, and what is exported from it."""

import json
import shutil

from PIL import Image
from search_page import FORMULA, MARKUP, SearchPage, expect


def test_work_survives_the_header_a_second_upload_and_a_second_tab(desk, marks):
    page = desk.page
    desk.upload(marks / "fox-original.png")
    desk.tick("fox-badge.png")
    desk.entries.locator(".note").fill("A note")
    page.locator(".brand").click()
    expect(desk.entries.locator(".note")).to_have_value("A note")
    desk.searched(page.go_back)
    ticked = desk.card("fox-badge.png").get_by_role("checkbox")
    expect(ticked).to_be_checked()
    desk.upload(marks / "key-original.png")
    desk.upload(marks / "fox-original.png")
    ticked.uncheck()
    ticked.check()

    other = SearchPage(page.context.new_page(), desk.url)
    other.enter(other.name, "Velumar")
    other.tick("kin-1")
    expect(desk.entries).to_have_count(2)
    assert [(row["id"][-5:], row["note"]) for row in desk.rows()] == [
        ("e.png", "A note"),
        ("kin-1", ""),
    ]


def test_an_export_tells_pictures_crops_and_filters_apart(desk, marks):
    for name in ("fox-wordmark.png", "fox-outline.png"):
        pasted = {"name": "image.png", "mimeType": "image/png"}
        desk.upload(pasted | {"buffer": (marks / name).read_bytes()})
        desk.tick("fox-original.png")
    desk.searched(desk.page.locator(".asked").first.click)
    desk.searched(desk.page.locator("#parts button").nth(1).click)
    card = desk.card("fox-original.png")
    expect(card.get_by_role("checkbox")).not_to_be_checked()
    expect(card.get_by_text("Chosen in another search")).to_be_visible()
    desk.add_filter("family", "is", "fox")
    desk.tick("fox-original.png")

    first, second, cropped = rows = desk.rows()
    assert [row["search"] for row in rows] == ["1", "2", "3"]
    assert first["query_digest"] == cropped["query_digest"] != second["query_digest"]
    assert (first["region"], first["filters"], cropped["filters"]) == ("", "", "family=fox")
    assert cropped["region"].count(",") == 3
    assert cropped["match"] == card.locator(".reason").text_content()
    assert [row["grade"] for row in rows] == desk.entries.locator(".grade").all_text_contents()
    expect(desk.report().locator("#searched .query")).to_have_count(3)


def test_an_export_and_the_screen_follow_the_index(page, register, start_server, invoke, tmp_path):
    index = shutil.copytree(register, tmp_path / "index")
    desk = SearchPage(page, start_server("hovw-serve", index).url)
    desk.enter(desk.name, "Velumar")
    desk.tick("kin-1")
    desk.tick("kin-2")
    (tmp_path / "new.csv").write_text("id,status\nkin-1,dead\n")
    invoke("hovw-index", "metadata", index, tmp_path / "new.csv")
    invoke("hovw-index", "remove", index, "kin-2")
    assert {row["id"]: row["status"] for row in desk.rows()}["kin-1"] == "dead"
    expect(desk.card("kin-1")).to_contain_text("dead")
    expect(desk.entries.filter(has_text="VELUMARA")).to_contain_text("dead")
    expect(desk.entries.filter(has_text="BELUMAR")).to_contain_text("No longer in the index")
    expect(page.locator("#updated")).to_contain_text("VELUMARA")


def test_each_page_of_an_upload_reaches_the_report(desk, marks, tmp_path):
    fox, key = (Image.open(marks / f"{name}-badge.png").convert("L") for name in ("fox", "key"))
    blank = Image.new("L", fox.size, 255)
    blank.save(tmp_path / "three.tif", save_all=True, append_images=[fox, key])
    desk.upload(tmp_path / "three.tif")
    desk.tick("key-badge.png")
    desk.tick("fox-badge.png")
    report = desk.report()
    expect(report.locator(".none")).to_have_count(0)
    expect(report.locator(".store image")).to_have_count(4)


def test_markup_and_formulas_stay_text(desk, marks):
    desk.upload(marks / "owl-original.png")
    odd = desk.cards.filter(has_text=FORMULA)
    odd.locator(".compare").click()
    expect(desk.page.locator("#details")).to_contain_text(MARKUP)
    desk.page.locator("#judgement .note").fill(f"={MARKUP}")
    desk.searched(desk.page.locator("#compare-onward").click)
    desk.tick("owl-turned.png")
    desk.page.get_by_label("Opinion").fill(MARKUP)
    expect(desk.page.locator("img[src=x]")).to_have_count(0)

    first, second = desk.rows()
    assert first["id"] == first["note"] == second["query"] == f"'={MARKUP}"
    assert (first["owner"], second["family"]) == (f"'{FORMULA}", "owl")
    report = desk.report()
    for place in (".hit .head", ".note", "#opinion", ".others"):
        expect(report.locator(place).first).to_contain_text(MARKUP)
    expect(report.locator("img, .none")).to_have_count(0)


def test_a_search_with_nothing_chosen_can_be_put_on_record(desk, marks):
    desk.upload(marks / "fox-original.png")
    desk.button("Put this search on record").click()
    report = desk.report()
    expect(report.locator(".search")).to_contain_text("chose no mark")
    expect(report.locator(".facts")).to_contain_text("Last changed")
    expect(report.locator("#searched svg")).to_have_count(1)


def test_a_file_that_is_no_list_leaves_the_list_alone(desk):
    desk.enter(desk.name, "Velumar")
    desk.tick("kin-1")
    saved = json.loads(desk.download("Save list"))
    hits_only = [record for record in saved["records"] if record[0].startswith("hit")]
    for content, said in (
        ("{", "not a saved list"),
        (json.dumps(saved | {"hovw_list": 2}), "newer release"),
        (json.dumps(saved | {"records": hits_only}), "damaged"),
    ):
        file = {"name": "list.json", "mimeType": "text/plain", "buffer": content.encode()}
        desk.page.set_input_files("#list-file", file)
        expect(desk.alert).to_contain_text(said)
    desk.page.once("dialog", lambda question: question.dismiss())
    desk.button("Clear list").click()
    expect(desk.entries).to_have_count(1)
