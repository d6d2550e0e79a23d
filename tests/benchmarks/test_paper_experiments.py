"""The rival methods, the folds and the Makefile under benchmarks/paper. None needs torch."""

import json
import shutil
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from hovw_core.errors import HovwError
from hovw_core.index.reader import Reader

HERE = Path(__file__).resolve().parents[2] / "benchmarks" / "paper"
sys.path.append(str(HERE))
anuar, folds, liu, results, schedule, stage, zernike = map(
    import_module, ["anuar", "folds", "liu", "results", "vgg16_schedule", "stage", "zernike"]
)

ARROW = [(0, -8), (6, 0), (2, 0), (2, 8), (-1, 8), (-1, 0), (-4, 0)]
CORNER = [(-6, -6), (6, -6), (6, -2), (-2, -2), (-2, 7), (-6, 7)]
SQUARE = [(-6, -6), (6, -6), (6, 6), (-6, 6)]


def drawn(corners, scale=10, degrees=0, shift=0):
    turn = cv2.getRotationMatrix2D((0, 0), degrees, scale)[:, :2]
    points = np.rint(np.array(corners) @ turn.T + 150 + shift).astype(np.int32)
    return cv2.fillPoly(np.zeros((300, 300), np.uint8), [points], 1)


def distance(method, first, second):
    ours, theirs = method.describe(first), method.describe(second)
    cosines = [
        ours[name] @ theirs[name] / np.linalg.norm(ours[name]) / np.linalg.norm(theirs[name])
        for name in ours
    ]
    return 1 - np.mean(cosines)


@pytest.mark.parametrize(("method", "degrees"), [(zernike, 37), (liu, 37), (anuar, 0)])
def test_a_rival_knows_a_moved_copy_from_another_shape(method, degrees):
    copy = drawn(ARROW, scale=6, degrees=degrees, shift=40)
    copy = np.fliplr(copy).copy() if degrees else copy
    arrow = drawn(ARROW)
    assert distance(method, arrow, copy) < distance(method, arrow, drawn(CORNER)) / 5


@pytest.mark.parametrize("method", [zernike, anuar, liu])
@pytest.mark.parametrize("ink", [np.s_[5, 5], np.s_[5, :], np.s_[:, :], np.s_[::899, ::899]])
def test_a_rival_describes_degenerate_ink(method, ink):
    mask = np.zeros((900, 900), np.uint8)
    mask[ink] = 1
    for vector in method.describe(mask).values():
        assert np.isfinite(vector).all() and vector.any()


def test_the_edges_of_a_square_point_four_ways():
    shares = anuar.co_occurrence(drawn(SQUARE))
    assert shares.sum() == pytest.approx(1)
    assert np.diag(shares)[::2] == pytest.approx(0.24, abs=0.015)


def test_half_a_square_is_a_two_by_one_box():
    density, compactness, rectangularity, eccentricity = liu.region_measures(drawn(SQUARE))[0].T
    assert density == pytest.approx([1 / 2, 1 / 4, 1 / 8, 1 / 16], abs=0.01)
    assert rectangularity[0] == pytest.approx(1, abs=0.01)
    assert eccentricity[0] == pytest.approx(1 / 2, abs=0.01)
    assert compactness[0] == pytest.approx(12 / (5 * np.pi), abs=0.01)


def test_augmenting_moves_the_ink_and_keeps_it():
    picture = stage.in_disc(drawn(ARROW), 64)
    random = np.random.default_rng(0)
    views = [schedule.augment(picture, random) for _ in range(20)]
    assert all(0.78 < view.sum() / picture.sum() < 1.22 for view in views)
    assert np.mean([np.abs(view - picture).sum() for view in views]) > picture.sum() / 2


def test_folds_are_stratified_even_and_seeded():
    sizes = {"a": 20, "b": 11, "c": 3, None: 5}
    labels = {f"{name}-{n}": name for name, size in sizes.items() for n in range(size)}
    rows = folds.deal(labels, 10, seed=0)
    assert rows == folds.deal(dict(reversed(labels.items())), 10, seed=0)
    assert rows != folds.deal(labels, 10, seed=1)
    asked = Counter()
    for fold in map(str, range(10)):
        held_out = folds.queries(rows, fold)
        asked.update(row["id"] for row in held_out)
        counts = Counter(row["class"] for row in held_out)
        assert counts["a"] == 2 and counts["b"] in (1, 2) and len(held_out) in (3, 4)
        assert folds.indexed(rows, fold) == [row for row in rows if row not in held_out]
    assert asked == {mark: 1 for mark in labels if labels[mark]}
    with pytest.raises(HovwError, match="34 marks"):
        folds.deal(labels, 35, seed=0)


def test_classes_come_from_names_folders_or_a_table(tmp_path):
    marks = ["x/fox-1.png", "x/fox-2.png", "misc/owl-1.png"]
    table = tmp_path / "classes.csv"
    table.write_text("file,class\nfox-1.png,red\nowl-1.png,red\n")
    assert [*folds.label(marks, "names", []).values()] == ["fox", "fox", "owl"]
    assert [*folds.label(marks, "folders", ["misc"]).values()] == ["x", "x", None]
    assert [*folds.label(marks, str(table), []).values()] == ["red", None, "red"]


def test_f1_comes_from_the_precision_of_all_queries():
    pooled = results.pool(
        [{"queries": 3, "P@100%": 1.0, "F1": 1.0}, {"queries": 1, "P@100%": 0.0, "F1": 0.0}]
    )
    assert pooled == pytest.approx({"queries": 4, "P@100%": 0.75, "F1": 6 / 7})


@pytest.fixture
def make(tmp_path, run):
    """Three classes of four, and one more square without a class."""
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    data = tmp_path / "my marks"
    data.mkdir()
    for name, corners in {"arrow": ARROW, "corner": CORNER, "square": SQUARE}.items():
        for n in range(4):
            cv2.imwrite(data / f"{name}-{n}.png", 255 * drawn(corners, 8 + n, 25 * n))
    shutil.copy(data / "square-0.png", data / "stray.png")

    def make(*arguments, status=0):
        common = [f"DATA={data}", "OUT=out", "FOLDS=2", "RUN_FOLDS=0", f"PYTHON={sys.executable}"]
        command = ["make", "-f", HERE / "Makefile", *common, *arguments]
        return run(*command, cwd=tmp_path, status=status)

    return make


def test_the_makefile_scores_a_rival_and_draws_its_sheet(make, tmp_path):
    table = make("table", "sheet", "METHODS=liu", "TOP=5").stdout.decode()
    assert "| liu | 6 | 1.000 | 1.000 | 1.000 | 1.000 | 1.000 |" in table
    sheets = import_module("sheets")
    sheet = Image.open(tmp_path / "out" / "sheet.png")
    frames = [sheet.getpixel((sheets.CAPTION + n * sheets.STEP, 40)) for n in range(6)]
    colours = ["#" + bytes(frame).hex() for frame in frames]
    assert colours == [sheets.BLUE, *[sheets.GREEN] * 4, sheets.RED]

    assert b"hovw-" not in make("table", "METHODS=liu", "TOP=5").stdout

    # Kept as a distractor, the stray square outranks some true ones. No image is described again.
    again = make("out/scores/liu/0.json", "UNLABELLED=keep").stdout
    assert b"liu.py" not in again
    scores = json.loads((tmp_path / "out/scores/liu/0.json").read_text())
    assert scores["queries"] == 6 and scores["mAP"] < 1


def test_a_codebook_is_learned_without_the_held_out_marks(make, tmp_path):
    make("out/indexes/paper/0.built")
    rows = folds.read_folds(str(tmp_path / "out" / "folds.jsonl"))
    with Reader(tmp_path / "out/indexes/paper/0") as index, index.snapshot() as snapshot:
        assert {*snapshot.ids(snapshot.keys())} == {row["id"] for row in rows if row["fold"] == 1}
        assert len(snapshot.model.centres) == 6  # a word for each training shape


def test_a_method_may_not_skip_marks(make):
    own = "STAGE.mine=sed 1d | hovw-shapes | hovw-features"
    errors = make("table", "METHODS=mine", own, status=2).stderr.decode()
    assert "have no record" in errors and "arrow-0.png" in errors
