import gzip
import io
import json
import os
import tarfile
import zipfile

import pytest

from hovw_core import limits
from hovw_core.errors import BadImageError
from hovw_core.inputs.sources import PassedOver, open_inputs
from hovw_core.records.jsonl import dumps

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8
MEMBERS = {
    "a/1.png": PNG + b"1",
    "a/no_suffix": PNG + b"2",
    "b é.PNG": PNG + b"3",
    "notes.txt": b"hello",
    "a/._1.png": b"fork",
    "__MACOSX/a.png": b"fork",
}
IMAGES = ["a/1.png", "a/no_suffix", "b é.PNG"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def packed(kind, members=MEMBERS):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in reversed(members.items()):
                archive.writestr(name, content)
        return data.getvalue()
    with tarfile.open(fileobj=data, mode=f"w:{kind}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def ids(result):
    return [json.loads(line)["id"] for line in result.stdout.splitlines()]


def test_a_folder_is_sorted_and_counts_what_it_passes_over(tmp_path):
    for name, content in MEMBERS.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(content)
    os.mkfifo("in/pipe.png")
    passed_over = PassedOver()
    found = list(open_inputs(["in/"], passed_over))
    assert [(each.id, each.read()) for each in found] == [(f"in/{n}", MEMBERS[n]) for n in IMAGES]
    assert passed_over.count == 4


def test_links_are_followed_but_never_in_circles(tmp_path):
    for name in ("in/z/1.png", "outside/2.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(PNG)
    links = {
        **{"in/alias": "z", "in/z/up": "..", "in/top": "..", "in/self": "self"},
        **{"in/far": "../outside", "outside/again": ".", "in/gone": "x", "in/gone.png": "x"},
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    found = [(each.id, each.problem is None) for each in open_inputs(["in"])]
    assert found == [("in/far/2.png", True), ("in/gone.png", False), ("in/z/1.png", True)]


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
def test_archives_are_told_by_content_and_members_can_be_read_again(tmp_path, kind):
    (tmp_path / "set").write_bytes(packed(kind))
    passed_over = PassedOver()
    found = list(open_inputs(["set"], passed_over))
    expected = [(f"set/{name}", MEMBERS[name]) for name in IMAGES]
    assert [(each.id, each.read()) for each in found] == expected
    assert passed_over.count == 3
    (tmp_path / "list.jsonl").write_bytes(b"".join(dumps(each.source_record()) for each in found))
    assert [(each.id, each.read()) for each in open_inputs(["list.jsonl"])] == expected


@pytest.mark.parametrize(
    ("kind", "length"), [("zip", 500), ("", 3072), ("", 3100), ("", 4000), ("gz", 400), ("xz", 20)]
)
def test_a_cut_off_archive_is_never_taken_for_a_short_one(tmp_path, kind, length):
    (tmp_path / "cut").write_bytes(packed(kind)[:length])
    assert "cut off" in list(open_inputs(["cut"]))[-1].problem


def test_limits_on_size_and_members(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 2)
    big = PNG + bytes(200_000)
    (tmp_path / "big.png").write_bytes(big)
    (tmp_path / "a.zip").write_bytes(packed("zip", {"1.png": big, "2.png": PNG, "3.png": PNG}))
    file, bomb, good, rest = open_inputs(["big.png", "a.zip"])
    assert good.read() == PNG
    for source in (file, bomb, rest):
        with pytest.raises(BadImageError, match="than the limit"):
            source.read()


def test_any_file_name_through_a_list(tmp_path, invoke, marks):
    names = [b"caf\xe9.png", b"two\nlines.png", b"-"]
    for name in names:
        (tmp_path / os.fsdecode(name)).write_bytes((marks / "key-original.png").read_bytes())
    listing = b"\0".join([*names, b"miss\x1bing\xff.png"])
    result = invoke("hovw-binarize", "--files-from", "-", "-0", input=listing, status=1)
    assert ids(result) == ["caf\\xe9.png", "two\nlines.png", "./-"]
    assert result.stderr == "hovw-binarize: miss\\x1bing\\xff.png: No such file or directory\n"
    assert "add -0" in invoke("hovw-binarize", "--files-from", "-", input=listing, status=1).stderr

    pointer = json.loads(result.stdout.splitlines()[0]) | {"stage": "source", "id": "x"}
    assert ids(invoke("hovw-binarize", input=dumps(pointer))) == ["x"]


def test_a_list_saved_on_windows(invoke, marks):
    paths = [str(marks / "key-original.png"), str(marks / "owl-badge.png")]
    listing = "\r\n\r\n".join(paths).encode("utf-8-sig")
    assert ids(invoke("hovw-binarize", "--files-from", "-", input=listing)) == paths


@pytest.mark.parametrize("kind", ["image", "zip", "gz"])
def test_through_a_real_pipe(run, marks, kind):
    image = (marks / "key-original.png").read_bytes()
    data = image if kind == "image" else packed(kind, {"k.png": image})
    assert ids(run("hovw-binarize", input=data)) == ["-" if kind == "image" else "k.png"]


def test_metadata_reaches_the_record_and_spare_rows_are_reported(tmp_path, invoke, marks):
    (tmp_path / "t.csv").write_text("File;Serial\nkey-original.png;007\nabsent.png;008\n")
    result = invoke("hovw-binarize", marks / "key-original.png", "--metadata", "t.csv")
    assert "absent.png" in result.stderr
    shapes = invoke("hovw-shapes", input=result.stdout_bytes)
    assert json.loads(shapes.stdout)["meta"]["serial"] == "007"


def test_compressed_records_are_not_called_a_damaged_archive(tmp_path, invoke):
    (tmp_path / "r.jsonl.gz").write_bytes(gzip.compress(b"{}"))
    assert "zcat" in invoke("hovw-shapes", "r.jsonl.gz", status=1).stderr


def test_a_stage_given_images_names_the_fix(invoke, marks):
    for path in (marks, marks / "key-original.png"):
        assert "run hovw-binarize first" in invoke("hovw-shapes", path, status=1).stderr
