"""A register that is fed day by day."""

import hashlib
from pathlib import Path

import pytest
from bulk_files import applications, case, entry, lines, proceedings, write, zipped

REVIVED, EARLY, LATE, TYPED, BARE = range(87000001, 87000006)


@pytest.fixture
def days(marks):
    """Each day's case files and images."""

    def day(number, cases, images):
        pictures = {
            f"{serial}.png": (marks / f"{family}-original.png").read_bytes()
            for serial, family in images.items()
        }
        return (
            write(f"in/apc25010{number}.zip", zipped({"a.xml": applications(*cases)})),
            write(f"in/hrs25010{number}a.zip", zipped(pictures)),
        )

    abandoned = case(REVIVED, 602).replace(
        "<filing-date>", "<abandonment-date>20250101</abandonment-date><filing-date>"
    )
    typed = case(TYPED, drawing="4000", day=20250102).replace("KAFAY", "SANAFOR")
    return [
        day(1, [abandoned, case(LATE)], {REVIVED: "fox", EARLY: "owl", TYPED: "bolt"}),
        day(
            2,
            [case(REVIVED, 616, day=20250102), case(EARLY), typed],
            {REVIVED: "key"},
        ),
        day(3, [case(BARE)], {LATE: "leaf"}),
    ]


def register(invoke):
    return {int(mark["id"]): mark for mark in lines(invoke("hovw-index", "export", "idx"))}


def update(invoke, cases, images):
    invoke("hovw-uspto", "update", "idx", cases, images, "--jobs=1")


def pipe(invoke, cases, images):
    records = invoke("hovw-uspto", "marks", cases, "--images", images).stdout
    invoke("hovw-index", "add" if Path("idx").exists() else "build", "idx", input=records)


def assert_up_to_date(invoke, marks):
    found = register(invoke)
    digests = {
        serial: hashlib.sha256((marks / f"{family}-original.png").read_bytes()).hexdigest()[:32]
        for serial, family in {REVIVED: "key", EARLY: "owl", LATE: "leaf"}.items()
    }
    pictured = {serial: mark["source"] for serial, mark in found.items() if "source" in mark}
    assert {serial: source["digest"] for serial, source in pictured.items()} == digests
    assert [mark["meta"]["status"] for mark in found.values()] == ["live"] * 5
    assert "abandoned" not in found[REVIVED]["meta"]


@pytest.mark.parametrize("feed", [update, pipe])
@pytest.mark.parametrize("order", [(0, 1, 2, 0), (2, 1, 0)])
def test_any_order_of_days_gives_the_same_register(invoke, marks, days, feed, order):
    for number in order:
        feed(invoke, *days[number])
    assert_up_to_date(invoke, marks)


def test_a_folder_of_downloads_and_a_repeat_that_changes_nothing(invoke, marks, days):
    write("in/tt250101.zip", zipped({"tt.xml": proceedings(entry(1, [1], [2]))}))
    write("in/notes.txt", "for the docket")
    invoke("hovw-uspto", "update", "idx", "in")
    assert_up_to_date(invoke, marks)
    invoke("hovw-index", "metadata", "idx", write("own.csv", f"id,client\n{REVIVED},Acme\n"))
    assert "5 unchanged" in invoke("hovw-uspto", "update", "idx", "in", "-v").stderr
    assert register(invoke)[REVIVED]["meta"]["client"] == "Acme"


def test_a_word_mark_is_found_by_its_pseudo_mark(invoke, days):
    update(invoke, *days[1])
    (hit,) = lines(invoke("hovw-search", "idx", "--wording", "SANAFORE", "-k", 1))
    assert hit["id"] == str(TYPED)


def test_a_mark_whose_image_is_damaged_is_kept(invoke, days):
    images = write("hrs250104a.zip", zipped({f"{BARE}.jpg": "damaged"}))
    assert str(BARE) in invoke("hovw-uspto", "update", "idx", days[2][0], images, status=1).stderr
    assert register(invoke)[BARE]["meta"]["wording"] == "CAFÉ & CO"


@pytest.mark.parametrize("content", [b"<!DOCTYPE html><html>", b"PK\3\4 cut off", b""])
def test_a_failed_download_changes_nothing(invoke, days, content):
    write("in/apc250104.zip", content)
    assert "apc250104.zip" in invoke("hovw-uspto", "update", "idx", "in", status=1).stderr
    assert not Path("idx").exists()


def test_input_without_marks_is_an_error(invoke):
    wrong = write("tt.xml", proceedings(entry(1, [1], [2])))
    assert "no application file" in invoke("hovw-uspto", "update", "idx", wrong, status=1).stderr
    assert "No such file" in invoke("hovw-uspto", "update", "idx", "in", status=1).stderr
