"""Fit the wording model, and cross-validate it.

python benchmarks/wording/fit.py DATA hovw_core/channels/wording/wording.model [LETTERING...]

What is common is counted in the registers. The weights start from plain guesses, and are drawn
towards them while they learn to rank the right answers of real disputes first. LETTERING is
records with the lines of the oppositions' pictures.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import click
import numpy as np
from disputes import Disputes, oppositions, rank, real_names, recalls, word_marks
from scipy.optimize import minimize
from scipy.special import expit

from hovw_core.channels.wording.letters import Names, parse, word_hash
from hovw_core.channels.wording.model import SOUND, SPELLING, WEIGHTS, Model
from hovw_core.channels.wording.overlap import pair_rarities
from hovw_core.channels.wording.scoring import Query, distances
from hovw_core.channels.wording.shortlist import rows, scan
from hovw_core.channels.wording.surprise import count_runs
from hovw_core.channels.wording.words import words_of

# Each weight's guess, and how far it may be expected to be off; 0 keeps it as it is.
GUESSES = {
    "letter": (0.8, 0.5),
    "surprise": (0.3, 0.15),
    "symbol": (1.5, 0),
    "fading": (0.05, 0.1),
    "common": (0.03, 0.03),
    "commoner": (0.2, 0.02),
    "descriptive": (1, 0),
    "long": (0, 0.1),
    "small": (0.2, 0.1),
    "unsure": (0.2, 0.1),
    "query_cover": (3, 1.5),
    "mark_cover": (3, 1.5),
    "modesty": (0.3, 0.1),
    "common_share": (0.5, 0.2),
    "long_share": (0.5, 0.2),
    "late_share": (0.3, 0.2),
    "descriptive_share": (1.8, 0),
    "small_share": (1, 0.4),
    "unsure_share": (1, 0.4),
    "change": (1.2, 0.5),
    "swap": (0.5, 0),
    "vowel_gap": (1.2, 0.5),
    "consonant_gap": (1.7, 0.5),
    "double_gap": (0.4, 0.2),
    "space": (0.5, 0.3),
    "vowels": (0.3, 0.15),
    "close": (0.5, 0.15),
    "related": (0.2, 0.1),
    "doubt": (0.3, 0.1),
    "first": (1, 0.7),
    "starts_inside_one": (1.5, 0.7),
    "starts_inside_both": (1.5, 0.7),
    "known_head": (0.1, 0.15),
    "last": (0.3, 0.7),
    "ends_inside_one": (1, 0.7),
    "ends_inside_both": (1, 0.7),
    "known_tail": (0.1, 0.15),
    "leftover": (0.3, 0.3),
    "second": (2.5, 1),
    "spelling": (1, 0.4),
    "sound": (0.7, 0.3),
    "pairs": (12, 5),
    "sound_pairs": (5, 5),
    "sound_lead": (1.5, 0.5),
    "query_length": (0, 1),
    "mark_length": (0, 1),
    "lone": (20, 0),
    "spoken": (2, 0),
    "read": (0, 1),
    "briefly_read": (5, 4),
    "outranked": (4, 0),
    "middle": (20, 0),
    "spread": (6, 0),
}
GUESS, LEEWAY = np.array([GUESSES[name] for name in WEIGHTS.names], float).T

FEWEST_NAMES = 2  # A word is kept if so many names have it.
SHORTLIST, RIVALS = 1500, 120
ROUNDS, NUDGE = 4, 0.15
POOLED = 0.5  # The weight of ranking all queries' pairs as one list, as a watch does.
FOLDS = 5
STRANGERS = 600


@dataclass
class Case:
    """A query, with its right answer and then the wrong ones that come closest."""

    disputes: Disputes
    number: int
    marks: Names


def counted(names: list[str]) -> Model:
    worded = [words_of(name) for name in names]
    views = [[[word.spelling for word in words] for words in worded]]
    views.append([[word.sound for word in words] for words in worded])
    counts = Counter(
        key
        for view in (SPELLING, SOUND)
        for words in views[view]
        for key in {word_hash(word, view) for word in words}
    )
    describing = {word_hash(word, SPELLING) for word in descriptive(views[SPELLING])}
    kept = describing | {key for key, count in counts.items() if count >= FEWEST_NAMES}
    flags, totals, hashes = np.array(
        sorted((key in describing, counts[key] or 1, key) for key in kept)
    ).T
    return Model(
        np.zeros(1, WEIGHTS),
        hashes.astype(np.uint32),
        totals.astype(np.uint16),
        flags.astype(bool),
        *(count_runs(word for words in view for word in words) for view in views),
        np.array([pair_rarities(view) for view in views]),
    )


def descriptive(names: list[list[bytes]]) -> set[bytes]:
    """Listed words, years, and long words that nearly always follow another, often last."""
    lines = Path(__file__).with_name("descriptive.txt").read_text().splitlines()
    listed = [line for line in lines if not line.startswith("#")] + [*map(str, range(1700, 2050))]
    anywhere = Counter(word for words in names for word in set(words))
    later = Counter(word for words in names for word in set(words[1:]))
    last = Counter(words[-1] for words in names if len(words) > 1)
    return {word.spelling for line in listed for word in words_of(line)} | {
        word
        for word, count in anywhere.items()
        if count >= 10 and len(word) >= 7 and later[word] >= 0.8 * count and last[word] >= count / 2
    }


def weighted(model: Model, steps: np.ndarray) -> Model:
    """The model whose weights are so many leeways from the guesses."""
    return replace(model, weights=(GUESS + LEEWAY * steps).astype(np.float32).view(WEIGHTS))


def shortlists(disputes: Disputes, model: Model) -> dict[int, np.ndarray]:
    """The right answers and the most promising others, for each query that can be answered."""
    table, owners = rows(disputes.marks)
    size = min(SHORTLIST, len(table) // 4)
    return {
        number: np.union1d(right, owners[np.argpartition(-scan(query, table, model), size)[:size]])
        for number, (query, right) in enumerate(zip(disputes.queries, disputes.right, strict=True))
        if query and len(right)
    }


def measured(disputes: Disputes, number: int, listed: np.ndarray, model: Model):
    """The distances of a shortlist, and where its right answers are."""
    found = distances(disputes.queries[number], [disputes.marks[at] for at in listed], model)
    return found, np.flatnonzero(np.isin(listed, disputes.right[number]))


def hardest(disputes: Disputes, number: int, listed: np.ndarray, model: Model) -> Case:
    found, right = measured(disputes, number, listed, model)
    rivals = np.delete(np.arange(len(listed)), right)[np.delete(found, right).argsort()[:RIVALS]]
    return Case(disputes, number, parse([disputes.marks[at] for at in listed[[right[0], *rivals]]]))


def scores(cases: list[Case], model: Model) -> np.ndarray:
    """(cases, 1 + RIVALS)"""
    best = np.full((len(cases), 1 + RIVALS), -np.inf, np.float32)
    for case, row in zip(cases, best, strict=True):
        found = Query(case.disputes.queries[case.number], model).compare(case.marks)
        np.maximum.at(row, found.owners, found.scores.max(axis=0))
    return best


def loss(found: np.ndarray, register_sizes: np.ndarray) -> tuple[float, np.ndarray]:
    """The logarithms of the right answers' soft ranks, and the gradient.

    It flattens for a hopeless pair, such as a dispute about a device, which so teaches nothing.
    """
    ahead = expit(found[:, 1:] - found[:, :1])
    ranks = 3 + ahead.sum(axis=1, keepdims=True)
    slopes = ahead * (1 - ahead) / ranks
    gradient = np.hstack([-slopes.sum(axis=1, keepdims=True), slopes])
    # Against every query's rivals, of which a sample stands for 10,000 unrelated marks.
    rivals, stride = found[:, 1::6], 6 * 10_000 / register_sizes / len(found)
    ahead = expit(rivals[None] - found[:, :1, None])
    pooled = 1 + np.einsum("pqr,q->p", ahead, stride)
    slopes = POOLED * ahead * (1 - ahead) * stride[:, None] / pooled[:, None, None]
    gradient[:, 0] -= slopes.sum(axis=(1, 2))
    gradient[:, 1::6] += slopes.sum(axis=0)
    return np.log(ranks).sum() + POOLED * np.log(pooled).sum(), gradient


def improved(cases: list[Case], model: Model, steps: np.ndarray) -> np.ndarray:
    """One round: take the scores as linear in the weights, and move, not too far, to their best."""
    free = np.flatnonzero(LEEWAY)
    start = scores(cases, weighted(model, steps))
    nudged = [
        scores(cases, weighted(model, steps + NUDGE * unit)) for unit in np.eye(len(steps))[free]
    ]
    slopes = (np.stack(nudged, axis=-1) - start[..., None]) / NUDGE
    sizes = np.array([len(case.disputes.marks) for case in cases], np.float32)

    def objective(move: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(start + slopes @ move.astype(np.float32), sizes)
        there = steps[free] + move
        value += (there @ there + move @ move) / 2
        return value, np.tensordot(gradient, slopes, 2) + there + move

    moved = steps.copy()
    moved[free] += minimize(
        objective, np.zeros(len(free)), jac=True, options={"maxiter": 25}, method="L-BFGS-B"
    ).x
    return moved


def fitted(listed: list[tuple[Disputes, int, np.ndarray]], model: Model) -> Model:
    steps = np.zeros(len(GUESS))
    for turn in range(ROUNDS):
        if turn % 2 == 0:
            cases = [hardest(*each, weighted(model, steps)) for each in listed]
        steps = improved(cases, model, steps)
    return weighted(model, steps)


def calibrated(model: Model, names: Disputes) -> Model:
    """Put distance 0.5 where 1 in 1,000 unrelated pairs are, and 0.98 at their median."""
    drawn = np.random.default_rng(0).choice(len(names.marks), 3 * STRANGERS, replace=False)
    others = parse([names.marks[at] for at in drawn[STRANGERS:]])
    found = [Query(names.marks[at], model).compare(others).scores[0] for at in drawn[:STRANGERS]]
    median, rare = np.quantile(found, [0.5, 0.999])
    weights = model.weights.copy()
    weights["middle"], weights["spread"] = rare, (rare - median) / 3.4
    return replace(model, weights=weights)


def cross_validate(listed: list[tuple[Disputes, int, np.ndarray]], model: Model) -> None:
    """Disputes about one earlier mark share a fold, and so do a pair's forms."""
    folds = [disputes.groups[number] % FOLDS for disputes, number, _ in listed]
    ranks = {disputes.name: np.full(len(disputes.queries), np.inf) for disputes, _, _ in listed}
    for fold in range(FOLDS):
        trained = fitted([each for each, f in zip(listed, folds, strict=True) if f != fold], model)
        for (disputes, number, marks), f in zip(listed, folds, strict=True):
            if f == fold:
                ranks[disputes.name][number] = rank(*measured(disputes, number, marks, trained))
    for name, found in ranks.items():
        click.echo(f"{name}, cross-validated: {recalls(found)}")


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("lettering", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--cross-validate", "validate", is_flag=True, help="Takes five times as long.")
def main(data: Path, out: Path, lettering: tuple[Path, ...], validate: bool) -> None:
    model = weighted(counted(real_names(data)), np.zeros(len(GUESS)))
    names, given = word_marks(data), oppositions(data, given=True)
    # Among many more names the oppositions meet closer rivals, and so teach more.
    crowded = replace(given, name="oppositions among names", marks=given.marks + names.marks)
    sets = [names, given, crowded]
    if lettering:
        sets.append(oppositions(data, given=False, lettering=lettering))
    listed = [(each, *item) for each in sets for item in shortlists(each, model).items()]
    final = calibrated(fitted(listed, model), names)
    out.write_bytes(final.to_bytes())
    click.echo(", ".join(f"{name} {final.weights[0][name]:.2f}" for name in WEIGHTS.names))
    if validate:
        cross_validate(listed, model)


if __name__ == "__main__":
    main()
