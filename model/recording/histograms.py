"""Exact histograms of activations whose maximum is not known in advance."""

from dataclasses import dataclass

import numpy as np

_BINS = 64
_NO_RANGE = -200  # an exponent below that of any float32


@dataclass
class Histograms:
    """A feature's bins divide the range from 0 to a power of two. When the range doubles, pairs of bins merge."""

    counts: np.ndarray  # features × bins
    exponents: np.ndarray

    @classmethod
    def empty(cls, features: int) -> "Histograms":
        return cls(np.zeros((features, _BINS), np.int64), np.full(features, _NO_RANGE, np.int32))

    def add(self, features: np.ndarray, activations: np.ndarray) -> None:
        needed = self.exponents.copy()
        np.maximum.at(needed, features, np.frexp(activations)[1])
        (grown,) = (needed > self.exponents).nonzero()
        doublings = np.minimum(needed - self.exponents, _BINS.bit_length())[grown, None]
        old, self.counts[grown] = self.counts[grown], 0
        np.add.at(self.counts, (grown[:, None], np.arange(_BINS) >> doublings), old)
        self.exponents = needed
        np.add.at(self.counts, (features, (np.ldexp(activations, -needed[features]) * _BINS).astype(int)), 1)

    def of(self, feature: int) -> tuple[list[float], list[float]]:
        """The centres and the counts of a feature's bins, up to its maximum."""
        counts = np.trim_zeros(self.counts[feature], "b")
        centres = np.ldexp((np.arange(len(counts)) + 0.5) / _BINS, self.exponents[feature])
        return centres.tolist(), counts.astype(float).tolist()
