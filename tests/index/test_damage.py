"""Damaged bytes are never searched, merged or exported as good."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from test_index_durability import only, unprivileged

from hovw_core import HovwError, Index, SearchOptions
from hovw_core.index import database


def zero(path, start):
    before = path.stat()
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(bytes(8192))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("count", [600, 2000], ids=["flat", "inverted"])
def test_a_damaged_faiss_file_is_neither_searched_nor_merged(
    tmp_path, mark, small_segments, monkeypatch, count
):
    monkeypatch.setattr("hovw_core.index.compaction.FLAT_VECTORS", 1000)
    Index.build(tmp_path / "index", map(mark, range(count))).close()
    with Index(tmp_path / "index") as index:
        zero(only(index, "*.faiss"), 20_000)
        with pytest.raises(HovwError, match="check --repair"):
            for number in range(count):
                assert index.search(mark(number), k=1)[0]["id"] == f"m{number}"
        with pytest.raises(HovwError, match="check --repair"):
            index.add(map(mark, range(count, count + count // 2)))
        with pytest.raises(HovwError, match="has changed"):
            index.check()
        index.check(repair=True)
        assert all(index.search(mark(n))[0]["id"] == f"m{n}" for n in range(0, count + 90, 7))


@pytest.mark.parametrize(
    "change", ["channel_0 SET data = zeroblob(68)", "marks SET meta = x'7b7d'"]
)
def test_a_damaged_mark_is_neither_searched_nor_copied(index, mark, tmp_path, change):
    with closing(sqlite3.connect(only(index, "*.sqlite"))) as connection, connection:
        connection.execute(f"UPDATE {change} WHERE key = 3")
    with Index(index.folder) as opened, Index.build(tmp_path / "other", mark(99)) as other:
        for use in (
            lambda: opened.search(mark(2)),
            lambda: list(opened.export()),
            lambda: other.merge(index.folder),
        ):
            with pytest.raises(HovwError, match='data of "m2" has changed'):
                use()


def test_a_read_only_copy_with_a_log_but_no_shared_memory_opens_whole(index, mark):
    with closing(database.connect(only(index, "*.sqlite"))) as reading:
        reading.execute("BEGIN")
        reading.execute("SELECT * FROM state")  # so that the change stays in the log
        index.add(mark(20))
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            shutil.copytree(index.folder, copy, ignore=shutil.ignore_patterns("*-shm"))
            assert next(copy.glob("*-wal")).stat().st_size
            for path in (*copy.iterdir(), copy, copy.parent):
                path.chmod(0o555)
            with unprivileged(), Index(copy) as opened:
                assert opened.search(mark(20), SearchOptions(k=1))[0]["id"] == "m20"


def test_an_old_sqlite_is_named_and_not_called_damage(tmp_path):
    with pytest.raises(HovwError, match="SQLite") as raised, database.explained(tmp_path):
        sqlite3.connect(":memory:").execute("SELECT function_of_a_later_version()")
    assert "damaged" not in str(raised.value)


def test_no_statement_needs_sqlite_3_35():
    for source in Path(database.__file__).parents[1].rglob("*.py"):
        assert not any(new in source.read_text() for new in ("RETURNING", "DROP COLUMN")), source


def test_faiss_need_not_map_files_itself(index, mark, small_segments, monkeypatch):
    import faiss

    def read_index(source, flags=0, real=faiss.read_index):
        assert not flags and not isinstance(source, str)
        return real(source)

    monkeypatch.setattr(faiss, "read_index", read_index)
    index.add(map(mark, range(20, 600)))
    assert index.search(mark(300))[0]["id"] == "m300"


def test_a_damaged_column_is_never_filtered_by_and_can_be_repaired(tmp_path, mark):
    Index.build(tmp_path / "index", (mark(n, fee=n, goods="tea") for n in range(9))).close()
    with Index(tmp_path / "index") as index:
        with closing(sqlite3.connect(only(index, "*.sqlite"))) as connection, connection:
            connection.execute("UPDATE columns SET data = zeroblob(length(data))")
        for use in (
            lambda: [*index.export("fee>6")],
            lambda: index.add(mark(9, fee=9)),
            index.check,
        ):
            with pytest.raises(HovwError, match="check --repair"):
                use()
        index.check(repair=True)
        assert [record["id"] for record in index.export(["fee>6", "goods~te"])] == ["m7", "m8"]
