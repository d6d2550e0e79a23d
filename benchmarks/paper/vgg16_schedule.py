"""How VGG16 is trained, and on what pictures. Nothing here needs torch."""

from dataclasses import dataclass

import cv2
import numpy as np
from stage import Picture

BATCH = 32
MOMENTUM = 0.9
ZOOM = 0.1
SHIFT = 0.05  # of the side


@dataclass(frozen=True)
class Schedule:
    side: int
    head_epochs: int
    tuning_epochs: int
    head_rate: float
    tuning_rate: float
    # With views, the convolutions stay frozen and see each mark so many times in all, the first
    # time unaltered. Without, every layer is tuned and each epoch draws new pictures.
    views: int | None = None


SCHEDULES = {
    "paper": Schedule(224, head_epochs=50, tuning_epochs=20, head_rate=1e-4, tuning_rate=1e-4),
    "quick": Schedule(64, 50, tuning_epochs=2, head_rate=1e-3, tuning_rate=1e-4, views=5),
}


def augment(picture: Picture, random: np.random.Generator) -> Picture:
    """The picture turned by any angle, zoomed, shifted, and mirrored half of the time."""
    side = len(picture)
    middle = ((side - 1) / 2,) * 2
    move = cv2.getRotationMatrix2D(middle, random.uniform(0, 360), 1 + random.uniform(-ZOOM, ZOOM))
    move[:, 2] += side * random.uniform(-SHIFT, SHIFT, 2)
    return cv2.warpAffine(np.fliplr(picture) if random.integers(2) else picture, move, (side, side))
