"""AUC and average precision: sort once, then one pass over the weights.

Going down the scores, each is 1 less what the positives lose to the negatives ranked above them,
so a perfect ranking gives exactly 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bootwise.arrays import Array, Flags, Floats, Ints
from bootwise.compiled import inlined, kernel
from bootwise.data.parts import Sample, Units
from bootwise.messages import listing
from bootwise.schemes.resamples import Resamples, Weights
from bootwise.stats.metrics.base import SHARE, MetricTerm, ScoreMetric, UndefinedMetric
from bootwise.stats.metrics.columns import Names, classes, effective_counts, place


@inlined
def _add(weights: Array, unit: Ints, start: int, stop: int, total: Floats) -> None:
    for row in range(start, stop):
        own = np.uint64(unit[row])
        for b in range(np.uint64(len(total))):
            total[b] += weights[own, b]


@kernel
def _walk(weights: Array, unit: Ints, steps: Ints, is_auc: bool) -> Floats:
    """Step k's rows run from steps[k, 0]: negatives above it, then its negatives and positives."""
    width = weights.shape[1]
    positives, negatives, lost = np.zeros(width), np.zeros(width), np.zeros(width)
    gained, tied = np.zeros(width), np.zeros(width)
    for k in range(len(steps) - 1):
        _add(weights, unit, steps[k, 0], steps[k, 1], negatives)
        _add(weights, unit, steps[k, 1], steps[k, 2], tied)
        _add(weights, unit, steps[k, 2], steps[k + 1, 0], gained)
        for b in range(np.uint64(width)):
            new, above = gained[b], negatives[b] + tied[b]
            found = positives[b] + new
            if is_auc:
                lost[b] += new * (above - tied[b] / 2)
            else:
                lost[b] += new * above / (found + above) if new != 0 else 0.0
            positives[b], negatives[b], gained[b], tied[b] = found, above, 0.0, 0.0
    _add(weights, unit, steps[-1, 0], len(unit), negatives)
    for b in range(width):
        lost[b] = 1 - lost[b] / (positives[b] * (negatives[b] if is_auc else 1.0))
    return lost


class Ranking:
    """One class against the rest, by falling score. Each distinct score of a positive is a step."""

    def __init__(self, positive: Flags, scores: Floats, unit: Ints, *, is_auc: bool) -> None:
        self.is_auc = is_auc
        order = np.argsort(-scores)
        ordered = scores[order]
        is_new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
        if not is_new.all():  # negatives first within a tie, and otherwise the rows' own order
            tie = np.cumsum(is_new)
            order = np.sort((2 * tie + positive[order]) * len(order) + order) % len(order)
        self._unit, self._positive = unit[order], positive[order]
        self._ties = np.append(np.flatnonzero(is_new), len(order))
        held = self._positive[self._ties[1:] - 1]
        starts, stops = self._ties[:-1][held], self._ties[1:][held]
        before = np.cumsum(self._positive)[stops - 1]
        self._steps = np.zeros((len(stops) + 1, 3), np.int64)
        self._steps[1:, 0], self._steps[:-1, 1] = stops, starts
        self._steps[:-1, 2] = stops - np.diff(before, prepend=0)

    def __call__(self, weights: Array) -> Floats:
        return _walk(weights, self._unit, self._steps, self.is_auc)

    def leave_one_out(self, observed: Floats) -> Floats:
        """For rows that are their own units. Those of one score and class share a value."""
        weights, starts = observed[self._unit], self._ties[:-1]
        gained = np.add.reduceat(weights * self._positive, starts)
        tied = np.add.reduceat(weights, starts) - gained
        with np.errstate(all="ignore"):
            without = (_auc_without if self.is_auc else _precision_without)(gained, tied)
        positive, negative = (np.repeat(each, np.diff(self._ties)) for each in without)
        values = np.empty(len(observed))
        values[self._unit] = 1 - np.where(self._positive, positive, negative)
        return values


def _auc_without(gained: Floats, tied: Floats) -> tuple[Floats, Floats]:
    """What is lost without one positive, and without one negative, of each score."""
    positives, negatives = gained.sum(), tied.sum()
    above, below = tied.cumsum() - tied / 2, positives - gained.cumsum() + gained / 2
    lost = gained @ above
    return (
        (lost - above) / ((positives - 1) * negatives),
        (lost - below) / (positives * (negatives - 1)),
    )


def _precision_without(gained: Floats, tied: Floats) -> tuple[Floats, Floats]:
    positives, above = gained.sum(), tied.cumsum()
    seen = gained.cumsum() + above
    lost = gained * above / seen
    earlier, fewer = lost.cumsum() - lost, np.maximum(seen - 1, 1)

    def onward(values: Floats) -> Floats:
        return values[::-1].cumsum()[::-1]

    return (
        (earlier + onward(gained * above / fewer) - above / fewer) / (positives - 1),
        (earlier + onward(gained * (above - 1) / fewer)) / positives,
    )


class RankingTerm(MetricTerm):
    """The mean over one ranking for two classes, or over one for each of more."""

    compiled = True

    def __init__(
        self, rankings: Sequence[Ranking], units: Units, rarest: float, *, has_jackknife: bool
    ) -> None:
        self._rankings, self._observed = rankings, units.observed_weights()
        self._has_jackknife = has_jackknife
        self.traits = replace(SHARE, trials=len(rankings) * rarest, rarest=rarest)
        weights = units.frequencies if units.frequencies is not None else np.ones(len(units), "u1")
        self.estimate = self.evaluate(Weights(weights[:, None].copy(), units.total))[:, 0]

    def evaluate(self, resamples: Resamples) -> Floats:
        weights = np.ascontiguousarray(resamples.weights)
        return np.atleast_2d(sum(each(weights) for each in self._rankings) / len(self._rankings))

    def leave_one_out(self) -> Floats | None:
        if not self._has_jackknife:
            return None
        values = sum(each.leave_one_out(self._observed) for each in self._rankings)
        return np.atleast_2d(values / len(self._rankings))


class RankingMetric(ScoreMetric):
    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm:
        own, is_auc = classes(sample.table, truth[0]), self.name == "auc"
        codes, columns = own.of(sample), self.scores(sample.table, truth[0], model)
        counts = effective_counts(codes, len(own.labels), sample, units)
        needed = counts if is_auc else counts[list(columns)]
        if -1 in columns or not needed.all() or len(needed) < 1 + is_auc:
            raise UndefinedMetric(
                f"{self.name!r} is undefined, since the truth in {place(sample)} lacks a class: it "
                f"holds only {listing(own.labels[code] for code in np.flatnonzero(counts))}. "
                "Leave those rows out, or pool them with others."
            )
        unit = sample.row_units(units)
        rankings = [
            Ranking(codes == code, sample.numbers(name), unit, is_auc=is_auc)
            for code, name in columns.items()
        ]
        # The jackknife reweights a row's stratum, which AUC ignores only if that is its class.
        has_jackknife = sample.unit_of_row(units) is None and (
            len(units.sizes) == 1
            or (is_auc and len(units.sizes) == 2 == len(counts) and _is_split(codes, units))
        )
        return RankingTerm(rankings, units, float(needed.min()), has_jackknife=has_jackknife)


def _is_split(codes: Ints, units: Units) -> bool:
    return np.array_equal(np.flatnonzero(np.diff(codes)) + 1, units.bounds[1:-1])
