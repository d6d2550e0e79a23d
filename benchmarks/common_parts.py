"""Learn which parts are common among real marks, for the built-in model.

    python benchmarks/common_parts.py DATA hovw_core/channels/shape/common.model

Each vector is the mean of several parts of the brand and opposition registers under DATA, so the
file holds no mark and no label.
"""

from pathlib import Path

import click
import numpy as np

from hovw_core.channels.protocol import unit_rows
from hovw_core.channels.shape.lanes import upright_lane
from hovw_core.channels.shape.learning import COMMON_PARTS
from hovw_core.channels.shape.model import COMMON_KIND, builtin_model
from hovw_core.channels.shape.signature import Signatures, pack
from hovw_core.imaging.params import BinarizeParams
from hovw_core.inputs.images import ImageSource
from hovw_core.pipeline import Settings, advance
from hovw_core.runtime.modelfile import save_arrays

POOLED = 5  # parts in each mean


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
def main(data: Path, out: Path) -> None:
    model = builtin_model().as_first_released  # which does without the file that is being made
    settings = Settings(BinarizeParams(thumbnails=False), model=model, signature_only=True)
    paths = sorted(
        path for name in ("brands", "oppositions") for path in (data / name / "register").iterdir()
    )
    blobs = [pack(advance(ImageSource.from_path(str(path)), "words", settings)) for path in paths]
    vectors = upright_lane(Signatures.read(blobs), model)
    seeds = np.random.default_rng(0).permutation(vectors)[:COMMON_PARTS]
    sums = [vectors[np.argpartition(vectors @ -seed, POOLED)[:POOLED]].sum(0) for seed in seeds]
    parts = unit_rows(np.stack(sums)).T.astype(np.float16)
    out.write_bytes(save_arrays(COMMON_KIND, {"parts": parts}))


if __name__ == "__main__":
    main()
