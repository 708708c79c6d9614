"""Spearman's rank correlation, with tied and repeated rows sharing their mean rank."""

from collections.abc import Hashable, Sequence

import numpy as np

from bootwise.arrays import Floats, Ints, run_bounds
from bootwise.compiled import kernel
from bootwise.data.parts import Sample, Units
from bootwise.schemes.resamples import Resamples, Weights
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import BuiltIn, Term, Traits, scaled_influence, sum_by_unit


@kernel
def _signed_sums(weights: Floats, order: Ints, ties: Ints, out: Floats) -> None:
    """out[i] = the sum of sign(x[i] - x[j]) * weights[j]: twice the centred mean rank of row i.

    Rows order[ties[k] : ties[k + 1]] have equal x.
    """
    width = weights.shape[1]
    balance, tied = np.zeros(width), np.empty(width)
    for row in range(len(weights)):
        for b in range(width):
            balance[b] -= weights[row, b]
    for k in range(len(ties) - 1):
        tied[:] = 0.0
        for row in order[ties[k] : ties[k + 1]]:
            for b in range(width):
                tied[b] += weights[row, b]
        for row in order[ties[k] : ties[k + 1]]:
            for b in range(width):
                out[row, b] = balance[b] + tied[b]
        for b in range(width):
            balance[b] += 2 * tied[b]


@kernel
def _products(weights: Floats, r: Floats, s: Floats, sums: Floats) -> None:
    for row in range(len(weights)):
        for b in range(weights.shape[1]):
            sums[0, b] += weights[row, b] * r[row, b] * s[row, b]
            sums[1, b] += weights[row, b] * r[row, b] * r[row, b]
            sums[2, b] += weights[row, b] * s[row, b] * s[row, b]


class _Ranking:
    def __init__(self, values: Floats) -> None:
        self._order = np.argsort(values)
        self._ties = run_bounds(values[self._order])

    def __call__(self, weights: Floats) -> Floats:
        ranks = np.empty_like(weights)
        _signed_sums(weights, self._order, self._ties, ranks)
        return ranks


class SpearmanTerm(Term):
    compiled = has_errors = has_influence = True
    traits = Traits((-1.0, 1.0), scale="atanh")

    def __init__(self, sample: Sample, names: Sequence[Hashable], units: Units) -> None:
        self._names, self._units = names, units
        self._unit = sample.unit_of_row(units)
        self._x, self._y = (_Ranking(sample.numbers(name)) for name in names)
        self.n_rows, self.footprint = len(sample), 24 * len(sample)
        self.estimate = self.evaluate(Weights(units.observed_weights()[:, None], units.total))[:, 0]

    def _row_weights(self, resamples: Resamples) -> Floats:
        weights = resamples.weights
        return (weights if self._unit is None else weights[self._unit]).astype(np.float64)

    def evaluate(self, resamples: Resamples) -> Floats:
        weights = self._row_weights(resamples)
        return _correlate(weights, self._x(weights), self._y(weights))[0][None]

    def simulated(self, data: Simulated) -> Floats:
        from scipy.stats import rankdata

        columns = (data.column(name).T for name in self._names)
        r, s = (np.ascontiguousarray(rankdata(x, axis=0) - (len(x) + 1) / 2) for x in columns)
        return _correlate(np.ones_like(r), r, s)[0][None]

    def influence(self, resamples: Resamples) -> Floats:
        """The derivative in each row's weight, which also moves the ranks of all others."""
        x, y, w = self._x, self._y, self._row_weights(resamples)
        r, s = x(w), y(w)
        rho, rr, ss = _correlate(w, r, s)
        with np.errstate(all="ignore"):
            slope = (r * s - x(w * s) - y(w * r)) / np.sqrt(rr * ss)
            slope -= rho / 2 * ((r * r - 2 * x(w * r)) / rr + (s * s - 2 * y(w * s)) / ss)
        if self._unit is not None:
            slope = sum_by_unit(slope, self._unit, len(self._units))
        return scaled_influence(slope, resamples.weights.astype(np.float64), self._units)[None]


def _correlate(weights: Floats, r: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
    sums = np.zeros((3, weights.shape[1]))
    _products(weights, r, s, sums)
    with np.errstate(all="ignore"):
        return (sums[0] / np.sqrt(sums[1] * sums[2])).clip(-1, 1), sums[1], sums[2]


class Spearman(BuiltIn):
    name = "spearman"
    pairs = True

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        return SpearmanTerm(sample, names, units)
