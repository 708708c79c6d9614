"""Logistic regression, for two classes or more. The first class is the baseline."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Array, Floats
from bootwise.models.families.base import Coordinates, Family, Matrix


@dataclass(frozen=True)
class Multinomial(Family):
    """Labels. The log odds of each class against the first are linear."""

    classes: tuple[Hashable, ...] = field(default=(0, 1), repr=False)

    name = "multinomial"
    discrete = can_separate = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "n_linear", len(self.classes) - 1)
        object.__setattr__(self, "support", (0.0, float(self.n_linear)))

    def adapted(self, y: Floats, classes: tuple[Hashable, ...] | None) -> Family:
        return replace(self, classes=classes or self.classes)

    def _log_total(self, z: Coordinates) -> Floats:
        peak = reduce(np.maximum, z, 0.0)
        return peak + np.log(sum((np.exp(each - peak) for each in z), np.exp(-peak)))

    def _shares(self, z: Coordinates) -> list[Floats]:
        """The probability of each class but the first."""
        total = self._log_total(z)
        return [np.exp(each - total) for each in z]

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        return sum((y == k) * each for k, each in enumerate(z, 1)) - self._log_total(z)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Array:
        at_least = np.cumsum(self._shares(z)[::-1], axis=0)
        return (rng.random(z[0].shape) < at_least).sum(axis=0)

    def link(self, mean: Floats) -> Floats:
        return special.logit(mean)

    def guess_linear(self, y: Floats) -> Floats:
        counts = np.bincount(y[:, 0].astype(int), minlength=len(self.classes)) + 0.5
        return np.broadcast_to(np.log(counts[1:] / counts[0]), (len(y), self.n_linear))

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        return [(y == k).astype(float) - share for k, share in enumerate(self._shares(z), 1)]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        return self.information(z)

    def information(self, z: Coordinates) -> Matrix:
        p = self._shares(z)
        return [[p[j] * ((j == k) - p[k]) for k in range(j + 1)] for j in range(len(p))]

    def information_slope(self, z: Coordinates, covariance: Matrix) -> list[Any]:
        p, each = self._shares(z), range(self.n_linear)
        pulls = [
            covariance[j][j] - 2 * sum(covariance[max(j, k)][min(j, k)] * p[k] for k in each)
            for j in each
        ]
        average = sum(p[j] * pulls[j] for j in each)
        return [p[j] * (pulls[j] - average) for j in each]


@dataclass(frozen=True)
class Binomial(Multinomial):
    """0 and 1, or two labels. The log odds of the second are linear."""

    name = "binomial"
    takes = "0 and 1, or two labels"
    mean_is_estimate = True

    def _shares(self, z: Coordinates) -> list[Floats]:
        return [1 / (1 + np.exp(-z[0]))]  # several times faster than SciPy's expit

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        return np.minimum((2 * y - 1) * z[0], 0) - np.log1p(np.exp(-np.abs(z[0])))

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.expit(-z[0])

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.expit(z[0])

    def mean(self, z: Coordinates) -> Floats:
        return special.expit(z[0])

    def variance(self, z: Coordinates) -> Floats:
        return special.expit(z[0]) * special.expit(-z[0])
