"""Learn DINOv2's whitening from the drawings that drawings.py renders.

python benchmarks/dinov2.py DRAWINGS hovw_core/channels/deep/dinov2.model
"""

from itertools import combinations
from pathlib import Path

import click
import numpy as np

from hovw_core.channels.deep import dinov2 as deep
from hovw_core.channels.deep.sources import DINOV2
from hovw_core.channels.shape.projections import discriminant
from hovw_core.inputs.images import ImageSource
from hovw_core.pipeline import Settings, advance
from hovw_core.runtime.modelfile import save_arrays

EVERY_NTH_FAMILY, EVERY_NTH_LOOSE_MARK = 7, 5
SIZE = 128


def features_and_pairs(training: Path):
    families = sorted(path for path in training.iterdir() if path.is_dir())[::EVERY_NTH_FAMILY]
    paths, pairs = sorted(training.glob("*.png"))[::EVERY_NTH_LOOSE_MARK], []
    for family in families:
        members = sorted(family.iterdir())[:5]
        pairs += combinations(range(len(paths), len(paths) + len(members)), 2)
        paths += members
    records = (advance(ImageSource.from_path(str(path)), "shapes", Settings()) for path in paths)
    features = [deep.features(DINOV2.name, deep.draw_views(record)[0]) for record in records]
    return np.array(features), np.array(pairs)


@click.command()
@click.argument("drawings", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(drawings: Path, out: Path) -> None:
    features, pairs = features_and_pairs(drawings / "training")
    whitening = discriminant(features, tuple(pairs.T), SIZE)
    arrays = {"mean": whitening.mean, "matrix": whitening.matrix}
    out.write_bytes(save_arrays(deep.KIND, arrays))


if __name__ == "__main__":
    main()
