"""Distances between rows of numbers, over the weighted features that both rows have."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from bootwise.arrays import Array, Floats, Ints, binary_scale
from bootwise.compiled import kernel
from bootwise.trees.measures import Measure, lanes_within

_TABLE_NUMBERS = 2**18  # of the features-by-pairs table that exists at one time
_GRID = 2.0**40  # correlations are rounded to this, so that rounding errors cannot break a tie
_LEAST_VARIANCE = 1e-11  # as a share of the sum of squares; less is rounding error


class TableDistance(Measure):
    def __init__(self, values: Floats, name: str, sums_per_pair: int) -> None:
        self.name, self.n_units = name, values.shape[1]
        self._present = ~np.isnan(values)
        self._first, self._second = np.triu_indices(len(values), 1)
        self.width = lanes_within(8 * max(sums_per_pair * len(self._first), self.n_units))
        self.cost = max(8 * sums_per_pair * len(self._first), self.n_units)

    def _pair_sums(
        self, weights: Floats, values: Floats, term: Callable[[Floats, Floats], Floats]
    ) -> Floats:
        """sums[resample, pair] of weights[resample] * term(one row, the other)."""
        sums = np.empty((len(weights), len(self._first)))
        step = max(32, _TABLE_NUMBERS // self.n_units)
        for start in range(0, len(self._first), step):
            pairs = slice(start, start + step)
            terms = term(values[self._first[pairs]], values[self._second[pairs]])
            np.matmul(weights, terms.T, out=sums[:, pairs])
        return sums


class Minkowski(TableDistance):
    """Euclidean or city-block. As in R's dist, a sum over fewer features is scaled up."""

    why_undefined = "no feature has a value in both. Leave one of them out"

    def __init__(self, values: Floats, name: str) -> None:
        super().__init__(values, name, 2)
        self._scale = binary_scale(float(np.nanmax(np.abs(values))))
        self._values, self._squared = values / self._scale, name == "euclidean"

    def _term(self, a: Floats, b: Floats) -> Floats:
        return np.fmax(np.square(a - b) if self._squared else np.abs(a - b), 0)  # NaN becomes 0

    def of(self, weights: Array) -> Iterator[Floats]:
        weights = weights.T.astype(np.float64)
        sums = self._pair_sums(weights, self._values, self._term)
        if not self._present.all():
            shared = self._pair_sums(weights, self._present.astype(np.float64), np.multiply)
            with np.errstate(invalid="ignore"):
                sums = sums / shared * weights.sum(axis=1, keepdims=True)
        yield self._scale * (np.sqrt(sums) if self._squared else sums)


class Correlation(TableDistance):
    """One minus the correlation, its absolute value, or the cosine."""

    why_undefined = "one of them does not vary over the features that both have. Leave it out"

    def __init__(self, values: Floats, name: str) -> None:
        super().__init__(values, name, 7 if np.isnan(values).any() else 1)
        if name != "cosine":  # the median stays among the values when a resample lacks an outlier
            values = values - np.nanmedian(values, axis=1, keepdims=True)
        values = np.nan_to_num(values)
        peaks = np.abs(values).max(axis=1, keepdims=True)
        self._values = values / np.where(peaks > 0, peaks, 1)
        self._powers = np.vstack([self._present, self._values, self._values**2]).T.copy()
        self._holes = [np.flatnonzero(~row) for row in self._present if not row.all()]
        incomplete = ~self._present.all(axis=1)
        self._slot = np.where(incomplete, np.cumsum(incomplete), 0)

    def of(self, weights: Array) -> Iterator[Floats]:
        weights = weights.T.astype(np.float64)
        products = self._pair_sums(weights, self._values, np.multiply)
        # Each row's other sums are its totals, less the few features that its partner lacks.
        totals = weights @ self._powers
        lost = np.zeros((len(self._holes) + 1, *totals.shape))
        for slot, holes in enumerate(self._holes, 1):
            np.matmul(weights[:, holes], self._powers[holes], out=lost[slot])
        _correlate(products, totals, lost, self._slot, self.name != "cosine")
        yield 1 - (np.abs(products) if self.name == "abs-correlation" else products)


@kernel
def _correlate(products: Floats, totals: Floats, lost: Floats, slot: Ints, centre: bool) -> None:
    """Turn sums of products[resample, pair] into correlations, or NaN.

    totals[resample] holds for all m rows the sums of 1, then of x, then of x squared.
    lost[slot[j]] holds the same over the features that row j lacks.
    """
    m = len(slot)
    for lane in range(len(products)):
        total, pair = totals[lane], 0
        for i in range(m):
            for j in range(i + 1, m):
                of_i, of_j = slot[i], slot[j]
                count = total[i] - lost[of_j, lane, i]
                x = total[m + i] - lost[of_j, lane, m + i]
                y = total[m + j] - lost[of_i, lane, m + j]
                scale = centre / count
                xx = total[2 * m + i] - lost[of_j, lane, 2 * m + i] - x * x * scale
                yy = total[2 * m + j] - lost[of_i, lane, 2 * m + j] - y * y * scale
                r = (products[lane, pair] - x * y * scale) / math.sqrt(xx * yy)
                varies = min(xx / total[2 * m + i], yy / total[2 * m + j]) > _LEAST_VARIANCE
                rounded = min(max(np.rint(r * _GRID) / _GRID, -1.0), 1.0)
                products[lane, pair] = rounded if varies and math.isfinite(r) else math.nan
                pair += 1


METRICS: dict[str, Callable[[Floats, str], Measure]] = {
    "correlation": Correlation,
    "abs-correlation": Correlation,
    "cosine": Correlation,
    "euclidean": Minkowski,
    "cityblock": Minkowski,
    "manhattan": Minkowski,
}
