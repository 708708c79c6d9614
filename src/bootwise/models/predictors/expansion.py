"""Theorem 1 as a valid density: the bootstrap's answer to order 1 / N, with no refits.

The theorem's own formula can be negative. Averaging the density over a normal with the bootstrap's
mean and covariance agrees with it to that order, and is a density by construction.
"""

import numpy as np

from bootwise.arrays import Floats
from bootwise.models.estimate import Estimate
from bootwise.models.families.counts import NegativeBinomial
from bootwise.models.information import Information
from bootwise.models.predictors.ensemble import Ensemble, Recipe
from bootwise.schemes.streams import Stream


def expansion(estimate: Estimate, n_draws: int, stream: Stream) -> Recipe:
    information, family = Information(estimate), estimate.family
    root, bias = information.sandwich_root, information.bias
    in_alpha = isinstance(family, NegativeBinomial) and bool(family.extras)
    if in_alpha:
        # Near alpha = 0 the error of log alpha grows without bound, and its normal draws reach
        # alphas that put all mass on 0. In alpha itself the likelihood is regular.
        bias[-1] += information.sandwich[-1, -1] / 2
    # A bias far beyond the spread means that the series has broken down, as near separation.
    reach = np.linalg.norm(np.linalg.lstsq(root, bias)[0]) / np.sqrt(estimate.size)
    moves = bias[:, None] / max(reach, 1) + root @ _normal_draws(root.shape[1], n_draws, stream)
    if in_alpha:
        least = np.exp(family.bounds[0] - estimate.theta[-1])
        moves[-1] = np.log(np.maximum(1 + moves[-1], least))
    diagnostics = {"n_draws": moves.shape[1], "bias_capped": bool(reach > 1)}
    return Recipe([Ensemble.of(family, estimate.theta + moves)], diagnostics)


def _normal_draws(size: int, count: int, stream: Stream) -> Floats:
    """Antithetic, and with exactly unit covariance, so that the 1 / N term has no noise."""
    draws = stream.generator().standard_normal((size, max(count // 2, 2 * size)))
    whitened = np.linalg.solve(np.linalg.cholesky(draws @ draws.T / draws.shape[1]), draws)
    return np.hstack([whitened, -whitened])
