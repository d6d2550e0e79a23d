"""Other open methods, each giving the distances from some pictures to others."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hovw_core.channels.deep.dinov2 import Network
from hovw_core.channels.protocol import unit_rows as unit
from hovw_core.index.snapshot import in_batches
from hovw_core.params import DEEP_NETWORK


def phash(queries: list[str], marks: list[str], work: Path):
    """Hamming distances of 256-bit perceptual hashes."""
    import imagehash

    def signs(paths):
        bits = [imagehash.phash(Image.open(path), hash_size=16).hash.ravel() for path in paths]
        return np.array(bits, np.float32) * 2 - 1

    return (256 - signs(queries) @ signs(marks).T) / 2


def dinov2(queries: list[str], marks: list[str], work: Path):
    """Cosine distances of DINOv2-small's class token, at 224 pixels."""
    asked, known = (unit(_class_tokens(paths, work)) for paths in (queries, marks))
    return 1 - asked @ known.T


def whitened_dinov2(queries: list[str], marks: list[str], work: Path):
    """The same, whitened to 256 dimensions on the marks that are searched."""
    asked, known = (unit(_class_tokens(paths, work)) for paths in (queries, marks))
    mean = known.mean(axis=0)
    _, spread, axes = np.linalg.svd(known - mean, full_matrices=False)
    whitening = (axes.T / (spread + 1e-6))[:, :256]
    return 1 - unit((asked - mean) @ whitening) @ unit((known - mean) @ whitening).T


def _class_tokens(paths: list[str], work: Path):
    file = work / "dinov2.npz"
    kept = dict(zip(*np.load(file).values(), strict=True)) if file.exists() else {}
    if missing := [path for path in paths if path not in kept]:
        network = Network(DEEP_NETWORK)
        for batch in in_batches(missing, 16):
            features = network.features(np.stack([_padded(path) for path in batch]))
            kept |= zip(batch, np.hsplit(features, 2)[0], strict=True)
        np.savez(file, list(kept), list(kept.values()))
    return np.array([kept[path] for path in paths])


def _padded(path: str):
    """Square, with the corner's colour all round, so that nothing is cropped or stretched."""
    picture = Image.open(path).convert("RGB")
    return np.asarray(ImageOps.pad(picture, (224, 224), color=picture.getpixel((0, 0))))


PEERS = {"phash": phash, "dinov2": dinov2, "dinov2-whitened": whitened_dinov2}
