"""The first release takes a plain flock on the same files, and both must exclude each other."""

import fcntl

import pytest

from hovw_core.errors import HovwError
from hovw_core.index.folder import writer_lock
from hovw_core.watching.state import open_state

LOCKS = {
    "hovw-index.lock": lambda folder: writer_lock(folder, 0.01),
    ".state.lock": lambda folder: open_state(folder / "state"),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_plain_flock_excludes_and_is_excluded(name, tmp_path):
    with (tmp_path / name).open("ab") as file:
        with LOCKS[name](tmp_path), pytest.raises(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with pytest.raises(HovwError, match="another"), LOCKS[name](tmp_path):
            pass
