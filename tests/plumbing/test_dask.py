"""A real scheduler and two workers, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from hovw_core.errors import HovwError
from hovw_core.runtime import distributed
from hovw_core.runtime.parallel import Workers, ordered_map


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("dask"), workers=2) as running:
        yield running


@contextmanager
def running_cluster(folder, workers):
    from distributed import Client

    file = folder / "scheduler.json"
    processes = []

    def start(*arguments):
        command = ["dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(workers):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        with Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=60)
        address = json.loads(file.read_text())["address"]
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_build_and_search_equal_a_local_run(cluster, invoke, marks, tmp_path, monkeypatch):
    # Relative paths, which the workers could not open.
    monkeypatch.chdir(marks)
    names = sorted(path.name for path in marks.glob("[ab]*"))
    hits = []
    for index, where in (("a", ["--jobs", 1]), ("b", ["--scheduler", cluster.address])):
        built = invoke("hovw-index", "build", tmp_path / index, *names, "no.png", *where, status=1)
        assert "no.png: No such file" in built.stderr
        hits.append(invoke("hovw-search", tmp_path / index, *names[:6], *where).stdout)
    assert hits[0] == hits[1]
    assert hits[0].count("\n") == 60


def test_losing_a_worker_loses_nothing_and_losing_the_scheduler_is_an_error(cluster):
    def slow(number):
        time.sleep(0.01)
        return number, os.getppid()

    victim, survivor = cluster.workers
    results = []
    for _, result in ordered_map(slow, range(120), Workers(scheduler=cluster.address)):
        results.append(result)
        if len(results) >= 10 and victim.pid in dict(results).values():
            victim.kill()
    assert [number for number, _ in results] == list(range(120))
    assert victim.wait(5) < 0
    assert results[-1][1] == survivor.pid

    with pytest.raises(HovwError, match="lost the Dask scheduler"):
        for _ in ordered_map(slow, range(10_000), Workers(scheduler=cluster.address)):
            cluster.scheduler.kill()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "silent"])
def test_a_lost_scheduler_is_one_line(ending, marks, tmp_path):
    program = (
        "from hovw_core.runtime import distributed as d; from hovw_tools.binarize import main;"
        "d.SILENCE_SECONDS, d._RECOUNT_SECONDS = 3, 0.2; main()"
    )
    with running_cluster(tmp_path, workers=0) as cluster:
        command = sys.executable, "-c", program, marks, "--scheduler", cluster.address
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert "no workers" in process.stderr.readline()
            cluster.scheduler.send_signal(ending)
            errors = process.stderr.read()
    assert process.returncode == 1
    assert errors == f"hovw-binarize: lost the Dask scheduler at {cluster.address}\n"


def test_no_scheduler_or_no_dask_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(distributed, "CONNECT_SECONDS", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(HovwError, match="cannot reach a Dask scheduler"):
            list(ordered_map(abs, [1], workers))
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(HovwError, match=r"\[dask\]"):
            list(ordered_map(abs, [1], workers))
