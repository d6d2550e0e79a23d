"""From votes to Knoch and Lux's three ground truths, and how far the judges agree."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import orjson

from ..errors import OptionError
from ..metadata.tables import csv_line
from ..runtime.atomic import write_bytes
from .votes import Votes


class Results:
    """Of all judges, or of those named. Only pairs that each of them has judged are decided."""

    def __init__(self, votes: Votes, judges: Sequence[str] = ()) -> None:
        answers = votes.answers()
        if unknown := [name for name in judges if name not in answers]:
            raise OptionError(f'no judge "{unknown[0]}"; there are {", ".join(answers)}')
        self._answers = {name: answers[name] for name in judges or answers}
        self._pairs = votes.pairs()
        candidates = [number for number, pair in self._pairs.items() if pair.candidate]
        self._yes = {
            pair: sum(given[pair] for given in self._answers.values())
            for pair in candidates
            if not self._waiting_for(pair)
        }
        self.pending = [pair for pair in candidates if pair not in self._yes]
        needed = {
            "strict": len(self._answers),
            "majority": len(self._answers) // 2 + 1,
            "minority": 1,
        }
        self.truths = {
            name: [pair for pair, yes in self._yes.items() if yes >= least]
            for name, least in needed.items()
        }

    def report(self) -> dict[str, Any]:
        return {
            "pairs": len(self._yes) + len(self.pending),
            "pending": len(self.pending),
            **{name: len(pairs) for name, pairs in self.truths.items()},
            "judges": [self._record(name) for name in self._answers],
            "fleiss_kappa": fleiss_kappa(list(self._yes.values()), len(self._answers)),
            "agreement": [self._agreement(*two) for two in combinations(self._answers, 2)],
        }

    def export(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, pairs in self.truths.items():
            self._write(folder / f"{name}.csv", "yes_votes", {n: self._yes[n] for n in pairs})
        waiting = {pair: self._waiting_for(pair) for pair in self.pending}
        self._write(folder / "pending.csv", "waiting_for", waiting)
        ballots = [
            (*self._marks(pair), name, _word(similar), _word(self._pairs[pair].expected))
            for name, given in self._answers.items()
            for pair, similar in sorted(given.items())
        ]
        header = ("query", "relevant", "judge", "answer", "control")
        _write_csv(folder / "votes.csv", [header, *ballots])
        layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        write_bytes(folder / "report.json", orjson.dumps(self.report(), option=layout))

    def _marks(self, pair: int) -> tuple[str, str]:
        return self._pairs[pair].fields["query"], self._pairs[pair].fields["relevant"]

    def _waiting_for(self, pair: int) -> list[str]:
        return [name for name, given in self._answers.items() if pair not in given]

    def _write(self, path: Path, extra: str, values: dict[int, Any]) -> None:
        given = (name for pair in self._pairs.values() if pair.candidate for name in pair.fields)
        columns = list(dict.fromkeys(["query", "relevant", *given, extra]))
        rows = (self._pairs[pair].fields | {extra: value} for pair, value in values.items())
        _write_csv(path, [columns, *([row.get(name) for name in columns] for row in rows)])

    def _record(self, name: str) -> dict[str, Any]:
        given = self._answers[name]
        controls = [pair for pair in given if self._pairs[pair].expected is not None]
        return {
            "name": name,
            "judged": len(given),
            "left": len(self._pairs) - len(given),
            "controls_seen": len(controls),
            "controls_right": sum(given[pair] == self._pairs[pair].expected for pair in controls),
        }

    def _agreement(self, first: str, second: str) -> dict[str, Any]:
        """Over the candidates that both have judged."""
        ours, theirs = self._answers[first], self._answers[second]
        both = [pair for pair in ours if pair in theirs and self._pairs[pair].candidate]
        share = kappa = None
        if both:
            observed = sum(ours[pair] == theirs[pair] for pair in both) / len(both)
            a, b = (sum(given[pair] for pair in both) / len(both) for given in (ours, theirs))
            share, kappa = round(observed, 4), _kappa(observed, a * b + (1 - a) * (1 - b))
        return {"judges": [first, second], "pairs": len(both), "share": share, "cohen_kappa": kappa}


def fleiss_kappa(yes_votes: Sequence[int], judges: int) -> float | None:
    """From each pair's count of yes. None where it is undefined."""
    if judges < 2 or not yes_votes:
        return None
    split = sum(2 * yes * (judges - yes) for yes in yes_votes) / (judges * (judges - 1))
    share = sum(yes_votes) / (judges * len(yes_votes))
    return _kappa(1 - split / len(yes_votes), share**2 + (1 - share) ** 2)


def _kappa(observed: float, by_chance: float) -> float | None:
    return None if by_chance == 1 else round((observed - by_chance) / (1 - by_chance), 4)


def _word(answer: bool | None) -> str:
    return "" if answer is None else "yes" if answer else "no"


def _write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    write_bytes(path, "".join(map(csv_line, rows)).encode())
