"""Any scikit-learn regressor as a curve."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bootwise.arrays import Array, Floats, Ints
from bootwise.curves.base import checked_grid, default_grid
from bootwise.data.dataset import Columns, as_list
from bootwise.data.parts import Sample, Units
from bootwise.messages import counted
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import UNBOUNDED, Curve, Group, Statistic, Term, Traits
from bootwise.stats.functions import unseeded


class RegressorTerm(Term):
    loops = True

    def __init__(self, own: "Regressor", sample: Sample, names: Sequence[Hashable], units: Units):
        self._own, self._names = own, names
        self._data = np.column_stack([sample.numbers(name) for name in names])
        self._unit = sample.row_units(units)
        self.needs_order = own.weights_keyword is None  # so that all weights are whole numbers
        grid = own.grid
        assert grid is not None
        self._grid = grid.reshape(len(grid), -1)
        if len(names) != self._grid.shape[1] + 1:
            raise ValueError(
                f"The data have {counted(len(names), 'column')}: the features, then y. grid must "
                "have a row for each point, and a column for each feature."
            )
        is_curve = len(names) == 2
        self.outputs = tuple(self._grid[:, 0].tolist() if is_curve else range(len(grid)))
        self.traits = Traits(UNBOUNDED, curve=Curve.of(names, *self._data.T) if is_curve else None)
        self.estimate = self._predicted(self._data)

    def _predicted(self, data: Floats, at: Floats | None = None, **weights: Any) -> Floats:
        from sklearn.base import clone

        fitted = clone(self._own.estimator).fit(data[:, :-1].copy(), data[:, -1].copy(), **weights)
        at = self._grid if at is None else at
        return np.asarray(fitted.predict(at.copy()), dtype=np.float64).reshape(-1)

    def held_out(self, fold: Ints) -> tuple[Floats, Floats]:
        fitted = np.empty(len(fold))
        for held in (fold == k for k in np.unique(fold)):
            fitted[held] = self._predicted(self._data[~held], self._data[held, :-1])
        return fitted, self._data[:, -1] - fitted

    def _weighted(self, weights: Array) -> Floats:
        if (keyword := self._own.weights_keyword) is not None:
            return self._predicted(self._data, **{keyword: weights})
        if not weights.any():
            return np.full(len(self._grid), np.nan)
        return self._predicted(np.repeat(self._data, weights, axis=0))

    def evaluate(self, resamples: Resamples) -> Floats:
        return np.transpose([self._weighted(own[self._unit]) for own in resamples.weights.T])

    def simulated(self, data: Simulated) -> Floats:
        tables = np.stack([data.column(name) for name in self._names], axis=-1)
        return np.transpose([self._predicted(table) for table in tables])


class Regressor(Statistic):
    numeric = pairs = as_rows = True

    def __init__(self, estimator: Any, grid: Floats | None, weights_keyword: str | None = None):
        self.estimator, self.grid, self.weights_keyword = estimator, grid, weights_keyword
        self.name = type(estimator).__name__

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        return {None: RegressorTerm(self, samples[0], as_list(columns[0]), units)}

    def across(self, groups: Iterable[Group]) -> Statistic:
        grid = default_grid(groups) if self.grid is None else self.grid
        return Regressor(self.estimator, grid, self.weights_keyword)

    def of_weights(self) -> Statistic:
        from sklearn.utils.validation import has_fit_parameter

        step, last = getattr(self.estimator, "steps", [("", self.estimator)])[-1]
        if not has_fit_parameter(last, "sample_weight"):
            raise ValueError(
                f"{type(last).__name__} takes no sample_weight, which the Bayesian bootstrap "
                "needs. Use bw.bootstrap, or another regressor."
            )
        return Regressor(self.estimator, self.grid, f"{step}__" * bool(step) + "sample_weight")


def regressor(estimator: Any, grid: ArrayLike | None = None) -> Regressor:
    """A scikit-learn regressor's predictions, refitted on each resample.

    The last column is y and those before it are the features. Beyond the data the curve is
    whatever the regressor predicts. A `random_state` of None is set to 0, so that seeds replay.

    Parameters
    ----------
    estimator : regressor or pipeline
        It is copied, and never fitted itself.
    grid : array_like, shape (points,) or (points, features), optional
        Where to predict. By default 51 points across a single feature.
    """
    try:
        from sklearn.base import clone
    except ImportError:
        raise ImportError("regressor needs scikit-learn: pip install 'bootwise[sklearn]'") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise TypeError(
            f"regressor takes an estimator with fit and predict, not {estimator!r:.60}."
        )
    own = clone(estimator)
    return Regressor(own.set_params(**dict.fromkeys(unseeded(own), 0)), checked_grid(grid, 2))
