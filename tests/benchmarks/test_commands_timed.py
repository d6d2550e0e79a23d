from importlib.metadata import distribution
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


def test_every_command_and_subcommand_is_timed():
    timed = "".join((BENCHMARKS / name).read_text() for name in ("commands.py", "calls.py"))
    for script in distribution("hovw").entry_points:
        for subcommand in getattr(script.load(), "commands", [""]):
            assert f"{script.name} {subcommand}".strip() in timed
