import json

import numpy as np
import pytest

from hovw_core.records.jsonl import dumps


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def matrix(result):
    return np.array([line["distances"] for line in lines(result.stdout)])


@pytest.fixture(scope="module")
def few(staged):
    return b"".join((staged / "tree.jsonl").read_bytes().splitlines(keepends=True)[:8])


def test_ted_gives_one_matrix_by_either_engine_and_in_either_form(invoke, few, tmp_path):
    result = invoke("hovw-ted", input=few)
    assert [line["id"] for line in lines(result.stdout)] == [line["id"] for line in lines(few)]
    assert (np.diag(matrix(result)) == 0).all()
    assert matrix(result).max() > 0
    invoke("hovw-ted", "--engine", "apted", "--npy", tmp_path / "d.npy", input=few)
    assert np.load(tmp_path / "d.npy") == pytest.approx(matrix(result), abs=1e-6)


@pytest.mark.parametrize("distance", ["ordered", "unordered"])
def test_ted_compares_two_sets_and_explains_a_pair(invoke, staged, few, distance):
    trees = staged / "tree.jsonl"
    whole = matrix(invoke("hovw-ted", trees, "--distance", distance))
    part = matrix(invoke("hovw-ted", "-", trees, "--distance", distance, input=few))
    assert part.shape == (8, len(whole))
    assert part == pytest.approx(whole[:8], abs=1e-6)
    ids = [line["id"] for line in lines(few)]
    result = invoke("hovw-ted", trees, "--distance", distance, "--script", ids[0], ids[7])
    (script,) = lines(result.stdout)
    assert script["distance"] == pytest.approx(whole[0, 7])
    assert sum(edit["cost"] for edit in script["edits"]) == pytest.approx(whole[0, 7], abs=1e-6)


def test_empty_input_is_fine_except_for_learning(invoke, staged, few, tmp_path):
    for command in ("shapes", "features", "words", "tree", "ted"):
        assert invoke(f"hovw-{command}").stdout == ""
    assert matrix(invoke("hovw-ted", staged / "tree.jsonl", "-")).shape[1] == 0
    invoke("hovw-ted", "--npy", tmp_path / "none.npy")
    assert np.load(tmp_path / "none.npy").shape == (0, 0)
    for command in ("words", "cluster"):
        result = invoke(f"hovw-{command}", "--fit", "-o", tmp_path / "model", status=1)
        assert "there are no" in result.stderr
        assert not (tmp_path / "model").exists()


def test_tree_notations(invoke, tree_record):
    record = tree_record([0, 1, 0], [4, 7, 2], 'a "b"')
    record["tree"]["hole"][2] = True

    def written(notation):
        return invoke("hovw-tree", "--format", notation, input=dumps(record)).stdout

    assert written("bracket") == 'a "b"\t{background{4{7}}{2}}\n'
    assert written("indented").splitlines() == [
        'a "b"',
        "background",
        "├── object, word 4, 30 px",
        "│   └── hole, word 7, 20 px",
        "└── object, word 2, 10 px",
    ]
    graph = written("dot")
    assert r'label="a \"b\""' in graph
    edges = [line.strip() for line in graph.splitlines() if "->" in line]
    assert edges == ["n0 -> n1;", "n1 -> n2;", "n0 -> n3;"]


@pytest.mark.parametrize(
    ("command", "stage", "fix"),
    [
        (["hovw-features"], "binarize", "run hovw-shapes first"),
        (["hovw-words"], "features", "hovw-words --fit"),
        (["hovw-words", "--fit"], "shapes", "run hovw-features first"),
        (["hovw-tree"], "features", "run hovw-words first"),
        (["hovw-ted"], "words", "run hovw-tree first"),
        (["hovw-cluster", "--fit"], "words", "run hovw-tree first"),
        (["hovw-shapes"], "tree", "output of hovw-binarize"),
    ],
)
def test_the_wrong_stage_names_the_line_and_the_fix(invoke, staged, command, stage, fix):
    message = invoke(*command, staged / f"{stage}.jsonl", status=1).stderr
    assert f"{stage}.jsonl:1:" in message
    assert fix in message


def test_trees_of_another_codebook_are_refused_or_skipped(invoke, staged, few, tree_record):
    mixed = few + dumps(tree_record([0], [1]))
    for command in (
        ["hovw-ted"],
        ["hovw-ted", "--distance", "unordered"],
        ["hovw-cluster", "--fit"],
        ["hovw-cluster", "--model", staged / "clusters.model"],
    ):
        message = invoke(*command, input=mixed, status=1).stderr
        assert ":9:" in message
        assert "same --model" in message
    assert matrix(invoke("hovw-ted", "--skip-bad", input=mixed)).shape == (8, 8)


def test_an_oversized_tree_is_refused(invoke, tree_record):
    huge = dumps(tree_record([0] * 501, [0] * 501))
    assert "limit of 500" in invoke("hovw-ted", input=huge, status=1).stderr


@pytest.mark.parametrize(
    "command",
    [
        ["hovw-words", "-k", 5],
        ["hovw-words", "--fit", "--model", "x"],
        ["hovw-cluster"],
        ["hovw-cluster", "--model", "x", "--bandwidth", 1],
        ["hovw-cluster", "--fit", "--bandwidth", "nan"],
        ["hovw-ted", "--engine", "apted", "--distance", "unordered"],
        ["hovw-ted", "-", "-"],
        ["hovw-shapes", "--min-area", 2],
    ],
)
def test_contradictory_options_are_usage_errors(invoke, command):
    assert invoke(*command, status=2).stdout == ""


def test_only_learning_words_loads_scikit_learn(run, staged):
    script = (
        "import sys; from hovw_core import pipeline; from hovw_tools import words; "
        "words.main(sys.argv[1:], standalone_mode=False); assert 'sklearn' not in sys.modules"
    )
    result = run(
        "python", "-c", script, "--model", staged / "words.model", staged / "features.jsonl"
    )
    assert result.stdout == (staged / "words.jsonl").read_bytes()
