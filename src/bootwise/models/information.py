"""G, H and the bias of the estimate: the terms of Fushiki's (2005) expansions.

G is the mean square of the scores and H the mean curvature. They are equal if the model is right.
"""

from dataclasses import replace

import numpy as np

from bootwise.arrays import Flags, Floats, Ints
from bootwise.models.estimate import Estimate
from bootwise.models.families.counts import NegativeBinomial
from bootwise.models.likelihood import Batch

_STEP = 0.01  # in standard errors, for third derivatives
_VAGUEST = 10.0  # the standard error of log alpha at which alpha is as good as 0


def group_sums(values: Floats, codes: Ints) -> Floats:
    """Over the first axis, for codes that leave no number out."""
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(codes[order], prepend=-1)))


def unit_scores(estimate: Estimate, theta: Floats, y: Floats) -> Floats:
    """(units, size, lanes), summed in each cluster and centred in each stratum, as resampled."""
    likelihood, strata = estimate.likelihood, estimate.stratum_of_unit
    scores = likelihood.per_row(estimate.family.score(y, likelihood.at(theta)))
    if estimate.data.cluster is not None:
        scores = group_sums(scores, estimate.data.cluster)
    if estimate.data.strata is None:
        return scores - scores.mean(axis=0)
    return scores - (group_sums(scores, strata) / np.bincount(strata)[:, None, None])[strata]


def is_pinned(estimate: Estimate, theta: Floats, hessian: Floats) -> Flags:
    """The lanes whose alpha is at 0 or as near as makes no odds, where no expansion holds."""
    if not (isinstance(estimate.family, NegativeBinomial) and estimate.family.extras):
        return np.zeros(theta.shape[1], bool)
    return (theta[-1] <= estimate.family.bounds[0]) | (hessian[-1, -1] < _VAGUEST**-2)


def g_and_h(estimate: Estimate, theta: Floats, y: Floats) -> tuple[Floats, Floats, Flags]:
    """Each (lanes, size, size). Where alpha is pinned, both are 1 for it and 0 across."""
    with np.errstate(all="ignore"):
        scores = np.ascontiguousarray(unit_scores(estimate, theta, y).T)
        hessian = estimate.likelihood.hessian(theta, Batch.unweighted(y))
    pinned = is_pinned(estimate, theta, hessian)
    g, h = scores @ scores.swapaxes(1, 2) / estimate.n, hessian.T / estimate.n
    for matrix in (g, h):
        matrix[pinned, -1, :] = matrix[pinned, :, -1] = 0
        matrix[pinned, -1, -1] = 1
    return g, h, pinned


class Information:
    """At the fit to the data, in working coordinates."""

    def __init__(self, estimate: Estimate) -> None:
        estimate.require_maximum()
        if estimate.n_units <= estimate.stratum_of_unit.max() + 1:
            raise ValueError("The spread of the scores needs at least 2 rows or clusters.")
        self._estimate = estimate
        g, h, pinned = g_and_h(estimate, estimate.theta, estimate.y)
        self.g, self.h, self.pinned = g[0], h[0], bool(pinned[0])
        self.free = slice(estimate.size - self.pinned)
        try:
            self._whitener = np.linalg.inv(np.linalg.cholesky(self.h[self.free, self.free]))
        except np.linalg.LinAlgError:
            raise ValueError(
                "The likelihood is flat in some direction at the fit, so the data do not "
                "determine every parameter. Fix one of them."
            ) from None
        self.h_inverse = np.zeros_like(self.h)
        self.h_inverse[self.free, self.free] = self._whitener.T @ self._whitener
        self.sandwich = self.h_inverse @ self.g @ self.h_inverse / estimate.n

    def _whitened(self, matrix: Floats) -> Floats:
        return self._whitener @ matrix[self.free, self.free] @ self._whitener.T

    @property
    def eigenvalues(self) -> Floats:
        """Of H⁻¹G, largest first."""
        return np.maximum(np.linalg.eigvalsh(self._whitened(self.g))[::-1], 0)

    @property
    def sandwich_root(self) -> Floats:
        """(size, free parameters), whose square is the sandwich."""
        values, vectors = np.linalg.eigh(self._whitened(self.g))
        root = np.zeros((len(self.h), len(values)))
        root[self.free] = self._whitener.T @ vectors * np.sqrt(np.maximum(values, 0))
        return root / np.sqrt(self._estimate.n)

    @property
    def bias(self) -> Floats:
        """k2 / N in Theorem 1, with its third-derivative term subtracted.

        The paper prints a plus there, which gives its own gamma example the wrong sign.
        """
        estimate = self._estimate
        likelihood = replace(estimate.likelihood, penalty=None)
        theta, n, root = estimate.theta, estimate.n, self.sandwich_root
        pulls = unit_scores(estimate, theta, estimate.y)[:, :, 0] @ self.h_inverse
        pulls = pulls[estimate.unit_of_row]
        moves = [
            (pulls[:, span] * (likelihood.design.x if k < estimate.family.n_linear else 1)).sum(1)
            for k, span in enumerate(likelihood.spans)
        ]
        bend = estimate.family.curvature(estimate.y, likelihood.at(theta))
        turned = [
            sum(bend[max(j, k)][min(j, k)] * move[:, None] for k, move in enumerate(moves))
            for j in range(len(moves))
        ]
        gamma_term = -likelihood.per_row(turned).sum(axis=0)[:, 0] / n
        # Second differences of the gradient along the sandwich's axes add up to -V^cd K_bcd.
        points = theta + _STEP * np.hstack([root, -root, 0 * theta])
        slopes = likelihood.gradient(points, Batch.unweighted(estimate.y, points.shape[1]))
        k_term = (slopes[:, :-1] - slopes[:, -1:]).sum(axis=1) / _STEP**2
        return self.h_inverse @ (gamma_term + k_term / 2) / n
