"""The Poisson and negative binomial families."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Array, Floats
from bootwise.models.families.base import Coordinates, Family, Matrix, check_positive

_LARGEST_RATE = 1e18  # that NumPy's Poisson sampler takes


class Count(Family):
    takes = "whole numbers of 0 or more"
    support = (0.0, np.inf)
    discrete = log_link = can_separate = True

    def mean(self, z: Coordinates) -> Floats:
        return np.exp(z[0])

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def guess_linear(self, y: Floats) -> Floats:
        return np.log(y + 0.5)


@dataclass(frozen=True)
class Poisson(Count):
    """Counts whose log mean is linear, and whose variance is their mean."""

    name = "poisson"
    mean_is_estimate = True

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        return y * z[0] - np.exp(z[0]) - special.gammaln(y + 1)

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.gammaincc(y + 1, np.exp(z[0]))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.gammainc(y + 1, np.exp(z[0]))

    def variance(self, z: Coordinates) -> Floats:
        return np.exp(z[0])

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Array:
        return rng.poisson(np.minimum(np.exp(z[0]), _LARGEST_RATE), z[0].shape)

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        return [y - np.exp(z[0])]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        return self.information(z)

    def information(self, z: Coordinates) -> Matrix:
        return [[np.exp(z[0])]]

    def information_slope(self, z: Coordinates, covariance: Matrix) -> list[Any]:
        return [np.exp(z[0]) * covariance[0][0]]


@dataclass(frozen=True)
class NegativeBinomial(Count):
    """Counts with log mean linear and variance mean + alpha mean². `alpha` may be given."""

    alpha: float | None = None

    name = "negative_binomial"
    bounds = (-12.0, 8.0)  # counts no more spread than Poisson ones have their best alpha at 0
    extra_precision = 0.25

    def __post_init__(self) -> None:
        check_positive("alpha", self.alpha)
        object.__setattr__(self, "extras", () if self.alpha else ("log_alpha",))

    def _size(self, z: Coordinates) -> Any:
        return 1 / self.alpha if self.alpha else np.exp(-z[1])

    def _odds(self, z: Coordinates) -> Floats:
        return np.exp(z[0]) / self._size(z)

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        size = self._size(z)
        ways = _rise(special.gammaln, y, size) - special.gammaln(y + 1)
        return ways + y * (z[0] - np.log(size)) - (y + size) * np.log1p(self._odds(z))

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.betainc(self._size(z), y + 1, 1 / (1 + self._odds(z)))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.betainc(y + 1, self._size(z), 1 / (1 + 1 / self._odds(z)))

    def variance(self, z: Coordinates) -> Floats:
        return np.exp(z[0]) * (1 + self._odds(z))

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Array:
        return rng.poisson(np.minimum(rng.gamma(self._size(z), self._odds(z)), _LARGEST_RATE))

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        size, mean = self._size(z), np.exp(z[0])
        spread = 1 + mean / size
        slope = (y - mean) / spread
        if self.alpha:
            return [slope]
        return [slope, slope + size * (np.log1p(mean / size) - _rise(special.digamma, y, size))]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        size, odds = self._size(z), self._odds(z)
        share = odds / (1 + odds)
        own = (y + size) * share / (1 + odds)
        if self.alpha:
            return [[own]]
        slope, outer = self.score(y, z)
        trigammas = _rise(partial(special.zeta, 2), y, size)
        cross = slope * share
        return [[own], [cross, cross + outer - slope - size * (share + size * trigammas)]]

    def information(self, z: Coordinates) -> Matrix:
        return [[np.exp(z[0]) / (1 + self._odds(z))]]

    def guess_extras(self, y: Floats, eta: Floats) -> list[float]:
        return [-1.0] * len(self.extras)


def _rise(function: Callable[[Any], Any], y: Floats, size: Any) -> Floats:
    """function(y + size) - function(size). Counts repeat, so each is looked up in a table."""
    if np.ndim(size) != 2 or len(size) > 1:
        return function(y + size) - function(size)
    counts, position = np.unique(y, return_inverse=True)
    if len(counts) >= len(y):
        return function(y + size) - function(size)
    table = function(counts[:, None] + size) - function(size)
    if y.shape[1] == 1:
        return table[position.ravel()]
    return np.take_along_axis(table, position.reshape(y.shape), axis=0)
