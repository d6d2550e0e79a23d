import numpy as np
import pytest

from hovw_core import Index
from hovw_core.index import compaction


@pytest.fixture
def mark():
    """`mark(7)` is the record "m7", with a vector that depends on `look`, by default 7."""

    def make(number, look=None, **meta):
        vector = np.random.default_rng(number if look is None else look).standard_normal(16)
        record = {"id": f"m{number}", "vectors": {"v": vector.round(3).tolist()}}
        return record | ({"meta": meta} if meta else {})

    return make


@pytest.fixture
def index(tmp_path, mark):
    """An index of m0 to m19."""
    with Index.build(tmp_path / "index", map(mark, range(20))) as built:
        yield built


@pytest.fixture
def small_segments(monkeypatch):
    """Inverted files, and the shortlist, from a few hundred marks."""
    monkeypatch.setattr(compaction, "FLAT_VECTORS", 200)
    monkeypatch.setattr("hovw_core.index.writer.COMMIT_MARKS", 100)
    monkeypatch.setattr("hovw_core.search.finder.HELD_MARKS", 0)
