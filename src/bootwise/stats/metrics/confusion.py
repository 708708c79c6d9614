"""Accuracy, precision, recall and F1: shares of the confusion matrix."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from bootwise.arrays import Array, Floats, Ints
from bootwise.compiled import kernel
from bootwise.data.factors import factorize
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.messages import choose, listing, warn
from bootwise.schemes.resamples import Resamples
from bootwise.stats.base import Proportion
from bootwise.stats.metrics.base import SHARE, Metric, MetricTerm
from bootwise.stats.metrics.columns import (
    Names,
    check_direction,
    classes,
    column_for,
    common_classes,
    effective_counts,
    place,
    positive_class,
    scored_models,
)
from bootwise.stats.summed import SummedTerm

AVERAGES = ("binary", "macro", "weighted", "micro")

# A class's share is its hits over this mix of its true and its predicted rows.
_MIXES = {"recall": (1.0, 0.0), "precision": (0.0, 1.0), "f1": (0.5, 0.5)}
_NOTHING = 1e-9  # of a row: what rounding leaves when the only one is taken out of a sum


def _share(hits: Floats, cases: Floats, fill: float) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(np.abs(cases) > _NOTHING, hits / cases, fill)


class ShareTerm(MetricTerm, SummedTerm):
    compiled = True

    def __init__(self, features: Floats, fill: float, sample: Sample, units: Units) -> None:
        """The features are each row's hit, and how much it counts toward the denominator."""
        self._fill = fill
        super().__init__(features, sample, units)

    def combine(self, rows: Any, sums: Floats) -> Floats:
        return _share(sums[0], sums[1], self._fill)[None]


@kernel
def _tally(weights: Array, unit: Ints, true: Ints, predicted: Ints, counts: Floats) -> None:
    """counts[:, class, resample] = its hits, its missed rows, and its false alarms."""
    for row in range(len(unit)):
        own, first, second = np.uint64(unit[row]), np.uint64(true[row]), np.uint64(predicted[row])
        if first == second:
            for b in range(np.uint64(weights.shape[1])):
                counts[0, first, b] += weights[own, b]
        else:
            for b in range(np.uint64(weights.shape[1])):
                counts[1, first, b] += weights[own, b]
            for b in range(np.uint64(weights.shape[1])):
                counts[2, second, b] += weights[own, b]


class AverageTerm(MetricTerm):
    """The mean of the classes' shares. A resample costs O(n), however many classes there are."""

    compiled = True

    def __init__(
        self, metric: "Confusion", true: Ints, predicted: Ints, sample: Sample, units: Units
    ) -> None:
        self._metric, self._unit = metric, sample.row_units(units)
        present = factorize([np.concatenate([true, predicted])])
        self._true, self._predicted = np.split(present.codes, 2)
        self._size = present.size
        self.footprint = 80 * self._size
        self._has_jackknife = len(units.sizes) == 1 and sample.unit_of_row(units) is None
        self._observed = self._counts(units.observed_weights()[:, None].copy())
        self.estimate = self._mean(self._observed)[0]
        step = 1 / float(self._observed[:2].sum())
        self.traits = replace(SHARE, trials=self._trials(sample, units), step=step)

    def _trials(self, sample: Sample, units: Units) -> float:
        if self._metric.average == "weighted":
            return float(effective_counts(0 * self._true, 1, sample, units)[0])
        sides = (self._true, self._predicted)
        counts = [effective_counts(each, self._size, sample, units) for each in sides]
        cases = np.dot(_MIXES[self._metric.share], counts)
        return self._size * float(cases[cases > 0].min())

    def _counts(self, weights: Array) -> Floats:
        counts = np.zeros((3, self._size, weights.shape[1]))
        _tally(np.ascontiguousarray(weights), self._unit, self._true, self._predicted, counts)
        return counts

    def _parts(self, counts: Floats) -> Floats:
        """Each class's part in the numerator and in the denominator of the mean."""
        (hits, missed, alarms), metric = counts, self._metric
        cases = hits + _MIXES[metric.share][0] * missed + _MIXES[metric.share][1] * alarms
        shares = _share(hits, cases, metric.zero_division or 0.0)
        weights = ~np.isnan(shares) * (hits + missed if metric.average == "weighted" else 1.0)
        return np.array([np.nan_to_num(shares) * weights, weights])

    def _mean(self, counts: Floats) -> Floats:
        # Unlike a sum, a running sum adds in the same order whatever the batch's width.
        total, weight = self._parts(counts).cumsum(axis=1)[:, -1]
        return _share(total, weight, np.nan)[None]

    def evaluate(self, resamples: Resamples) -> Floats:
        return self._mean(self._counts(resamples.weights))

    def leave_one_out(self) -> Floats | None:
        """A row counts in its true class and in its predicted one, and in no other."""
        if not self._has_jackknife:
            return None
        parts = self._parts(self._observed)
        without = self._parts(self._observed - np.eye(3)[:, None, :]) - parts
        true, predicted = self._true, self._predicted
        error = without[:, true, 1] + without[:, predicted, 2]
        total, weight = parts.sum(axis=1) + np.where(true == predicted, without[:, true, 0], error)
        return _share(total, weight, np.nan)[None]


@dataclass(frozen=True, repr=False)
class Confusion(Metric):
    """`share` is "precision", "recall" or "f1". Accuracy is the micro average of any."""

    name: str
    share: str
    average: str = "binary"
    pos_label: Any = None
    threshold: float | None = None
    zero_division: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "average", choose("average", self.average, AVERAGES))
        threshold, fill = self.threshold, self.zero_division
        if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
            raise ValueError(f"threshold must be a finite number, not {threshold!r}.")
        if fill is not None and not (isinstance(fill, Real) and (fill in (0, 1) or fill != fill)):
            raise ValueError(f"zero_division must be 0, 1 or NaN, not {fill!r}.")

    def models(self, table: Table, truth: Names, names: Names) -> dict[Hashable, Names]:
        each = super().models(table, truth, names)
        if self.threshold is None:
            return each
        labels = classes(table, truth[0]).labels
        if len(labels) > 2:
            raise ValueError(
                f"threshold needs two classes, but the truth has {len(labels):,}: "
                f"{listing(labels, 4)}. For one against the rest, pass truth == label."
            )
        return scored_models(table, truth[0], names)

    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm:
        labels, true, predicted = self._labels(sample, truth[0], model)
        if self.average == "micro":
            return self._single(true == predicted, np.ones(len(true)), sample, units)
        if self.average != "binary":
            return AverageTerm(self, true, predicted, sample, units)
        if len(labels) > 2 and self.pos_label is None:
            raise ValueError(
                f"{self.name!r} is for one class, but there are {len(labels):,}: "
                f"{listing(labels, 4)}. Use bw.stats.metric({self.name!r}, average='macro') for "
                "their mean, or pos_label for one against the rest."
            )
        positive = positive_class(labels, self.pos_label, self.name, guess=False)
        is_true, is_predicted = true == positive, predicted == positive
        cases = _MIXES[self.share][0] * is_true + _MIXES[self.share][1] * is_predicted
        return self._single(is_true & is_predicted, cases, sample, units)

    def _labels(
        self, sample: Sample, truth: Hashable, model: Names
    ) -> tuple[list[Any], Ints, Ints]:
        """The classes, and the numbers of each row's true and predicted one."""
        if self.threshold is None:
            true, predicted = common_classes(sample.table, truth, model[0])
            return true.labels, true.of(sample), predicted.of(sample)
        true = classes(sample.table, truth)
        positive = positive_class(true.labels, self.pos_label, self.name, guess=False)
        if self.pos_label is None and len(model) == 1:
            check_direction(sample.table, truth, model[0], positive, self.name)
        # Where the truth lacks a class, that one is numbered -1 or 1.
        negative = int(positive == 0)
        above = sample.numbers(column_for(model, positive, true.labels)) >= self.threshold
        return true.labels, true.of(sample), np.where(above, positive, negative)

    def _single(self, hits: Array, cases: Floats, sample: Sample, units: Units) -> MetricTerm:
        trials = float(effective_counts((cases > 0).astype(np.int64), 2, sample, units)[1])
        fill = self.zero_division
        if fill is None and trials <= 1:  # or most resamples of a comparison would fail
            side = {"recall": "is", "precision": "is predicted", "f1": "is or is predicted"}
            few, unit = (
                "Only one" if trials else "No",
                "row" if sample.cluster is None else "cluster",
            )
            warn(
                f"{few} {unit} of {place(sample)} {side[self.share]} positive. Without any, "
                f"{self.name!r} is undefined and counts as 0. Trust only the default interval."
            )
            fill = 0.0
        features = np.array([hits, cases], np.float64)
        term = ShareTerm(features, np.nan if fill is None else fill, sample, units)
        rows = max(
            float(cases.sum() if units.frequencies is None else cases @ units.frequencies), 1
        )
        if self.share == "f1" and self.average == "binary":
            # F1 is 2 J / (1 + J) for the binomial share J of hits, and varies as this many trials.
            trials *= 2 / (2 - float(term.estimate[0])) ** 2
            term.traits = replace(SHARE, trials=trials, step=0.5 / rows)
        else:
            is_binomial = trials > 0 and sample.cluster is None
            proportion = Proportion(trials, trials) if is_binomial else None
            term.traits = replace(SHARE, trials=trials, step=1 / rows, proportion=proportion)
        return term
