"""A user's statistic as a smooth function of the means of some features."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.dataset import Columns
from bootwise.data.parts import Sample, Units
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import Statistic, Term, Traits
from bootwise.stats.functions import UserFunction, agree, call_each, name_of, parameters_of
from bootwise.stats.gather import Gatherer
from bootwise.stats.outputs import Outputs
from bootwise.stats.probes import Probe
from bootwise.stats.summed import SummedTerm


class OfMeansTerm(SummedTerm):
    traits = Traits(smooth=True)

    def __init__(self, statistic: "OfMeans", sample: Sample, columns: Columns, units: Units):
        self._statistic = statistic
        self._gatherer = Gatherer(sample, columns, units)
        features = self.features_of(self._gatherer.table.copies())
        if not np.isfinite(features).all():
            feature, row = np.argwhere(~np.isfinite(features))[0]
            raise ValueError(f"Feature {feature} is not a finite number at position {row:,}.")
        Probe(
            lambda *own: self.features_of(own), [self._gatherer], units, features.ravel()
        ).check_index()
        features = features[:, np.argsort(np.argsort(sample.table_rows()))]
        means = features.mean(axis=1)
        self._outputs = Outputs(statistic.combine(means.copy()))
        self.outputs = self._outputs.labels
        self._vectorized = self._works_on_batches(means, features.std(axis=1))
        self.loops, self.compiled = not self._vectorized, self._vectorized
        super().__init__(np.ascontiguousarray(features), sample, units)

    def features_of(self, arguments: Sequence[Any]) -> Floats:
        value, n_rows = self._statistic.features(*arguments), len(arguments[0])
        rows_first = not isinstance(value, list | tuple)
        features = np.asarray(value, dtype=np.float64)
        features = np.atleast_2d(features.T if rows_first else features)
        if features.ndim != 2 or features.shape[1] != n_rows:
            raise ValueError(
                f"features must return a list of columns, or an array with one row for each of "
                f"the {n_rows:,} rows of the data, not shape {np.shape(value)}."
            )
        return features

    def _works_on_batches(self, means: Floats, spreads: Floats) -> bool:
        trial = means[:, None] + 1e-3 * spreads[:, None] * np.sin(np.arange(len(means) + 2))
        try:
            with np.errstate(all="ignore"):
                return agree(self._batch(trial.copy()), self._one_by_one(trial))
        except Exception:  # written for one vector of means, it is called once for each
            return False

    def _batch(self, means: Floats) -> Floats:
        value = self._statistic.combine(means)
        return self._outputs.read_batch(value, means.shape[1], resamples_first=False)

    def _one_by_one(self, means: Floats) -> Floats:
        calls = ([own] for own in means.T)
        return call_each(self._statistic.combine, calls, self._outputs, means.shape[1])

    def combine(self, rows: Any, sums: Floats) -> Floats:
        means = (sums / rows).reshape(len(sums), -1)
        values = self._batch(means) if self._vectorized else self._one_by_one(means)
        return values.reshape(-1, *sums.shape[1:])

    def simulated(self, data: Simulated) -> Floats:
        means = [self.features_of(own).mean(axis=1) for own in self._gatherer.simulated(data)]
        return self.combine(1, np.transpose(means))


class OfMeans(Statistic):
    def __init__(self, features: UserFunction, combine: UserFunction) -> None:
        self.features, self.name, self._combine = features, name_of(combine), combine
        required = [
            each
            for each in parameters_of(combine).values()
            if each.default is each.empty and each.kind is not each.VAR_KEYWORD
        ]
        self._takes_vector = len(required) == 1 and required[0].kind < required[0].VAR_POSITIONAL

    def combine(self, means: Floats) -> Any:
        if not self._takes_vector:
            return self._combine(*means)
        value = self._combine(means)
        is_single = len(means) == 1 and np.shape(value) == means.shape
        return value[0] if is_single else value

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        return {None: OfMeansTerm(self, samples[0], columns[0], units)}


def of_means(features: UserFunction, combine: UserFunction) -> OfMeans:
    """A smooth function of means, which runs at the speed of a built-in statistic.

    Parameters
    ----------
    features : callable
        Takes the data, once. Returns a list of columns, or an array with a row for each row.
    combine : callable
        Takes the features' means, as one argument each or as one vector. Written with NumPy
        operations, it is called on many resamples at once.

    Examples
    --------
    >>> import numpy as np, bootwise as bw
    >>> geometric_mean = bw.stats.of_means(np.log, np.exp)
    >>> round(bw.bootstrap([1, 10, 100], geometric_mean).estimate, 6)
    10.0
    """
    if not (callable(features) and callable(combine)):
        raise TypeError("of_means takes two functions: features(data) and combine(means).")
    return OfMeans(features, combine)
