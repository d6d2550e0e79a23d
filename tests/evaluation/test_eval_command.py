import json
from pathlib import Path

import pytest


def hits(**rankings):
    return lines_of({query: marks.split() for query, marks in rankings.items()})


def lines_of(rankings):
    return "".join(
        json.dumps({"query": query, "rank": rank, "id": mark, "distance": rank / 10}) + "\n"
        for query, marks in rankings.items()
        for rank, mark in enumerate(marks, 1)
    )


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scores(invoke):
    def scores(lines, *options):
        result = invoke("hovw-eval", *options, input=lines)
        return [json.loads(line) for line in result.stdout.splitlines()]

    return scores


@pytest.mark.parametrize("prefix", ["data/", "./data/", "/elsewhere/data/", ""])
def test_pairs_name_files_relative_to_their_table(scores, prefix):
    write("data/pairs.tsv", "query\trelevant\tKind\nq/a.png\tr/a.png\tx\nq/b.png\tr/b.png\ty\n")
    marks = [f"{prefix}r/a.png", f"{prefix}r/b.png"]
    lines = lines_of({f"{prefix}q/a.png": marks, f"{prefix}q/b.png": marks})
    assert scores(lines, "--pairs", "data/pairs.tsv", "-m", "r@1", "--by", "kind") == [
        {"queries": 2, "R@1": 0.5},
        {"by": "kind", "group": "x", "queries": 1, "R@1": 1},
        {"by": "kind", "group": "y", "queries": 1, "R@1": 0},
    ]


def test_ids_may_be_shorter_than_the_names_in_the_table(scores):
    write("data/pairs.csv", "query,relevant\nq/1.png,r/2.png\n")
    lines = lines_of({"1.png": ["3.png", "./2.png"]})
    assert scores(lines, "--pairs", "data/pairs.csv")[0]["MRR"] == 0.5


def test_published_pair_files_have_no_header_and_go_either_way(scores):
    write("strict.txt", "071,072\n")
    lines = lines_of({"img/071.jpg": ["071", "072"], "img/072.jpg": ["072", "073", "071"]})
    for direction, expected in [("forward", 1), ("reverse", 0.5), ("both", 0.75)]:
        assert (
            scores(lines, "--pairs", "strict.txt", "--direction", direction)[0]["MRR"] == expected
        )


def test_a_query_without_hits_scores_zero(invoke, scores):
    write("pairs.csv", "query,relevant\np,a\nq,b\n")
    result = invoke("hovw-eval", "--pairs", "pairs.csv", input=hits(p="a b"))
    assert json.loads(result.stdout)["mAP"] == 0.5
    assert "queries with no hits, scored as zero: 1, such as q" in result.stderr
    assert scores(hits(p="a b"), "--pairs", "pairs.csv", "--queries", "hits")[0]["mAP"] == 1
    write("asked.txt", "a-8\na-9\n")
    lines = lines_of({"a-8": ["a-1", "b-1"]})
    assert scores(lines, "--classes", "names", "--queries", "asked.txt")[0]["mAP"] == 0.5


def test_class_members_beyond_a_short_list_are_found_on_disk(scores):
    for name in ("cat/1", "cat/2", "cat/3", "cat/4", "dog/1"):
        write(f"r/{name}.png")
    lines = lines_of({"q/cat/9.png": ["r/cat/1.png"], "q/dog/9.png": ["r/cat/2.png"]})
    assert scores(lines, "--classes", "folders")[0]["mAP"] == (1 / 4 + 0) / 2
    assert scores(lines, "--classes", "folders", "--collection", "r")[0]["mAP"] == 1 / 8
    assert scores(lines, "--classes", "folders", "--collection", "hits")[0]["mAP"] == 1 / 2


def test_unlabelled_marks_distract_or_are_dropped(scores):
    write("classes.csv", "File;Label\nq.png;a\nm.png;A\nother.png;None\nblank.png;\n")
    lines = lines_of({"q.png": ["x.png", "other.png", "blank.png", "m.png"]})
    options = ["--classes", "classes.csv", "--catch-all", "none"]
    assert scores(lines, *options)[0]["MRR"] == 1 / 4
    assert scores(lines, *options, "--unlabelled", "drop")[0]["MRR"] == 1


def test_marks_may_have_several_classes(scores):
    write(
        "t.jsonl", '{"id":"q","tags":["a","b"]}\n{"id":"m","tags":"b; c"}\n{"id":"n","tags":"c"}\n'
    )
    rows = scores(hits(q="n m"), "--classes", "t.jsonl", "--class-column", "Tags", "--by", "class")
    assert [(row.get("group"), row["mAP"]) for row in rows] == [(None, 0.5), ("a", 0.5), ("b", 0.5)]


def test_line_order_does_not_matter_and_rank_outranks_distance(scores):
    lines = [
        {"query": "7_q", "rank": 2, "id": "7_a", "distance": 0.1},
        {"query": "7_q", "rank": 1, "id": "8_a", "distance": 0.9},
    ]
    text = "\r\n\r\n".join(map(json.dumps, lines))
    assert scores(text, "--class-pattern", r"(\d)_")[0]["MRR"] == 0.5


def test_the_gate(invoke):
    write("pairs.csv", "query,relevant,kind\np,a,easy\nq,b,hard\n")

    def gate(*options, status, lines=hits(p="a b", q="a b")):  # noqa: B008
        return invoke("hovw-eval", "--pairs", "pairs.csv", *options, input=lines, status=status)

    gate("--fail-under", "R@1=0.5", "--fail-over", "NAR=0.25", "--by", "kind", status=0)
    assert "mAP is 0.75, under 0.8" in gate("--fail-under", "0.8", status=1).stderr
    each = gate("--fail-under", "R@1=0.5", "--by", "kind", "--each-group", status=1)
    assert "R@1 is 0 for kind hard" in each.stderr
    gate("--fail-under", "R@1=0", lines="", status=1)
    assert gate(lines="", status=0).stdout == ""
    for wrong in ("NAR=0.1", "mAP=80", "mAP=nan", "best=1"):
        gate("--fail-under", wrong, status=2)


def test_table_and_csv(invoke):
    write("pairs.csv", "query,relevant,kind\np,a,=1+1\n")
    options = ["hovw-eval", "--pairs", "pairs.csv", "-m", "MRR", "--by", "kind", "--format"]
    assert invoke(*options, "csv", input=hits(p="b a")).stdout == (
        "by,group,queries,MRR\n,,1,0.5\nkind,'=1+1,1,0.5\n"
    )
    table = invoke(*options, "table", "--curve", input=hits(p="b a")).stdout.splitlines()
    assert (table[0].split(), table[-1].split()) == (
        ["all", "kind==1+1"],
        ["P@100%", "0.5000", "0.5000"],
    )


@pytest.mark.parametrize(
    ("lines", "truth", "message"),
    [
        ('{"hovw":1,"id":"a"}\n', "--pairs=p.csv", "<stdin>:1: not a hit"),
        (hits(q="a") + '{"query":"q","ra', "--pairs=p.csv", "<stdin>:2: the line is cut off"),
        ('{"query":"q","id":"a","rank":"1"}', "--pairs=p.csv", "must be numbers"),
        (hits(q="a a"), "--pairs=p.csv", 'has the hit "a" twice'),
        (hits(z="a"), "--pairs=p.csv", "no query of the hits"),
        (hits(q="x/a.png y/a.png"), "--pairs=p.csv", "could be x/a.png or y/a.png"),
        (hits(a_8="a_1", a_9="a_2"), "--classes=names", "sizes are unknown"),
        (hits(q="a"), "--classes=names", "no query has a class"),
    ],
)
def test_bad_input_is_named(invoke, lines, truth, message):
    write("p.csv", "query,relevant\nq,a\n")
    assert message in invoke("hovw-eval", truth, input=lines, status=1).stderr


def test_a_run_with_no_hit_at_all_scores_the_worst(invoke):
    result = invoke("hovw-eval", "--classes", "names", input=b'{"query": "a-1", "id": null}\n')
    figures = json.loads(result.stdout)
    assert (figures["mAP"], figures["NAR"]) == (0, 1)
