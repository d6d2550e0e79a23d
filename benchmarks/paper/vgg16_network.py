"""VGG16 in plain torch layers, with ImageNet's weights, and its training loop."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from stage import Picture
from torch import Tensor, nn
from vgg16_schedule import BATCH, MOMENTUM

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WIDTH = 4096

_BLOCKS = (2, 2, 3, 3, 3)  # convolutions before each pooling
_GRID = 7  # cells a side that the first dense layer was trained on
_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


class Weights:
    """A model's name on the hub, or a folder that holds its model.safetensors."""

    def __init__(self, model: str) -> None:
        name = "model.safetensors"
        path = Path(model) / name if Path(model).is_dir() else hf_hub_download(model, name)
        self._file = safe_open(path, "pt")

    def convolutions(self) -> nn.Sequential:
        layers = nn.Sequential()
        for count in _BLOCKS:
            for _ in range(count):
                weight, bias = self._pair(f"features.{len(layers)}")
                layer = nn.Conv2d(weight.shape[1], len(weight), 3, padding=1, device="meta")
                layers.extend([_loaded(layer, weight, bias), nn.ReLU(inplace=True)])
            layers.append(nn.MaxPool2d(2))
        return layers.append(nn.Flatten()).to(DEVICE, memory_format=torch.channels_last)

    def dense_layers(self, side: int) -> nn.Sequential:
        """Both hidden layers, for pictures of `side` pixels."""
        first, bias = self._pair("pre_logits.fc1")
        # A smaller picture's grid would be stretched to 7 x 7. That is linear, so it folds into
        # the weights, which makes the layer much smaller.
        cells = side // 2 ** len(_BLOCKS)
        stretch = nn.functional.adaptive_avg_pool2d(
            torch.eye(cells**2).view(-1, cells, cells), _GRID
        )
        layers = nn.Sequential()
        for weight, offset in (
            (first.flatten(2) @ stretch.flatten(1).T, bias),
            self._pair("pre_logits.fc2"),
        ):
            layer = nn.Linear(weight[0].numel(), WIDTH, device="meta")
            layers.extend([_loaded(layer, weight.flatten(1), offset), nn.ReLU(inplace=True)])
        return layers.to(DEVICE)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._file.get_tensor(f"{name}.weight"), self._file.get_tensor(f"{name}.bias")


def _loaded(layer: nn.Module, weight: Tensor, bias: Tensor) -> nn.Module:
    layer.load_state_dict({"weight": weight, "bias": bias}, assign=True)
    return layer


def as_input(pictures: Iterable[Picture]) -> Tensor:
    grey = torch.from_numpy(np.stack(list(pictures)))[:, None]
    return ((grey - _MEAN) / _DEVIATION).to(DEVICE, memory_format=torch.channels_last)


@torch.no_grad()
def in_batches(function: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
    return torch.cat([function(batch) for batch in rows.split(BATCH)])


def train(
    layers: nn.Module,
    draw: Callable[[Tensor], Tensor],
    rows: Tensor,
    targets: Tensor,
    epochs: int,
    rate: float,
) -> float:
    """`draw(rows)` gives those marks' inputs. Returns the last epoch's mean loss."""
    optimiser = torch.optim.SGD(layers.parameters(), rate, MOMENTUM, fused=True)
    total = float("nan")
    for _ in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(rows)).split(BATCH):
            with torch.no_grad():
                inputs = draw(rows[batch])
            loss = nn.functional.cross_entropy(layers(inputs), targets[batch].to(DEVICE))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
    return total / len(rows)
