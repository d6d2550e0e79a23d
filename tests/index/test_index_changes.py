import json
import shutil
import threading

import pytest

from hovw_core import BadRecordError, BuildOptions, HovwError, Index, SearchOptions
from hovw_core.index import folder, reader


def ids(index):
    return sorted(record["id"] for record in index.export())


def interrupted(records):
    yield from records
    raise KeyboardInterrupt


def test_add_tells_new_changed_and_known_marks_apart(index, mark):
    before = index.info()
    counts = index.add([mark(0), mark(1, owner="A"), mark(2, look=99), mark(20)])
    assert counts == {"unchanged": 1, "updated": 1, "replaced": 1, "added": 1}
    assert len(index) == 21
    assert index.search(mark(99))[0]["id"] == "m2"
    assert index.search(mark(2))[0]["distance"] > 0.1
    news = index.search(mark(0), SearchOptions(after_key=before["last_key"]))
    assert {hit["id"] for hit in news} == {"m2", "m20"}
    assert index.info()["identity"] == before["identity"]


def test_adding_nothing_new_changes_nothing(index, mark):
    with reader.Reader(index.folder) as opened:
        with opened.snapshot() as before:
            pass
        index.add(mark(3))
        with opened.snapshot() as after:
            assert after is before


def test_a_replaced_mark_keeps_its_metadata(index, mark):
    index.add(mark(1, owner="A", status="live"))
    index.add(mark(1, look=77, status="dead"))
    assert index.search_id("m1")[0]["meta"] == {"owner": "A", "status": "dead"}


def test_two_inputs_with_one_id_are_reported(tmp_path, mark):
    errors = []
    inputs = [mark(1), mark(1), mark(1, look=5)]
    index = Index.build(tmp_path / "i", inputs, on_error=lambda _, error: errors.append(error))
    assert len(errors) == 1 and "already has the id" in str(errors[0])
    assert index.search(mark(1))[0]["distance"] == 0


def test_marks_before_a_bad_record_are_kept(index, mark):
    with pytest.raises(
        BadRecordError, match=r":2: .*has 2 numbers, but those in the index have 16"
    ):
        index.add([mark(30), {"id": "short", "vectors": {"v": [1, 2]}}])
    assert "m30" in index and "short" not in index


@pytest.mark.parametrize("vector", [[], "12", 3, [[1], [1, 2]], [1e99], [None], [[[1]]], {"a": 1}])
def test_malformed_vectors_are_refused(index, vector):
    with pytest.raises(BadRecordError, match='vector "w" must be'):
        index.add({"id": "x", "vectors": {"w": vector}})


def test_remove(invoke, index, mark):
    index.add([mark(5, status="dead"), mark(6, status="live")])
    invoke("hovw-index", "remove", index.folder, "--where", "status=dead")
    invoke("hovw-index", "remove", index.folder, "--ids-from", "-", input=b"m1\r\nm2\r\n")
    result = invoke("hovw-index", "remove", index.folder, "m3", "typo", status=1)
    assert "typo: no such id" in result.stderr
    invoke("hovw-index", "remove", index.folder, status=2)
    found = {hit["id"] for hit in index.search(mark(1), k=None)}
    assert found == {f"m{n}" for n in range(20) if n not in (1, 2, 3, 5)}


def test_metadata_updates(invoke, index, mark, tmp_path):
    index.add(mark(1, owner="A", status="live"))
    table = tmp_path / "table.csv"
    table.write_text("ID;Status\nm1;dead\nnobody;live\n")
    assert "nobody" in invoke("hovw-index", "add", index.folder, "--metadata", table).stderr
    assert index.search(mark(1), SearchOptions(where="status=live")) == []
    assert index.search(mark(1), SearchOptions(where="status=dead"))[0]["meta"]["owner"] == "A"
    invoke("hovw-index", "metadata", index.folder, table, "--replace")
    assert "owner" not in index.search_id("m1")[0]["meta"]


def test_merged_shards_search_like_one_build(invoke, index, mark, tmp_path):
    Index.build(tmp_path / "a", map(mark, range(12))).close()
    Index.build(tmp_path / "b", map(mark, range(8, 20))).close()
    for _ in range(2):
        invoke("hovw-index", "merge", tmp_path / "all", tmp_path / "b", tmp_path / "a")
    assert Index(tmp_path / "all").search(mark(3), k=None) == index.search(mark(3), k=None)


def test_merge_refuses_unlike_shards_before_any_change(index, mark, tmp_path):
    Index.build(tmp_path / "a", mark(50)).close()
    Index.build(tmp_path / "b", mark(51), BuildOptions(vectors={"v": 2})).close()
    with pytest.raises(HovwError, match="b: built with other settings"):
        index.merge(tmp_path / "a", tmp_path / "b")
    assert len(index) == 20


def test_export_keeps_everything_and_builds_again(invoke, tmp_path):
    record = {"id": "a", "vectors": {"one": [3.0, 4.0], "many": [[1.5], [2.0]]}, "mine": [None]}
    record |= {"hovw": 1, "meta": {"serial": "007"}}
    invoke("hovw-index", "build", tmp_path / "i", input=json.dumps(record))
    exported = invoke("hovw-index", "export", tmp_path / "i").stdout
    assert json.loads(exported) == record
    invoke("hovw-index", "build", tmp_path / "j", input=exported)
    assert invoke("hovw-index", "export", tmp_path / "j").stdout == exported


def test_an_interrupted_first_build_is_usable_and_resumes(tmp_path, mark, small_segments, caplog):
    with pytest.raises(KeyboardInterrupt):
        Index.build(tmp_path / "i", interrupted(map(mark, range(250))), jobs=1)
    index = Index(tmp_path / "i")
    index.check()
    assert len(index) >= 200 and not index.info()["complete"]
    assert index.search(mark(7))[0]["id"] == "m7"
    assert "has not finished" in caplog.text
    Index.build(tmp_path / "i", map(mark, range(5, 300))).close()
    assert ids(index) == sorted(f"m{n}" for n in range(5, 300))
    assert index.info()["last_key"] == 300 and index.info()["complete"]


def test_a_rebuild_keeps_the_old_index_until_it_is_complete(index, mark, small_segments):
    before, identity = ids(index), index.info()["identity"]
    (index.folder / "notes.txt").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        Index.build(index.folder, interrupted(map(mark, range(100, 350))), jobs=1)
    assert ids(index) == before
    with pytest.raises(HovwError, match="old index is kept"):
        Index.build(index.folder, [])
    Index.build(index.folder, map(mark, range(100, 400))).close()
    assert len(index) == 300 and index.info()["identity"] != identity
    assert not list(index.folder.glob(f"*{identity}*"))
    assert (index.folder / "notes.txt").read_text() == "mine"


def test_a_foreign_folder_is_never_touched(invoke, index, marks, tmp_path):
    mine = tmp_path / "mine"
    mine.mkdir()
    shutil.copy(marks / "fox-badge.png", mine)
    for arguments in (["build", mine], ["add", mine], ["merge", mine, index.folder]):
        assert "not an index" in invoke("hovw-index", *arguments, status=1).stderr
    invoke("hovw-index", "build", mine / "fox-badge.png", status=1)
    assert [path.name for path in mine.iterdir()] == ["fox-badge.png"]


def test_a_second_writer_is_told_or_waits(invoke, index, mark):
    with folder.writer_lock(index.folder, 0):
        result = invoke("hovw-index", "remove", index.folder, "m1", status=1)
        assert "another process is changing" in result.stderr
        assert index.search(mark(1))[0]["id"] == "m1"
        waiting = threading.Thread(target=Index(index.folder, wait=60).remove, args=["m1"])
        waiting.start()
        waiting.join(0.2)
        assert "m1" in index
    waiting.join()
    assert "m1" not in index
