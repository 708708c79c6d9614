"""Metrics that average a loss over rows: log loss, Brier score, MSE, RMSE, MAE and R²."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bootwise.arrays import Floats, Ints
from bootwise.compiled import inlined
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.messages import listing
from bootwise.stats.base import Traits
from bootwise.stats.metrics.base import Metric, MetricTerm, ScoreMetric, UndefinedMetric
from bootwise.stats.metrics.columns import (
    Names,
    adds_to_one,
    classes,
    effective_counts,
    once_per_table,
    place,
)
from bootwise.stats.moments import (
    Column,
    MomentTerm,
    Recipe,
    mean_of_sums,
    plain_features,
    spread_of_sums,
)

_LOSS = Traits((0.0, np.inf), studentize=True, smooth=True)


def log_losses(true: Ints, probabilities: Floats, eps: float) -> Floats:
    """From probabilities[class, row], kept `eps` from 0 and 1 as scikit-learn keeps them."""
    return -np.log(probabilities[true, np.arange(len(true))].clip(eps, 1 - eps))


def brier_losses(true: Ints, probabilities: Floats) -> Floats:
    """Summed over the classes, and halved for two, where that is the usual (y - p)²."""
    squares = sum(np.square(own - (true == code)) for code, own in enumerate(probabilities))
    return np.asarray(squares) / (2 if len(probabilities) == 2 else 1)


@inlined
def _root_mean(n: Any, s: Any, _: float) -> Any:
    return np.sqrt(np.abs(s[0] / n))  # taking a row out of a sum may round to just below 0


@inlined
def _unexplained(n: Any, s: Any, _: float) -> Any:
    spread = spread_of_sums(n, s[0], s[1])
    return -s[2] * (spread > 0) / spread


def _square(error: Floats) -> Floats:
    return (error * error)[None]


def _truth_and_error(truth: Floats, error: Floats) -> Floats:
    return np.array([truth, truth * truth, error * error])


class LossTerm(MetricTerm, MomentTerm):
    pass


@dataclass(frozen=True, repr=False)
class Regression(Metric):
    name: str

    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm:
        y, predicted = Column.of(sample, truth[0]), Column.of(sample, model[0])
        error = Column.of(sample, model[0], np.abs(y.values - predicted.values))
        scale = error.scale
        if self.name == "mae":
            recipe = Recipe(mean_of_sums, plain_features, [error], _LOSS, scale)
        elif self.name == "mse":
            recipe = Recipe(mean_of_sums, _square, [error], _LOSS, scale * scale)
        elif self.name == "rmse":
            recipe = Recipe(_root_mean, _square, [error], _LOSS, scale)
        elif y.low == y.high:
            raise UndefinedMetric(
                f"'r2' is undefined, since the truth in {place(sample)} is constant. Use 'rmse'."
            )
        else:
            traits, ratio = replace(_LOSS, bounds=(-np.inf, 1.0)), (scale / y.scale) ** 2
            recipe = Recipe(_unexplained, _truth_and_error, [y.centred(), error], traits, ratio, 1)
        term = LossTerm(recipe, sample, units)
        term.traits = replace(term.traits, never_negative=self.name != "r2")
        return term


class ProbabilityMetric(ScoreMetric):
    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm:
        eps = _check_probabilities(sample.table, model)
        true = classes(sample.table, truth[0]).of(sample)
        columns = self.scores(sample.table, truth[0], model)
        probabilities = np.array([sample.numbers(name) for name in columns.values()])
        if len(columns) == 1:
            true = (true == next(iter(columns))).astype(np.int64)
            rest = [sample.numbers(name) for name in model if name not in columns.values()]
            probabilities = np.vstack([rest or 1 - probabilities, probabilities])
        if self.name == "log_loss":
            losses, traits = log_losses(true, probabilities, eps), _LOSS
        else:
            losses = brier_losses(true, probabilities)
            trials = float(effective_counts(0 * true, 1, sample, units)[0])
            most = 1.0 if len(columns) == 1 else 2.0
            rarest = float(effective_counts(true, len(probabilities), sample, units).min())
            traits = Traits((0.0, most), smooth=True, trials=trials, rarest=rarest)
        loss = Column.of(sample, model[0], losses)
        return LossTerm(
            Recipe(mean_of_sums, plain_features, [loss], traits, loss.scale), sample, units
        )


@once_per_table
def _check_probabilities(table: Table, model: Names) -> float:
    """Returns their precision."""
    for name in model:
        values = table.numbers(name)
        if len(outside := values[(values < 0) | (values > 1)]):
            raise ValueError(
                f"Expected probabilities in {table.describe(name)}, but found {outside[0]:g}. "
                "The truth comes first; logits and percentages must be converted."
            )
    if len(model) > 2 and not adds_to_one(table, model):
        raise ValueError(
            f"The columns {listing(model)} were taken as one model's probabilities for each "
            "class, but do not add up to 1. Logits and percentages must be converted."
        )
    stored = table.values(model[0]).dtype
    return float(np.finfo(stored if stored.kind == "f" else np.float64).eps)
