"""Mean shift with the RBF kernel, for points known only by their distances.

Trees have no mean, so a step goes to the kernel-weighted medoid instead (Sheikh, Khan and
Kanade, "Mode-seeking by medoidshifts", 2007). Nothing here assumes the triangle inequality.
"""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Floats = NDArray[np.float64]


def find_modes(distances: Floats, bandwidth: float) -> NDArray[np.intp]:
    """The points at which the shifts end, those that draw the most points first."""
    squares = distances**2
    with np.errstate(over="ignore"):
        weights = np.exp(-0.5 * (distances / bandwidth) ** 2)
    weights[weights < 1e-30] = 0  # subnormal numbers are slow to multiply
    with threadpool_limits(1):  # the last bits of a product depend on the number of threads
        step = (weights @ squares).argmin(axis=1)
    step = (distances == 0).argmax(axis=1)[step]  # equal trees are one point
    # Each round doubles the steps taken. Should rounding close a loop, its lowest point wins.
    lowest = np.arange(len(step))
    for _ in range(len(step).bit_length()):
        lowest, step = np.minimum(lowest, lowest[step]), step[step]
    modes, drawn = np.unique(lowest[step], return_counts=True)
    return modes[np.argsort(-drawn, kind="stable")]


def estimate_bandwidth(distances: Floats) -> float:
    """A width at which about sqrt(n) neighbours pull on a typical point.

    It is at least a tenth of the typical distance, so that near copies stay together.
    """
    apart = np.where(distances > 0, distances, np.inf)
    rank = int(np.sqrt(len(apart))) - 1
    reach = np.partition(apart, rank, axis=1)[:, rank]
    reach = reach[np.isfinite(reach)]
    if not len(reach):
        return 1.0
    return max(float(np.median(reach)) / 2, float(np.median(distances[distances > 0])) / 10)
