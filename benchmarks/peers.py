"""Other open methods, each giving the distances from some pictures to others."""

from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps

from hovw_core.channels.protocol import unit_rows as unit
from hovw_core.index.snapshot import in_batches

SIGLIP = "google/siglip2-base-patch16-224"
SIDE = 224


def phash(queries: list[str], marks: list[str], work: Path):
    """Hamming distances of 256-bit perceptual hashes."""
    import imagehash

    def signs(paths):
        bits = [imagehash.phash(Image.open(path), hash_size=16).hash.ravel() for path in paths]
        return np.array(bits, np.float32) * 2 - 1

    return (256 - signs(queries) @ signs(marks).T) / 2


def siglip(output: int, queries: list[str], marks: list[str], work: Path):
    """Cosine distances of one of SigLIP 2's outputs, whitened to 256 numbers on the marks."""
    asked, known = (unit(kept_outputs(paths, work)[:, output]) for paths in (queries, marks))
    mean = known.mean(axis=0)
    _, spread, axes = np.linalg.svd(known - mean, full_matrices=False)
    whitening = (axes.T / (spread + 1e-6))[:, :256]
    return 1 - unit((asked - mean) @ whitening) @ unit((known - mean) @ whitening).T


def plain_siglip(queries: list[str], marks: list[str], work: Path):
    """The pooled output as it is. Whitening on a few large classes takes their likeness away."""
    asked, known = (unit(kept_outputs(paths, work)[:, 0]) for paths in (queries, marks))
    return 1 - asked @ known.T


def kept_outputs(paths: list[str], work: Path):
    file = work / "siglip.npz"
    kept = dict(zip(*np.load(file).values(), strict=True)) if file.exists() else {}
    for some in in_batches([path for path in paths if path not in kept], 400):
        for batch in in_batches(some, 8):
            kept |= zip(batch, outputs(batch), strict=True)
        np.savez(file, list(kept), list(kept.values()))
    return np.array([kept[path] for path in paths])


@cache
def network(precision: str):
    import transformers

    transformers.logging.set_verbosity_error()
    return transformers.SiglipVisionModel.from_pretrained(SIGLIP, dtype=precision).eval()


def outputs(paths: list[str], precision: str = "bfloat16"):
    """(n, 2, 768): the pooled output and the mean patch token, by plain `transformers`."""
    import torch

    model = network(precision)
    levels = torch.from_numpy(np.stack([centred(path) for path in paths]) / 127.5 - 1)
    with torch.inference_mode():
        found = model(pixel_values=levels[:, None].expand(-1, 3, -1, -1).to(model.dtype))
    tokens = found.last_hidden_state.float().mean(1)
    return torch.stack([found.pooler_output.float(), tokens], 1).numpy()


def centred(path: str):
    """Cropped, grey, with its contrast stretched, and filling nine tenths of the square."""
    picture = Image.open(path).convert("RGBA")
    grey = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("L")
    grey = ImageOps.autocontrast(grey)
    ground = int(np.median([np.asarray(grey)[y, x] for y in (0, -1) for x in (0, -1)]))
    ink = ImageChops.difference(grey, Image.new("L", grey.size, ground)).point(lambda d: d > 24)
    mark = ImageOps.contain(grey.crop(ink.getbbox()), (round(0.9 * SIDE),) * 2)
    square = Image.new("L", (SIDE, SIDE), ground)
    square.paste(mark, ((SIDE - mark.width) // 2, (SIDE - mark.height) // 2))
    return np.asarray(square)


PEERS = {
    "phash": phash,
    "siglip": partial(siglip, 0),
    "siglip-patches": partial(siglip, 1),
    "siglip-plain": plain_siglip,
}
