"""Any function of the truth and the predictions as a metric, called once for each resample."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bootwise.arrays import Array, Floats
from bootwise.data.dataset import Columns, as_list
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.schemes.resamples import Resamples
from bootwise.stats.base import Statistic, Term
from bootwise.stats.functions import UserFunction, call_each, name_of, parameters_of
from bootwise.stats.metrics.base import Metric, MetricTerm
from bootwise.stats.metrics.columns import Names, by_array, truth_and_rest
from bootwise.stats.metrics.ranges import Range
from bootwise.stats.outputs import Outputs


class ForeignTerm(MetricTerm):
    loops = True

    def __init__(self, metric: "Foreign", sample: Sample, sides: Sequence[Names], units: Units):
        self._function, self._unit = metric.function, sample.row_units(units)
        self._arrays = [_array(sample, names) for names in sides]
        self._weighted = metric.weighted or units.frequencies is not None
        self.needs_order = not self._weighted  # so that all weights are whole numbers
        value = self._call(units.observed_weights())
        self._outputs = Outputs(value)
        self.outputs = self._outputs.labels
        self.estimate = self._outputs.vector(value)

    def _call(self, weights: Array) -> object:
        weights = weights[self._unit]
        if not weights.any():
            return np.nan
        if self._weighted:
            return self._function(*(each.copy() for each in self._arrays), sample_weight=weights)
        rows = np.repeat(np.arange(len(weights)), weights.astype(np.int64))
        return self._function(*(each[rows] for each in self._arrays))

    def evaluate(self, resamples: Resamples) -> Floats:
        calls = ([weights] for weights in resamples.weights.T)
        return call_each(self._call, calls, self._outputs, len(resamples))


def _array(sample: Sample, names: Names) -> Array:
    columns = [sample.table.values(name)[sample.table_rows()] for name in names]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


@dataclass(frozen=True, repr=False)
class Foreign(Metric):
    """`fast` is the built-in that it amounts to, unless the truth has several columns."""

    name: str
    function: UserFunction
    fast: Metric | None = None
    range: Range | None = None
    weighted: bool = False
    as_rows: bool = True

    @classmethod
    def of(
        cls, function: UserFunction, fast: Metric | None = None, range: Range | None = None
    ) -> "Foreign":
        return cls(name_of(function), function, fast, range, as_rows=fast is None)

    def bind(
        self, samples: Sequence[Sample], columns: Sequence[Columns], units: Units
    ) -> dict[Hashable | None, Term]:
        truth, _ = truth_and_rest(samples[0].table, tuple(as_list(columns[0])))
        if self.fast is not None and len(truth) == 1:
            return self.fast.bind(samples, columns, units)
        return super().bind(samples, columns, units)

    def models(self, table: Table, truth: Names, names: Names) -> dict[Hashable, Names]:
        """Each array of a tuple is one model, and so is each column of a frame."""
        if table.titles is None:
            return super().models(table, truth, names)
        return by_array(table, names)

    def term(self, sample: Sample, truth: Names, model: Names, units: Units) -> MetricTerm:
        term = ForeignTerm(self, sample, (truth, model), units)
        if self.range is not None and len(truth) == 1:
            term.traits = self.range.traits(sample, truth, units)
        return term

    def of_weights(self) -> Statistic:
        if "sample_weight" not in parameters_of(self.function):
            raise ValueError(
                f"The Bayesian bootstrap gives each row a weight, and {self.name}() takes no "
                "sample_weight. Use bw.bootstrap."
            )
        return replace(self, weighted=True, as_rows=False)
