import os
import stat

import pytest

from hovw_core.runtime.atomic import atomic_write, write_bytes


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(target) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"old")]


def test_a_link_and_the_permissions_stay(tmp_path):
    target, link = tmp_path / ("long" * 60), tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_bytes(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)


def test_a_fifo_is_written_not_replaced(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    write_bytes(fifo, b"new")
    assert os.read(reader, 9) == b"new"
    assert fifo.is_fifo()
    os.close(reader)


def test_errors_name_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write_bytes(tmp_path / "absent" / "out", b"")
    assert raised.value.filename == str(tmp_path / "absent" / "out")
