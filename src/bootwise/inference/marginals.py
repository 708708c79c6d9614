"""The posterior of one number: from draws, or from a prior times a likelihood on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from bootwise.arrays import Floats, length
from bootwise.inference.evidence import Empirical
from bootwise.inference.likelihood import ImpliedLikelihood

_CELLS = 4000
_NEGLIGIBLE = 30  # in log density


@dataclass(frozen=True)
class Drawn:
    """Draws, of which those that are NaN have failed."""

    draws: Floats

    @cached_property
    def distribution(self) -> Empirical:
        return Empirical(self.draws)

    @property
    def n_failed(self) -> int:
        return len(self.draws) - self.distribution.size

    @cached_property
    def moments(self) -> tuple[float, float]:
        values = self.distribution.values
        if len(self.distribution.finite) < len(values):
            return float(values[0]) + float(values[-1]), np.inf
        mean = values[0] + (values - values[0]).mean()
        return float(mean), float(length(values - mean) / np.sqrt(len(values) - 1))

    def cdf(self, x: Floats) -> Floats:
        return self.distribution.values.searchsorted(x, "right") / self.distribution.size

    def icdf(self, p: Floats) -> Floats:
        return self.distribution.quantile(p)


class Prior:
    """A SciPy distribution of either generation, or a density that need not integrate to 1."""

    def __init__(self, given: Any) -> None:
        self._given = given
        self._icdf: Callable[[Floats], Floats] | None = getattr(
            given, "icdf", getattr(given, "ppf", None)
        )
        if not self._is_one_density():
            raise TypeError(
                "The prior must be one continuous SciPy distribution with its parameters, such as "
                f"scipy.stats.norm(0.5, 0.1), or a density function; not {type(given).__name__}."
            )

    def _is_one_density(self) -> bool:
        given = self._given
        if self._icdf is None:
            return hasattr(given, "logpdf") or callable(given)
        try:
            median = self._icdf(np.array(0.5))
        except TypeError:  # a family, without its parameters
            return False
        has_atom = hasattr(given, "pmf") and np.any(given.pmf(median) > 0)
        return hasattr(given, "logpdf") and np.ndim(median) == 0 and not has_atom

    def log_density(self, theta: Floats) -> Floats:
        with np.errstate(all="ignore"):
            if hasattr(self._given, "logpdf"):
                logs = np.asarray(self._given.logpdf(theta), dtype=np.float64)
            else:
                logs = np.log([np.asarray(self._given(each), float).item() for each in theta])
        if np.isnan(logs).any():
            raise ValueError(
                f"The prior's density is negative or not a number at {theta[np.isnan(logs)][0]:g}. "
                "Check its parameters, and make it 0 where it does not apply."
            )
        return logs

    def landmarks(self) -> Floats:
        """Points that keep a grid from stepping over a narrow or a distant prior."""
        if self._icdf is None:
            return np.empty(0)
        points = self._icdf(np.concatenate([[0, 1], ndtr(np.linspace(-7, 7, 1401))]))
        return points[np.isfinite(points)]


class Gridded:
    """Prior x likelihood, constant within each cell of a grid that closes in on their product."""

    n_failed = 0

    def __init__(self, prior: Prior, likelihood: ImpliedLikelihood, jobs: frozenset[int]) -> None:
        self.prior, self.likelihood, self.jobs = prior, likelihood, jobs
        near, far = np.linspace(-8, 8, _CELLS), np.geomspace(8, 1000, _CELLS // 8)
        edges = np.union1d(likelihood.at(np.concatenate([-far, near, far])), prior.landmarks())
        for _ in range(2):
            held = np.flatnonzero(self._log_masses(edges) > -_NEGLIGIBLE)
            edges = edges[max(held[0] - 1, 0) : held[-1] + 3]
            edges = np.union1d(edges, np.linspace(edges[0], edges[-1], _CELLS))
        masses = np.exp(self._log_masses(edges))
        self.edges, self.masses = edges, masses / masses.sum()
        self._cumulative = np.append(0, self.masses.cumsum())

    def _log_masses(self, edges: Floats) -> Floats:
        """Relative to the largest."""
        middles = edges[:-1] + np.diff(edges) / 2
        logs = self.likelihood.log_likelihood(middles) + np.log(np.diff(edges))
        possible = logs > -np.inf
        # A cell one float wide has its middle on its edge, where the prior may be infinite.
        logs[possible] += np.nan_to_num(
            self.prior.log_density(middles[possible]), posinf=-np.inf, neginf=-np.inf
        )
        if logs.max() == -np.inf:
            raise ValueError(
                "The prior is 0 wherever the likelihood is not. If it is very narrow, give it as "
                "a SciPy distribution, whose quantiles show where to look."
            )
        return logs - logs.max()

    @cached_property
    def moments(self) -> tuple[float, float]:
        middles = self.edges[:-1] + np.diff(self.edges) / 2
        mean = float(self.masses @ middles)
        return mean, float(length(np.sqrt(self.masses) * (middles - mean)))

    @property
    def extrapolated(self) -> float:
        """The mass beyond the limits from which the likelihood was traced."""
        low, high = self.cdf(np.array(self.likelihood.known))
        return float(low + 1 - high)

    def cdf(self, x: Floats) -> Floats:
        return np.interp(x, self.edges, self._cumulative).clip(0, 1)

    def icdf(self, p: Floats) -> Floats:
        return np.interp(p, self._cumulative, self.edges)


Marginal = Drawn | Gridded


def shortest_interval(marginal: Marginal, level: float) -> Floats:
    lower = np.linspace(0, 1 - level, 1001)
    ends = np.array([marginal.icdf(lower), marginal.icdf(lower + level)])
    with np.errstate(invalid="ignore"):
        return ends[:, np.nan_to_num(ends[1] - ends[0], nan=np.inf).argmin()]
