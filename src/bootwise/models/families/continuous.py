"""The normal and gamma families."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Floats
from bootwise.models.families.base import Coordinates, Matrix, Scaled, check_positive


@dataclass(frozen=True)
class Gaussian(Scaled):
    """A normal response whose mean is linear. `sigma` is estimated unless it is given."""

    sigma: float | None = None

    name = "gaussian"
    quadratic = True

    def __post_init__(self) -> None:
        check_positive("sigma", self.sigma)
        object.__setattr__(self, "extras", () if self.sigma else ("log_sigma",))

    def _sigma(self, z: Coordinates) -> Any:
        return self.sigma or np.exp(z[-1])

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        sigma, out = self._sigma(z), y - z[0]
        out *= out
        out *= -0.5 / sigma**2
        out -= np.log(np.sqrt(2 * np.pi) * sigma)
        return out

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.ndtr((y - z[0]) / self._sigma(z))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.ndtr((z[0] - y) / self._sigma(z))

    def mean(self, z: Coordinates) -> Floats:
        return z[0]

    def variance(self, z: Coordinates) -> Floats:
        return np.broadcast_to(self._sigma(z) ** 2, z[0].shape)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Floats:
        return rng.normal(z[0], self._sigma(z))

    def link(self, mean: Floats) -> Floats:
        return mean

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        slope = (y - z[0]) * self._sigma(z) ** -2.0
        return [slope] if self.sigma else [slope, slope * (y - z[0]) - 1]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        precision = np.broadcast_to(self._sigma(z) ** -2.0, (len(y), np.size(self._sigma(z))))
        if self.sigma:
            return [[precision]]
        cross = 2 * (y - z[0]) * precision
        return [[precision], [cross, cross * (y - z[0])]]

    def unit(self, y: Floats) -> float:
        return self.sigma or float(y.std()) or 1.0

    def precision(self, extras: Sequence[float]) -> float:
        return float(self._sigma(extras) ** -2.0)

    def holding(self, extra: float) -> "Gaussian":
        return Gaussian(float(np.exp(extra)))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        return np.square(y - eta)

    def least_deviance(self, y: Floats) -> float:
        return 1e-27 * (float(np.square(y).mean()) or 1.0)

    def best_extra(self, mean_deviance: Floats) -> Floats:
        return np.log(mean_deviance) / 2


@dataclass(frozen=True)
class Gamma(Scaled):
    """A positive response whose log mean is linear. `shape` is estimated unless it is given."""

    shape: float | None = None

    name = "gamma"
    takes = "positive numbers"
    support = (0.0, np.inf)
    log_link = True

    def __post_init__(self) -> None:
        check_positive("shape", self.shape)
        object.__setattr__(self, "extras", () if self.shape else ("log_shape",))

    def _shape(self, z: Coordinates) -> Any:
        return self.shape or np.exp(z[-1])

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        shape, log_y = self._shape(z), np.log(y)
        ratio = log_y - z[0]
        constant = shape * np.log(shape) - special.gammaln(shape)
        return shape * (ratio - np.exp(ratio)) + constant - log_y

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.gammainc(self._shape(z), self._shape(z) * y * np.exp(-z[0]))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.gammaincc(self._shape(z), self._shape(z) * y * np.exp(-z[0]))

    def mean(self, z: Coordinates) -> Floats:
        return np.exp(z[0])

    def variance(self, z: Coordinates) -> Floats:
        return np.exp(2 * z[0]) / self._shape(z)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Floats:
        drawn = rng.gamma(self._shape(z), np.exp(z[0]) / self._shape(z))
        return np.maximum(drawn, np.finfo(float).tiny)  # a tiny shape can underflow to 0

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def score(self, y: Floats, z: Coordinates) -> list[Any]:
        shape = self._shape(z)
        slope = np.log(y * shape) - z[0]
        np.subtract(np.exp(slope, out=slope), shape, out=slope)
        if self.shape:
            return [slope]
        gap = np.log(shape) - special.digamma(shape)
        return [slope, shape * (gap - self.deviance(y, z[0]) / 2)]

    def curvature(self, y: Floats, z: Coordinates) -> Matrix:
        shape = self._shape(z)
        own = np.exp(np.log(y * shape) - z[0])
        if self.shape:
            return [[own]]
        expected = shape * (shape * special.polygamma(1, shape) - 1)
        return [[own], [shape - own, expected - self.score(y, z)[1]]]

    def precision(self, extras: Sequence[float]) -> float:
        return float(self._shape(extras))

    def holding(self, extra: float) -> "Gamma":
        return Gamma(float(np.exp(extra)))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        ratio = np.log(y) - eta
        half = np.exp(ratio)
        half -= ratio
        half -= 1
        return np.add(half, half, out=half)

    def least_deviance(self, y: Floats) -> float:
        return 1e-12

    def best_extra(self, mean_deviance: Floats) -> Floats:
        """Solve log(shape) - digamma(shape) = s. The left side is nearly linear in 1 / shape."""
        s = mean_deviance / 2
        shape = (3 - s + np.sqrt((s - 3) ** 2 + 24 * s)) / (12 * s)
        for _ in range(3):
            miss = np.log(shape) - special.digamma(shape) - s
            better = 1 / (1 / shape + miss / (shape - shape**2 * special.zeta(2, shape)))
            shape = np.where(shape < 1e5, better, shape)  # beyond, the first guess is the closer
        return np.log(shape)
