"""Scores a run against a ground truth, giving every doubt to the less flattering side."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import HovwError, OptionError
from ..metadata.tables import column_name
from .metric_names import CURVE_METRICS, DEFAULT_METRICS, parse_metric
from .metrics import Metrics, Outcome
from .run import NO_HITS, RankedList, Run, note
from .truth import Columns, Judgements, Truth


@dataclass(frozen=True)
class Scores:
    """`scores["mAP"]` is a mean over the queries; `a + b` pools the queries of two folds."""

    queries: list[str]
    outcomes: list[Outcome]
    columns: list[Columns]
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, metric: str) -> float:
        return self._metrics.mean(metric)

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(
            self.queries + other.queries,
            self.outcomes + other.outcomes,
            self.columns + other.columns,
            self.notes + other.notes,
        )

    def summary(self, metrics: Iterable[str] = DEFAULT_METRICS) -> dict[str, float]:
        return {str(parse_metric(name)): self[name] for name in metrics}

    def each(self, metric: str) -> NDArray[np.float64]:
        """The metric for each of `queries`."""
        return self._metrics.each(metric)

    def curve(self) -> list[tuple[float, float]]:
        """(recall, mean precision) at 5%, 10% ... 100% recall, not interpolated."""
        return [(parse_metric(name).level / 100, self[name]) for name in CURVE_METRICS]

    def by(self, column: str) -> dict[str, "Scores"]:
        """The scores for each value of a column. A query with several values counts under each."""
        column = column_name(column)
        known = {"query"}.union(*self.columns)
        if column not in known:
            raise OptionError(f'no column "{column}"; there are {", ".join(sorted(known))}')
        groups = defaultdict(list)
        for at, (query, columns) in enumerate(zip(self.queries, self.columns, strict=True)):
            for value in {query} if column == "query" else columns.get(column) or {""}:
                groups[value].append(at)
        return {value: self._only(groups[value]) for value in sorted(groups)}

    def _only(self, chosen: list[int]) -> "Scores":
        return Scores(
            [self.queries[at] for at in chosen],
            [self.outcomes[at] for at in chosen],
            [self.columns[at] for at in chosen],
        )

    @cached_property
    def _metrics(self) -> Metrics:
        return Metrics(self.outcomes)


def evaluate(run: Run, truth: Truth, count_self: bool = False) -> Scores:
    """Score a run. A query's hit on itself is left out unless `count_self`.

    Bull's-eye counts it regardless, as its definition does, unless no list of the run has one.
    """
    judged = truth.judge(run)
    finds_itself = any(
        position in run.lists.get(query, NO_HITS).hits for query, position in judged.own.items()
    )
    outcomes, unanswerable, unanswered, cut_short = {}, [], [], []
    for query in judged.relevant:
        hits = run.lists.get(query, NO_HITS)
        ranks, relevant, size = _place(query, hits, judged, count_self)
        if not relevant and (run.complete or query in judged.own):
            unanswerable.append(query)
            continue
        relevant = max(relevant, 1)  # a class that no list shows may still be in the collection
        if not len(hits.hits):
            unanswered.append(query)
        elif len(ranks) < relevant:
            cut_short.append(query)
        eye_ranks, eye_relevant = ranks, relevant
        if judged.own_is_given and finds_itself and not count_self and query in judged.own:
            eye_ranks, eye_relevant, _ = _place(query, hits, judged, count_self=True)
        bullseye = np.count_nonzero(eye_ranks <= 2 * eye_relevant) / eye_relevant
        outcomes[query] = Outcome(ranks, relevant, size, float(bullseye))
    if not outcomes:
        raise HovwError("no query has a right answer among the marks, so there is nothing to score")
    return Scores(
        list(outcomes),
        list(outcomes.values()),
        [judged.columns[query] for query in outcomes],
        run.notes
        + judged.notes
        + note("queries with no hits, scored as zero", unanswered)
        + note("queries whose list ends before a right answer, which counts as missed", cut_short)
        + note("queries with no other mark in their class, left out", unanswerable),
    )


def _place(
    query: str, ranked: RankedList, judged: Judgements, count_self: bool
) -> tuple[NDArray[np.int64], int, int]:
    """The ranks of the right answers found, how many there are in all, and the marks' count."""
    answers = judged.relevant[query]
    hits, distances = ranked
    relevant, size = len(answers), judged.size
    if not relevant:
        return NO_HITS.hits, 0, size
    if judged.counted is not None:
        kept = judged.counted[hits]
        hits, distances = hits[kept], distances[kept]
    own = judged.own.get(query)
    if own is not None and not count_self:
        own_is_answer = bool(_among(np.array([own]), answers)[0])
        if judged.own_is_given or not own_is_answer:  # a pair may ask for the query itself
            kept = hits != own
            hits, distances = hits[kept], distances[kept]
            relevant, size = relevant - own_is_answer, size - 1
    right = _among(hits, answers)
    if not right.any():
        return NO_HITS.hits, relevant, size
    ties = np.cumsum(np.concatenate(([0], distances[1:] != distances[:-1])))
    right = right[np.lexsort((right, ties))]  # wrong answers first within each tie
    last_tie = ties == ties[-1]
    if len(hits) < size and not right[last_tie].all():
        right[last_tie] = False  # the list ends inside a tie, whose true end is unknown
    return np.flatnonzero(right) + 1, relevant, size


def _among(marks: NDArray[np.int64], answers: NDArray[np.int64]) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = answers.take(answers.searchsorted(marks), mode="clip") == marks
    return found
