import csv
import gzip
import tarfile
import tracemalloc
from pathlib import Path

import pytest
from bulk_files import applications, case, counts, entry, lines, proceedings, write, zipped

from hovw_core.limits import MAX_WORDINGS
from hovw_core.metadata.joining import Metadata
from hovw_core.metadata.versions import CASE_FIELDS
from hovw_core.uspto import bulk
from hovw_core.uspto.marks import _DATES


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda xml: zipped({"a.XML": xml})])
def test_a_case_file_becomes_metadata(invoke, pack):
    xml = applications(case(87000001)).encode()
    invoke("hovw-uspto", "marks", "-o", "marks.jsonl", input=pack(xml))
    assert Metadata.load("marks.jsonl").find("images/87000001.jpg") == {
        "id": "87000001",
        "serial": "87000001",
        "wording": "CAFÉ & CO",
        "kind": "combined",
        "drawing_code": "3",
        "status": "live",
        "status_code": "700",
        "classes": ["009", "025"],
        "design_codes": ["030101"],
        "owner": "Buyer; Partner",
        "filed": "2017-01-23",
        "transaction_date": "2025-01-01",
        "goods": "Cameras\nHats; caps",
        "pseudo_mark": ["CAFE AND CO", "KAFAY"],
        "description": "A fox.",
    }


def test_kinds_statuses_and_the_latest_case_file(invoke):
    newer = write("new.xml", applications(case(1, 710, "2", day=20250202), case(2, 602, "4000")))
    older = write("old.xml", applications(case(1), case(3, 800, "5"), case(4, 900, "6")))
    found = lines(invoke("hovw-uspto", "marks", newer, older))
    assert [(line["meta"]["kind"], line["meta"]["status"]) for line in found] == [
        ("non-verbal", "dead"),
        ("verbal", "dead"),
        ("verbal", "live"),
        ("other", "dead"),
    ]
    assert len(lines(invoke("hovw-uspto", "marks", newer, older, "--kind", "verbal"))) == 2


def test_dead_codes_are_dead_unless_they_may_revive(invoke):
    dead = [411, 412, 414, 415, 416, 417, 610, 632, 781, 782, 783, 968]
    codes = [*dead, 400, 403, 410, 612, 715, 969]
    xml = applications(*(case(code, code) for code in codes))
    found = lines(invoke("hovw-uspto", "marks", input=xml))
    assert [int(line["id"]) for line in found if line["meta"]["status"] == "dead"] == dead


def test_pseudo_marks_never_exceed_what_an_index_takes(invoke):
    xml = applications(case(1).replace("KAFAY", "; ".join(f"CAFE {n}" for n in range(50))))
    (line,) = lines(invoke("hovw-uspto", "marks", input=xml))
    assert len([line["meta"]["wording"], *line["meta"]["pseudo_mark"]]) == MAX_WORDINGS


def test_a_later_version_may_withdraw_any_field_of_a_case_file(invoke):
    (line,) = lines(invoke("hovw-uspto", "marks", input=applications(case(1))))
    assert line["meta"].keys() | _DATES.keys() | {"registration", "extracted"} == CASE_FIELDS


def test_images_are_joined_by_serial_number_and_can_be_indexed(invoke, marks):
    image = (marks / "fox-original.png").read_bytes()
    write("in/87000001.png", image)
    write("in/hrs1.zip", zipped({"87000002.jpg": b"superseded", "87000009.jpg": image}))
    nested = {
        f"870000/87000002/0000000{n}.{end}": image for n, end in enumerate(["xml", "JPG", "JPG"])
    }
    write("in/hrs2.zip", zipped(nested))
    with tarfile.open("more.tar", "w") as archive:
        archive.add(marks / "owl-original.png", "./87000003.tif")
    xml = write("a.xml", applications(*(case(87000000 + n) for n in (1, 2, 3, 4))))
    result = invoke("hovw-uspto", "marks", xml, "--images", "in", "--images", "more.tar")
    assert [line.get("source") for line in lines(result)] == [
        {"path": "in/87000001.png"},
        {"path": "in/hrs1.zip", "member": "87000009.jpg"},
        {"path": "in/hrs2.zip", "member": "870000/87000002/00000001.JPG"},
        {"path": "more.tar", "member": "87000003.tif"},
        None,
    ]
    assert "4 marks, 4 images, 5 written" in result.stderr

    invoke("hovw-index", "build", "idx", "--preset", "paper", marks / "key-original.png")
    invoke("hovw-index", "add", "idx", input=result.stdout)
    wanted = write("wanted.txt", "87000003\n87000004\n")
    query = invoke("hovw-uspto", "images", wanted, "--images", "more.tar", status=1)
    assert "87000004: no image" in query.stderr
    (hit,) = lines(invoke("hovw-search", "idx", "-k", 1, input=query.stdout))
    assert (hit["query"], hit["id"], hit["meta"]["owner"]) == ("87000003",) * 2 + (
        "Buyer; Partner",
    )


def test_each_step_of_the_selection(invoke):
    xml = proceedings(
        entry(1, [71000001], [87000001], kind="CAN"),
        entry(2, [71000001], [87000001], [87000002]),
        entry(3, [71000001, 71000002], [87000001]),
        entry(4, [], [87000001]),
        entry(5, [""], [87000001]),
        entry(6, [0], [87000001]),
        entry(7, [71000002], [87000001]),
        entry(1, [71000001], [87000001]),
    )
    write("images.zip", zipped({"71000001.jpg": "", "87000001.jpg": ""}))
    options = ["--images", "images.zip", "--format", "csv"]
    result = invoke("hovw-uspto", "oppositions", *options, input=xml)
    assert counts(result) == [8, 7, 6, 4, 2, 1]
    (pair,) = csv.DictReader(result.stdout.splitlines())
    assert (pair["query"], pair["relevant"], pair["query_name"]) == ("87000001", "71000001", "'=D")


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_version_of_a_proceeding_wins(invoke, order):
    files = [
        write("b.xml", proceedings(entry(1, [1], [2]), entry(2, [1, 3], [2]), day=20250101)),
        write("a.xml", proceedings(entry(1, [1, 3], [2]), entry(2, [3], [2]), day=20250102)),
    ]
    result = invoke("hovw-uspto", "oppositions", *files[::order])
    assert ([line["relevant"] for line in lines(result)], counts(result)[0]) == (["3"], 2)


def test_samples_follow_their_seed(invoke):
    xml = proceedings(*(entry(number, [1], [2]) for number in range(40)))

    def sample(size, seed):
        result = invoke("hovw-uspto", "oppositions", "--sample", size, "--seed", seed, input=xml)
        return {line["proceeding"] for line in lines(result)}

    assert sample(5, 1) == sample(5, 1) != sample(5, 2)
    assert len(sample(5, 1)) == 5
    assert sample(5, 1) < sample(9, 1)
    assert len(sample(99, 1)) == 40


GOOD = proceedings(entry(1, [1], [2]))
BAD = {
    "is an HTML page": "\n<!DOCTYPE html><html><body>Sign in</body></html>",
    "archive is cut off": zipped({"tt.xml": GOOD})[:-30],
    "or damaged": zipped({"tt.xml": GOOD}).replace(b"<number>1", b"<number>2"),
    "XML is cut off": GOOD[:-30],
    "use hovw-uspto marks": applications(case(1)),
    "its root is <svg>": "<svg/>",
    "no XML file": zipped({"87000001.jpg": ""}),
    "is empty": "",
    "nor well-formed XML": '{"message": "Forbidden"}',
    "over the limit": proceedings(entry("1" * 200_000, [1], [2])),
    "external entities are never read": proceedings(
        entry(1, ["&other;"], [2]), declarations='<!ENTITY other SYSTEM "other.txt">'
    ),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_one_clear_line_and_no_output(invoke, monkeypatch, message):
    monkeypatch.setattr(bulk, "MAX_RECORD_BYTES", 100_000)
    write("other.txt", "71000001")
    files = write("good.xml", GOOD), write("tt.zip", BAD[message])
    result = invoke("hovw-uspto", "oppositions", *files, status=1)
    (line,) = result.stderr.splitlines()
    assert (result.stdout, "tt.zip" in line, message in line) == ("", True, True), line


def test_finished_records_are_let_go():
    write("large.xml", proceedings(*(entry(number, [1], [2]) for number in range(5000))))
    tracemalloc.start()
    numbers = [int(record[0].text) for record, _ in bulk.read_bulk("large.xml", bulk.PROCEEDINGS)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert numbers == list(range(5000))
    assert peak < Path("large.xml").stat().st_size
