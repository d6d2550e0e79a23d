"""Train the reader's network with the CTC loss, on one thread.

    python train.py stock.npz reader.model

A run that was stopped goes on from the checkpoint beside its output.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import cv2
import numpy as np
import torch
from samples import Sample, sample
from torch import Tensor, nn
from typesetting import Typesetter

from hovw_core.lettering.alphabet import FRAME, GAP, STRIP_HEIGHT
from hovw_core.lettering.network import KIND, LAYERS
from hovw_core.runtime.modelfile import save_arrays

BATCH = 48
MUON_RATE, ADAM_RATE, DECAY = 0.007, 0.003, 0.04
SETTLING = 0.45  # the last share of the steps, over which the rates fall to nothing
SAVING = 250  # steps between checkpoints


class Network(nn.Module):
    """`LAYERS`, each but the last with a batch normalisation that is folded in when saving."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions, self.norms, inputs = nn.ModuleList(), nn.ModuleList(), 1
        for layer in LAYERS:
            last = layer is LAYERS[-1]
            self.convolutions.append(
                nn.Conv2d(inputs, layer.outputs, layer.size, layer.stride, layer.padding, bias=last)
            )
            self.norms.append(nn.Identity() if last else nn.BatchNorm2d(layer.outputs))
            inputs = layer.outputs

    def forward(self, x: Tensor) -> Tensor:
        for layer, convolution, norm in zip(LAYERS, self.convolutions, self.norms, strict=True):
            y = norm(convolution(x))
            x = y if layer is LAYERS[-1] else (y + x if layer.residual else y).relu_()
        return x[:, :, 0].permute(2, 0, 1).log_softmax(2)

    def saved(self) -> bytes:
        arrays = {}
        self.eval()
        for number, (layer, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            if isinstance(norm, nn.BatchNorm2d):
                layer = nn.utils.fuse_conv_bn_eval(layer, norm)
            weights = layer.weight.detach().permute(3, 2, 1, 0).flatten(0, 2)
            arrays[f"weights{number}"] = weights.half().numpy()
            arrays[f"bias{number}"] = layer.bias.detach().numpy()
        self.train()
        return save_arrays(KIND, arrays)


class Batch(NamedTuple):
    strips: Tensor  # (rows, 1, height, width), two samples a row
    spans: Tensor  # each sample's row, first frame and end
    labels: list[list[int]]


def batches(setter: Typesetter) -> Iterator[Batch]:
    """A narrow strip goes beside a wide one, so that little is padding."""
    while True:
        drawn = sorted((sample(setter) for _ in range(10 * BATCH)), key=_width)
        half = len(drawn) // 2
        rows = [random.sample(pair, 2) for pair in zip(drawn[:half], drawn[::-1], strict=False)]
        rows.sort(key=lambda row: sum(map(_width, row)))
        for start in random.sample(range(0, half, BATCH // 2), 10):
            yield _batch(rows[start : start + BATCH // 2])


def _width(drawn: Sample) -> int:
    return int(drawn[0].shape[1])


def _batch(rows: list[list[Sample]]) -> Batch:
    width = -(-(max(sum(map(_width, row)) for row in rows) + GAP) // 8) * 8
    strips = np.zeros((len(rows), 1, STRIP_HEIGHT, width), np.float32)
    spans = []
    for number, (first, second) in enumerate(rows):
        split = _width(first)
        strips[number, 0, :, :split] = first[0]
        strips[number, 0, :, split + GAP :][:, : _width(second)] = second[0]
        middle = (split + GAP // 2) // FRAME
        spans += [(number, 0, middle), (number, middle, width // FRAME)]
    return Batch(
        torch.from_numpy(strips / 255).contiguous(memory_format=torch.channels_last),
        torch.tensor(spans),
        [labels for row in rows for _, labels in row],
    )


def loss_of(scores: Tensor, spans: Tensor, labels: list[list[int]]) -> Tensor:
    rows, starts, ends = spans.T
    frames = (starts + torch.arange(int((ends - starts).max()))[:, None]).clamp(max=len(scores) - 1)
    targets = torch.tensor([label for each in labels for label in each])
    lengths = torch.tensor([len(each) for each in labels])
    total = nn.functional.ctc_loss(
        scores[frames, rows], targets, ends - starts, lengths, reduction="sum", zero_infinity=True
    )
    return total / len(targets)


def orthogonal(gradient: Tensor) -> Tensor:
    """Muon's step (Jordan et al., 2024). PyTorch's own is in bfloat16, which is slow on a CPU."""
    x = gradient.flatten(1)
    x = x / (x.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.view(gradient.shape)


@click.command()
@click.argument("stock", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--steps", default=18_000, show_default=True)
def main(stock: Path, output: Path, steps: int) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    random.seed(0)
    network = Network().to(memory_format=torch.channels_last)
    momenta = {layer.weight: torch.zeros_like(layer.weight) for layer in network.convolutions[1:-1]}
    adam = torch.optim.Adam([each for each in network.parameters() if each not in momenta])
    checkpoint, done, losses = output.with_suffix(".checkpoint"), 0, []
    if checkpoint.exists():
        done, weights, moments, saved_momenta, seed = torch.load(checkpoint)
        network.load_state_dict(weights)
        adam.load_state_dict(moments)
        momenta = dict(zip(momenta, saved_momenta, strict=True))
        random.setstate(seed)
    for step, batch in zip(range(done, steps), batches(Typesetter(stock)), strict=False):
        pace = min((step + 1) / 50, 1, (1 - step / steps) / SETTLING)
        loss = loss_of(network(batch.strips), batch.spans, batch.labels)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        adam.step()
        with torch.no_grad():
            for weights, momentum in momenta.items():
                momentum.lerp_(weights.grad, 0.07)
                weights *= 1 - DECAY * MUON_RATE * pace
                weights -= MUON_RATE * pace * orthogonal(weights.grad.lerp(momentum, 0.93))
        losses.append(loss.item())
        if len(losses) == SAVING or step == steps - 1:
            click.echo(f"step {step + 1}: {np.mean(losses):.3f} nats a character")
            output.write_bytes(network.saved())
            state = network.state_dict(), adam.state_dict(), list(momenta.values())
            torch.save((step + 1, *state, random.getstate()), checkpoint)
            losses = []


if __name__ == "__main__":
    main()
