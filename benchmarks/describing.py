"""Search by description: how often the described mark is in the top 20.

    python benchmarks/describing.py INDEX

INDEX is the brand register, built with --deep. descriptions.tsv is model-labelled: the 60
figurative marks among 224 drawn at random. Only its tuned half was used to choose the prompt.
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from hovw_core import Index
from hovw_core.metadata.tables import read_table


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    found = defaultdict(list)
    with Index(folder) as index:
        for _, row in read_table(Path(__file__).with_name("descriptions.tsv"), ["query"]):
            names = [Path(hit["id"]).name for hit in index.search(describe=row["query"], k=20)]
            found[row["half"]].append([row["relevant"] in names[:k] for k in (1, 20)])
    for half, hits in found.items():
        click.echo("{}: R@1 {:.3f}, R@20 {:.3f}".format(half, *np.mean(hits, axis=0)))


if __name__ == "__main__":
    main()
