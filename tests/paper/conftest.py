"""Drawn masks and made-up trees with known answers."""

import numpy as np
import pytest

from hovw_core.records.runs import encode_layer

SPACING = 1.5
CENTRES = np.random.default_rng(1).normal(size=(12, 3)).round(5)


@pytest.fixture(scope="session")
def mask_record():
    """A record of the binarize stage for a mask."""

    def make(mask, name="mark"):
        head = {"hovw": 1, "id": name, "stage": "binarize", "preset": "paper"}
        return {**head, "layers": [encode_layer("ink", mask)]}

    return make


@pytest.fixture(scope="session")
def tree_record():
    """A record of the tree stage, from each shape's parent node (0 is the background) and word."""

    def make(parent, word, name="mark", centres=CENTRES):
        count = len(parent)
        tree = {
            "parent": [-1, *parent],
            "word": [-1, *word],
            "shape": list(range(-1, count)),
            "area": [0, *range(count * 10, 0, -10)],
            "hole": [True] + [False] * count,
            "centres": np.asarray(centres)[word].tolist(),
            "spacing": SPACING,
        }
        head = {"hovw": 1, "id": name, "stage": "tree", "preset": "paper", "codebook": "abc"}
        return {**head, "tree": tree, "nodes": tree["centres"]}

    return make


@pytest.fixture(scope="session")
def staged(tmp_path_factory, invoke, marks):
    """A folder with the example marks at every stage of the paper preset, and both models."""
    folder = tmp_path_factory.mktemp("staged")
    for command, *arguments, output in (
        ("binarize", "--preset", "paper", marks, "binarize.jsonl"),
        ("shapes", folder / "binarize.jsonl", "shapes.jsonl"),
        ("features", folder / "shapes.jsonl", "features.jsonl"),
        ("words", "--fit", "-k", 60, folder / "features.jsonl", "words.model"),
        ("words", "--model", folder / "words.model", folder / "features.jsonl", "words.jsonl"),
        ("tree", folder / "words.jsonl", "tree.jsonl"),
        ("cluster", "--fit", folder / "tree.jsonl", "clusters.model"),
        ("cluster", "--model", folder / "clusters.model", folder / "tree.jsonl", "cluster.jsonl"),
    ):
        invoke(f"hovw-{command}", *arguments, "-j", 1, "-o", folder / output)
    return folder
