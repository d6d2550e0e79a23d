"""The real marks that scale.py mixes into its register, and the queries whose answers they are."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm
from wording.disputes import table

from hovw_core import Hit, ImageSource, Index, SearchOptions
from hovw_core.index.reader import Reader
from hovw_core.index.snapshot import Snapshot, in_batches
from hovw_core.indexing.describer import Describer
from hovw_core.runtime.cores import cpu_count
from hovw_core.runtime.parallel import Failure, Workers, ordered_map
from hovw_core.search.crowding import uncrowded
from hovw_core.search.finder import Finder, Query, Scored, joined
from hovw_core.search.fused import FusedRanker
from hovw_core.search.relatives import AMONG, MOVABLE, with_relatives
from hovw_core.search.scoring import Candidates
from hovw_core.search.searcher import with_wording

HITS = 10
BATCH, MEASURED = 4000, 200 + 10 * HITS  # as in an exhaustive search


class Question(NamedTuple):
    image: Path | None
    wording: str | None
    right: set[str]  # ids

    def hits(self, index: Index, **options) -> list[Hit]:
        return index.search(self.image, wording=self.wording, k=HITS, **options)


def real_marks(data: Path, most_names: int) -> Iterator[dict]:
    """Records of the three registers. A small trial keeps some names, and all the disputed."""
    wording = dict(table(data / "oppositions/wording.tsv"))
    for kind in ("brands", "oppositions"):
        for path in sorted((data / kind / "register").iterdir()):
            meta = {"meta": {"wording": wording[path.name]}} if wording.get(path.name) else {}
            yield ImageSource(
                f"{kind}/register/{path.name}", str(path), fields=meta
            ).source_record()
    disputed = {mark for _, mark in table(data / "names/pairs.tsv")}
    for number, (mark, name) in enumerate(table(data / "names/register.tsv")):
        if number < most_names or mark in disputed:
            yield {"id": mark, "meta": {"wording": name}}


def questions(data: Path) -> dict[str, list[Question]]:
    """Brands are pictures alone, oppositions a picture with its name, and names have no picture."""
    wording, asked = dict(table(data / "oppositions/wording.tsv")), {}
    for kind in ("brands", "oppositions"):
        asked[kind] = [
            Question(data / kind / query, wording.get(Path(query).name) or None, {f"{kind}/{mark}"})
            for query, mark, *_ in table(data / kind / "pairs.tsv")
        ]
    register, names = (dict(table(data / f"names/{file}.tsv")) for file in ("register", "queries"))
    same = defaultdict(set)
    for mark, name in register.items():
        same[name.casefold()].add(mark)
    asked["names"] = [
        Question(None, names[query], same[register[mark].casefold()])
        for query, mark in table(data / "names/pairs.tsv")
    ]
    return asked


def shortlist_finds(index: Path, asked: list[Question]) -> list[bool]:
    return _on_every_core(_by_shortlist, index, asked)


def exhaustive_finds(index: Path, asked: list[Question]) -> list[bool]:
    return _on_every_core(_exhaustively, index, asked)


def _on_every_core(finds: Callable, index: Path, asked: list[Question]) -> list[bool]:
    def answer(share: list[Question]) -> list[bool]:
        with Reader(index) as opened, opened.snapshot() as snapshot:
            return finds(snapshot, share)

    cores, found = min(cpu_count(), len(asked)), [False] * len(asked)
    shares = [asked[core::cores] for core in range(cores)]
    for core, (_, answers) in enumerate(ordered_map(answer, shares, Workers(cores or 1))):
        if isinstance(answers, Failure):
            raise answers.error
        found[core::cores] = answers
    return found


def _by_shortlist(snapshot: Snapshot, asked: list[Question]) -> list[bool]:
    finder = Finder(snapshot)
    best = (_hits(finder, q, finder.nearest(q, None, HITS)) for q in _queries(snapshot, asked))
    return [_has_right(snapshot, *each) for each in zip(asked, best, strict=True)]


def _exhaustively(snapshot: Snapshot, asked: list[Question]) -> list[bool]:
    """Whether --exhaustive has a right answer among its hits.

    Each batch of marks is read once for all queries. The batches of real marks come first, so a
    query whose right answer has dropped out of contention by then, or later, is asked no more.
    """
    finder, queries = Finder(snapshot), _queries(snapshot, asked)
    rights = [[snapshot.key_of(mark) or 0 for mark in question.right] for question in asked]
    last_right, best = max(map(max, rights)), dict.fromkeys(range(len(asked)))
    for keys in tqdm([*in_batches(snapshot.keys(), BATCH)], "exhaustive", disable=None):
        candidates = Candidates(snapshot, keys)
        for number, kept in [*best.items()]:
            found = finder.scored(queries[number], candidates, MEASURED)
            best[number] = _in_contention(joined([kept, found] if kept else [found]))
            if keys[-1] >= last_right and not np.isin(rights[number], best[number].keys).any():
                del best[number]
    return [
        n in best and _has_right(snapshot, asked[n], _hits(finder, queries[n], best[n]))
        for n in range(len(asked))
    ]


def _in_contention(found: Scored) -> Scored:
    kept = np.arange(len(found.keys))[:MOVABLE]
    if found.grounds is None:
        return Scored(found.keys[kept], found.distances[kept])
    kept = np.union1d(kept, found.grounds.argsort(axis=1, kind="stable")[:, :AMONG])
    return Scored(found.keys[kept], found.distances[kept], None, found.grounds[:, kept])


def _hits(finder: Finder, query: Query, found: Scored) -> np.ndarray:
    return uncrowded(found, with_relatives(finder, query, found, found)).keys


def _queries(snapshot: Snapshot, asked: list[Question]) -> list[Query]:
    describer = Describer.for_queries(snapshot)
    channels, aim = FusedRanker(snapshot).channels(SearchOptions())
    entries = (
        with_wording(
            snapshot,
            describer.entry(ImageSource.from_path(question.image)),
            SearchOptions(wording=question.wording),
        )
        for question in asked
    )
    return [Query(entry.descriptors, channels, aim) for entry in entries]


def _has_right(snapshot: Snapshot, question: Question, keys: np.ndarray) -> bool:
    return not question.right.isdisjoint(snapshot.ids(keys[:HITS]))
