"""Ground truths and collections that would give a wrong score if taken at face value."""

import json
from pathlib import Path

import pytest

RANKINGS = {"a-1": ["a-2", "b-1", "b-2"], "b-1": ["a-2", "b-2", "a-1"]}
HITS = "".join(
    json.dumps({"query": query, "id": mark, "rank": rank}) + "\n"
    for query, marks in RANKINGS.items()
    for rank, mark in enumerate(marks, 1)
)


@pytest.fixture
def score(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("all.txt").write_text("a-1\na-2\nb-1\nb-2\n")
    return lambda *options, **expected: invoke("hovw-eval", *options, input=HITS, **expected)


def test_a_pair_whose_answer_is_no_is_no_right_answer(score):
    Path("votes.csv").write_text("query,relevant,answer\nb-1,a-2,no\nb-1,b-2,yes\n")
    result = score("--pairs", "votes.csv")
    assert json.loads(result.stdout)["MRR"] == 0.5
    assert "answer is no, left out: 1" in result.stderr


def test_a_table_serves_as_the_collection(score):
    Path("all.tsv").write_text("id\twording\na-1\tA\na-2\tA\nb-1\tB\nb-2\tB\n")
    table, listed = (
        score("--classes=names", "--collection", f"all.{end}") for end in ("tsv", "txt")
    )
    assert table.stdout == listed.stdout


def test_a_collection_that_was_not_searched_is_refused(score):
    Path("other.txt").write_text("c-1\nc-2\n")
    assert "no hit" in score("--classes=names", "--collection=other.txt", status=1).stderr
    Path("part.txt").write_text("a-1\na-2\nb-1\n")
    assert "not in the collection" in score("--classes=names", "--collection=part.txt").stderr


@pytest.mark.parametrize("both", ["9, 25", "['9', '25']"])
def test_a_list_of_numbers_is_several_classes(score, both):
    Path("classes.tsv").write_text(f"id\tclass\na-1\t{both}\na-2\t25\nb-1\t1\nb-2\t1\n")
    assert json.loads(score("--classes=classes.tsv").stdout)["MRR"] == 0.75


def test_possible_queries_without_hits_and_a_mistyped_catch_all_are_named(score):
    options = "--classes=names", "--collection=all.txt"
    said = score(*options, "--catch-all=misc").stderr
    assert "found nothing): 2" in said
    assert "no mark has: 1, such as misc" in said
    assert not score(*options, "--queries=hits").stderr
