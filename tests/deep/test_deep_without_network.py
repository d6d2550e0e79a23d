"""What the deep channel does before, or without, a network."""

import base64
import json
import os

import numpy as np
import pytest
from PIL import Image, ImageOps
from safetensors.numpy import save_file

from hovw_core import BadRecordError, BuildOptions, Index, describe
from hovw_core.channels.deep import dinov2, sessions, sources
from hovw_core.channels.deep.graph import in_eight_bits
from hovw_core.channels.deep.views import view_of
from hovw_core.search.reasons import reason


def test_without_the_extra_the_message_says_what_to_install(monkeypatch, invoke, marks, tmp_path):
    monkeypatch.setattr(sources, "find_spec", lambda name: None)
    result = invoke("hovw-index", "build", tmp_path / "index", "--deep", marks, status=1)
    assert '".[deep]"' in result.stderr
    assert not (tmp_path / "index").exists()


def test_a_model_that_cannot_be_had_gets_one_line(run, marks, tmp_path):
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    failed = run("hovw-index", "build", tmp_path / "index", "--deep", marks, status=1, env=offline)
    (line,) = failed.stderr.decode().splitlines()
    assert "--deep-model" in line and not (tmp_path / "index").exists()


@pytest.mark.parametrize(
    ("kind", "weights", "cause"),
    [
        (None, None, "has no config.json"),
        ("bert", None, "is neither"),
        ("siglip", None, "has no model.safetensors"),
        ("siglip", b"cut off", "cannot be read"),
        ("siglip", {"other": np.ones(3)}, "cannot be read"),
        ("siglip", {sources.SIGLIP.telltale: np.ones(3)}, "is not google/siglip2"),
    ],
)
def test_a_wrong_folder_is_refused(invoke, marks, tmp_path, kind, weights, cause):
    if kind:
        (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    if isinstance(weights, bytes):
        (tmp_path / "model.safetensors").write_bytes(weights)
    elif weights:
        save_file(weights, tmp_path / "model.safetensors")
    arguments = "build", tmp_path / "index", "--deep-model", tmp_path, marks
    assert cause in invoke("hovw-index", *arguments, status=1).stderr


def test_a_description_needs_a_deep_index(invoke, marks, tmp_path):
    invoke("hovw-index", "build", tmp_path / "index", marks / "fox-badge.png")
    failed = invoke("hovw-search", tmp_path / "index", "--describe", "a fox", status=2)
    assert "upgrade --deep" in failed.stderr


def test_a_conversion_is_kept_and_is_not_needed(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    kept = sessions.converted("test", lambda: b"graph")
    assert kept.read_bytes() == b"graph" and sessions.converted("test", None) == kept
    monkeypatch.setenv("XDG_CACHE_HOME", str(kept))
    assert sessions.converted("test", lambda: b"again") == b"again"


def test_no_two_neighbouring_products_overflow_16_bits():
    weight = np.random.default_rng(0).uniform(0.5, 1, (40, 64)).astype(np.float32)
    weight[::2] *= -1
    levels, steps = in_eight_bits(weight)
    assert 255 * np.abs(levels[:, ::2].astype(int) + levels[:, 1::2]).max() < 2**15
    assert levels * steps[:, None] == pytest.approx(weight, abs=0.01)


def test_a_mark_is_shown_dark_on_light_at_full_contrast(marks):
    grey = Image.open(marks / "fox-original.png").convert("L")
    plain, *others = (
        view_of(describe(ImageOps.colorize(grey, ink, ground), "binarize"), 192).astype(int)
        for ink, ground in (("black", "white"), ("white", "navy"), ("orange", "white"))
    )
    assert all(np.abs(view - plain).mean() < 20 for view in others)


def test_a_thumbnail_that_is_no_picture_is_named():
    with pytest.raises(BadRecordError, match="thumbnail"):
        view_of({"thumbnail": base64.b64encode(b"no picture")}, 192)


def test_dinov2_sees_a_device_alike_in_or_out_of_a_badge(marks):
    alone, *_ = dinov2.draw_views(describe(marks / "key-original.png", "shapes"))
    whole, device, *_ = dinov2.draw_views(describe(marks / "key-badge.png", "shapes"))
    assert np.abs(device - alone.astype(int)).mean() < 8 < np.abs(whole - alone.astype(int)).mean()


@pytest.fixture
def given_vectors(monkeypatch, marks, tmp_path):
    """300 marks of one shape, whose vectors are given, and the first's with much noise."""
    monkeypatch.setattr(sources, "setting_for", lambda source: {"siglip": "unused"})
    rows = np.random.default_rng(0).normal(0, 0.05, (301, 768))
    rows[300] += rows[0]
    fox, key = (describe(marks / f"{name}-original.png") for name in ("fox", "key"))
    records = [
        (key if n == 300 else fox) | {"id": f"m{300 - n:03}", "vectors": {"deep": row}}
        for n, row in enumerate(rows)
    ]

    def build(**options):
        return Index.build(tmp_path / "index", records[:300], BuildOptions(deep=True, **options))

    return build, records[300]


def test_a_hit_that_only_the_network_found_says_so(given_vectors):
    build, query = given_vectors
    with build() as index:
        first, second = index.search(query, k=2)
    assert (first["id"], first["by"], second["grade"]) == ("m300", ["deep"], "remote")
    assert first["grade"] != "remote" and "neural network alone" in reason(first)


def test_the_weight_of_the_vector_deep_is_the_channels(given_vectors):
    build, query = given_vectors
    with build(vectors={"deep": 0}) as index:
        assert "deep" not in index.search(query)[0]["scores"]
        assert index.search(query, channel="vector:deep")[0]["id"] == "m300"
