import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The working folder, with a copy of everything that format 1 stores."""
    with tarfile.open(Path(__file__).with_name("format1.tar.xz")) as samples:
        samples.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path
