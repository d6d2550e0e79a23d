"""The total of a build's progress bar, which is counted while the build goes on."""

import threading
from types import SimpleNamespace

from hovw_tools import _index_options


class Bar(list):
    total = None


def test_only_a_long_run_is_counted_so_that_workers_can_be_forked_first(marks, monkeypatch):
    stream = SimpleNamespace(items=lambda: range(3), inputs=[str(marks)], files_from=None)
    bar, before = Bar(range(3)), set(threading.enumerate())
    monkeypatch.setattr(_index_options, "progress", lambda items: bar)
    assert list(_index_options.counted_items(stream)) == bar
    assert set(threading.enumerate()) <= before and bar.total is None

    monkeypatch.setattr(_index_options, "_LONG_RUN_SECONDS", 0)
    assert list(_index_options.counted_items(stream)) == bar
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert bar.total == len(list(marks.iterdir()))
