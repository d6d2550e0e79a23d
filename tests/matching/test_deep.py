from importlib.util import find_spec

import figures
import numpy as np
import pytest

from hovw_core import BuildOptions, HovwError, Index, describe
from hovw_core.channels.deep import dinov2 as deep
from hovw_core.params import DEEP_NETWORK


def test_without_the_extra_the_message_says_what_to_install(monkeypatch, invoke, marks, tmp_path):
    monkeypatch.setattr(deep, "find_spec", lambda name: None)
    result = invoke("hovw-index", "build", tmp_path / "index", "--deep", marks, status=1)
    assert '".[deep]"' in result.stderr
    assert not (tmp_path / "index").exists()


def test_a_device_is_drawn_the_same_in_or_out_of_a_badge():
    (alone,) = deep.draw_views(describe(figures.flag(), "shapes"))
    whole, device = deep.draw_views(describe(figures.on_badge(figures.flag()), "shapes"))[:2]
    assert np.abs(device - alone.astype(int)).mean() < 4 < np.abs(whole - alone.astype(int)).mean()


def test_batches_keep_each_marks_own_vectors(monkeypatch, tmp_path):
    class Pixels:
        """Stands in for the network, so that the plumbing is tested without torch."""

        def features(self, pictures):
            return pictures[:, ::8, ::8].reshape(len(pictures), -1) - np.float32(128)

    monkeypatch.setattr(deep, "require_extra", lambda: None)
    monkeypatch.setattr(deep, "_whitened_network", lambda name: (Pixels(), lambda rows: rows))
    pictures = [figures.in_ring(figures.blob(s)) if s % 3 else figures.blob(s) for s in range(20)]
    failures = []
    with Index.build(
        tmp_path / "index",
        [*pictures[:5], b"no picture", *pictures[5:]],
        BuildOptions(deep="stand-in"),
        on_error=lambda where, error: failures.append(error),
    ) as index:
        firsts = [index.search(picture, k=1)[0] for picture in pictures]
    assert len(failures) == 1
    assert all(hit["id"] == hit["query"] and hit["scores"]["vector:deep"] == 0 for hit in firsts)


@pytest.mark.skipif(not find_spec("transformers"), reason="the deep extra is not installed")
def test_the_real_network_joins_the_search(tmp_path, figure_records):
    with Index.build(
        tmp_path / "index", figure_records.values(), BuildOptions(deep=DEEP_NETWORK)
    ) as index:
        first, *rest = index.search(figures.in_ring(figures.boot()))
    assert first["id"] == "boot"
    assert first["scores"]["vector:deep"] < min(hit["scores"]["vector:deep"] for hit in rest)
    with pytest.raises(HovwError, match="cannot load the network"):
        deep.Network(str(tmp_path))
