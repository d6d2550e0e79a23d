"""The codebook of visual words: k-means over standardised shape features."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import BadRecordError, HovwError
from ..params import CODEBOOK_WORDS
from ..runtime.modelfile import Arrays, hash_arrays, load_arrays, save_arrays

KIND = "codebook"
_CONSTANT = 1e-5  # a feature that varies less than this varies by rounding alone


@dataclass(frozen=True, eq=False)
class Codebook:
    """Visual words, as points among the standardised features."""

    mean: NDArray[np.float64]  # (d,)
    scale: NDArray[np.float64]  # (d,) 1 / standard deviation, or 0 for a constant feature
    centres: NDArray[np.float64]  # (k, d)
    spacing: float  # the mean distance between two words, of equation 9

    @cached_property
    def hash(self) -> str:
        return hash_arrays(self.to_arrays())

    def standardise(self, features: NDArray[np.float64]) -> NDArray[np.float64]:
        if features.shape[1] != len(self.mean):
            raise BadRecordError(
                f"the shapes have {features.shape[1]} features but the codebook has "
                f"{len(self.mean)}; fit one on these records with hovw-words --fit"
            )
        return (features - self.mean) * self.scale

    def assign(self, features: NDArray[np.float64]) -> NDArray[np.intp]:
        """(n,) the nearest word to each row of raw features."""
        transposed, half_squares = self._for_assigning
        words: NDArray[np.intp] = (self.standardise(features) @ transposed - half_squares).argmax(1)
        return words

    @cached_property
    def _for_assigning(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return np.ascontiguousarray(self.centres.T), (self.centres**2).sum(axis=1) / 2

    def to_arrays(self) -> Arrays:
        return {
            "mean": self.mean,
            "scale": self.scale,
            "centres": self.centres,
            "spacing": np.array(self.spacing),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Codebook":
        try:
            mean, scale, centres, spacing = (
                np.asarray(arrays[name], np.float64)
                for name in ("mean", "scale", "centres", "spacing")
            )
            if not (
                centres.ndim == 2
                and centres.size
                and mean.shape == scale.shape == centres.shape[1:]
                and spacing.shape == ()
                and spacing > 0
                and np.isfinite(mean.sum() + scale.sum() + centres.sum() + spacing)
            ):
                raise ValueError("inconsistent arrays")
        except (KeyError, TypeError, ValueError) as error:
            raise HovwError("the codebook is damaged; fit it again") from error
        return cls(mean, scale, centres, float(spacing))

    def to_bytes(self) -> bytes:
        return save_arrays(KIND, self.to_arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Codebook":
        return cls.from_arrays(load_arrays(KIND, data))


def check_codebook(found: object, expected: object) -> None:
    """Words from two codebooks cannot be compared."""
    if found != expected:
        raise BadRecordError(
            f"the words come from codebook {found}, not {expected}; "
            "run hovw-words with the same --model for all"
        )


def fit_codebook(features: NDArray[np.float64], k: int = CODEBOOK_WORDS) -> Codebook:
    """Learn at most `k` words from (n, d) features. The order of the rows does not matter.

    With no more than `k` distinct shapes, each becomes a word.
    """
    if not len(features):
        raise HovwError("there are no shapes to learn a codebook from")
    distinct, counts = np.unique(features, axis=0, return_counts=True)
    mean = np.average(distinct, axis=0, weights=counts)
    deviation = np.sqrt(np.average((distinct - mean) ** 2, axis=0, weights=counts))
    scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > _CONSTANT)
    centres = (distinct - mean) * scale
    if len(centres) > k:
        centres = _k_means(centres, counts, k)
    # Records carry their words' centres, so these are rounded once, here.
    centres = np.unique(centres.round(5) + 0.0, axis=0)
    return Codebook(mean, scale, centres, _mean_distance(centres))


def _k_means(points: NDArray[np.float64], counts: NDArray[np.intp], k: int) -> NDArray[np.float64]:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # the centres' last bits depend on the number of threads
        fitted = KMeans(k, n_init=1, random_state=0).fit(points, sample_weight=counts)
    return np.asarray(fitted.cluster_centers_, np.float64)


def _mean_distance(centres: NDArray[np.float64]) -> float:
    if len(centres) < 2:
        return 1.0  # equation 9 is undefined; any positive cost ranks trees alike
    total = sum(
        float(np.linalg.norm(centres[:word] - centres[word], axis=1).sum())
        for word in range(1, len(centres))
    )
    return round(2 * total / (len(centres) * (len(centres) - 1)), 9)
