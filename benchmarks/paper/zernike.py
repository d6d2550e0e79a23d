"""Global Zernike moments: hovw-binarize --preset paper marks/ | python zernike.py"""

import numpy as np
from mahotas.features import zernike_moments
from numpy.typing import NDArray
from stage import Mask, in_disc, run_stage

ORDER = 8
SIDE = 64


def describe(mask: Mask) -> dict[str, NDArray[np.float64]]:
    """The 25 magnitudes of the whole mark, which ignore position, size, turning and mirroring."""
    middle = (SIDE - 1) / 2
    return {"zernike": zernike_moments(in_disc(mask, SIDE), SIDE / 2, ORDER, (middle, middle))}


if __name__ == "__main__":
    run_stage(describe)
