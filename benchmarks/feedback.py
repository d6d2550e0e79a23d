"""What one round of feedback adds to the recall at 20.

    python benchmarks/feedback.py INDEX MOTIFS

INDEX holds the folder MOTIFS among other marks. Each motif is a query; the marks of its class in
its top 10 are liked and, for the last figure, the others there are unliked.
"""

from collections import Counter
from pathlib import Path

import click
import numpy as np

from hovw_core import Index
from hovw_core.evaluation.classes import class_in_name


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("motifs", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def main(folder: Path, motifs: Path) -> None:
    classes = {str(path): class_in_name(str(path)) for path in sorted(motifs.iterdir())}
    sizes, recalls = Counter(classes.values()), []
    with Index(folder) as index:

        def top(query: str, **feedback) -> list[str]:
            hits = index.search_id(query, k=21, **feedback)
            return [hit["id"] for hit in hits if hit["id"] != query][:20]

        for query, own in classes.items():
            first = top(query)
            like = [mark for mark in first[:10] if classes.get(mark) == own]
            unlike = [mark for mark in first[:10] if mark not in like]
            direct = top(query, direct=True)
            rounds = direct, first, top(query, like=like), top(query, like=like, unlike=unlike)
            right = [sum(classes.get(mark) == own for mark in found) for found in rounds]
            recalls.append(np.divide(right, sizes[own] - 1))
    told = "--direct {:.3f}, default {:.3f}, liked {:.3f}, liked and unliked {:.3f}"
    click.echo(told.format(*np.mean(recalls, 0)))


if __name__ == "__main__":
    main()
