"""The optional neural channel: DINOv2 on a mark's whole and its main parts."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import islice
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ...errors import HovwError
from ...params import DEEP_VECTOR
from ...records.schema import Record
from ...runtime.modelfile import load_arrays
from ...shapes.parts import Part, read_parts
from ..shape.lanes import unit
from ..shape.model import Floats, Projection

KIND = "deep"
SIDE = 112  # 8 by 8 patches: a quarter of the usual cost, and enough for flat shapes

_MAX_VIEWS = 3
_MIN_SALIENCE = 0.7
_MARGIN = 0.08
_MARKS_A_BATCH = 16
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Views = NDArray[np.uint8]
Prepared = tuple[Record, Views | None]
Item = TypeVar("Item")


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise HovwError(
            'the deep channel needs torch and transformers: pip install ".[deep]" in a clone'
        )


def draw_views(record: Record) -> Views:
    """(n, SIDE, SIDE) pictures, black on white. Drawn from the shapes, so no image is needed
    and colour makes no difference."""
    whole, *others = read_parts(record)
    main = [part for part in others if part.salience >= _MIN_SALIENCE]
    return np.stack([_draw(part) for part in [whole, *main][:_MAX_VIEWS]])


def _draw(part: Part) -> Views:
    left, top, right, bottom = part.box
    side = 3 * SIDE  # averaged down afterwards, for smooth edges
    scale = side * (1 - 2 * _MARGIN) / max(right - left, bottom - top, 1)
    centre = (left + right) / 2, (top + bottom) / 2
    borders = [
        (((part.layer.edges.of(shape) - centre) * scale + side / 2) * 8).astype(np.int32)
        for shape in part.members
    ]
    picture = cv2.fillPoly(np.full((side, side), 255, np.uint8), borders, (0,), shift=3)
    return np.asarray(cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


class Network:
    """DINOv2, by its name on the model hub or from a folder, on a GPU where there is one."""

    def __init__(self, name: str) -> None:
        require_extra()
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.Dinov2Model.from_pretrained(name, use_safetensors=True)
        except (OSError, ValueError, RuntimeError) as error:
            reason = str(error).splitlines()[0]
            raise HovwError(f"cannot load the network {name}: {reason}") from error
        token = model.embeddings.cls_token.detach().float().numpy()
        self.fingerprint = hashlib.sha256(token.tobytes()).hexdigest()[:16]
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._model = model.to(self._device).eval()

    def features(self, pictures: Views) -> Floats:
        """For each grey or RGB picture, its class token and then the mean of its patch tokens."""
        import torch

        levels = pictures.reshape(*pictures.shape[:3], -1) / np.float32(255)
        levels = ((levels - _IMAGENET_MEAN) / _IMAGENET_SPREAD).astype(np.float32)
        with torch.inference_mode():
            batch = torch.from_numpy(levels).permute(0, 3, 1, 2).to(self._device)
            tokens = self._model(pixel_values=batch).last_hidden_state
            features: Floats = torch.cat((tokens[:, 0], tokens[:, 1:].mean(1)), 1).cpu().numpy()
        return features


@cache
def _whitened_network(name: str) -> tuple[Network, Projection]:
    arrays = load_arrays(KIND, files(__package__).joinpath("deep.model").read_bytes())
    network = Network(name)
    if network.fingerprint != str(arrays["network"]):
        raise HovwError(f"{name} is not dinov2-small, for which the whitening was learned")
    return network, Projection(arrays["mean"], arrays["matrix"])


def prepared(record: Record) -> Prepared:
    """The work before the network, which any process can do. Vectors already there are kept."""
    return record, None if DEEP_VECTOR in (record.get("vectors") or {}) else draw_views(record)


def embed(marks: Sequence[Prepared], network: str) -> list[Record]:
    """The records with unit vectors, one a view. Their last digit may vary with the batch."""
    views = [views for _, views in marks if views is not None]
    if not views:
        return [record for record, _ in marks]
    model, whitening = _whitened_network(network)
    rows = unit(whitening(model.features(np.concatenate(views)))).astype(np.float64).round(4)
    vectors = iter(np.split(rows, np.cumsum([len(mark) for mark in views[:-1]])))
    return [
        record
        if views is None
        else record | {"vectors": (record.get("vectors") or {}) | {DEEP_VECTOR: next(vectors)}}
        for record, views in marks
    ]


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _MARKS_A_BATCH)):
        yield batch
