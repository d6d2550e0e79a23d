"""How well the wording model ranks real disputes, and what a watch would catch.

python benchmarks/wording/accuracy.py DATA [LETTERING...]

The built-in weights were fitted on these pairs; fit.py gives cross-validated figures.
"""

from pathlib import Path

import click
import numpy as np
from disputes import Disputes, oppositions, rank, recalls, word_marks

from hovw_core.channels.wording.scoring import distances
from hovw_core.channels.wording.shortlist import rows, scan, shortlist_size

FALSE_ALERTS = 0.001


def report(disputes: Disputes) -> None:
    table, owners = rows(disputes.marks)
    size = min(shortlist_size(100), len(table) - 1)
    ranks, related, unrelated = [], [], []
    for query, right in zip(disputes.queries, disputes.right, strict=True):
        found = np.ones(len(disputes.marks), np.float32)
        if query:
            listed = np.unique(owners[np.argpartition(-scan(query, table), size)[:size]])
            found[listed] = distances(query, [disputes.marks[at] for at in listed])
            unrelated.append(np.delete(found, right))
        ranks.append(rank(found, right))
        related.append(found[right].min(initial=1))
    threshold = np.quantile(np.concatenate(unrelated), FALSE_ALERTS)
    caught = np.mean(np.array(related) < threshold)
    possible = np.mean(
        [bool(q and len(r)) for q, r in zip(disputes.queries, disputes.right, strict=True)]
    )
    click.echo(
        f"{disputes.name}: {recalls(ranks)}  watch {caught:.3f} below {threshold:.3f}"
        f"  both have wording {possible:.3f}"
    )


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("lettering", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(data: Path, lettering: tuple[Path, ...]) -> None:
    report(word_marks(data))
    report(oppositions(data, given=True))
    for given in (True, False) if lettering else ():
        report(oppositions(data, given, lettering))


if __name__ == "__main__":
    main()
