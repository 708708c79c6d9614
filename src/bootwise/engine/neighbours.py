"""A job's values near the data, for ABC."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Floats
from bootwise.engine.job import Job, stacked
from bootwise.schemes.models import Normal
from bootwise.schemes.nudges import Nudges
from bootwise.schemes.resamples import Weights

# Steps are this many standard deviations. Second differences then keep ten digits at any n,
# which the usual 0.001 / n does not.
STEP = 1e-3


@dataclass(frozen=True)
class Neighbourhood:
    """Values a step up and down each of K coordinates that vary independently, with sd 1."""

    up: Floats  # (outputs, K)
    down: Floats
    step: Floats | float
    multiplicity: Floats | float  # how many coordinates each one stands for
    third_cumulant: Callable[[Floats], float]  # of the coordinates' sum, weighted by the argument
    at: Callable[[Floats], Floats]  # (outputs, L) at points (K, L)


def _around_scores(
    at: Callable[[Floats], Floats], size: int, third_cumulant: Callable[[Floats], float]
) -> Neighbourhood:
    """In an exponential family, the coordinates are the standardised sufficient statistics."""
    steps = STEP * np.eye(size)
    return Neighbourhood(at(steps), at(-steps), STEP, 1.0, third_cumulant, at)


def neighbourhood(job: Job) -> Neighbourhood:
    if (model := job.model) is None:
        return _around_weights(job)
    if not isinstance(model, Normal):
        raise ValueError(
            "Under a parametric scheme ABC needs the 'normal' model. For another exponential "
            "family use bw.abc_exponential_family, or else method='bca'."
        )
    return _around_scores(
        lambda scores: job.evaluate(model.with_scores(scores)),
        model.n_parameters,
        model.third_cumulant,
    )


def _around_weights(job: Job) -> Neighbourhood:
    units, weights = job.units, job.observed.weights[:, 0].astype(np.float64)
    share = STEP / np.sqrt(units.draws.max())

    def nudged(step: float) -> Floats:
        closed: list[Any] = [term.nudged(step) for term in job.terms]
        if all(values is not None for values in closed):
            return stacked(closed)
        out = np.empty((len(job.estimate), len(units)))
        job.runner.run([job.evaluation(Nudges(units, step), out, noun="ABC evaluation")])
        return out

    def at(changes: Floats) -> Floats:
        return job.evaluate(Weights(weights[:, None] * (1 + changes), units.total))

    def third_cumulant(slopes: Floats) -> float:
        return float(weights @ (slopes * slopes * slopes))

    step = units.per_unit(share * units.draws)
    return Neighbourhood(nudged(share), nudged(-share), step, weights, third_cumulant, at)


def exponential_family(
    statistic: Callable[[Floats], float],
    sufficient: ArrayLike,
    covariance: ArrayLike,
    natural: ArrayLike,
    mean: Callable[[Floats], ArrayLike],
) -> Neighbourhood:
    y, eta = (np.ravel(each).astype(np.float64) for each in (sufficient, natural))
    sigma = np.atleast_2d(np.asarray(covariance, dtype=np.float64))
    if eta.shape != y.shape or sigma.shape != y.shape * 2 or not (np.diag(sigma) > 0).all():
        raise ValueError(
            f"With {len(y)} sufficient statistics, natural must have shape {y.shape} and "
            f"covariance shape {y.shape * 2}, with positive variances."
        )
    sd = np.sqrt(np.diag(sigma))
    spreads, axes = np.linalg.eigh(sigma / np.outer(sd, sd))
    free = spreads > 1e-10  # multinomial counts, for one, have a fixed total
    root = sd[:, None] * axes[:, free] * np.sqrt(spreads[free])
    inverse_root = axes[:, free] / np.sqrt(spreads[free]) / sd[:, None]

    def expected(change: Floats) -> Floats:
        return np.ravel(mean(eta + change)).astype(np.float64)

    if not (np.abs(expected(0 * eta) - y) <= 0.01 * sd).all():
        raise ValueError("mean(natural) must equal sufficient, as it does at the fitted model.")

    def at(points: Floats) -> Floats:
        values = np.array([np.ravel(statistic(y + root @ point)) for point in points.T], float)
        if values.shape[1] != 1:
            raise ValueError(f"statistic must return one number, not {values.shape[1]}.")
        return values.T

    def third_cumulant(slopes: Floats) -> float:
        """The second derivative of the mean map along the slopes."""
        g = inverse_root @ slopes
        bend = expected(STEP * g) - 2 * expected(0 * g) + expected(-STEP * g)
        return float(g @ bend) / STEP**2

    return _around_scores(at, int(free.sum()), third_cumulant)
