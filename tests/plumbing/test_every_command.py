"""What the contract promises of every command, whatever its job."""

import codecs
import json
import os
import pty
import re
import resource
import select
import signal
import subprocess
import sys
import termios
import time
from importlib.metadata import distribution
from pathlib import Path

import pytest

from hovw_core import __version__

COMMANDS = sorted(each.name for each in distribution("hovw").entry_points)

# Each command that reads JSON Lines, and the file that it reads.
READERS = {
    "hovw-shapes": "binarize",
    "hovw-features": "shapes",
    "hovw-words --model words.model": "features",
    "hovw-words --fit": "features",
    "hovw-tree": "words",
    "hovw-ted": "tree",
    "hovw-cluster --fit": "tree",
    "hovw-cluster --model clusters.model": "tree",
    "hovw-search index": "tree",
    "hovw-eval --classes folders --collection index": "hits",
    "hovw-report index": "hits",
    "hovw-show": "shapes",
}
each_reader = pytest.mark.parametrize("command", READERS)


@pytest.fixture(scope="module")
def made(tmp_path_factory, invoke, marks):
    folder = tmp_path_factory.mktemp("every")
    images = [*marks.glob("key-o*"), *marks.glob("owl-o*")]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        invoke("hovw-binarize", "--preset", "paper", *sorted(images), "-o", "binarize")
        for step in (
            "shapes binarize -o shapes",
            "features shapes -o features",
            "words --fit features -o words.model",
            "words --model words.model features -o words",
            "tree words -o tree",
            "cluster --fit tree -o clusters.model",
            "index build index --model words.model tree",
            "search index tree -o hits",
        ):
            invoke(*f"hovw-{step}".split())
    return folder


@pytest.fixture(autouse=True)
def in_made(made, monkeypatch):
    monkeypatch.chdir(made)


@pytest.mark.parametrize("command", COMMANDS)
def test_version_usage_and_completion(command, invoke, monkeypatch):
    assert invoke(command, "--version").stdout == f"{command} {__version__}\n"
    assert "--no-such" in invoke(command, "--no-such", status=2).stderr
    monkeypatch.setenv(f"_{command.upper().replace('-', '_')}_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"{command} --ver")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert "plain,--version" in invoke(command).stdout


def test_help_imports_nothing_heavy(run):
    program = f"""
import importlib, sys
for name in {COMMANDS}:
    main = importlib.import_module(name.replace("hovw-", "hovw_tools.")).main
    for words in [[], *([each] for each in getattr(main, "commands", ()))]:
        assert main.main([*words, "--help"], standalone_mode=False) == 0
heavy = {{"numpy", "cv2", "numba", "PIL", "faiss", "sklearn", "jinja2", "starlette", "tqdm"}}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    assert run(sys.executable, "-c", program).stdout.count(b"Usage:") > len(COMMANDS)


@each_reader
def test_crlf_a_bom_and_blank_lines_change_nothing(command, invoke):
    clean = Path(READERS[command]).read_bytes()
    messy = codecs.BOM_UTF8 + b"\r\n" + clean.replace(b"\n", b"\r\n \r\n").rstrip()
    expected = invoke(*command.split(), input=clean).stdout_bytes
    assert expected
    assert invoke(*command.split(), input=messy).stdout_bytes == expected


@each_reader
def test_empty_input(command, invoke):
    result = invoke(*command.split(), status=None)
    if "--fit" in command:
        assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    else:
        assert (result.exit_code, result.stderr) == (0, "")
        assert not result.stdout_bytes or command.startswith(("hovw-report", "hovw-show"))


@each_reader
@pytest.mark.parametrize("last_line", [b'{"hovw":1,"id":"a', b'{"other":"kind"}\n'])
def test_a_bad_line_is_named_and_no_output_is_left(command, last_line, invoke, tmp_path):
    good = Path(READERS[command]).read_bytes()
    result = invoke(*command.split(), "-o", tmp_path / "out", input=good + last_line, status=1)
    number = good.count(b"\n") + 1
    assert result.stderr.startswith(f"{command.split()[0]}: <stdin>:{number}: ")
    assert result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


@each_reader
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_device(command, invoke):
    result = invoke(*command.split(), READERS[command], "-o", "/dev/full", status=1)
    assert result.stderr == f"{command.split()[0]}: /dev/full: No space left on device\n"


def test_skip_bad_passes_over_a_record(invoke):
    lines = Path("words").read_bytes()
    result = invoke("hovw-tree", "--skip-bad", "-v", input=b"{oops}\n" + lines)
    assert result.stdout_bytes == Path("tree").read_bytes()
    assert "<stdin>:1" in result.stderr
    assert "4 done, 1 bad" in result.stderr


def test_a_disk_that_fills_keeps_the_old_output(run, tmp_path):
    (tmp_path / "out").write_text("old")
    result = run(
        *("hovw-tree", "words", "-o", tmp_path / "out"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        status=1,
    )
    assert b"out: File too large" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "command", ["hovw-tree words -j 2", "hovw-eval --classes folders --collection index hits"]
)
def test_a_closed_pipe_is_silent(command):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command.split(), stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_leaves_nothing(number, status, tmp_path):
    with subprocess.Popen(
        ["hovw-tree", "-o", tmp_path / "out"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(Path("words").read_bytes())
        process.stdin.flush()
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.iterdir()):
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (status, b"")
    assert not list(tmp_path.iterdir())


def test_a_line_is_answered_before_the_next_arrives():
    with subprocess.Popen(["hovw-tree"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in Path("words").read_bytes().splitlines(keepends=True):
            process.stdin.write(line)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == json.loads(line)["id"]


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    endless = "hovw-tree <(while cat words; do sleep 0.1; done) -o /dev/null"
    with subprocess.Popen(["bash", "-c", f"exec {endless}"], stderr=terminal) as process:
        shown = os.read(screen, 999) if select.select([screen], [], [], 60)[0] else b""
        process.kill()
    os.close(terminal)
    os.close(screen)
    assert re.search(rb"hovw-tree: \d+ marks", shown)
