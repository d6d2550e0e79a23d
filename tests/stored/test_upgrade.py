"""An index of the first release takes additions as it is, and an upgrade loses nothing of it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image
from test_format1 import INDEXES, PORTFOLIO, answer, lines

from hovw_core import HovwError, Index, OptionError
from hovw_core.channels.deep import dinov2
from hovw_core.index import writer
from hovw_core.index.lifecycle import updating

KEPT = ("id", "meta", "vectors", "source", "size", "crop", "notes")


def kept(records):
    return [[record.get(name) for name in KEPT] for record in records]


def exported(invoke, index):
    return lines(invoke("hovw-index", "export", index).stdout)


@pytest.mark.parametrize("name", INDEXES)
def test_an_upgraded_index_is_whole(released, invoke, monkeypatch, name):
    monkeypatch.setattr(dinov2, "features", None)  # its vectors are not made again
    index, (before,) = f"{name}.idx", answer(f"{name}-info")
    told = invoke("hovw-index", "upgrade", index).stderr
    assert (f"{before['marks']} from their files" in told) == (before["preset"] == "default")
    (info,) = lines(invoke("hovw-index", "info", index).stdout)
    assert (info["format"], info["outdated"]) == (2, [])
    same = ("marks", "failures", "model", "settings", "fields", "vectors", "identity", "last_key")
    assert [info[field] for field in same] == [before[field] for field in same]
    invoke("hovw-index", "check", index)
    assert kept(exported(invoke, index)) == kept(answer(f"{name}-export"))
    hits = lines(invoke("hovw-search", index, "--all-ids", "-k", 1).stdout)
    assert [hit["id"] for hit in hits] == [record["id"] for record in answer(f"{name}-export")]
    assert "up to date" in invoke("hovw-index", "upgrade", index).stderr


def test_an_upgrade_from_the_files_equals_a_new_build(released, invoke):
    invoke("hovw-index", "upgrade", "own-model.idx")
    invoke("hovw-index", "build", "new.idx", "marks", "--model", "default.model", "--no-thumbnails")
    assert exported(invoke, "own-model.idx") == exported(invoke, "new.idx")


def test_stored_pictures_stand_in_for_missing_and_changed_files(released, invoke):
    Path("marks/owl-badge.png").unlink()
    shutil.copy("marks/key-badge.png", "marks/fox-badge.png")
    with Index("default.idx") as index:
        with pytest.raises(OptionError, match="hovw-index upgrade"):
            index.search_id("marks/owl-badge.png", channel="colour")
        assert index.upgrade() == {"from their files": 15, "from stored pictures": 2}
        assert index.search_id("marks/owl-badge.png", channel="colour")[0]["distance"] == 0
        assert "fox" in index.search_id("marks/fox-badge.png")[1]["id"]


def test_an_index_is_added_to_before_its_upgrade(released, invoke, marks):
    leaf, name = marks / "leaf-original.png", {"id": "word", "meta": {"wording": "SANAFOR"}}
    with Index("default.idx") as index:
        assert index.add([leaf, "marks/owl-badge.png", name]) == {"added": 2, "unchanged": 1}
        assert index.search(leaf)[0]["id"] == str(leaf)
        assert exported(invoke, "default.idx")[:-2] == answer("default-export")
        with pytest.raises(OptionError, match="hovw-index upgrade"):
            index.search(wording="SANAFOR")
        index.check()
        index.upgrade()
        assert index.search(wording="SANAFORE")[0]["id"] == "word"


def test_a_shard_of_the_first_release_leaves_the_merged_index_to_be_upgraded(released, marks):
    with Index.build("new.idx", marks / "leaf-original.png") as index:
        index.merge("default.idx")
        assert "colour" in index.info()["outdated"]
        index.upgrade()
        assert len(index.search_id("marks/owl-badge.png", channel="colour", k=None)) == 18


def test_an_interrupted_upgrade_goes_on_where_it_stopped(released, invoke, monkeypatch):
    done, set_pages = [], writer.Writer.set_pages

    def die_at_the_tenth(self, stored, pages):
        done.append(stored.id)
        if len(done) == 10:
            raise KeyboardInterrupt
        return set_pages(self, stored, pages)

    monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)
    monkeypatch.setattr(writer.Writer, "set_pages", die_at_the_tenth)
    invoke("hovw-index", "upgrade", "default.idx", status=130)
    invoke("hovw-index", "check", "default.idx")
    assert "8 from their files" in invoke("hovw-index", "upgrade", "default.idx").stderr
    assert all("palette" in record for record in exported(invoke, "default.idx"))


def test_watches_keep_their_places(released, invoke):
    for index in ("default.idx", "vectors.idx"):
        invoke("hovw-index", "upgrade", index)
    watch = "hovw-watch", "default.idx", *PORTFOLIO, "--state", "default.watch"
    alerts = lines(invoke(*watch, "--max-chance", 0.001, status=3).stdout)
    assert {hit["id"] for hit in alerts} == {hit["id"] for hit in answer("alerts")}
    watch = "hovw-watch", "vectors.idx", "--id", PORTFOLIO[0], "--state", "vectors.watch"
    assert not invoke(*watch, "--max-distance", 0.5).stdout


def test_damage_is_not_migrated_as_good(released, marks):
    for file in Path("default.idx").glob("*.faiss"):
        file.write_bytes(file.read_bytes()[:200] + bytes(64) + file.read_bytes()[264:])
    with Index("default.idx") as index:
        with pytest.raises(HovwError, match="check --repair"):
            index.search("marks/owl-badge.png")
        index.remove("marks/key-badge.png")
        with pytest.raises(HovwError, match="check --repair"):
            index.check()
        index.check(repair=True)
    with closing(sqlite3.connect(next(Path("mixed.idx").glob("*.sqlite")))) as database, database:
        database.execute("UPDATE signatures SET signature = zeroblob(900) WHERE key = 2")
    with Index("mixed.idx") as index, pytest.raises(HovwError, match="has changed"):
        index.upgrade()


def test_an_upgrade_reads_further_pages_and_keeps_a_cut_region(invoke, marks, tmp_path):
    fox, owl = (Image.open(marks / f"{n}-original.png").convert("RGB") for n in ("fox", "owl"))
    fox.save(tmp_path / "two.tif", save_all=True, append_images=[owl])
    first = json.loads(invoke("hovw-binarize", tmp_path / "two.tif").stdout)
    first = {name: first[name] for name in first.keys() - {"page", "pages"}}
    cut = invoke("hovw-binarize", marks / "key-wordmark.png", "--region", "0,0,300,300").stdout
    with Index.build(tmp_path / "index", [first, json.loads(cut)]) as index:
        with updating(index.folder) as changing:
            changing.state.channels |= {"shape": 0, "colour": 0}
        assert index.upgrade() == {"from their files": 1, "from stored pictures": 1}
        hit = index.search(marks / "owl-original.png")[0]
        assert (hit["page"], hit["distance"]) == (2, 0)
        assert [*index.export()][1]["crop"] == json.loads(cut)["crop"]


def test_old_records_are_said_to_lack_lettering(released, invoke):
    assert "no lettering" in invoke("hovw-index", "build", "a.idx", "default-tree.jsonl").stderr
    assert not invoke("hovw-index", "build", "b.idx", "default-binarize.jsonl").stderr
