"""The optional neural channel: DINOv2 on a mark's whole and its main parts."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...errors import HovwError
from ...params import DEEP_VECTOR
from ...presets import Preset
from ...records.schema import Record
from ..protocol import Floats, Setup, unit_rows
from ..vectors import PREFIX, OwnVectors, pack

if TYPE_CHECKING:
    from ...shapes.parts import Part
    from ..shape.model import Projection

KIND = "deep"
SIDE = 112  # 8 by 8 patches: a quarter of the usual cost, and enough for flat shapes

_MAX_VIEWS = 3
_MIN_SALIENCE = 0.7
_MARGIN = 0.08
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Views = NDArray[np.uint8]


class Dinov2(OwnVectors):
    """A record's `vectors.deep`, which is made from its shapes where it is missing."""

    name = PREFIX + DEEP_VECTOR
    aspects = (DEEP_VECTOR,)
    least_batch = 16

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.network: str = setup.settings["deep"]

    @classmethod
    def belongs(cls, preset: Preset, settings: Mapping[str, Any]) -> bool:
        return "deep" in settings

    def describe(self, records: Sequence[Record]) -> list[bytes | None]:
        """A unit vector for each view. Its last digit may vary with the batch."""
        found = super().describe(records)
        views = {
            number: draw_views(record)
            for number, record in enumerate(records)
            if found[number] is None and "stage" in record
        }
        if views:
            model, whitening = _whitened_network(self.network)
            rows = unit_rows(whitening(model.features(np.concatenate([*views.values()]))))
            ends = np.cumsum([*map(len, views.values())])
            for number, own in zip(views, np.split(rows.astype(np.float64), ends), strict=False):
                found[number] = pack(own.round(4))
        return found


def require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise HovwError(
            'the deep channel needs torch and transformers: pip install ".[deep]" in a clone'
        )


def draw_views(record: Record) -> Views:
    """(n, SIDE, SIDE) pictures, black on white. Drawn from the shapes, so no image is needed
    and colour makes no difference."""
    from ...shapes.parts import read_parts

    whole, *others = read_parts(record)
    main = [part for part in others if part.salience >= _MIN_SALIENCE]
    return np.stack([_draw(part) for part in [whole, *main][:_MAX_VIEWS]])


def _draw(part: "Part") -> Views:
    import cv2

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
def _whitened_network(name: str) -> tuple[Network, "Projection"]:
    from ...runtime.modelfile import load_arrays
    from ..shape.model import Projection

    arrays = load_arrays(KIND, Path(__file__).with_name("deep.model").read_bytes())
    network = Network(name)
    if network.fingerprint != str(arrays["network"]):
        raise HovwError(f"{name} is not dinov2-small, for which the whitening was learned")
    return network, Projection(arrays["mean"], arrays["matrix"])
