"""What all metrics share: the truth comes first, and each model gets a term."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.dataset import Columns, as_list
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.messages import listing
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import Statistic, Term, Traits
from bootwise.stats.metrics.columns import (
    Names,
    check_direction,
    classes,
    column_for,
    positive_class,
    scored_models,
    truth_and_rest,
)

SHARE = Traits((0.0, 1.0), smooth=True, never_negative=True)


class UndefinedMetric(ValueError):
    """The rows lack a class that the metric needs."""


class MetricTerm(Term):
    rebuilt: Callable[[Table], Term]  # the same metric and model, on other data

    def simulated(self, data: Simulated) -> Floats:
        values = np.full((len(self.estimate), len(data)), np.nan)
        for lane in range(len(data)):
            try:
                term = self.rebuilt(data.table(lane))
            except UndefinedMetric:
                continue  # it stays NaN, and is counted as failed
            values[:, lane] = term.origin - self.origin + term.estimate
        return values


class Metric(Statistic):
    """A statistic of the truth and a model's predictions."""

    numeric = pairs = has_truth = True

    @abstractmethod
    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm: ...

    def models(self, table: Table, truth: Names, names: Names) -> dict[Hashable, Names]:
        """The columns of each model, by its label."""
        if len(truth) > 1:
            raise ValueError(
                f"{self.name!r} takes one column of truth, not {len(truth):,}. For several "
                "outputs or labels a row, pass scikit-learn's own function as the statistic."
            )
        return {name: (name,) for name in names}

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        sample, table = samples[0], samples[0].table
        truth, names = truth_and_rest(table, tuple(as_list(columns[0])))
        if not names:
            raise ValueError(
                f"{self.name!r} needs the truth and then a column for each model, but was given "
                f"only {listing(truth)}. Pass (truth, predictions), or name both with columns."
            )
        models = self.models(table, truth, names)
        return {
            label if len(models) > 1 else None: self._bound(sample, truth, model, units)
            for label, model in models.items()
        }

    def _bound(self, sample: Sample, truth: Names, model: Names, units: Units) -> Term:
        term = self.term(sample, truth, model, units)
        term.rebuilt = partial(self._on_table, truth, model)
        return term

    def _on_table(self, truth: Names, model: Names, table: Table) -> Term:
        return self.term(Sample(table), truth, model, Units.plain(table.n_rows))

    def __repr__(self) -> str:
        return f"<statistic {self.name}>"


@dataclass(frozen=True, repr=False)
class ScoreMetric(Metric):
    """A metric of true classes and of scores or probabilities for them."""

    name: str
    pos_label: Any = None

    def models(self, table: Table, truth: Names, names: Names) -> dict[Hashable, Names]:
        super().models(table, truth, names)
        return scored_models(table, truth[0], names)

    def scores(self, table: Table, truth: Hashable, model: Names) -> dict[int, Hashable]:
        """The column that scores each class; of two classes, the positive one alone."""
        labels = classes(table, truth).labels
        if len(model) > 2:
            return dict(enumerate(model))
        # scikit-learn guesses for these; a column for each class needs no guess at all.
        guess = self.name in ("auc", "log_loss") or (
            self.name == "brier" and (len(model) == 2 or not isinstance(labels[0], str))
        )
        positive = positive_class(labels, self.pos_label, self.name, guess=guess)
        if self.pos_label is None and len(model) == 1:
            check_direction(table, truth, model[0], positive, self.name)
        return {positive: column_for(model, positive, labels)}
