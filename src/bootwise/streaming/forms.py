"""A smooth statistic of one streamed group: its features, and then its term on their sums."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bootwise.arrays import Floats
from bootwise.data.containers import wrap
from bootwise.data.dataset import Columns, as_list
from bootwise.data.parts import Sample, Units
from bootwise.data.table import Table
from bootwise.stats.base import Proportion, Statistic
from bootwise.stats.features import OfMeans, OfMeansTerm
from bootwise.stats.moments import Basis, Column, Moment, MomentTerm, Recipe
from bootwise.stats.summed import SummedTerm
from bootwise.streaming.survey import Extent


@dataclass(frozen=True)
class Tally:
    """What is known of a group only once its clusters have been counted."""

    n_rows: int
    n_units: int
    in_part: int  # units, with those of any groups that share clusters with it


class MomentForm:
    def __init__(
        self, statistic: Moment, places: Sequence[int], extent: Extent, clustered: bool
    ) -> None:
        self._statistic, self._places, self._clustered = statistic, places, clustered
        self._columns = [
            Column(n, extent.glimpse[n], float(extent.low[n]), float(extent.high[n]))
            for n in places
        ]
        self._is_binary = extent.is_binary[places[0]]
        self._draft = self._recipe(Tally(1, 1, 1))  # no feature depends on the tally
        self.per_unit = self._draft.per_unit

    def _recipe(self, tally: Tally) -> Recipe:
        x = self._columns[0]
        share = Proportion(float(tally.n_rows), float(tally.n_units)) if self._is_binary else None
        # A range that holds 0 is not centred, so rows may be scaled before they are summed.
        totals = replace(x, low=min(x.low, 0), high=max(x.high, 0)) if self._clustered else None
        return self._statistic.recipe(Basis(tally.in_part, share, totals), self._columns)

    def features(self, values: Floats) -> Floats:
        pairs = zip(self._draft.columns, self._places, strict=True)
        return self._draft.features(*(column.standardised(values[n]) for column, n in pairs))

    def term(self, tally: Tally) -> SummedTerm:
        return MomentTerm(self._recipe(tally), None, Units.plain(len(self._columns[0].values)))


class MeansForm:
    per_unit = False

    def __init__(
        self, statistic: OfMeans, columns: Columns, numbers: Sequence[Hashable], extent: Extent
    ) -> None:
        self._columns, self._numbers = columns, numbers
        sample = Sample(self._table(extent.glimpse))
        self._term = OfMeansTerm(statistic, sample, columns, Units.plain(len(sample)))
        halves = [self.features(own) for own in np.array_split(extent.glimpse, 2, axis=1)]
        if not np.allclose(np.hstack(halves), self.features(extent.glimpse), 1e-9, 0):
            raise ValueError(
                "Streamed data reach features() a partition at a time, so a row's features must "
                "depend on that row alone, and these do not. Move any centring into combine()."
            )

    def _table(self, values: Floats) -> Table:
        return Table([wrap(pd.DataFrame(dict(zip(self._numbers, values, strict=True))))])

    def features(self, values: Floats) -> Floats:
        features = self._term.features_of(self._table(values).select(self._columns).copies())
        if not (finite := np.isfinite(features).all(axis=1)).all():
            raise ValueError(f"Feature {finite.argmin()} is not a finite number in every row.")
        return features

    def term(self, tally: Tally) -> SummedTerm:
        return copy.copy(self._term)


Form = MomentForm | MeansForm


def forms_of(
    statistic: Statistic,
    columns: Columns,
    numbers: Sequence[Hashable],
    extent: Extent,
    clustered: bool,
) -> dict[Hashable | None, Form]:
    """By the column that each reads, as from `Statistic.bind`."""
    if isinstance(statistic, OfMeans):
        return {None: MeansForm(statistic, columns, numbers, extent)}
    assert isinstance(statistic, Moment)
    return {
        label: MomentForm(statistic, [numbers.index(name) for name in names], extent, clustered)
        for label, names in statistic.readings(as_list(columns)).items()
    }
