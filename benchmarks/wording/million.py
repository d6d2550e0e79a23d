"""An index of a million names: its size, a query's time beside rapidfuzz, and the shortlist's loss.

    python benchmarks/wording/million.py DATA WORK

The register is filled up with recombined words and syllables of the real names. WORK keeps it.
"""

import random
import time
from pathlib import Path

import click
import numpy as np
from disputes import table
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler
from recombining import Recombiner

from hovw_core import Index
from hovw_core.channels.wording.descriptor import pack
from hovw_core.channels.wording.scoring import distances

HITS = 10


def timed(function, *arguments, **named):
    began = time.process_time()
    return function(*arguments, **named), time.process_time() - began


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--size", default=1_000_000, show_default=True)
def main(data: Path, work: Path, size: int) -> None:
    real, asked = (dict(table(data / f"names/{file}.tsv")) for file in ("register", "queries"))
    maker, chance = Recombiner([*real.values()]), random.Random(0)
    names = [*real.values(), *(maker.name(chance) for _ in range(size - len(real)))]
    if not (folder := work / "names.idx").exists():
        marks = ({"id": f"m{n}", "meta": {"wording": name}} for n, name in enumerate(names))
        Index.build(folder, marks).close()
    ours, peers, found = [], [], {False: 0, True: 0}
    with Index(folder) as index:
        index.search(wording="warm")
        for query, mark in table(data / "names/pairs.tsv"):
            query, right = asked[query], real[mark]

            def has_right(hits: list, right: str = right) -> bool:
                return any(hit["meta"]["wording"].casefold() == right.casefold() for hit in hits)

            hits, seconds = timed(index.search, wording=query, k=HITS)
            ours.append(seconds)
            peer = timed(process.extract, query, names, scorer=JaroWinkler.similarity, limit=HITS)
            peers.append(peer[1])
            found[False] += has_right(hits)
            # An exhaustive search cannot find what is farther than the shortlist's last hit.
            last = hits[-1]["scores"]["wording"] + 1e-4
            if has_right(hits) or distances(pack([query]), [pack([right])])[0] <= last:
                found[True] += has_right(index.search(wording=query, k=HITS, exhaustive=True))
        click.echo(f"{index.info()['bytes'] / len(index):.0f} bytes a mark")
    for name, pick in (("mean", np.mean), ("median", np.median)):
        click.echo(f"{name}: {1000 * pick(ours):.1f} ms, Jaro-Winkler {1000 * pick(peers):.1f} ms")
    click.echo(f"R@{HITS} {found[False] / len(ours):.3f}, exhaustive {found[True] / len(ours):.3f}")


if __name__ == "__main__":
    main()
