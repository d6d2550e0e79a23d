import csv
import io
import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import hovw_core
from hovw_core import BadImageError, BuildOptions, Index, OptionError, SearchOptions
from hovw_core.search.formats import trec_rows


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module", params=["default", "paper"])
def preset(request):
    return request.param


@pytest.fixture(scope="module")
def register(invoke, marks, preset, tmp_path_factory):
    folder = tmp_path_factory.mktemp(preset)
    table = marks.with_suffix(".csv")
    invoke("hovw-index", "build", folder, "--preset", preset, "--metadata", table, marks)
    return folder


@pytest.fixture
def few(marks, tmp_path):
    folder = tmp_path / "few"
    folder.mkdir()
    for path in marks.glob("*-original.png"):
        shutil.copy(path, folder)
    return folder


def test_every_mark_finds_itself_by_image_and_by_id(invoke, register, marks):
    by_image = lines(invoke("hovw-search", register, marks, "-k", 3))
    by_id = lines(invoke("hovw-search", register, "--all-ids", "-k", 3))
    assert [hit["rank"] for hit in by_image] == [1, 2, 3] * 60
    assert all(hit["id"] == hit["query"] for hit in by_image[::3])
    assert all(hit.pop("query_indexed") and hit.pop("query_meta") for hit in by_id)
    assert by_id == by_image


def test_records_of_any_stage_give_the_same_index_and_hits(invoke, few, preset, tmp_path):
    invoke("hovw-index", "build", tmp_path / "direct", "--preset", preset, few)
    expected = invoke("hovw-search", tmp_path / "direct", few).stdout
    exported = invoke("hovw-index", "export", tmp_path / "direct").stdout
    stages = [invoke("hovw-binarize", "--preset", preset, few).stdout]
    for command in ("hovw-shapes", "hovw-features"):
        stages.append(invoke(command, input=stages[-1]).stdout)
    for records in (*stages, exported):
        invoke("hovw-index", "build", tmp_path / "piped", input=records)
        assert invoke("hovw-index", "export", tmp_path / "piped").stdout == exported
        assert invoke("hovw-search", tmp_path / "piped", input=records).stdout == expected


def test_paper_trees_from_another_codebook(invoke, few, tmp_path):
    features = invoke("hovw-binarize", "--preset", "paper", few).stdout
    for command in ("hovw-shapes", "hovw-features"):
        features = invoke(command, input=features).stdout
    trees = {}
    for k in (3, 4):
        invoke("hovw-words", "--fit", "-k", k, "-o", tmp_path / f"{k}.model", input=features)
        words = invoke("hovw-words", "--model", tmp_path / f"{k}.model", input=features).stdout
        trees[k] = invoke("hovw-tree", input=words).stdout
    for options in ([], ["--model", tmp_path / "3.model"]):
        invoke("hovw-index", "build", tmp_path / "i", *options, input=trees[3])
        hits = lines(invoke("hovw-search", tmp_path / "i", "-k", 1, input=trees[3]))
        assert [hit["distance"] for hit in hits] == [0] * 10
        errors = invoke("hovw-search", tmp_path / "i", input=trees[4], status=1).stderr
        assert "<stdin>:1" in errors and "codebook" in errors


def test_shards_of_images_merge(invoke, few, preset, tmp_path):
    images = sorted(few.iterdir())
    for name, some in (("a", images[:4]), ("b", images[4:]), ("whole", images)):
        invoke("hovw-index", "build", tmp_path / name, "--preset", preset, *some)
    invoke("hovw-index", "merge", tmp_path / "joined", tmp_path / "a", tmp_path / "b")
    joined, whole = (invoke("hovw-search", tmp_path / name, few) for name in ("joined", "whole"))
    assert joined.stdout == whole.stdout


def test_adding_a_folder_again(few, marks, preset, tmp_path):
    (few / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    options = BuildOptions(preset)
    index = Index.build(tmp_path / "i", few, options, on_error=lambda *_: None)
    assert (len(index), index.info()["failures"]) == (10, 1)
    shutil.copy(marks / "owl-badge.png", few / "broken.png")
    shutil.copy(marks / "key-badge.png", few / "fox-original.png")
    assert index.add(few) == {"added": 1, "replaced": 1, "unchanged": 9}
    assert index.info()["failures"] == 0
    shutil.rmtree(few)
    assert index.search(marks / "key-badge.png")[0]["id"].endswith("fox-original.png")


def test_filters_come_before_the_top_k(invoke, register, marks):
    query = marks / "fox-original.png"
    ranked = lines(invoke("hovw-search", register, query, "-k", "all"))
    owls = lines(invoke("hovw-search", register, query, "-k", 6, "--where", "family=owl"))
    assert len(ranked) == 60
    assert [hit["id"] for hit in owls] == [hit["id"] for hit in ranked if "owl-" in hit["id"]]
    limit = ranked[4]["distance"]
    near = lines(invoke("hovw-search", register, query, "-k", "all", "--max-distance", limit))
    assert [hit["id"] for hit in near] == [hit["id"] for hit in ranked if hit["distance"] <= limit]
    assert "family" in invoke("hovw-search", register, "--where", "famly=owl", status=2).stderr


def test_bad_queries_are_listed_and_the_rest_answered(invoke, register, marks, tmp_path):
    arguments = [tmp_path / "gone.png", marks / "fox-badge.png", "--id", "nobody", "-k", 1]
    result = invoke("hovw-search", register, *arguments, "--failures", tmp_path / "f", status=1)
    assert len(lines(result)) == 1
    failed = [json.loads(line)["query"] for line in (tmp_path / "f").read_text().splitlines()]
    assert failed == ["nobody", str(tmp_path / "gone.png")]


def test_only_a_query_that_cannot_be_read_again_carries_its_picture(invoke, register, marks):
    image = marks / "fox-badge.png"
    piped = lines(invoke("hovw-search", register, "-k", 2, input=image.read_bytes()))
    assert ["query_thumbnail" in hit for hit in piped] == [True, False]
    named = lines(invoke("hovw-search", register, image, "-k", 1))[0]
    assert "query_thumbnail" not in named and named["query_source"]["path"] == str(image)


def test_a_region_is_searched_alone(register, marks):
    fox, owl = (Image.open(marks / f"{name}-original.png") for name in ("fox", "owl"))
    pair = Image.new("RGB", (fox.width + owl.width, max(fox.height, owl.height)), "white")
    pair.paste(fox)
    pair.paste(owl, (fox.width, 0))
    options = SearchOptions(region=(fox.width, 0, *owl.size))
    hit = Index(register).search(pair, options)[0]
    assert hit["id"].endswith("owl-original.png")
    if "match" in hit:
        x, _, width, _ = hit["match"]["query_box"]
        assert fox.width <= x < x + width <= pair.width and width > owl.width / 3


def test_duplicates(invoke, few, preset, tmp_path):
    for name, copies in (("fox", 20), ("key", 1)):
        for number in range(copies):
            shutil.copy(few / f"{name}-original.png", few / f"{name}-{number}.png")
    invoke("hovw-index", "build", tmp_path / "i", "--preset", preset, few)
    foxes, keys = lines(invoke("hovw-index", "duplicates", tmp_path / "i"))
    assert foxes["size"] == 21 and all("fox-" in name for name in foxes["ids"])
    assert keys["ids"] == [str(few / "key-0.png"), str(few / "key-original.png")]


def test_a_folder_of_images_serves_as_the_index(invoke, few, marks, tmp_path):
    before = sorted(few.iterdir())
    hit = lines(invoke("hovw-search", few, marks / "owl-turned.png", "--max-chance", 0.2))[0]
    assert hit["id"] == str(few / "owl-original.png") and hit["chance"] <= 0.2
    assert sorted(few.iterdir()) == before
    assert "is one image" in invoke("hovw-search", before[0], status=1).stderr
    assert "no such index" in invoke("hovw-search", tmp_path / "typo", status=1).stderr


def test_workers_give_the_same_bytes(invoke, index, mark):
    queries = "".join(json.dumps(mark(number)) + "\n" for number in range(30))
    one, two = (invoke("hovw-search", index.folder, "-j", n, input=queries) for n in (1, 2))
    assert one.stdout == two.stdout and len(lines(one)) == 300


def test_ties_go_by_id_after_the_querys_own(tmp_path, mark):
    index = Index.build(tmp_path / "i", [mark(n, look=0) for n in (5, 3, 9, 1)])
    assert [hit["id"] for hit in index.search(mark(9, look=0), k=3)] == ["m9", "m1", "m3"]


def test_vectors_are_weighted_and_matched_by_their_best_pair(invoke, tmp_path):
    records = [
        {"id": "a", "vectors": {"x": [2, 0], "y": [[0, 1], [3, 4]]}},
        {"id": "b", "vectors": {"x": [0, 1]}},
    ]
    text = "\n".join(map(json.dumps, records))
    invoke("hovw-index", "build", tmp_path / "i", "--vector", "y=3", input=text)
    index, query = Index(tmp_path / "i"), {"id": "q", "vectors": {"x": [1, 0], "y": [1, 0]}}
    assert [hit["distance"] for hit in index.search(query)] == [pytest.approx(0.3), 1]
    assert index.search(query, SearchOptions(channel="vector:x"))[0]["distance"] == 0
    with pytest.raises(OptionError, match="vector:x, vector:y"):
        index.search(query, SearchOptions(channel="z"))


@pytest.fixture
def awkward(tmp_path, mark):
    record = mark(1, owner="@SUM(A1)", classes=["09", 42]) | {"id": "=1+1 \x1b[31m"}
    return Index.build(tmp_path / "awkward", [record, mark(2)]).folder


def test_csv_keeps_formulas_as_text(invoke, awkward):
    text = invoke("hovw-search", awkward, "--id", "m2", "--format", "csv").stdout
    _, row = csv.DictReader(io.StringIO(text))
    assert (row["id"][:5], row["owner"], row["classes"]) == ("'=1+1", "'@SUM(A1)", "09; 42")


def test_trec_hides_no_query_in_a_comment():
    line = trec_rows([{"query": "#1 a%", "id": "no#2", "rank": 1, "distance": 0.5}])
    assert line == "%231%20a%25 Q0 no%232 1 -0.500000 hovw\n"


def test_trec_has_six_columns_and_falling_scores(invoke, awkward):
    text = invoke("hovw-search", awkward, "--id", "m2", "--format", "trec").stdout
    first, second = (line.split() for line in text.splitlines())
    assert first == ["m2", "Q0", "m2", "1", "0.000000", "hovw"]
    assert len(second) == 6 and float(second[4]) < 0


def test_a_terminal_gets_a_table_without_control_codes(awkward):
    ours, theirs = pty.openpty()
    subprocess.run(["hovw-search", awkward, "--id", "m2"], stdout=theirs, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.splitlines()[1].split() == ["rank", "distance", "id", "metadata"]
    assert "\x1b" not in shown and r"\x1b[31m" in shown


def test_the_api_takes_paths_bytes_pictures_and_records(marks, tmp_path):
    path = marks / "fox-badge.png"
    with hovw_core.Index.build(tmp_path / "i", marks.glob("f*.png")) as index:
        record = hovw_core.describe(path, "features")
        queries = [path, str(path), path.read_bytes(), Image.open(path), record]
        assert {index.search(query)[0]["id"] for query in queries} == {str(path)}
        assert [hits[0]["id"] for _, hits in index.search_many(queries)] == [str(path)] * 5
        with pytest.raises(BadImageError):
            index.search(Image.fromarray(np.zeros((40, 40), np.uint8)))
