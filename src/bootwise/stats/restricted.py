"""The t statistic of one least-squares coefficient, on wild resamples that obey any null.

Let the null lie t standard errors below the estimate. The residuals under it are linear in t, and
so are a resample's coefficient and cluster scores. Five sums for each resample therefore give t*
under every null, at a cost that is free of n (Roodman, MacKinnon, Nielsen and Webb 2019).
"""

import math

import numpy as np

from bootwise.arrays import Floats, Ints, length
from bootwise.compiled import kernel
from bootwise.schemes.leverage import orthonormal
from bootwise.schemes.resamples import Resamples, Weights
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import Term
from bootwise.stats.sums import add_sums

_ROUNDING = 1e-11  # of a column's size


@kernel
def _score_products(v: Floats, features: Floats, sums: Floats, products: Floats) -> None:
    """Add each cluster's s0², s0 s1 and s1², where its score in the refit is s0 + t s1."""
    k = len(features) // 2
    s0, s1 = np.empty(v.shape[1]), np.empty(v.shape[1])
    for cluster in range(len(v)):
        for b in range(len(s0)):
            s0[b] = v[cluster, b] * features[0, cluster]
            s1[b] = v[cluster, b] * features[k, cluster]
        for j in range(k):
            pull = features[k + j, cluster]
            for b in range(len(s0)):
                s0[b] -= pull * sums[j, b]
                s1[b] -= pull * sums[k + j, b]
        for b in range(len(s0)):
            products[0, b] += s0[b] * s0[b]
            products[1, b] += s0[b] * s1[b]
            products[2, b] += s1[b] * s1[b]


class RestrictedTerm(Term):
    """Its weights are the clusters' multipliers, and its outputs the five sums."""

    compiled = True

    def __init__(self, design: Floats, y: Floats, column: int, cluster: Ints) -> None:
        others = orthonormal(np.delete(design, column, axis=1))
        own = _unexplained(design[:, column], others)
        size = float(length(own))
        if size <= _ROUNDING * length(design[:, column]):
            raise ValueError(
                "The tested column is a combination of the others, so its coefficient is not "
                "determined. Drop one of them."
            )
        basis = [own / size, *others.T]
        residuals = _unexplained(y, others)
        self.coefficient = float(basis[0] @ residuals) / size
        residuals -= self.coefficient * own
        k, n, self.n_clusters = len(basis), len(y), int(cluster.max()) + 1
        features: Floats = np.array(
            [np.bincount(cluster, axis * each) for each in (residuals, basis[0]) for axis in basis]
        )
        spread = float(length(features[0]))
        if n <= k or spread <= _ROUNDING * length(residuals) + 1e-15 * length(y):
            raise ValueError(
                "The coefficient's standard error is 0: the fit is exact, or there are too few "
                "clusters to tell its column from their own effects."
            )
        self._cr1 = self.n_clusters / (self.n_clusters - 1) * (n - 1) / (n - k)
        spread *= math.sqrt(self._cr1)
        features[:k] /= spread
        self._features = features
        self.standard_error = spread / size
        self.effective_clusters = float(1 / np.square(features[k]).sum())
        self.estimate = self.evaluate(Weights(np.ones((self.n_clusters, 1)), self.n_clusters))[:, 0]

    def evaluate(self, resamples: Resamples) -> Floats:
        v, features = resamples.weights, self._features
        sums, products = np.zeros((len(features), len(resamples))), np.zeros((3, len(resamples)))
        add_sums(v, features, 0, len(v), sums)
        _score_products(v, features, sums, products)
        return np.vstack([sums[:: len(features) // 2], self._cr1 * products])

    def simulated(self, data: Simulated) -> Floats:
        raise TypeError("The restricted t statistic takes multipliers, not data.")

    @staticmethod
    def pivots(sums: Floats, t: float) -> Floats:
        """Each resample's t*, under the null at which the data have this t."""
        variance = sums[2] + t * (2 * sums[3] + t * sums[4])
        with np.errstate(all="ignore"):
            return (sums[0] + t * sums[1]) / np.sqrt(np.abs(variance))


def _unexplained(values: Floats, basis: Floats) -> Floats:
    """A second pass takes out what rounding left in the first."""
    for _ in range(2):
        values = values - basis @ (values @ basis)
    return values
