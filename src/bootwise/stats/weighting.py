"""A user's statistic as a function of the data and their weights."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.dataset import Columns
from bootwise.data.parts import Sample, Units
from bootwise.schemes.resamples import Resamples
from bootwise.schemes.simulated import Simulated
from bootwise.stats.base import Statistic, Term, Traits
from bootwise.stats.functions import UserFunction, call_each, name_of, parameters_of
from bootwise.stats.gather import Gatherer
from bootwise.stats.outputs import Outputs
from bootwise.stats.probes import Probe


class WeightedTerm(Term):
    loops = True
    traits = Traits(smooth=True)

    def __init__(self, function: UserFunction, gatherer: Gatherer, units: Units) -> None:
        self._function, self._total = function, units.total
        self._gatherer, self._observed = gatherer, units.observed_weights()[gatherer.unit_of_row]
        self.footprint = 8 * len(units)
        value = function(*gatherer.table.copies(), self._observed.copy())
        self._outputs = Outputs(value)
        self.outputs = self._outputs.labels
        self.estimate = self._outputs.vector(value)
        Probe(self._numbers, [gatherer], units, self.estimate).check_index()

    def _numbers(self, *arguments: Any) -> Any:
        return self._outputs.read(self._function(*arguments, self._observed.copy()))

    def evaluate(self, resamples: Resamples) -> Floats:
        weights = (resamples.weights * np.divide(self._total, resamples.total)).T
        table, unit = self._gatherer.table, self._gatherer.unit_of_row
        calls = ([*table.copies(), own[unit]] for own in weights)
        return call_each(self._function, calls, self._outputs, len(resamples))

    def simulated(self, data: Simulated) -> Floats:
        calls = ([*own, self._observed.copy()] for own in self._gatherer.simulated(data))
        return call_each(self._function, calls, self._outputs, len(data))


class Weighted(Statistic):
    def __init__(self, function: UserFunction) -> None:
        self.function, self.name = function, name_of(function)

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        return {None: WeightedTerm(self.function, Gatherer(samples[0], columns[0], units), units)}


def by_keyword(function: UserFunction) -> Weighted:
    """A function that takes `weights` or `sample_weight`, as a weighted statistic."""
    parameters = parameters_of(function)
    keyword = next((name for name in ("weights", "sample_weight") if name in parameters), None)
    if keyword is None:
        raise ValueError(
            f"The Bayesian bootstrap gives each row a weight, and {name_of(function)}() takes "
            "none. Give it a parameter named weights or sample_weight, wrap f(data, w) in "
            "bw.stats.weighted, or use bw.bootstrap."
        )
    statistic = Weighted(lambda *given: function(*given[:-1], **{keyword: given[-1]}))
    statistic.name = name_of(function)
    return statistic


def weighted(f: UserFunction) -> Weighted:
    """A statistic written as ``f(data, w)``, with one weight for each row.

    No rows are copied out for it, and it can have an ABC interval. The weights of the units
    average 1. They may be fractional, and under ABC negative.

    >>> import numpy as np, bootwise as bw
    >>> harmonic = bw.stats.weighted(lambda x, w: w.sum() / (w / x).sum())
    >>> bw.bootstrap(np.array([1.0, 2.0, 4.0, 4.0]), harmonic).estimate
    2.0
    """
    if not callable(f):
        raise TypeError(f"weighted takes a function f(data, w), not {f!r}.")
    return Weighted(f)
