"""Learn what the deep channel keeps of real marks, hovw_core/channels/deep/siglip.model.

    python benchmarks/siglip.py DATA ICONIFY_PACKAGE FONTS OUT

Each real mark of DATA/oppositions/register is paired with its wording in another style, and icons
with other drawings of the same thing. The directions in which such pairs differ count for less.
The earlier marks of the disputes are left out, so that the benchmark has not been seen. Stored
vectors depend on the result, so raise Deep.version with a new one.
"""

from itertools import combinations
from pathlib import Path

import click
import numpy as np
from likenesses import PER_FAMILY, Stylist
from sklearn.linear_model import RidgeClassifier

from hovw_core import describe
from hovw_core.channels.deep import siglip
from hovw_core.channels.deep.channel import DRAWING, NAMING
from hovw_core.channels.deep.conversion import siglip_vision
from hovw_core.channels.deep.sessions import session
from hovw_core.channels.deep.sources import SIGLIP, Weights
from hovw_core.channels.deep.views import patches_of, squared, view_of
from hovw_core.channels.protocol import unit_rows
from hovw_core.channels.shape.projections import discriminant
from hovw_core.metadata.tables import read_table
from hovw_core.runtime.modelfile import save_arrays

MEASURED, TEXTS = 40, 60


def usual_spread(views: list) -> np.ndarray:
    network = session(siglip_vision(Weights(SIGLIP, SIGLIP.name), siglip.ACROSS, None, True))
    found = (network.run(None, {"patches": patches_of(view, siglip.ACROSS)}) for view in views)
    normed = np.hstack([np.concatenate(outputs[2:]) for outputs in found])
    return np.stack([normed.mean(axis=1), normed.std(axis=1)], 1).astype(np.float16)


def embedded(usual: np.ndarray, *groups: list) -> list[np.ndarray]:
    weights = Weights(SIGLIP, SIGLIP.name)
    network = session(siglip_vision(weights, siglip.ACROSS, usual.astype(np.float32)))
    return [np.array([siglip.outputs(network, view) for view in views]) for views in groups]


def learned(real, wordings: list[str], restyled, originals: list[int], devices) -> dict:
    """Outputs are (pictures, 2, 768). restyled[n] has the wording of real[originals[n]]."""
    rows = np.concatenate([real, restyled, devices[::2]])[:, 0]
    pairs = np.array(originals), len(real) + np.arange(len(restyled))
    naming = discriminant(rows, pairs, NAMING, caution=1.2, flatten=0.25)
    starts = len(real) + np.arange(0, len(devices), PER_FAMILY)
    pairs = np.hstack([[starts + a, starts + b] for a, b in combinations(range(PER_FAMILY), 2)])
    rows = np.concatenate([real, devices])[:, 1]
    drawing = discriminant(rows, tuple(pairs), DRAWING, caution=5, flatten=0.5)
    lettered = [len(wording) >= 3 for wording in wordings]
    test = RidgeClassifier(class_weight="balanced").fit(unit_rows(drawing(real[:, 1])), lettered)
    return {
        "means": [naming.mean, drawing.mean],
        "naming": naming.matrix / np.abs(naming.matrix).max(),
        "drawing": drawing.matrix / np.abs(drawing.matrix).max(),
        "lettering": np.append(test.coef_, test.intercept_ + 0.5),
    }


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("package", type=click.Path(exists=True, path_type=Path))
@click.argument("fonts", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(data: Path, package: Path, fonts: Path, out: Path) -> None:
    folder = data / "oppositions"
    given = {row["file"]: row.get("wording", "") for _, row in read_table(folder / "wording.tsv")}
    disputed = {folder / row["relevant"] for _, row in read_table(folder / "pairs.tsv", ["query"])}
    paths = sorted({*(folder / "register").iterdir()} - disputed)
    wordings = [given.get(path.name, "") for path in paths]
    stylist = Stylist(package, fonts, wordings)
    rivals = {n: picture for n, text in enumerate(wordings) if (picture := stylist.restyled(text))}
    made = rivals.values(), (picture for family in stylist.devices() for picture in family)
    views = [view_of(describe(path, "binarize"), siglip.SIDE) for path in paths]
    usual = usual_spread(views[:: len(views) // MEASURED])
    others = ([squared(np.asarray(picture), siglip.SIDE) for picture in each] for each in made)
    real, restyled, devices = embedded(usual, views, *others)
    things = [icons[0].name.replace("-", " ") for icons in stylist.families]
    texts = [siglip.text_output(SIGLIP.name, thing) for thing in things[:: len(things) // TEXTS]]
    arrays = learned(real, wordings, restyled, [*rivals], devices)
    arrays |= {"usual": usual, "text_mean": np.mean(texts, axis=0)}
    out.write_bytes(save_arrays(siglip.KIND, {n: np.float16(each) for n, each in arrays.items()}))


if __name__ == "__main__":
    main()
