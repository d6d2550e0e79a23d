import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from hovw_core import HovwError, Index
from hovw_core.channels.protocol import Aim
from hovw_core.index import reader


def only(index, pattern):
    (path,) = index.folder.glob(pattern)
    return path


@contextmanager
def unprivileged():
    """Root may write to anything."""
    root = os.geteuid() == 0
    if root and not hasattr(os, "setresuid"):
        pytest.skip("cannot give up root")
    if root:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if root:
            os.setresuid(0, 0, 0)


def test_kills_lose_nothing(tmp_path):
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    command = [sys.executable, script, tmp_path, "--kills", "4", "--size", "300"]
    assert json.loads(subprocess.check_output(command))["kills"] == 4


@pytest.mark.parametrize("command", ["add", "build"])
def test_a_full_disk_loses_nothing(invoke, index, mark, command):
    lines = "".join(json.dumps(mark(n, text="x" * 3000)) + "\n" for n in range(300))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        result = invoke("hovw-index", command, index.folder, "-j1", input=lines, status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "make room on the disk" in result.stderr
    index.check()
    assert len(index) == 20
    invoke("hovw-index", command, index.folder, "-j1", input=lines)
    assert len(index) == 300


@pytest.mark.parametrize("log_files", [True, False])
def test_a_moved_read_only_index_works(index, mark, log_files):
    expected = index.search(mark(4))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        moved = Path(scratch, "a ?#%20 b")
        ignore = None if log_files else shutil.ignore_patterns("*-wal", "*-shm")
        shutil.copytree(index.folder, moved, ignore=ignore)
        for path in (*moved.iterdir(), moved):
            path.chmod(0o555)
        with unprivileged(), Index(moved) as copy:
            assert copy.search(mark(4)) == expected
            copy.check()
            with pytest.raises(HovwError, match="cannot be changed"):
                copy.remove("m1")


def test_a_snapshot_outlives_changes_and_rebuilds(index, mark):
    with reader.Reader(index.folder) as opened:
        with opened.snapshot() as snapshot:
            index.remove("m3")
            Index.build(index.folder, mark(99)).close()
            (descriptor,) = snapshot.descriptors("vector:v", [4])
            (probe,) = snapshot.channels["vector:v"].probes(descriptor, 1, Aim())
            assert snapshot.ids(snapshot.nearest(probe)[1][0, :1]) == ["m3"]
        with opened.snapshot() as snapshot:
            assert snapshot.ids(snapshot.keys()) == ["m99"]


def test_searches_run_during_updates(index, mark, small_segments):
    def update():
        for start in range(20, 500, 40):
            index.add(map(mark, range(start, start + 40)))
            index.remove(f"m{start}")
        Index.build(index.folder, map(mark, range(30))).close()

    writer = threading.Thread(target=update)
    writer.start()
    while writer.is_alive():
        assert index.search(mark(7))[0]["id"] == "m7"
    assert len(index) == 30


@pytest.mark.parametrize("harm", ["delete", "cut", "flip"])
def test_a_damaged_faiss_file_is_found_and_remade(invoke, index, mark, harm):
    expected = index.search(mark(4))
    index.close()
    path = only(index, "*.faiss")
    data = path.read_bytes()
    path.unlink()
    if harm != "delete":
        path.write_bytes(data[:300] + (b"" if harm == "cut" else b"\x7f" * 4 + data[304:]))
    commands = [["hovw-index", "check"]] + [["hovw-search"], ["hovw-index", "add"]] * (
        harm != "flip"
    )
    for command in commands:
        assert "check --repair" in invoke(*command, index.folder, status=1).stderr
    invoke("hovw-index", "check", "--repair", index.folder)
    assert index.search(mark(4)) == expected


@pytest.mark.parametrize("keep", [0, 50, 40_000, None])
def test_a_damaged_database_gets_a_clear_error(invoke, index, mark, keep):
    index.close()
    path = only(index, "*.sqlite")
    if keep is None:
        path.unlink()
    else:
        os.truncate(path, keep)
    for command in ("check", "info", "add", "export"):
        assert "is damaged" in invoke("hovw-index", command, index.folder, status=1).stderr
    assert len(Index.build(index.folder, mark(1))) == 1


def test_check_notices_changed_data(index):
    with closing(sqlite3.connect(only(index, "*.sqlite"))) as database, database:
        database.execute("UPDATE channel_0 SET data = zeroblob(68) WHERE key = 3")
    with pytest.raises(HovwError, match='data of "m2" has changed'):
        index.check(repair=True)


def test_a_newer_format_is_refused(invoke, index):
    with closing(sqlite3.connect(only(index, "*.sqlite"))) as database:
        database.execute("PRAGMA user_version = 3")
    assert "upgrade hovw" in invoke("hovw-search", index.folder, status=1).stderr
    only(index, "*.json").write_text('{"format": 3}')
    assert "upgrade hovw" in invoke("hovw-index", "build", index.folder, status=1).stderr
