"""The default predictor: the stabilized bootstrap and Bayes, weighted by held-out rows."""

import numpy as np
from scipy import special

from bootwise.arrays import Floats
from bootwise.models.estimate import Estimate
from bootwise.models.families.continuous import Gaussian
from bootwise.models.likelihood import Batch
from bootwise.models.linalg import blocks
from bootwise.models.predictors.bagging import Source, stabilized
from bootwise.models.predictors.conjugate import conjugate
from bootwise.models.predictors.ensemble import Ensemble, Recipe, log_sum

_MOST_FOLDS = 256  # up to this many units, each is left out alone


def can_stack(estimate: Estimate) -> bool:
    """Whether resamples differ, and a fit is still possible with a row left out."""
    spare = estimate.n - (1 if estimate.ridge else estimate.p) - bool(estimate.family.extras)
    return spare >= 1 and estimate.n_units > estimate.stratum_of_unit.max() + 1


def stacked(source: Source, bayes: Recipe) -> Recipe:
    bagged, lanes = stabilized(source)
    (bootstrap,), (posterior,) = bagged.ensembles, bayes.ensembles
    with np.errstate(all="ignore"):
        if bayes.diagnostics["exact"]:
            left_out = _refitted_without_each(source)
        else:
            left_out = _reweighted_without_each(source.estimate, posterior)
        weight = stacking_weight(source.held_out(bootstrap, lanes) - left_out)
    diagnostics = {"bootstrap_weight": weight, **bagged.diagnostics, **bayes.diagnostics}
    ensembles = [bootstrap.scaled(weight), posterior.scaled(1 - weight)]
    return Recipe(ensembles, diagnostics, bayes.cautions)


def stacking_weight(log_ratios: Floats) -> float:
    """Maximize the sum of log(w o + (1 - w) b), plus log w (1 - w), given each log(o / b)."""
    from scipy.optimize import brentq

    known = log_ratios[~np.isnan(log_ratios)]

    def excess(weight: float) -> float:
        shares = special.expit(known + special.logit(weight))
        return float((shares.sum() + 1) / (len(known) + 2) - weight)

    edge = 0.5 / (len(known) + 2)
    return float(brentq(excess, edge, 1 - edge))


def _refitted_without_each(source: Source) -> Floats:
    estimate = source.estimate
    count = min(estimate.n_units, _MOST_FOLDS)
    fold = estimate.unit_of_row[:, None] % count

    def without(start: int, stop: int) -> Batch:
        return Batch((fold != np.arange(start, stop)).view(np.uint8), estimate.y)

    folds = Source(estimate, without, count, source.best_width, source.runner)
    if isinstance(estimate.family, Gaussian):  # whose stabilized members are its conjugate ones
        recipe, lanes = stabilized(folds)
        return folds.held_out(recipe.ensembles[0], lanes)
    parts = [conjugate(estimate, without(lane, lane + 1), estimate.theta) for lane in range(count)]
    members = Ensemble.of(parts[0].law, np.hstack([part.theta for part in parts]))
    return folds.held_out(members, np.arange(count))


def _reweighted_without_each(estimate: Estimate, posterior: Ensemble) -> Floats:
    """Divide each draw's weight by a unit's likelihood, and truncate the largest ratios."""
    cluster, x, offset = estimate.data.cluster, estimate.likelihood.design.x, estimate.data.offset

    def densities(rows: slice | np.ndarray) -> Floats:
        z = posterior.at(x, offset, rows)
        return posterior.law.logpdf(estimate.y[rows], z)

    def without(likelihood: Floats) -> Floats:
        ratios = posterior.log_weights - likelihood
        ratios = np.minimum(ratios, log_sum(ratios)[:, None] - np.log(len(posterior)) / 2)
        return ratios - log_sum(ratios)[:, None]

    result = np.empty(estimate.n)
    if cluster is None:
        for span in blocks(estimate.n, len(posterior)):
            own = densities(span)
            result[span] = log_sum(without(own) + own)
        return result
    for rows in np.split(np.argsort(cluster, kind="stable"), np.bincount(cluster).cumsum()[:-1]):
        parts = [rows[span] for span in blocks(len(rows), len(posterior))]
        ratios = without(np.sum([densities(part).sum(axis=0) for part in parts], axis=0)[None])
        for part in parts:
            result[part] = log_sum(ratios + densities(part))
    return result
