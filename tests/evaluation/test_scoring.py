import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hovw_core.errors import HovwError
from hovw_core.evaluation.classes import Classes, class_in_name
from hovw_core.evaluation.pairs import Pairs
from hovw_core.evaluation.run import Run
from hovw_core.evaluation.scoring import evaluate

HIGHER_IS_BETTER = ["mAP", "MRR", "R@1", "R@3", "recall@3", "P@3", "bullseye", "P@50%", "F1"]


def score(ranking, answers):
    return evaluate(Run.from_rankings({"q": ranking}), Pairs.of(("q", mark) for mark in answers))


def test_a_list_worked_by_hand():
    scores = score(list("xaybzwcv"), "abc")
    assert scores.summary(["mAP", "MRR", "R@1", "R@2", "recall@4", "P@4", "bullseye"]) == {
        "mAP": pytest.approx((1 / 2 + 2 / 4 + 3 / 7) / 3),
        "MRR": 1 / 2,
        "R@1": 0,
        "R@2": 1,
        "recall@4": 2 / 3,
        "P@4": 1 / 2,
        "bullseye": 2 / 3,
    }
    assert scores["P@100%"] == 3 / 7
    assert scores["F1"] == pytest.approx(0.6)
    assert scores["NAR"] == pytest.approx((2 + 4 + 7 - 6) / (8 * 3))


@pytest.mark.parametrize("seed", range(3))
def test_agreement_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    asked, labels = random.integers(4, size=12), np.arange(40) % 4
    truth = asked[:, None] == labels
    distances = random.random(truth.shape) - 0.4 * truth
    queries, marks = [f"q{n}" for n in range(12)], [f"m{n}" for n in range(40)]
    classes = Classes.of(dict(zip(queries + marks, [*asked, *labels], strict=True)))
    scores = evaluate(Run.from_matrix(distances, queries, marks), classes)

    assert scores["mAP"] == pytest.approx(
        reference.average_precision_score(truth, -distances, average="samples")
    )
    assert scores["P@100%"] == pytest.approx(
        np.mean(
            [
                10 / reference.coverage_error([t], [-d])
                for t, d in zip(truth, distances, strict=True)
            ]
        )
    )
    assert scores["NAR"] == pytest.approx(reference.label_ranking_loss(truth, -distances) * 30 / 40)
    ranks = distances.argsort().argsort() + 1
    for name, k, measure in [
        ("P@5", 5, reference.precision_score),
        ("recall@5", 5, reference.recall_score),
        ("bullseye", 20, reference.recall_score),
    ]:
        assert scores[name] == pytest.approx(measure(truth, ranks <= k, average="samples"))
    precision, recall, _ = reference.precision_recall_curve(truth[0], -distances[0])
    assert scores.each("P@30%")[0] == pytest.approx(precision[np.isclose(recall, 0.3)].max())

    single = evaluate(
        Run.from_matrix(distances, queries, marks),
        Pairs.of((query, f"m{answer}") for query, answer in zip(queries, asked, strict=True)),
    )
    assert single["R@10"] == pytest.approx(
        reference.top_k_accuracy_score(asked, -distances, k=10, labels=range(40))
    )
    assert single["MRR"] == pytest.approx(
        reference.label_ranking_average_precision_score(asked[:, None] == range(40), -distances)
    )


@given(
    st.lists(st.integers(0, 2), min_size=5, max_size=5),
    st.sets(st.sampled_from("abcde"), min_size=1),
)
def test_ties_score_as_their_worst_order(distances, answers):
    tied = sorted(zip("abcde", distances, strict=True), key=lambda hit: hit[1])
    groups = [[mark for mark, _ in group] for _, group in itertools.groupby(tied, lambda h: h[1])]
    orders = itertools.product(*map(itertools.permutations, groups))
    each = [score(list(itertools.chain(*order)), answers) for order in orders]
    for name in HIGHER_IS_BETTER:
        assert score(tied, answers)[name] == pytest.approx(min(scores[name] for scores in each))


@given(
    st.permutations("abcdefgh"), st.sets(st.sampled_from("abcdefgh"), min_size=1), st.integers(1, 7)
)
def test_a_shorter_list_never_scores_better(ranking, answers, length):
    whole, short = score(ranking, answers), score(ranking[:length], answers)
    assert all(short[name] <= whole[name] + 1e-12 for name in HIGHER_IS_BETTER)
    assert short["NAR"] >= whole["NAR"] - 1e-12


def test_a_list_that_ends_inside_a_tie_earns_nothing_from_it():
    run = Run.from_rankings({"q": [("a", 0.5), ("x", 0.5)]})
    assert evaluate(run, Pairs.of([("q", "a")]))["R@2"] == 1
    assert evaluate(run.within("axy"), Pairs.of([("q", "a")]))["R@2"] == 0


def test_a_ranker_that_always_gives_the_same_short_list_scores_badly():
    marks = [f"{name}-{n}" for name in "abcd" for n in range(3)]
    run = Run.from_rankings(dict.fromkeys(marks, marks[:3]))
    scores = evaluate(run, Classes(class_in_name))
    assert (len(scores.queries), scores["mAP"]) == (12, 0.25)
    held_out = Run.from_rankings({f"{name}-9": marks[:3] for name in "abcd"})
    assert evaluate(held_out, Classes(class_in_name))["mAP"] == 0.25


def test_the_query_itself_is_left_out_except_in_bullseye():
    ranking = ["a-1", "b-1", "b-2", "b-3", "a-2"]
    run = Run.from_rankings({"a-1": ranking})
    left_out, counted = (evaluate(run, Classes(class_in_name), own) for own in (False, True))
    assert (left_out["R@1"], left_out["mAP"], left_out["bullseye"]) == (0, 1 / 4, 1 / 2)
    assert (counted["R@1"], counted["mAP"], counted["bullseye"]) == (1, (1 + 2 / 5) / 2, 1 / 2)
    assert evaluate(run, Pairs.of([("a-1", "b-1")]))["R@1"] == 1
    assert evaluate(run, Pairs.of([("a-1", "b-1")]), count_self=True)["R@1"] == 0
    assert evaluate(run, Pairs.of([("a-1", "a-1")]))["R@1"] == 1


def test_folds_pool_their_queries():
    pooled = score("ab", "a") + score("ab", "b") + score("ab", "b")
    assert pooled["R@1"] == pytest.approx(1 / 3)
    assert pooled.curve()[-1] == (1, pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("distances", "message"), [([[0.0, np.nan]], "NaN"), ([[0.0]], "1 queries and 2 marks")]
)
def test_a_bad_matrix_is_refused(distances, message):
    with pytest.raises(HovwError, match=message):
        Run.from_matrix(distances, ["q"], ["a", "b"])
