"""The Bayesian predictive distribution: exact where conjugate, else by importance sampling."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.messages import unknown
from bootwise.models.estimate import Estimate
from bootwise.models.fitter import Fitter
from bootwise.models.likelihood import Batch, Likelihood
from bootwise.models.predictors.conjugate import conjugate, is_conjugate
from bootwise.models.predictors.ensemble import Ensemble, Recipe, log_sum
from bootwise.schemes.streams import Stream

_TAIL_DF = 5  # of the proposal, or the number of parameters if that is more
_RELIABLE = 0.7  # the Pareto shape above which a weighted mean converges too slowly
_ROUNDS = 4
_LANES = 500


def bayes(estimate: Estimate, prior: Any, n_draws: int, stream: Stream) -> Recipe:
    if prior is None and is_conjugate(estimate):
        return Recipe([conjugate(estimate, estimate.whole, estimate.theta)], {"exact": True})
    posterior, generator = _Posterior(estimate, prior), stream.generator()
    with np.errstate(all="ignore"):
        proposal = posterior.laplace()
        theta, log_weights = proposal.weighted_draws(posterior, n_draws // 2, generator)
        for attempt in range(_ROUNDS):
            proposal = proposal.moved_to(theta, np.exp(log_weights))
            count = n_draws * (4 if attempt == _ROUNDS - 1 else 1)
            theta, log_weights = proposal.weighted_draws(posterior, count, generator)
            if (shape := pareto_shape(log_weights)) <= _RELIABLE:
                break
    kept = log_weights > -40  # the rest count for nothing, and their means may overflow
    members = Ensemble(estimate.family, theta[:, kept], log_weights[kept], estimate.family.n_linear)
    effective = float(1 / np.exp(2 * log_weights).sum())
    diagnostics = {
        "exact": False,
        "n_draws": count,
        "effective_draws": effective,
        "pareto_k": shape,
    }
    caution = (
        f"The posterior is hard to sample: Pareto k is {shape:.2f}, above {_RELIABLE}, and "
        f"{count:,} draws count as {effective:,.0f}. Raise n_draws, or add a ridge penalty."
    )
    return Recipe([members], diagnostics, (caution,) * (shape > _RELIABLE))


def pareto_shape(log_weights: Floats) -> float:
    """Of a generalized Pareto fit to the largest weights, by Zhang and Stephens' (2009) method."""
    count = int(min(len(log_weights) / 5, 3 * np.sqrt(len(log_weights))))
    tail = np.exp(np.sort(log_weights)[-count - 1 :] - log_weights.max())
    excess = tail[1:] - tail[0]
    quartile = excess[int(count / 4 + 0.5) - 1]
    if not quartile > 1e-100:
        return np.inf if excess[-1] > 1e-9 else 0.0
    size = 30 + int(np.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    profile = count * (np.log(-rates / shapes) - shapes - 1)
    rate = rates @ np.exp(profile - log_sum(profile))
    return float(np.log1p(-rate * excess).mean())


@dataclass(frozen=True)
class _Proposal:
    """A multivariate t."""

    centre: Floats
    scale: Floats

    def weighted_draws(
        self, posterior: Callable[[Floats], Floats], count: int, generator: np.random.Generator
    ) -> tuple[Floats, Floats]:
        size = len(self.scale)
        df, half = max(_TAIL_DF, size), (count + 1) // 2
        t = generator.standard_normal((size, half)) / np.sqrt(generator.chisquare(df, half) / df)
        t = np.hstack([t, -t])[:, :count]
        theta = self.centre + np.linalg.cholesky(self.scale) @ t
        log_weights = posterior(theta) + (df + size) / 2 * np.log1p(np.square(t).sum(axis=0) / df)
        if not np.isfinite(log_weights.max()):
            raise ValueError("The prior is 0 or infinite wherever the data fit. Give a wider one.")
        return theta, log_weights - log_sum(log_weights)

    def moved_to(self, theta: Floats, weights: Floats) -> "_Proposal":
        """Towards the weighted moments, as far as the effective number of draws warrants."""
        effective, mean = 1 / np.square(weights).sum(), (theta @ weights)[:, None]
        trust = effective / (effective + 4 * len(theta))
        scale = trust * ((theta - mean) * weights) @ (theta - mean).T + (1 - trust) * self.scale
        return _Proposal(self.centre + (mean - self.centre) * effective / (effective + 2), scale)


class _Posterior:
    """The log density, up to a constant. The default prior is Jeffreys' for the coefficients."""

    def __init__(self, estimate: Estimate, prior: Any) -> None:
        self._estimate, self._prior = estimate, _log_prior(prior, estimate)
        self._regular = _with_prior_on_extras(estimate.likelihood)

    def __call__(self, theta: Floats) -> Floats:
        estimate, parts = self._estimate, []
        for start in range(0, theta.shape[1], _LANES):
            own = theta[:, start : start + _LANES]
            batch = Batch.unweighted(estimate.y, own.shape[1])
            if self._prior is None:
                value = self._regular.value(own, batch) + self._regular.log_jeffreys(own, batch)
            else:
                named = dict(zip(estimate.names, estimate.to_parameters @ own, strict=True))
                value = estimate.likelihood.value(own, batch) + self._prior(named)
            parts.append(value)
        values = np.concatenate(parts)
        return np.where(np.isnan(values), -np.inf, values)

    def laplace(self) -> _Proposal:
        estimate, mode = self._estimate, self._estimate.theta
        if estimate.has_firth:
            mode = estimate.firth.start
        elif self._regular is not estimate.likelihood:
            mode = Fitter(self._regular, estimate.y, mode).fit(estimate.whole, precise=True).theta
        hessian = self._regular.hessian(mode, estimate.whole)[:, :, 0]
        root = np.linalg.inv(np.linalg.cholesky(hessian)).T
        if self._prior is None:
            return _Proposal(mode, root @ root.T)
        from scipy.optimize import minimize

        found = minimize(lambda u: -self(mode + root @ u[:, None])[0], np.zeros(len(mode)))
        if not np.isfinite(found.fun) or np.linalg.eigvalsh(found.hess_inv)[0] <= 0:
            return _Proposal(mode, root @ root.T)
        return _Proposal(mode + root @ found.x[:, None], root @ found.hess_inv @ root.T)


def _with_prior_on_extras(likelihood: Likelihood) -> Likelihood:
    family = likelihood.family
    if not (family.extras and family.extra_precision):
        return likelihood
    is_extra = np.arange(likelihood.size) >= likelihood.n_coefficients
    penalty: Floats = np.diag(np.where(is_extra, family.extra_precision, 0.0))
    own = likelihood.penalty
    return replace(likelihood, penalty=penalty if own is None else own + penalty)


def _log_prior(prior: Any, estimate: Estimate) -> Callable[[dict[str, Floats]], Any] | None:
    if hasattr(prior, "logpdf"):
        prior = dict.fromkeys(estimate.names[: estimate.likelihood.n_coefficients], prior)
    if prior is None or callable(prior):
        return prior
    if not (isinstance(prior, Mapping) and all(hasattr(own, "logpdf") for own in prior.values())):
        raise TypeError(
            "prior must be a SciPy distribution for every coefficient, a dict of them by "
            "parameter, or a function from a dict of parameters to the log density."
        )
    for name in prior.keys() - estimate.names:
        raise ValueError(unknown("parameter", name, estimate.names))
    return lambda named: sum(law.logpdf(named[name]) for name, law in prior.items())
