"""The real SigLIP 2, on a few marks."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from hovw_core import BuildOptions, Index, OptionError, describe
from hovw_core.channels.deep import siglip
from hovw_core.channels.deep.conversion import siglip_vision
from hovw_core.channels.deep.sessions import session
from hovw_core.channels.deep.sources import SIGLIP, Weights, fetch
from hovw_core.search.reasons import reason

pytestmark = pytest.mark.usefixtures("siglip_files")

# How the unit vectors of the transformers library begin, for the picture and the text below.
POOLED = [-0.0004, 0.0324, -0.0074, -0.0006, 0.0122, -0.0414, -0.0368, -0.0189]
PATCHES = [-0.018, 0.0015, -0.0131, 0.0198, -0.0362, 0.0109, 0.0091, 0.0159]
TEXT = [-0.0025, 0.0476, 0.033, -0.0155, 0.3126, 0.0101, 0.0, -0.0207]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def names(hits):
    return [hit["id"].rpartition("/")[2].removesuffix(".png") for hit in hits]


def test_the_converted_network_is_the_published_one():
    y, x = np.mgrid[:192, :192]
    view = np.where((np.hypot(x - 96, y - 80) < 60) ^ (abs(x - y) < 12), 0, 255).astype(np.uint8)
    floats = session(siglip_vision(Weights(SIGLIP, SIGLIP.name), siglip.ACROSS, None))
    exact = siglip.outputs(floats, view)
    assert exact[:, :8] == pytest.approx(np.array([POOLED, PATCHES]), abs=2e-4)
    assert (np.vecdot(exact, siglip.outputs(siglip.vision(SIGLIP.name), view)) > 0.99).all()
    assert siglip.text_output(SIGLIP.name, "A Lion's  Head")[:8] == pytest.approx(TEXT, abs=2e-4)


def test_a_copy_is_at_0_and_a_redrawing_is_graded(deep_index, marks):
    with Index(deep_index) as index:
        copy, *_ = index.search(marks / "fox-original.png")
        first, second, *_ = index.search(marks / "owl-redrawn.png")
    assert (copy["distance"], copy["scores"]["deep"], copy["grade"]) == (0, 0, "near copy")
    assert names([first]) == ["owl-original"] and "deep" in first["by"]
    assert first["chance"] < 0.002 < second["chance"]
    assert first["searched"]["channels"] == ["shape", "deep"]


@pytest.mark.parametrize("thing", ["anchor", "key", "crown", "fish"])
def test_a_description_finds_its_mark(deep_index, invoke, thing):
    hits = lines(invoke("hovw-search", deep_index, "--describe", f"a {thing}").stdout)
    assert names(hits)[0] == f"{thing}-original"
    assert (hits[0]["query"], reason(hits[0])) == (f"a {thing}", "fits the description")
    assert "chance" not in hits[0] and "loosely" in reason(hits[-1])


def test_a_description_joins_a_picture_a_name_and_filters(deep_index, marks):
    with Index(deep_index) as index:
        pictured = index.search(marks / "fox-turned.png", describe="an anchor", k=2)
        named = index.search(wording="VELUMARA", describe="an anchor", k=2)
        others = index.search(describe="an anchor", where="family!=anchor", k=None)
        with pytest.raises(OptionError, match="no chance figure"):
            index.search(describe="an anchor", max_chance=0.1)
        with pytest.raises(OptionError, match="too long"):
            index.search(describe="an anchor " * 40)
    grounds = {name: hit["by"][0] for name, hit in zip(names(pictured), pictured, strict=True)}
    assert grounds.pop("anchor-original") == "description" and [*grounds] == ["fox-original"]
    assert {*names(named)} == {"anchor-original", "word"}
    assert len(others) == 5 and "anchor-original" not in names(others)


def test_a_word_mark_keeps_its_place_among_pictures(deep_index, marks):
    with Index(deep_index) as index:
        hits = index.search(marks / "peak-original.png", wording="VELUMARA")
    assert (hits[0]["id"], hits[0]["by"], hits[0]["grade"]) == ("word", ["wording"], "near copy")


def test_piped_fused_and_upgraded_indexes_are_equal(invoke, marks, tmp_path):
    pictures = marks / "fox-badge.png", marks / "key-wordmark.png"
    piped = invoke("hovw-binarize", *pictures).stdout_bytes
    for stage in ("shapes", "embed"):
        piped = invoke(f"hovw-{stage}", input=piped).stdout_bytes
    invoke("hovw-index", "build", tmp_path / "piped", "--deep", "--no-thumbnails", input=piped)
    invoke("hovw-index", "build", tmp_path / "fused", "--deep", "--no-thumbnails", *pictures)
    invoke("hovw-index", "build", tmp_path / "later", "--no-thumbnails", *pictures)
    invoke("hovw-index", "upgrade", tmp_path / "later", "--deep")
    first, *others = (
        invoke("hovw-index", "export", tmp_path / name).stdout
        for name in ("piped", "fused", "later")
    )
    assert others == [first, first] and np.shape(lines(first)[0]["vectors"]["deep"]) == (1, 768)


def test_a_record_without_a_thumbnail_is_seen_by_its_ink(deep_index, invoke, marks):
    record = invoke("hovw-binarize", "--no-thumbnails", marks / "key-original.png").stdout_bytes
    hits = lines(invoke("hovw-search", deep_index, "--channel", "deep", input=record).stdout)
    assert names(hits)[0] == "key-original" and hits[0]["scores"]["deep"] < 0.25


def test_a_folder_needs_no_hub(run, marks, tmp_path):
    for file in ("config.json", "model.safetensors"):
        (tmp_path / file).symlink_to(fetch(SIGLIP.name, file))
    offline = {"cwd": tmp_path, "env": os.environ | {"HF_HOME": "none", "HF_HUB_OFFLINE": "1"}}
    run("hovw-index", "build", "index", "--deep-model", ".", marks / "fox-badge.png", **offline)
    failed = run("hovw-search", "index", "--describe", "a fox", status=1, **offline)
    assert b"the folder has no tokenizer.json" in failed.stderr


def test_a_picture_loads_neither_the_text_half_nor_the_hub(deep_index, marks):
    script = (
        "import os, sys, hovw_core; hovw_core.Index(sys.argv[1]).search(sys.argv[2]);"
        "print({'tokenizers', 'huggingface_hub', 'onnx', 'torch'} & sys.modules.keys(),"
        "os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    bare = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = sys.executable, "-c", script, deep_index, marks / "fox-badge.png"
    assert subprocess.check_output(command, env=bare) == b"set() 1\n"


def test_a_given_name_still_counts_where_the_pictures_share_nothing(marks, tmp_path):
    named = describe(marks / "fish-original.png") | {"meta": {"wording": "VELUMARA"}}
    with Index.build(tmp_path / "index", named, BuildOptions(deep=True)) as index:
        (hit,) = index.search(marks / "key-original.png", wording="VELU-MARA")
    assert (hit["by"], hit["grade"]) == (["wording"], "close")
