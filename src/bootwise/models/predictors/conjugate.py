"""The Bayesian predictive distributions that have a closed form, for any weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from bootwise.arrays import Array, Floats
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


def is_conjugate(estimate: Estimate) -> bool:
    family = estimate.family
    if isinstance(family, Gaussian):
        return True
    if estimate.p > 1 or np.ptp(estimate.data.x) or estimate.likelihood.penalty is not None:
        return False
    return isinstance(family, Poisson | Multinomial) or (
        isinstance(family, Gamma) and family.shape is not None
    )


def conjugate(estimate: Estimate, batch: Batch, theta: Floats) -> Ensemble:
    """For a Gaussian, a member for each lane, from its fit `theta`. Others take a single lane."""
    family, x = estimate.family, estimate.likelihood.design.x[0, 0]
    if isinstance(family, Gaussian):
        return replace(_linear(estimate, family, batch, theta), drawn=_drawn_line)
    y, w = estimate.y[:, 0], batch.weights[:, 0].astype(np.float64)
    exposure = np.ones(len(y)) if estimate.data.offset is None else np.exp(estimate.data.offset)
    law: Law = family
    if isinstance(family, Multinomial):
        counts = np.bincount(y.astype(np.int64), w, len(family.classes)) + 0.5
        member, linear = np.log(counts[1:] / counts[0]) / x, partial(_log_odds, counts)
    elif isinstance(family, Gamma) and (shape := family.shape) is not None:
        total, seen = float((y / exposure.ravel()) @ w), shape * w.sum()
        law, member = BetaPrime(shape), np.array([np.log(total) / x, seen])
        linear = partial(_log_gamma, seen, np.log(total * shape), -1)
    else:
        events, time = float(y @ w) + 0.5, float(exposure.ravel() @ w)
        law, member = NegativeBinomial(), np.array([np.log(events / time) / x, -np.log(events)])
        linear = partial(_log_gamma, events, -np.log(time), 1)
    # Partials, unlike closures, let a predictor be pickled.
    return replace(Ensemble.of(law, member[:, None]), drawn=partial(_drawn, family, linear, x))


def _log_odds(counts: Array, rng: np.random.Generator, size: int) -> Floats:
    shares = rng.gamma(counts[:, None], size=(len(counts), size))
    return np.log(shares[1:] / shares[0])


def _log_gamma(shape: float, shift: float, sign: int, rng: np.random.Generator, size: int) -> Any:
    return shift + sign * np.log(rng.gamma(shape, size=(1, size)))


def _drawn(
    family: Law,
    linear: Callable[..., Floats],
    x: float,
    members: Ensemble,
    rng: np.random.Generator,
) -> Ensemble:
    return Ensemble.of(family, linear(rng, len(members)) / x)


def _drawn_line(members: Ensemble, rng: np.random.Generator) -> Ensemble:
    assert members.covariance is not None
    p, law = len(members.covariance), members.law
    if isinstance(law, WidenedGaussian):
        sigma = np.full(len(members), law.sigma)
    else:
        variance, df = members.theta[p:]
        sigma = np.sqrt(variance * df / rng.chisquare(df))
    roots = np.linalg.cholesky(members.covariance.T)
    errors = np.einsum("bij,bj->ib", roots, rng.standard_normal((len(members), p)))
    return Ensemble.of(Gaussian(), np.vstack([members.theta[:p] + sigma * errors, np.log(sigma)]))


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
