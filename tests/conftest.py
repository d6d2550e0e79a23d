"""Fixtures that every area's tests share."""

import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent
os.environ["PATH"] = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))


@pytest.fixture(scope="session")
def marks():
    """The folder of example marks, named FAMILY-VARIANT.png."""
    return ROOT / "examples" / "marks"


@pytest.fixture(scope="session")
def run():
    """`run("hovw-shapes", path, input=b"...")` runs an installed command in a real process.

    It checks the exit status (`status=None` takes any) and that no traceback was printed.
    """

    def run_command(*arguments, input=b"", status=0, **options):
        result = subprocess.run(
            list(map(str, arguments)), input=input, capture_output=True, timeout=240, **options
        )
        errors = result.stderr.decode(errors="replace")
        assert "Traceback" not in errors, errors
        assert status in (None, result.returncode), errors
        return result

    return run_command


@pytest.fixture(scope="session")
def invoke():
    """`invoke("hovw-index", "info", path)` is `run` in this process: far quicker, but without
    real pipes or signals. The result has `.stdout` and `.stderr` as text, and `.stdout_bytes`."""
    from importlib import import_module

    from click.testing import CliRunner

    def invoke_command(name, *arguments, input=b"", status=0):
        main = import_module(f"hovw_tools.{name.removeprefix('hovw-')}").main
        result = CliRunner().invoke(
            main, list(map(str, arguments)), input, catch_exceptions=False, prog_name=name
        )
        assert "HOVW_DEBUG" not in result.stderr, result.stderr
        assert status in (None, result.exit_code), result.stderr
        return result

    return invoke_command


def _fetched(name):
    from hovw_core import HovwError
    from hovw_core.channels.deep.sources import fetch

    try:
        fetch(name, "model.safetensors")
    except HovwError as error:
        warnings.warn(f"tests of a real network skipped: {error}", stacklevel=1)
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def siglip_files():
    _fetched("google/siglip2-base-patch16-224")


@pytest.fixture(scope="session")
def dinov2_files():
    _fetched("facebook/dinov2-small")


@pytest.fixture(scope="session")
def deep_index(siglip_files, tmp_path_factory, marks):
    """Six devices and the word mark VELUMARA. Not to be changed."""
    from hovw_core import BuildOptions, Index, describe

    families = "anchor", "crown", "fish", "fox", "key", "owl"
    inputs = [describe(marks / f"{f}-original.png") | {"meta": {"family": f}} for f in families]
    inputs.append({"id": "word", "meta": {"wording": "VELUMARA", "family": "word"}})
    folder = tmp_path_factory.mktemp("deep") / "index"
    Index.build(folder, inputs, BuildOptions(deep=True)).close()
    return folder
