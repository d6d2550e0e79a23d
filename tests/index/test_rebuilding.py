"""A build over an index loses nothing by accident."""

import os
import shutil
import zipfile

import pytest

from hovw_core import Index


@pytest.fixture
def register(invoke, marks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, family in (("many", "fox"), ("other", "owl")):
        (tmp_path / folder).mkdir()
        for path in marks.glob(f"{family}-*"):
            shutil.copy(path, folder)
    invoke("hovw-index", "build", "r.idx", "many", "other")
    with Index("r.idx") as index:
        yield index


@pytest.mark.parametrize("skip_bad", [[], ["--skip-bad"]])
@pytest.mark.parametrize("named", ["mistyped", "mistyped/*.png", "cut.zip", "closed"])
def test_an_input_that_cannot_be_read_keeps_the_old_index(
    invoke, register, tmp_path, monkeypatch, named, skip_bad
):
    with zipfile.ZipFile("cut.zip", "w") as archive:
        archive.write("many/fox-badge.png")
    os.truncate("cut.zip", 500)
    (tmp_path / "closed").mkdir()

    def scandir(path, listing=os.scandir):
        if path == "closed":
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(os, "scandir", scandir)
    result = invoke("hovw-index", "build", "r.idx", named, "other", *skip_bad, status=1)
    assert f"the old index is kept, since {named} could not be read" in result.stderr
    assert len(register) == 12
    invoke("hovw-index", "build", "r.idx", "other")
    assert len(register) == 6


def test_a_known_mark_is_dropped_for_a_bad_file_only_on_request(invoke, register, tmp_path):
    (tmp_path / "many/fox-badge.png").write_text("damaged")
    invoke("hovw-index", "build", "r.idx", "many", "other", status=1)
    assert "many/fox-badge.png" in register
    invoke("hovw-index", "build", "r.idx", "many", "other", "--skip-bad")
    assert len(register) == 11
    (tmp_path / "many/fox-outline.png").unlink()
    invoke("hovw-index", "build", "r.idx", "many", "other", status=1)
    assert len(register) == 10


def test_fields_set_by_the_metadata_command_outlive_rebuilds(invoke, register, tmp_path):
    (tmp_path / "notes.csv").write_text("file,note\nfox-badge.png,opposed\n")
    (tmp_path / "first.csv").write_text("file,owner,agent\nfox-badge.png,A,X\n")
    (tmp_path / "second.csv").write_text("file,owner\nfox-badge.png,B\n")
    invoke("hovw-index", "build", "r.idx", "many", "--metadata", "first.csv")
    invoke("hovw-index", "metadata", "r.idx", "notes.csv")
    for _ in range(2):
        result = invoke("hovw-index", "build", "r.idx", "many", "--metadata", "second.csv")
        assert "kept the old index's note" in result.stderr
        (mark,) = register.export("note=opposed")
        assert mark["meta"] == {"file": "fox-badge.png", "note": "opposed", "owner": "B"}
