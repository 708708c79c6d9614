"""Weighted sets of laws, of which every predictive distribution is a mixture."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.models.families.base import Family, Law
from bootwise.models.likelihood import coordinates
from bootwise.models.linalg import quadratic_forms

_SAFE_LOG = 600.0  # floats begin to lose digits at exp(-708)


@dataclass(frozen=True)
class Ensemble:
    """One law at many values of its parameters, theta[:, member]."""

    law: Law
    theta: Floats
    log_weights: Floats
    n_linear: int = 1
    covariance: Floats | None = None  # of the coefficients; x' C x is then the last coordinate
    # Where each member is itself an average over a posterior: draws parameters from each.
    drawn: Callable[["Ensemble", np.random.Generator], "Ensemble"] | None = None

    @classmethod
    def of(cls, law: Law, theta: Floats, covariance: Floats | None = None) -> "Ensemble":
        """With equal weights."""
        count, n_linear = theta.shape[1], law.n_linear if isinstance(law, Family) else 1
        return cls(law, theta, np.full(count, -np.log(count)), n_linear, covariance)

    def __len__(self) -> int:
        return len(self.log_weights)

    def at(self, x: Floats, offset: Floats | None, rows: Array | slice) -> list[Floats]:
        z = coordinates(x, offset, rows, self.theta, self.n_linear)
        return z if self.covariance is None else [*z, quadratic_forms(x[rows], self.covariance)]

    @cached_property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    def logpdf(self, y: Floats, z: list[Floats]) -> Floats:
        """Of the weighted sum. Only where that leaves the range of floats is it redone in logs."""
        logs = self.law.logpdf(y, z)
        total: Floats = np.log(np.exp(logs) @ self.weights)
        if (far := ~(np.abs(total) < _SAFE_LOG)).any():
            total[far] = log_sum(logs[far] + self.log_weights)
        return total

    def members(self, chosen: Array) -> "Ensemble":
        """Some of an equally weighted ensemble."""
        covariance = None if self.covariance is None else self.covariance[:, :, chosen]
        return Ensemble.of(self.law, self.theta[:, chosen], covariance)

    def realized(self, chosen: Array, rng: np.random.Generator) -> "Ensemble":
        """Laws of independent rows, one for each chosen member."""
        own = self.members(chosen)
        return own if self.drawn is None else self.drawn(own, rng)

    def scaled(self, share: float) -> "Ensemble":
        return replace(self, log_weights=self.log_weights + np.log(share))


@dataclass(frozen=True)
class Recipe:
    """What a predictor mixes, and what was seen while making it."""

    ensembles: list[Ensemble]
    diagnostics: dict[str, Any]
    cautions: tuple[str, ...] = ()


def log_sum(values: Floats) -> Floats:
    """log(sum(exp(values))) along the last axis; several times faster than SciPy's."""
    peak = values.max(axis=-1, keepdims=True)
    peak[~np.isfinite(peak)] = 0
    shifted = values - peak
    with np.errstate(divide="ignore"):
        return np.log(np.exp(shifted, out=shifted).sum(axis=-1)) + peak[..., 0]
