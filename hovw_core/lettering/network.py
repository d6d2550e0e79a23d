"""The reader's network: convolutions along a strip, trained by benchmarks/reader."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel
from ..runtime.modelfile import load_arrays
from .alphabet import CLASSES

Floats = NDArray[np.float32]

KIND = "reader"
MODEL = Path(__file__).with_name("reader.model")


class Convolution(NamedTuple):
    """Pairs are down the strip, then along it."""

    outputs: int
    size: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 1)
    residual: bool = False


LAYERS = (
    Convolution(16, (4, 4), (2, 2), (1, 1)),
    Convolution(48, (4, 4), (2, 2), (1, 1)),
    Convolution(80, (3, 3), (2, 1), (1, 1)),
    Convolution(144, (3, 1), padding=(0, 0)),
    Convolution(144, (1, 3), residual=True),
    Convolution(144, (1, 3), residual=True),
    Convolution(144, (1, 3), residual=True),
    Convolution(len(CLASSES), (1, 1), padding=(0, 0)),
)


@cache
def weights() -> list[tuple[Floats, Floats]]:
    arrays = load_arrays(KIND, MODEL.read_bytes())
    return [
        (arrays[f"weights{number}"].astype(np.float32), arrays[f"bias{number}"])
        for number in range(len(LAYERS))
    ]


def probabilities(strip: NDArray[np.uint8]) -> Floats:
    """(width / FRAME, classes) for a (STRIP_HEIGHT, width) strip with ink at 255."""
    x = np.multiply(strip.T, np.float32(1 / 255), order="C")[:, :, None]
    for layer, (matrix, bias) in zip(LAYERS, weights(), strict=True):
        height, width = (
            (length + 2 * padding - size) // stride + 1
            for length, size, stride, padding in zip(x.shape[1::-1], *layer[1:4], strict=True)
        )
        windows = np.empty((width, height, len(matrix)), np.float32)
        _unfold(x, *layer.size, *layer.stride, *layer.padding, windows)
        y = windows.reshape(-1, len(matrix)) @ matrix
        if layer.residual:
            y += x[:, 0]
        if layer is not LAYERS[-1]:
            _rectify(y, bias)
            x = y.reshape(width, height, -1)
    y += bias
    odds: Floats = np.exp(y - y.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@kernel
def _unfold(
    x: Floats, rows: int, columns: int, down: int, along: int, top: int, left: int, windows: Floats
) -> None:
    """Copy each window of `x` (width, height, channels) into a row, with zeros past the edges."""
    width, height, channels = x.shape
    source, target = x.reshape(-1), windows.reshape(-1)
    run, at = rows * channels, 0
    for u in range(windows.shape[0]):
        for v in range(windows.shape[1]):
            row = v * down - top
            first, last = max(0, -row) * channels, min(rows, height - row) * channels
            for column in range(u * along - left, u * along - left + columns):
                end = last if 0 <= column < width else first
                begin = (column * height + row) * channels
                # Unsigned positions spare the test for negative ones, which stops vectorising.
                for step in range(first):
                    target[np.uint64(at + step)] = 0
                for step in range(first, end):
                    target[np.uint64(at + step)] = source[np.uint64(begin + step)]
                for step in range(end, run):
                    target[np.uint64(at + step)] = 0
                at += run


@kernel
def _rectify(y: Floats, bias: Floats) -> None:
    for row in range(len(y)):
        for channel in range(len(bias)):
            y[row, channel] = max(y[row, channel] + bias[channel], np.float32(0))
