"""The ink is cut where two colours meet, and not by JPEG's noise."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from sketches import ink_of, saved

from hovw_core.imaging.layers import layers_of


def facets_of(left, right, quality):
    """Of a row of bars, each in two halves of these colours."""
    picture = Image.new("RGB", (400, 140), "white")
    draw = ImageDraw.Draw(picture)
    for x in range(21, 360, 75):
        draw.rectangle((x, 21, x + 22, 117), left)
        draw.rectangle((x + 23, 21, x + 45, 117), right)
    grain = np.random.default_rng(0).normal(0, 10, (140, 400, 3))
    scan = Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))
    layers = dict(layers_of(ink_of(saved(scan, "JPEG", quality=quality))))
    return layers["ink"], layers.get("facets", layers["ink"])


@pytest.mark.parametrize("quality", [70, 90])
def test_noise_leaves_one_ink_whole(quality):
    ink, facets = facets_of("#e0105a", "#e0105a", quality)
    assert facets.sum() > 0.97 * ink.sum()


@pytest.mark.parametrize("quality", [70, 90])
def test_two_inks_are_parted_in_spite_of_noise(quality):
    ink, facets = facets_of("#101060", "#f09000", quality)
    assert (cv2.connectedComponents(ink)[0], cv2.connectedComponents(facets)[0]) == (6, 11)
    assert facets.sum() > 0.85 * ink.sum()
