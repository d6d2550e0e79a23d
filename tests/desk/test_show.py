import io
import json

import numpy as np
import pytest
from PIL import Image

from hovw_core.drawing.marks import as_ink, paint, tree_nodes
from hovw_core.shapes.borders import read_shapes, trace

STAGES = ("binarize", "shapes", "features", "words", "tree")


@pytest.fixture(scope="module")
def made(tmp_path_factory, invoke, marks):
    folder = tmp_path_factory.mktemp("show")
    source = [marks / "owl-badge.png", marks / "key-original.png"]
    for stage in STAGES:
        invoke(f"hovw-{stage}", *source, "-o", folder / stage)
        source = [folder / stage]
    invoke("hovw-words", "--fit", "-k", 4, "-o", folder / "words.model", input=paper(invoke, marks))
    invoke("hovw-cluster", "--fit", folder / "tree", "-o", folder / "clusters.model")
    invoke("hovw-cluster", "--model", folder / "clusters.model", *source, "-o", folder / "cluster")
    return folder


def paper(invoke, marks):
    records = invoke("hovw-binarize", "--preset", "paper", marks / "owl-badge.png").stdout_bytes
    for stage in ("shapes", "features"):
        records = invoke(f"hovw-{stage}", input=records).stdout_bytes
    return records


@pytest.fixture
def show(invoke, made, monkeypatch):
    monkeypatch.chdir(made)

    def picture(*arguments, **options):
        png = invoke("hovw-show", *arguments, **options).stdout_bytes
        pixels = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).convert("L"))
        assert (pixels < 200).mean() > 0.005
        return pixels

    return picture


def test_painted_shapes_give_back_their_mask():
    mask = np.zeros((40, 50), np.uint8)
    mask[4:36, 4:46], mask[10:30, 10:40], mask[15:25, 20:30] = 1, 0, 1
    shapes = read_shapes(trace(mask, 0, 10)[0])
    assert ((np.asarray(paint(shapes, as_ink(shapes), (50, 40)))[..., 0] < 128) == mask).all()


def test_each_node_shows_its_own_word(made):
    record = json.loads((made / "tree").read_bytes().splitlines()[0])
    nodes = tree_nodes(record)
    assert [node.parent for node in nodes] == record["tree"]["parent"]
    assert [node.caption for node in nodes[1:]] == [f"w{w}" for w in record["tree"]["word"][1:]]


def test_every_stage_and_view(show, marks):
    sizes = {stage: show(stage).size for stage in (*STAGES, "cluster")}
    assert sizes["binarize"] < sizes["shapes"]
    assert (
        len({show("tree", "--view", v).tobytes() for v in ("mask", "shapes", "parts", "tree")}) == 4
    )
    show(marks / "owl-badge.png", "--preset", "paper")


def test_models(show, invoke, marks):
    assert show("words.model", input=paper(invoke, marks)).size > show("words.model").size
    assert (
        show("--view", "codebook", "words", "--limit", 1).size
        < show("--view", "codebook", "words").size
    )
    show("clusters.model")
    show("--model", "clusters.model", "tree")
    show("--view", "clusters", "cluster")


def test_the_mapping_follows_the_distance(show):
    ordered = show("--view", "mapping", "tree")
    assert (
        ordered.tobytes() != show("--view", "mapping", "--distance", "unordered", "words").tobytes()
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--view tree binarize", 1, "run hovw-shapes"),
        ("--view clusters tree", 1, "run hovw-cluster"),
        ("--view mapping tree tree", 1, "exactly two"),
        ("--view mapping --view mask tree", 2, "combined"),
        ("--view clusters words.model", 2, "kind of model"),
        ("--model tree", 1, "not a hovw model"),
        ("--limit 1 tree", 0, "only the first 1"),
    ],
)
def test_messages(arguments, status, words, invoke, show):
    assert words in invoke("hovw-show", *arguments.split(), status=status).stderr
