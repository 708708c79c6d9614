"""The Bayesian predictive distributions that have a closed form, for any weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Floats
from bootwise.models.estimate import Estimate
from bootwise.models.families.base import Coordinates, Law
from bootwise.models.families.categorical import Multinomial
from bootwise.models.families.continuous import Gamma, Gaussian
from bootwise.models.families.counts import NegativeBinomial, Poisson
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import inverse
from bootwise.models.predictors.ensemble import Ensemble


class Student(Law):
    """Coordinates: the centre, the noise variance, the degrees of freedom, and the leverage."""

    def _scale(self, z: Coordinates) -> Any:
        return np.sqrt(z[1] * (1 + z[3]))

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        df = z[2]
        width = (df * z[1]) * (1 + z[3])
        spread = (df + 1) * np.log1p(np.square(y - z[0]) / width) + np.log(width)
        return -special.betaln(df / 2, 0.5) - spread / 2

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.stdtr(z[2], (y - z[0]) / self._scale(z))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.stdtr(z[2], (z[0] - y) / self._scale(z))

    def mean(self, z: Coordinates) -> Floats:
        return z[0]

    def variance(self, z: Coordinates) -> Floats:
        return self._scale(z) ** 2 * z[2] / np.maximum(z[2] - 2, 0)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Floats:
        return z[0] + self._scale(z) * rng.standard_t(z[2], z[0].shape)


@dataclass(frozen=True)
class WidenedGaussian(Gaussian):
    """Coordinates: the centre and the leverage."""

    def _sigma(self, z: Coordinates) -> Any:
        return self.sigma * np.sqrt(1 + z[1])


@dataclass(frozen=True)
class BetaPrime(Law):
    """A gamma whose rate is gamma. Coordinates: the log scale, and the rate's shape."""

    shape: float
    support = (0.0, np.inf)

    def logpdf(self, y: Floats, z: Coordinates) -> Floats:
        ratio = np.log(y) - z[0]
        kernel = self.shape * ratio - (self.shape + z[1]) * np.logaddexp(0, ratio)
        return kernel - np.log(y) - special.betaln(self.shape, z[1])

    def cdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.betainc(self.shape, z[1], special.expit(np.log(y) - z[0]))

    def ccdf(self, y: Floats, z: Coordinates) -> Floats:
        return special.betainc(z[1], self.shape, special.expit(z[0] - np.log(y)))

    def mean(self, z: Coordinates) -> Floats:
        return np.exp(z[0]) * self.shape / np.maximum(z[1] - 1, 0)

    def variance(self, z: Coordinates) -> Floats:
        return self.mean(z) ** 2 * (1 + np.abs(z[1] - 1) / self.shape) / np.maximum(z[1] - 2, 0)

    def sample(self, z: Coordinates, rng: np.random.Generator) -> Floats:
        size = z[0].shape
        return np.exp(z[0]) * rng.gamma(self.shape, size=size) / rng.gamma(z[1], size=size)


def is_conjugate(estimate: Estimate) -> bool:
    family = estimate.family
    if isinstance(family, Gaussian):
        return True
    if estimate.p > 1 or np.ptp(estimate.data.x) or estimate.likelihood.penalty is not None:
        return False
    return isinstance(family, Poisson | Multinomial) or (
        isinstance(family, Gamma) and family.shape is not None
    )


def conjugate(estimate: Estimate, batch: Batch, theta: Floats | None = None) -> Ensemble:
    """One member for each lane of weights. A Gaussian needs `theta`, its fits to them."""
    family, x = estimate.family, estimate.likelihood.design.x[0, 0]
    if isinstance(family, Gaussian):
        assert theta is not None
        return _linear(estimate, family, batch, theta)
    y, w = estimate.y[:, 0], batch.weights
    exposure = np.ones(len(y)) if estimate.data.offset is None else np.exp(estimate.data.offset)
    if isinstance(family, Multinomial):
        counts = (y == np.arange(len(family.classes))[:, None]).astype(np.float64) @ w + 0.5
        return Ensemble.of(family, np.log(counts[1:] / counts[0]) / x)
    if isinstance(family, Gamma) and family.shape is not None:
        scale = np.log((y / exposure.ravel()) @ w)
        members = np.array([scale / x, family.shape * batch.total])
        return Ensemble.of(BetaPrime(family.shape), members)
    events = y @ w + 0.5
    rate = np.log(events / (exposure.ravel() @ w))
    return Ensemble.of(NegativeBinomial(), np.array([rate / x, -np.log(events)]))


def _linear(estimate: Estimate, family: Gaussian, batch: Batch, theta: Floats) -> Ensemble:
    """With a ridge, the degrees of freedom are the rows less the trace of the hat matrix."""
    held = estimate.fitter.inner
    precision, coefficients = held.family.precision([]), theta[: estimate.p]
    covariance = inverse(held.hessian(coefficients[:, :1], batch))[0]
    if family.sigma:
        return Ensemble.of(WidenedGaussian(family.sigma), theta, covariance * precision)
    squares, df = batch.total * np.exp(2 * theta[-1]), batch.total - estimate.p
    if held.penalty is not None:
        squares = squares + (coefficients * (held.penalty @ coefficients)).sum(axis=0) / precision
        df = df + np.einsum("ij,ijb->b", held.penalty, covariance)
    members = np.vstack([coefficients, squares / df, df])
    return Ensemble.of(Student(), members, covariance * precision)
