import itertools
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from hovw_core import limits
from hovw_core.errors import BadImageError, HovwError
from hovw_core.inputs.images import ImageSource
from hovw_core.runtime import parallel
from hovw_core.runtime.parallel import Failure, Workers, ordered_map

# The functions are local so that they are pickled by value, and no worker imports pytest.


@pytest.mark.parametrize("jobs", [1, 2, None])
def test_order_is_kept_and_a_bad_item_costs_itself(jobs):
    def square(number):
        time.sleep(0.05 if number == 0 else 0)
        if number == 7:
            raise BadImageError("seven")
        return number * number if number != 9 else 1 / 0

    found = list(ordered_map(square, range(500), Workers(jobs)))
    assert [item for item, _ in found] == list(range(500))
    failures = {item: str(result.error) for item, result in found if isinstance(result, Failure)}
    assert failures.keys() == {7, 9}
    assert "ZeroDivisionError" in failures[9]
    assert all(result == item * item for item, result in found if item not in failures)


@pytest.mark.parametrize("always", [True, False])
def test_a_dead_worker_costs_only_an_item_that_kills_again(tmp_path, caplog, always):
    def fragile(number):
        if number == 100 and (always or not (tmp_path / "died").exists()):
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    results = [result for _, result in ordered_map(fragile, range(300), Workers(2))]
    victim = results.pop(100)
    assert "its worker died" in str(victim.error) if always else victim == 100
    assert results == [*range(100), *range(101, 300)]
    assert "a worker died" in caplog.text


def test_an_image_that_never_finishes_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "MAX_IMAGE_SECONDS", 1)
    images = map(ImageSource, ["stuck", "fine"])
    stuck, fine = ordered_map(
        lambda image: time.sleep(60 if image.id == "stuck" else 0), images, Workers(2)
    )
    assert "limit of 1 s" in str(stuck[1].error)
    assert fine[1] is None


def test_input_is_read_only_a_little_ahead_and_closing_stops_the_workers():
    endless = itertools.count()
    with closing(ordered_map(lambda _: os.getpid(), endless, Workers(2))) as outcomes:
        workers = {pid for _, pid in itertools.islice(outcomes, 5000)}
    assert next(endless) < 8000
    for pid in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize("jobs", [2, None])
def test_results_before_an_input_error_still_come(jobs):
    def items():
        yield from map(ImageSource, "abc")
        raise HovwError("cut")

    seen = []
    with pytest.raises(HovwError, match="cut"):
        for _, name in ordered_map(lambda image: image.id, items(), Workers(jobs)):
            seen.append(name)
    assert seen == ["a", "b", "c"]


def test_workers_send_their_messages_and_fatal_errors(caplog):
    def fail(_):
        print("noise on standard output")
        logging.getLogger("hovw").warning("from afar")
        raise HovwError("no model")

    with pytest.raises(HovwError, match="no model"):
        list(ordered_map(fail, [1], Workers(2)))
    assert "from afar" in caplog.text


def test_by_default_workers_start_only_where_they_pay(monkeypatch):
    def stays_here(items):
        return {pid == os.getpid() for _, pid in ordered_map(lambda _: os.getpid(), items)}

    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    assert stays_here([ImageSource("a")] * 99) == {True}
    assert stays_here([ImageSource("a")] * 100) == {False}
    assert stays_here(range(500)) == {True}
    monkeypatch.setattr(parallel, "_BUSY_SECONDS", 0)
    monkeypatch.setattr(parallel, "_BUSY_SHARE", -1)
    assert stays_here(range(500)) == {True, False}


FORKING = """
import logging, os, signal, sys, threading
from hovw_core.runtime.parallel import Workers, ordered_map

logging.basicConfig(filename=os.devnull)

def look(number):
    logging.getLogger("library").warning("not a reply")
    if number == 150 and hasattr(sys, "inherited"):
        os.kill(os.getpid(), signal.SIGKILL)
    assert path not in [os.path.realpath(f"/proc/self/fd/{fd}") for fd in range(64)]
    return hasattr(sys, "inherited")

path = os.path.realpath(os.__file__)
sys.inherited = open(path)
if sys.argv[1] == "threaded":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
found = [result for _, result in ordered_map(look, range(300), Workers(2), forkable=True)]
assert {type(result) for result in found} == {bool}, found
print(found[0], found[150])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(
    ("parent", "blas_threads", "forked"),
    [("alone", "1", True), ("threaded", "1", False), ("alone", "4", False)],
)
def test_workers_are_forked_only_from_one_thread_and_keep_no_files(
    parent, blas_threads, forked, monkeypatch
):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", blas_threads)
    command = [sys.executable, "-c", FORKING, parent]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout == f"{forked} False\n"  # the one that died is started afresh
