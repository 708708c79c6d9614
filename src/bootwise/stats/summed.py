"""The term for any smooth function of column sums."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from bootwise.arrays import Floats
from bootwise.data.parts import Sample, Units
from bootwise.schemes.resamples import Resamples
from bootwise.stats.base import Term, scaled_influence
from bootwise.stats.sums import add_sums

_SLICE = 2**14  # units at a time, so that temporaries stay in cache


class SummedTerm(Term):
    """Features are summed within each cluster once; a resample then costs one weighted sum.

    Leaving out or nudging a unit changes the sums by that unit's features, so the whole
    jackknife is O(n).
    """

    has_errors = has_influence = True

    def __init__(self, features: Floats, sample: Sample | None, units: Units) -> None:
        """`features` has a column for each row of `sample`, or for each unit if that is None."""
        unit = None if sample is None else sample.unit_of_row(units)
        if unit is not None:
            per_unit = [np.bincount(unit, row, len(units)) for row in (*features, None)]
            features = np.array(per_unit, dtype=np.float64)
        self.hold(features, units, clustered=unit is not None)

    def hold(self, features: Floats, units: Units, *, clustered: bool) -> None:
        """Take features[feature, unit]. If `clustered`, the last is the unit's number of rows."""
        self.features, self.units, self.clustered = features, units, clustered
        weighted = features if units.frequencies is None else features * units.frequencies
        self._strata_sums = np.add.reduceat(weighted, units.bounds[:-1], axis=1)
        self._sums = self._strata_sums.sum(axis=1, keepdims=True)
        self.estimate = self._of_sums(self._sums, units.total)[:, 0]

    @abstractmethod
    def combine(self, rows: Any, sums: Floats) -> Floats:
        """(outputs, ...) from the number of rows and sums[feature, ...]."""

    def _of_sums(self, sums: Floats, total: float | Floats) -> Floats:
        with np.errstate(all="ignore"):  # undefined values are counted by the engine
            if self.clustered:
                return self.combine(sums[-1], sums[:-1])
            return self.combine(total, sums)

    @cached_property
    def running_sums(self) -> Floats:
        """[feature, unit]: the sums over the units before it, and last those over all."""
        sums = np.zeros((len(self.features), len(self.units) + 1))
        self.features.cumsum(axis=1, out=sums[:, 1:])
        return sums

    def sums(self, resamples: Resamples) -> Floats:
        sums = np.zeros((len(self.features), len(resamples)))
        add_sums(resamples.weights, self.features, 0, len(self.units), sums)
        return sums

    def evaluate(self, resamples: Resamples) -> Floats:
        return self._of_sums(self.sums(resamples), resamples.total)

    def _toward_units(self, steps: Floats, total: int) -> Floats:
        """Move the share steps[j] of stratum j's weight to each of its units in turn."""
        units = self.units
        shrink = total / units.total
        base = shrink * (self._sums - steps * self._strata_sums)
        pull = shrink * steps * units.draws
        values = np.empty((len(self.estimate), len(units)))
        for start in range(0, len(units), _SLICE):
            stop = min(start + _SLICE, len(units))
            own: Any = slice(None)
            if len(steps) > 1:
                own = np.searchsorted(units.bounds, np.arange(start, stop), "right") - 1
            sums = base[:, own] + pull[own] * self.features[:, start:stop]
            values[:, start:stop] = self._of_sums(sums, total)
        return values

    def leave_one_out(self) -> Floats:
        return self._toward_units(_removal(self.units), self.units.total - 1)

    def nudged(self, step: float) -> Floats:
        return self._toward_units(np.full(len(self.units.sizes), step), self.units.total)

    def influence(self, resamples: Resamples) -> Floats:
        units, weights = self.units, resamples.weights.astype(np.float64)
        features = self.features[:, :, None]
        own = np.add.reduceat(features * weights, units.bounds[:-1], axis=1)
        steps, draws = _removal(units)[:, None], units.draws[:, None]
        base = np.repeat(own.sum(axis=1, keepdims=True) - steps * own, units.sizes, axis=1)
        sums = (base + units.per_unit(steps * draws) * features) * (1 - 1 / units.total)
        left_out = self._of_sums(sums, units.total - 1)
        with np.errstate(invalid="ignore"):
            return scaled_influence(left_out * units.per_unit(1 / draws - 1), weights, units)


def _removal(units: Units) -> Floats:
    """The step toward a unit that takes its weight from 1 to 0; none in a stratum of one."""
    return -1.0 * (units.draws > 1) / np.maximum(units.draws - 1, 1)
