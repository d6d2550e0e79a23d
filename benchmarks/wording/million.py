"""The shortlist among a million names: its time against rapidfuzz, and what it loses.

python benchmarks/wording/million.py DATA

The register is filled up with recombined words and syllables of the real names.
"""

import random
import re
import time
from pathlib import Path

import click
import numpy as np
from disputes import rank, word_marks
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from hovw_core.channels.wording.descriptor import pack, unpack
from hovw_core.channels.wording.scoring import distances
from hovw_core.channels.wording.shortlist import rows, scan, shortlist_size

HITS = 10
SYLLABLE = re.compile(
    r"[^aeiouy]*[aeiouy]+(?:[^aeiouy]*$|[^aeiouy](?=[^aeiouy]))?|.+", re.IGNORECASE
)


def recombined(real: list[str], count: int) -> list[str]:
    """Names as long as real ones, of real words and of words with another's ending."""
    chance = random.Random(0)
    words = [word for name in real for word in name.split()]

    def word(whole: bool) -> str:
        if whole:
            return chance.choice(words)
        head, tail = (SYLLABLE.findall(chance.choice(words)) for _ in range(2))
        return "".join(head[: chance.randint(1, len(head))] + tail[chance.randrange(len(tail)) :])

    lengths = (len(chance.choice(real).split()) for _ in range(count))
    return [" ".join(word(n > 1 and chance.random() < 0.7) for _ in range(n)) for n in lengths]


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--size", default=1_000_000, show_default=True)
@click.option("--every", default=12, show_default=True, help="Rank every Nth query exhaustively.")
def main(data: Path, size: int, every: int) -> None:
    disputes = word_marks(data)
    real = [unpack(mark)[0][0] for mark in disputes.marks]
    names = real + recombined(real, size - len(real))
    started = time.process_time()
    marks = [pack([name]) for name in names]
    parts = [(start, *rows(marks[start : start + 10_000])) for start in range(0, size, 10_000)]
    table = np.concatenate([part for _, part, _ in parts])
    owners = np.concatenate([start + own for start, _, own in parts])
    stored = (sum(map(len, marks)) + table.nbytes + owners.nbytes) / size
    click.echo(f"described in {time.process_time() - started:.0f} s, {stored:.0f} bytes a name")

    ours, peers, alls, kept, found, findable = [], [], [], [], 0, 0
    for number, (query, right) in enumerate(zip(disputes.queries, disputes.right, strict=True)):
        started = time.process_time()
        listed = owners[
            np.argpartition(-scan(query, table), shortlist_size(HITS))[: shortlist_size(HITS)]
        ]
        listed = np.unique(listed)
        near = distances(query, [marks[at] for at in listed.tolist()])
        ours.append(time.process_time() - started)
        found += rank(near, np.flatnonzero(np.isin(listed, right))) <= HITS
        # Exhaustive ranking can only put more wrong answers ahead of the right one.
        rivals = near[~np.isin(listed, right)]
        findable += np.sum(rivals <= distances(query, [marks[at] for at in right]).min()) < HITS
        if number % every == 0:
            started = time.process_time()
            process.extract(unpack(query)[0][0], names, scorer=JaroWinkler.similarity, limit=HITS)
            peers.append(time.process_time() - started)
            last = np.sort(distances(query, marks))[HITS - 1]
            alls.append(time.process_time() - started - peers[-1])
            kept.append(min(np.sum(near <= last), HITS) / HITS)
    count = len(disputes.queries)
    click.echo(
        f"a query {np.mean(ours) * 1000:.0f} ms, Jaro-Winkler {np.mean(peers) * 1000:.0f} ms"
    )
    click.echo(f"R@{HITS} {found / count:.3f}, exhaustively at most {findable / count:.3f}")
    click.echo(
        f"exhaustively {np.mean(alls):.1f} s, of whose top {HITS} it has {np.mean(kept):.3f}"
    )


if __name__ == "__main__":
    main()
