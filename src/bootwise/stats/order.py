"""Quantiles and trimmed means: sort once, then one pass over each resample's weights."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints, between
from bootwise.compiled import kernel
from bootwise.data.parts import Sample, Units
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.schemes.streams import Stream
from bootwise.stats.base import (
    UNBOUNDED,
    BuiltIn,
    Ranked,
    Term,
    Traits,
    scaled_influence,
    sum_by_unit,
)
from bootwise.stats.sums import add_sums

_BETA_CHUNK = 2000
_REACH = 5  # standard deviations of a replicate's rank


@kernel
def _positions(weights: Array, unit: Ints, ranks: Floats, passed: Floats, found: Ints) -> None:
    """Count the sorted rows that lie wholly below rank ranks[k, b] of resample b."""
    for i in range(len(unit)):
        own = weights[unit[i]]
        for b in range(len(passed)):
            passed[b] += own[b]
        for k in range(len(ranks)):
            for b in range(len(passed)):
                found[k, b] += passed[b] <= ranks[k, b] + 0.5


@kernel
def _window_sums(
    weights: Array, unit: Ints, values: Floats, low: Floats, high: Floats, sums: Floats
) -> None:
    """Add up the sorted values, each by as much of its weight as lies from rank low to high."""
    passed = np.zeros(weights.shape[1])
    for i in range(len(unit)):
        own, value = weights[unit[i]], values[i]
        for b in range(len(passed)):
            inside = min(passed[b] + own[b], high[b]) - max(passed[b], low[b])
            sums[b] += inside * value if inside > 1e-9 else 0.0  # a trimmed value may be infinite
            passed[b] += own[b]


class SortedTerm(Term):
    """A function of one column's order statistics."""

    compiled = True

    def __init__(self, sample: Sample, name: Hashable, units: Units) -> None:
        self._name, self._units, self.n_rows = name, units, len(sample)
        self._values = sample.numbers(name)
        self._unit = sample.unit_of_row(units)
        self._is_plain = self._unit is None and len(units.sizes) == 1
        if units.frequencies is None:
            self._sorted, self._cumulative = np.sort(self._values), None
        else:
            self._sorted = self._values[self._order]
            self._cumulative = units.frequencies[self._order].cumsum()

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._values)

    @cached_property
    def _sorted_unit(self) -> Ints:
        return self._order if self._unit is None else self._unit[self._order]

    @cached_property
    def _rows_per_unit(self) -> Floats:
        assert self._unit is not None
        return self._tally(self._unit)

    def _tally(self, unit: Ints) -> Floats:
        return np.bincount(unit, minlength=len(self._units)).astype(np.float64)

    def _rows(self, resamples: Resamples) -> Floats:
        """How many rows each resample has; NaN for none, as when it misses a small group."""
        if self._unit is None:
            return np.full(len(resamples), resamples.total, dtype=np.float64)
        rows = self._total(resamples, self._rows_per_unit)
        return np.where(rows > 0, rows.round(9), np.nan)

    def _total(self, resamples: Resamples, per_unit: Floats) -> Floats:
        sums = np.zeros((1, len(resamples)))
        add_sums(resamples.weights, per_unit[None], 0, len(self._units), sums)
        return sums[0]

    def _at(self, resamples: Resamples, ranks: Sequence[Floats]) -> Floats:
        found, passed = np.zeros((len(ranks), len(resamples)), np.int64), np.zeros(len(resamples))
        _positions(resamples.weights, self._sorted_unit, np.array(ranks), passed, found)
        return self._sorted.take(found, mode="clip")

    def _simulated_sorted(self, data: Simulated) -> Floats:
        return np.sort(data.column(self._name), axis=-1).T


class QuantileTerm(SortedTerm):
    def __init__(self, probability: float, sample: Sample, name: Hashable, units: Units) -> None:
        super().__init__(sample, name, units)
        self._ranked = Ranked(probability, self._sorted, self._cumulative)
        self.has_shortcut = self._is_plain
        below, above, fraction = self._ranks(np.array([len(self._ranked)]))
        self.estimate = between(self._ranked.at(below), self._ranked.at(above), fraction)
        if sample.cluster is not None:
            self._ranked = replace(self._ranked, design_effect=self._design_effect(sample.cluster))
        self.traits = Traits(UNBOUNDED, never_negative=self._sorted[0] >= 0, ranked=self._ranked)

    def _design_effect(self, cluster: Ints) -> float:
        """The jackknife variance of the share of rows beyond the estimate, over the binomial."""
        is_high = self._ranked.probability > 0.5
        beyond = self._values > self.estimate if is_high else self._values < self.estimate
        sizes, share = np.bincount(cluster), beyond.mean()
        if share == 0:
            return 1.0
        totals = np.bincount(cluster, beyond)[sizes > 0]
        left_out = (totals.sum() - totals) / (len(cluster) - sizes[sizes > 0])
        variance = (len(totals) - 1) * left_out.var()
        return max(1.0, float(variance * len(cluster) / (share * (1 - share))))

    def _ranks(self, rows: Any) -> tuple[Floats, Floats, Floats]:
        """NumPy's default rule: a fraction of the way between two neighbouring ranks."""
        rank = np.maximum(rows - 1, 0) * self._ranked.probability
        return np.floor(rank), np.ceil(rank), rank - np.floor(rank)

    @cached_property
    def _nearby(self) -> tuple[int, int, Floats]:
        """The sorted rows among which nearly all replicates lie, and each unit's rows before."""
        n, p = len(self._ranked), self._ranked.probability
        reach = _REACH * (np.sqrt(n * p * (1 - p) * self._ranked.design_effect) + 3)
        ends = np.array([n * p - reach, n * p + reach]).clip(0, n)
        if self._cumulative is not None:
            ends = self._cumulative.searchsorted(ends) + np.arange(2)
        start, stop = ends.astype(int).tolist()
        return start, stop, self._tally(self._sorted_unit[:start])

    def _at(self, resamples: Resamples, ranks: Sequence[Floats]) -> Floats:
        """Only the nearby rows are walked through, unless a replicate lies beyond them."""
        start, stop, before = self._nearby
        found, passed = np.full((2, len(resamples)), start), self._total(resamples, before)
        too_low = (passed > ranks[0] + 0.5).any()
        _positions(resamples.weights, self._sorted_unit[start:stop], np.array(ranks), passed, found)
        if too_low or found.max() == stop < len(self._sorted):
            return super()._at(resamples, ranks)
        return self._sorted.take(found, mode="clip")

    def evaluate(self, resamples: Resamples) -> Floats:
        below, above, fraction = self._ranks(self._rows(resamples))
        low, high = self._at(resamples, [below, above])
        return np.where(np.isnan(fraction), np.nan, between(low, high, fraction))[None]

    def simulated(self, data: Simulated) -> Floats:
        values = self._simulated_sorted(data)
        below, above, fraction = self._ranks(len(values))
        return between(values[int(below)], values[int(above)], fraction)[None]

    def leave_one_out(self) -> Floats | None:
        if not self._is_plain:
            return None
        below, above, fraction = self._ranks(len(self._ranked) - 1)
        # Leaving out a value at or under a rank moves that rank up to the next value.
        low, high = self._ranked.at(np.array([[below, below + 1], [above, above + 1]]))
        outcomes = between(low[[1, 0, 0]], high[[1, 1, 0]], fraction)
        case = (self._values > low[0]).view(np.uint8) + (self._values > high[0]).view(np.uint8)
        return outcomes[case][None]

    def draw_directly(self, stream: Stream, start: int, stop: int) -> Floats:
        """The k-th smallest of n uniforms is Beta(k, n - k + 1); the data map it to a value."""
        n = len(self._ranked)
        below, _, fraction = self._ranks(n)

        def uniforms(generator: np.random.Generator) -> Floats:
            lower = generator.beta(below + 1, n - below, _BETA_CHUNK)
            if not fraction:
                return lower[None]
            gap = generator.standard_exponential(_BETA_CHUNK) / (n - below - 1)
            return np.array([lower, 1 - (1 - lower) * np.exp(-gap)])  # the least of those above

        ranks = np.minimum(n * stream.variates(start, stop, _BETA_CHUNK, uniforms), n - 1)
        values = self._ranked.at(ranks)
        return between(values[0], values[-1], fraction)[None]


class TrimmedMeanTerm(SortedTerm):
    has_errors = has_influence = True

    def __init__(self, share: float, sample: Sample, name: Hashable, units: Units) -> None:
        super().__init__(sample, name, units)
        self._share = share
        self.traits = Traits(UNBOUNDED, studentize=True, never_negative=self._sorted[0] >= 0)
        self._ranked = Ranked(0.5, self._sorted, self._cumulative)
        n = len(self._ranked)
        middle = float(self._ranked.at(np.array([n // 2]))[0])
        self.origin = middle if np.isfinite(middle) else 0.0
        self._centred = self._sorted - self.origin
        cut = self._cut(n)
        self.estimate = np.array([self._window(cut, n - cut) / (n - 2 * cut)])

    def _cut(self, rows: Any) -> Any:
        """SciPy's rule for the number of rows that go from each end."""
        return np.floor(self._share * rows)

    def _window(self, low: float, high: float) -> float:
        if self._cumulative is None:
            return float(self._centred[int(low) : int(high)].sum())
        inside = np.diff(self._cumulative.clip(low, high), prepend=low)
        return float(inside[inside > 0] @ self._centred[inside > 0])

    def evaluate(self, resamples: Resamples) -> Floats:
        rows, sums = self._rows(resamples), np.zeros(len(resamples))
        cut = self._cut(rows)
        _window_sums(resamples.weights, self._sorted_unit, self._centred, cut, rows - cut, sums)
        means: Floats = sums / (rows - 2 * cut)
        return means[None]

    def simulated(self, data: Simulated) -> Floats:
        values = self._simulated_sorted(data)
        cut = int(self._cut(len(values)))
        means: Floats = (values[cut : len(values) - cut] - self.origin).mean(axis=0)
        return means[None]

    def leave_one_out(self) -> Floats | None:
        n = len(self._ranked)
        cut = self._cut(n - 1)
        if not self._is_plain or not np.isfinite(window := self._window(cut, n - cut)):
            return None
        low, high = self._ranked.at(np.array([cut, n - 1 - cut]))
        rest: Floats = window - (self._values.clip(low, high) - self.origin)
        return rest[None] / (n - 1 - 2 * float(cut))

    def influence(self, resamples: Resamples) -> Floats:
        """The Winsorized values over the rows kept, as in Yuen's test."""
        rows = self._rows(resamples)
        cut = self._cut(rows)
        low, high = self._at(resamples, [cut, rows - 1 - cut]) - self.origin
        with np.errstate(invalid="ignore"):
            values = (self._values - self.origin)[:, None].clip(low, high)
            if self._unit is not None:
                row_weights = resamples.weights[self._unit]
                values -= (row_weights * values).sum(axis=0) / rows
                values = sum_by_unit(values, self._unit, len(self._units))
            weights = resamples.weights.astype(np.float64)
            return scaled_influence(values / (rows - 2 * cut), weights, self._units)[None]


class Quantile(BuiltIn):
    def __init__(self, probability: float, name: str) -> None:
        self.probability, self.name = probability, name

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        return QuantileTerm(self.probability, sample, names[0], units)

    def of_weights(self) -> "Quantile":
        if self.probability in (0, 1):
            raise ValueError(
                "Weights cannot move a minimum or maximum, so it has no such posterior. Use a "
                "quantile, or a parametric model."
            )
        return self


class TrimmedMean(BuiltIn):
    def __init__(self, share: float) -> None:
        self.share, self.name = share, f"trimmed_mean({share:g})"

    def term(self, sample: Sample, names: Sequence[Hashable], units: Units) -> Term:
        return TrimmedMeanTerm(self.share, sample, names[0], units)


def quantile(q: float) -> Quantile:
    """The `q` quantile, from 0 to 1, interpolated as `numpy.quantile` does by default.

    >>> import bootwise as bw
    >>> bw.bootstrap(bw.datasets.cholesterol().decrease, bw.stats.quantile(0.9)).estimate
    73.525
    """
    if not isinstance(q, Real):
        raise TypeError(f"quantile takes one number, not {q!r}. For several, use a dict of them.")
    if not 0 <= q <= 1:
        hint = f" Did you mean {q / 100:g}?" if 1 < q <= 100 else ""
        raise ValueError(f"A quantile must be from 0 to 1, not {q!r}.{hint}")
    return Quantile(float(q), f"quantile({q:g})")


def trimmed_mean(proportiontocut: float) -> TrimmedMean:
    """The mean without this share of the rows at each end, as `scipy.stats.trim_mean` cuts."""
    if not 0 <= proportiontocut < 0.5:
        hint = f" Did you mean {proportiontocut / 100:g}?" if 1 <= proportiontocut < 50 else ""
        raise ValueError(
            f"The share cut from each end must be from 0 to under 0.5, not {proportiontocut!r}."
            + hint
        )
    return TrimmedMean(float(proportiontocut))
