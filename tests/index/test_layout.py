"""A shortlist file that is laid out in another way is refused, and can be made again."""

import pytest

from hovw_core import HovwError, Index
from hovw_core.index import segments


def test_a_file_of_another_layout_is_never_scanned(tmp_path, monkeypatch):
    names = [{"id": str(n), "meta": {"wording": f"Kalo {n}"}} for n in range(200)]
    with monkeypatch.context() as earlier:
        earlier.setattr(segments, "_HEAD", bytes(8))
        Index.build(tmp_path / "index", names).close()
    with Index(tmp_path / "index") as index:
        with pytest.raises(HovwError, match=r"another layout.*--repair"):
            index.search(wording="Kalo 77", k=1)
        index.check(repair=True)
        assert index.search(wording="Kalo 77", k=1)[0]["id"] == "77"
